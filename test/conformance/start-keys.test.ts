import { describe, test } from 'vitest';
import { startRolesWorld } from '../roles/support.ts';
import { apiOf } from '../support/control-api.ts';
import { PLATFORMS } from '../support/world.ts';

/** `payroll` is the default, and only Dana may use it. */
async function setUp(t, options) {
  const roles = await startRolesWorld(t, options);
  const { world, wait, replyTo } = roles;
  const mention = (text: string) => `${world.chat.mention()} ${text}`;
  return {
    ...roles,
    mention,
    prompt: (n: number) => wait(() => world.clis.prompts('claude')[n - 1]?.text),
    answered: (n: number) =>
      wait(
        () => roles.stored.flatMap(({ batch }) => batch.events).filter(({ type }) => type === 'turn-ended').length >= n,
      ),
    refusal: async (text: string, person = world.dana) =>
      (await replyTo(person, () => world.chat.say(person, world.main, mention(text)))).text,
  };
}

describe.concurrent.each(PLATFORMS)('keys in a message on $platform', ({ startFake }) => {
  test('they open the room, with the files and the messages above, or are refused as in /room start', async (t) => {
    const { world, room, refusal, prompt, mention, replyTo, answered, save } = await setUp(t, { startFake });
    const { chat, lee, dana } = world;
    await save({ allow: [dana.id] }, { approvers: [dana.id] });
    t.expect(await refusal('workspace=payroll go', lee)).toContain('no workspace called "payroll". Pick from: shop.');
    t.expect(await refusal('budget=500 go', lee)).toContain('Only an approver');
    t.expect(await refusal('rename the field workspace=shop')).toContain('Keys go first');
    t.expect(await refusal('Repo: shop, rename it')).toContain('Did you mean');
    t.expect(await refusal('run tests workspace=shop')).toContain('Keys go first');
    t.expect(await refusal('agents=claude rename it workspace=shop')).toContain('Keys go first');
    chat.say(lee, world.main, 'the field is total_cents');
    let typo;
    await replyTo(dana, () => {
      typo = world.mention('workspce=shop rename it', { files: [{ name: 'schema.sql', content: 'x' }] });
    });
    t.expect(room()).toBeUndefined();

    chat.edit(typo, mention('workspace=shop rounds=1 rename it'));
    t.expect(await prompt(1)).toMatch(/total_cents[^]*person="Dana">\nrename it\n[^]*schema\.sql/);
    t.expect(room()).toMatchObject({ topic: 'rename it', settings: { workspace: 'shop' } });

    await answered(1);
    const { id } = room();
    world.mention('workspace=shop and the column');
    t.expect(await prompt(2)).toContain('>\nand the column\n');
    await answered(2);
    world.mention('Repo: shop, try bcrypt rounds=12');
    t.expect(await prompt(3)).toContain('>\nRepo: shop, try bcrypt rounds=12\n');
    t.expect(room().id).toBe(id);

    const asked = await replyTo(dana, () => world.mention('workspace=payroll fix the tax'));
    t.expect(asked.buttons).toEqual(['New thread', 'End and replace']);
    chat.click(dana, asked, 'End and replace');
    t.expect(await prompt(4)).toContain('>\nfix the tax\n');
    t.expect(room().settings.workspace).toBe('payroll');
  });

  test('in a direct message, an edit keeps them out of the text, and one that changes them asks where to go', async (t) => {
    const { world, room, prompt, wait, answered } = await setUp(t, { startFake });
    const { chat, dana } = world;
    const direct = chat.directChannel(dana);
    const say = (text: string) => chat.say(dana, direct, text);
    const first = say('workspace=shop rename it');
    await answered(1);
    t.expect(room().settings.workspace).toBe('shop');
    say('/room pause');
    const second = say('workspace=shop and the colum');
    chat.edit(second, 'workspace=shop and the column');
    chat.edit(first, 'workspace=shop rename it, please');
    say('/room resume');
    t.expect(await prompt(2)).toContain('>\nand the column\n');
    t.expect(await prompt(2)).not.toContain('please');

    chat.edit(first, 'workspace=payroll rename it');
    await wait(() =>
      [...chat.messages(direct), ...chat.privateReplies(dana)].some(({ buttons }) =>
        buttons.includes('End and replace'),
      ),
    );
    t.expect(world.clis.prompts('claude')).toHaveLength(2);
  });

  test("under an ended room's message, other keys open a new room", async (t) => {
    const { world, room, prompt, wait } = await setUp(t, { startFake });
    world.mention('workspace=shop go');
    const reply = await wait(() => world.replies()[0]);
    const { id } = room();
    world.mention('end');
    await wait(() => !room().open);
    world.mention(
      'workspace=payroll fix the tax',
      world.chat.platform === 'slack' ? { thread: reply.id } : { replyTo: reply },
    );
    await prompt(2);
    t.expect(room().id).not.toBe(id);
    t.expect(room().settings.workspace).toBe('payroll');
  });
});

