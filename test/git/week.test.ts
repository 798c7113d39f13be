import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { MENDED, makeRepository } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { MINUTE, PLATFORMS } from '../support/world.ts';

const NOTE = 'Money is integer cents';

test.concurrent.for(PLATFORMS)(
  'on $platform, three people carry work and a note through a week, with a restart each night',
  async ({ startFake }, t) => {
    const api = makeRepository();
    const shop = makeRepository();
    const { world } = await startRepositoryWorld(t, {
      startFake,
      config: ({ people }) => ({
        allow: [people.dana.id, people.lee.id, people.stranger.id],
        agents: { claude: { access: 'full' } },
        workspaces: { shop: { path: shop.path }, api: { path: api.path, check: 'node test.js' } },
      }),
    });
    const { chat, clis, main, dana, lee, stranger: third } = world;
    const soon = (look) => fastForwardUntil(world, look);
    const post = (words: string, channel = main) =>
      soon(() => world.posts(channel).findLast(({ text }) => text.includes(words)));
    const offer = (label: string) => soon(() => world.posts().findLast(({ buttons }) => buttons.includes(label)));
    const mention = (person, text: string, extra?) => chat.say(person, main, `${chat.mention()} ${text}`, extra);
    const rooms = () => world.bot().roomManager.platformStatuses()[0].rooms;
    const lastPrompt = () => clis.prompts('claude').at(-1);
    const end = async (person) => {
      chat.command(person, main, '/end');
      await soon(() => rooms().every(({ open, place }) => !open || place.thread !== undefined));
    };
    const night = async (whileDown = () => {}) => {
      await soon(() => rooms().every(({ outbox, tasks, turns }) => outbox.length + tasks.length + turns.length === 0));
      await world.stop();
      world.clock.advance(12 * 60 * MINUTE);
      whileDown();
      world.clock.advance(13 * 60 * MINUTE);
      await world.start();
      world.refillBursts();
    };

    // Monday: an agent proposes a note, and a person keeps it.
    clis.script('claude', `Noted. [REMEMBER: ${NOTE}] [DONE]`);
    mention(dana, 'remember for all future work: money is integer cents');
    const noted = await post('Noted.');
    const monday = lastPrompt();
    chat.click(lee, await offer('Remember'), 'Remember');
    await soon(() => world.posts().every(({ buttons }) => !buttons.includes('Remember')));
    await end(dana);
    await night();

    // Tuesday: a key in the mention picks the repository, and the agent hands over to a person.
    clis.script('claude', [
      { edit: 'refunds.js', content: '// half\n' },
      'Refunds half done. Partial too? [NEXT: human]',
    ]);
    mention(dana, 'workspace=api build the refund endpoint');
    await post('Refunds half done');
    const tuesday = lastPrompt();
    const folder = api.worktree();
    t.expect(tuesday.text).toContain(NOTE);
    t.expect(readFileSync(join(folder, 'refunds.js'), 'utf8')).toBe('// half\n');
    t.expect(shop.read('refunds.js')).toBeUndefined();

    // Wednesday: the answer, written while the bot was down, is taken. A hand edit is then checked and offered.
    clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Refunds are done. [DONE]']);
    await night(() => chat.say(dana, main, 'yes, partial refunds too'));
    await post('Refunds are done');
    t.expect(lastPrompt()).toMatchObject({
      session: tuesday.session,
      text: t.expect.stringContaining('partial refunds'),
    });
    t.expect(lastPrompt().text, 'a note that has not changed').not.toContain(NOTE);
    const first = await offer('Commit');
    writeFileSync(join(folder, 'NOTES.md'), 'By hand.\n');
    chat.command(lee, main, '/room diff');
    const second = await soon(() =>
      world.posts().findLast(({ id, buttons }) => id !== first.id && buttons.includes('Commit')),
    );
    t.expect(second.text).toMatch(/3 files.*check passed/);
    const branch = api.branch();
    chat.click(dana, second, 'Commit');
    await soon(() => api.git('show', `${branch}:NOTES.md`) === 'By hand.');
    await end(dana);
    await night();

    // Thursday: a result that is not code, and then a job that is left unfinished.
    clis.script('claude', [{ gate: 'csv' }, 'The totals. [FILE: totals.csv] [DONE]']);
    const turns = clis.prompts('claude').length;
    mention(third, 'list the totals as a CSV');
    const thursday = await soon(() => clis.prompts('claude')[turns]);
    const { env } = clis.launches('claude').find(({ pid }) => pid === thursday.pid);
    writeFileSync(join(env.ROOMFUL_OUTPUT, 'totals.csv'), 'total\n1200\n');
    clis.release('csv');
    const { files } = await soon(() =>
      world.posts().find((each) => each.files.length > 0 && /totals/.test(each.files[0].name)),
    );
    t.expect(files[0].content.toString()).toBe('total\n1200\n');
    clis.script('claude', 'I have begun. Half up, or to even?');
    mention(third, 'now round them');
    await post('I have begun');
    t.expect(world.posts().filter(({ buttons }) => buttons.includes('Commit'))).toEqual([]);
    await night();

    // Friday: that room has closed by itself, so a mention gets a choice. Nobody chooses until Saturday.
    await soon(() => rooms().every(({ open }) => !open));
    mention(lee, 'round half up');
    t.expect((await offer('Continue')).buttons).toEqual(['Continue', 'New room']);
    await night();
    clis.script('claude', 'Rounded. [DONE]');
    chat.click(lee, await offer('Continue'), 'Continue');
    await post('Rounded.');
    t.expect(lastPrompt()).toMatchObject({
      session: thursday.session,
      text: t.expect.stringContaining('round half up'),
    });
    await night();

    // Sunday: a search finds Tuesday's room, which moves to a thread, since another room has the channel.
    await soon(() => rooms().every(({ open }) => !open));
    chat.command(third, main, '/room start what is left?');
    await soon(() => lastPrompt().text.includes('what is left?'));
    chat.command(dana, main, '/room list partial refunds');
    const list = await soon(() => chat.privateReplies(dana).findLast(({ text }) => text.includes(branch)));
    t.expect(list.buttons).toHaveLength(1);
    chat.click(dana, list, list.buttons[0]);
    const { place } = await soon(() => rooms().find(({ id, open }) => open && branch.endsWith(id)));
    t.expect(place.thread).toBeDefined();
    chat.command(third, main, '/room memory remove 1');
    chat.command(third, main, '/room memory add Dates are in UTC');
    await post('Dates are in UTC');
    clis.script('claude', 'They are tested. [DONE]');
    chat.say(dana, main, 'are they tested?', { thread: place.thread });
    t.expect((await post('They are tested')).thread).toBe(place.thread);
    t.expect(lastPrompt().session).toBe(tuesday.session);
    t.expect(lastPrompt().text).toContain('Dates are in UTC');
    t.expect(lastPrompt().text).not.toContain(NOTE);
    t.expect(readFileSync(join(folder, 'NOTES.md'), 'utf8')).toBe('By hand.\n');

    // A mention under Monday's reply reopens Monday's room, and a direct message gets no note.
    clis.script('claude', 'In cents. [DONE]', 'Hello. [DONE]');
    mention(lee, 'and taxes?', { thread: noted.id });
    t.expect((await post('In cents.')).thread).toBe(noted.id);
    t.expect(lastPrompt().session).toBe(monday.session);
    const direct = chat.directChannel(lee);
    chat.say(lee, direct, 'hello');
    await post('Hello.', direct);
    t.expect(lastPrompt().text).not.toContain('UTC');
  },
);
