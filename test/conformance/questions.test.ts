import { describe, test } from 'vitest';
import { SECRET, startReasonsWorld } from '../approvals/support.ts';
import { apiOf } from '../support/control-api.ts';
import { MINUTE, PLATFORMS } from '../support/world.ts';

const WHERE = { text: 'Where is a leading dot allowed?', choices: ['Everywhere', 'Only serialize'] };
const LONG = Array.from({ length: 27 }, (_, n) => `Part ${n + 1}${n % 2 ? ' is *long* to name.'.repeat(12) : ''}`);
const PLAN = Array.from({ length: 200 }, (_, n) => `${n + 1}. Take a step.`).join('\n');

describe.concurrent.each(PLATFORMS)('on $platform', ({ startFake }) => {
  test("an agent's questions and plan are shown whole, answered, and outlast their turn", async (t) => {
    const w = await startReasonsWorld(t, { startFake });
    const { chat, clis, dana, lee, soon } = w;
    const { client } = apiOf(w.world);
    const withButton = (label: string, channel = w.main) =>
      soon(() => w.posts(channel).findLast(({ buttons }) => buttons.includes(label)));
    const hostile = { text: `Use ${SECRET} for <!channel> @everyone?`, choices: [SECRET, '<@U1> *no*'] };
    clis.script(
      'claude',
      [{ ask: [WHERE, { text: 'Which parts?', choices: LONG, multiple: true }, hostile] }, { ask: [WHERE] }],
      [{ plan: PLAN }, 'Carried out.'],
    );

    w.mention('claude: fix the cookie');
    chat.click(dana, await withButton('Only serialize'), 'Only serialize');
    await w.post('Dana answered: Only serialize');
    chat.click(dana, await withButton('Choice 2'), 'Choice 2');
    chat.click(dana, await withButton('✓ Choice 2'), 'Part 1');
    const ticked = await withButton('✓ Part 1');
    const [{ id, attention, speaking }] = await client.rooms({});
    t.expect({ attention, speaking }).toMatchObject({ attention: 'question', speaking: [{ asking: true }] });
    t.expect((await client.room(id)).questions.map(({ buttons }) => buttons[0].label)).toEqual(['✓ Part 1']);
    const shown = w
      .posts()
      .map(({ text }) => text)
      .join('\n');
    t.expect(LONG.filter((label) => !shown.includes(label))).toEqual([]);
    chat.click(lee, ticked, 'Done');
    t.expect((await withButton('[secret]')).buttons).toEqual(['[secret]', '<@U1> *no*', 'Skip the question']);
    const typed = w.say('neither, use a new one');
    await w.post('Dana answered: neither, use a new one');
    t.expect(await soon(() => clis.answers('claude')[0])).toEqual([
      'Only serialize',
      `${LONG[0]}, ${LONG[1]}`,
      'neither, use a new one',
    ]);

    const open = await withButton('Everywhere');
    t.expect(w.takePings()).toEqual(['Dana', 'Dana']);
    w.hideChannel();
    w.clock.advance(15 * MINUTE);
    await w.post('Nobody has answered claude in 15 min');
    chat.click(dana, open, 'Everywhere');
    t.expect((await soon(() => clis.prompts('claude')[1])).text).toMatch(
      /leading dot allowed.*Dana picked "Everywhere"/s,
    );

    const gate = await withButton('Approve');
    const copy = await withButton('Approve', chat.directChannel(lee));
    for (const posts of [w.posts(), w.inbox(lee)])
      t.expect(posts.flatMap(({ files }) => files).map(({ content }) => String(content))).toEqual([PLAN]);
    chat.click(dana, gate, 'Approve');
    await w.told(dana, 'Only an approver');
    chat.click(lee, copy, 'Approve');
    await w.post('Carried out.');
    t.expect(await soon(() => clis.decisions('claude')[0])).toMatchObject({ allowed: true });
    await w.direct(lee, "claude's plan · Approved by Lee");
    t.expect(clis.midTurnMessages('claude')).toEqual([]);

    chat.remove(typed);
    await w.post('The answer to this question was deleted.');
    t.expect(JSON.stringify(w.posts())).not.toMatch(new RegExp(`use a new one|${SECRET}`));
  });
});