test("a Reply whose keys only repeat an ended room's reopens that room", async (t) => {
  const { world, room, prompt, wait } = await setUp(t, { startFake: PLATFORMS[1].startFake });
  world.mention('workspace=shop go');
  const reply = await wait(() => world.replies()[0]);
  const { id } = room();
  world.mention('end');
  await wait(() => !room().open);
  world.say('workspace=shop go on', { replyTo: reply });
  t.expect(await prompt(2)).toContain('>\ngo on\n');
  t.expect(room()).toMatchObject({ id, open: true });
});

test('a first message outside chat takes keys, and a later one may only repeat them', async (t) => {
  const { world, prompt, answered } = await setUp(t, {});
  const { client } = apiOf(world);
  const { room } = await client.open({ text: 'workspace=shop rename it' });
  t.expect(room).toMatchObject({ workspace: 'shop', topic: 'rename it' });
  t.expect(await prompt(1)).toContain('`/room start workspace=payroll …` in the terminal');
  await answered(1);
  await t.expect(client.post(room.id, { text: 'workspace=payroll go' })).rejects.toThrow('already open');
  await client.post(room.id, { text: 'workspace=shop go on' });
  t.expect(await prompt(2)).toContain('>\ngo on\n');
});

test('an agent learns of the other workspaces that whoever asks may use there now', async (t) => {
  const { world, prompt, answered, save, mention } = await setUp(t, {});
  const { chat, dana, lee, main } = world;
  let turns = 0;
  const promptOf = async (person, text = 'go') => {
    chat.say(person, main, mention(text));
    await answered(++turns);
    return prompt(turns);
  };
  t.expect(await promptOf(lee)).not.toMatch(/payroll|workspace=/);
  t.expect(await promptOf(dana)).toMatch(
    /works in workspace shop\. "Dana" may .*: payroll\..*`@Roomful workspace=payroll …`/,
  );
  t.expect(await promptOf(lee)).not.toContain('payroll');
  await save({ allow: [dana.id], channels: [chat.addChannel()] });
  t.expect(await promptOf(dana)).not.toContain('payroll');
  await save({ allow: [lee.id] });
  t.expect(await promptOf(lee)).toContain('workspace=payroll');
});

test('a room with no workspace says so, once there is one to switch to', async (t) => {
  const { world, prompt, payroll, mention } = await setUp(t, {});
  const { chat, dana, lee, main } = world;
  world.configure({ agents: { claude: {} }, workspaces: { payroll: { path: payroll, allow: [dana.id] } } });
  await world.restart();
  chat.say(lee, main, mention('hello'));
  t.expect(await prompt(1)).not.toContain('payroll');
  await world.post('Your turn');
  world.mention('fix the tax');
  t.expect(await prompt(2)).toMatch(/has no workspace, only an empty folder.*`@Roomful workspace=payroll …`/);
});
