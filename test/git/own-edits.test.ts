import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { BROKEN, MENDED, STILL_BROKEN } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';

const TOLD = 'Changed outside any turn';
const edit = (content: string, file = 'add.js') => ({ edit: file, content });

/** A room in which claude has mended `add.js`, and Commit is on offer. */
async function mendedRoom(t, { workspace = {}, ...options } = {}) {
  const { world, shop } = await startRepositoryWorld(t, {
    workspace: { check: 'node test.js', ...workspace },
    access: 'full',
    ...options,
  });
  if (workspace.remote) {
    const remote = tempFolder();
    shop.git('init', '-q', '--bare', remote);
    shop.git('remote', 'add', 'origin', remote);
  }
  world.clis.script('claude', [edit(MENDED), 'Mended.']);
  world.command('/room start claude: mend add');
  await world.post('Not committed yet');
  const file = (name: string) => join(shop.worktree(), name);
  const hand = {
    file,
    write: (name: string, text: string) => writeFileSync(file(name), text),
    git: (...args: string[]) => shop.git('-C', shop.worktree(), ...args),
  };
  const told = () => world.posts().flatMap(({ text }) => text.split('\n').filter((line) => line.includes(TOLD)));
  return { world, shop, hand, told, message: () => shop.git('log', '-1', '--format=%B', shop.branch()) };
}

describe.concurrent("a person's own edits in a worktree", () => {
  test.for(PLATFORMS)('are checked and offered under no name after /room diff, on $platform', async (options, t) => {
    const { world, hand, told, message } = await mendedRoom(t, options);
    await world.click('Commit');
    await world.post('Dana committed');
    hand.write('notes.md', 'one\ntwo\n');
    world.command('/room diff');
    const offer = await world.post('Not committed yet: 1 file +2 −0');
    t.expect(offer.text).toMatch(/version (\w+) · check passed on version \1\./);
    t.expect(told()).toEqual([t.expect.stringContaining('"notes.md" · 1 file +2 −0')]);
    await world.click('Commit');
    await until(() => message().includes('notes.md'));
    t.expect(message()).toBe('Update notes.md\n\nApproved-by: Dana');
  });

  test('are told to the next turn once, stay out of its footer, and outlast its undo', async (t) => {
    const { world, hand, told, message } = await mendedRoom(t);
    hand.write('notes.md', 'mine\n');
    await world.restart();
    world.clis.script('claude', [edit('a\nb\nc\n', 'more.txt'), 'More.']);
    world.say('claude: add more');
    t.expect((await world.post('More.')).text).toContain('1 file +3 −0');
    t.expect(world.clis.prompts('claude').some(({ text }) => text.includes(`${TOLD}: "notes.md"`))).toBe(true);
    await world.post('Not committed yet: 3 files');
    world.command('/room undo');
    await world.post('Not committed yet: 2 files');
    t.expect(readFileSync(hand.file('notes.md'), 'utf8')).toBe('mine\n');
    t.expect(told()).toHaveLength(1);
    await world.click('Commit');
    await world.post('Dana committed');
    t.expect(message()).toContain('Assisted-by: claude\nEdited-outside-Roomful: notes.md\n');
  });

  test("are not the agent's while it only writes the commit's message", async (t) => {
    const { world, hand, told } = await mendedRoom(t);
    world.clis.script('claude', [edit('a\n', 'more.txt'), 'More.']);
    world.clis.scriptDescribing('claude', [{ gate: 'edited' }, '<commit-message>Add more</commit-message>']);
    world.say('claude: add more');
    await until(() => world.clis.describingPrompts('claude').length === 2);
    hand.write('notes.md', 'mine\n');
    world.clis.release('edited');
    const { text } = await world.post('Not committed yet: 3 files');
    t.expect(text).toMatch(/version (\w+) · check passed on version \1\..*Add more.*Edited-outside-Roomful: notes.md/s);
    t.expect(told()).toHaveLength(1);
  });

  test('wake no agent when they fail the check, and can be mended by hand', async (t) => {
    const { world, hand, told } = await mendedRoom(t);
    const prompts = world.clis.prompts('claude').length;
    hand.write('add.js', STILL_BROKEN);
    await world.click('Commit');
    await world.post('Nothing was committed');
    t.expect((await world.post('no agent is asked to mend it')).buttons).toEqual(['Retry', 'Skip']);
    hand.write('add.js', `${MENDED}// Mine.\n`);
    await world.click('Retry');
    t.expect((await world.post('Not committed yet: 1 file +2 −1')).text).toContain('check passed');
    t.expect([told().length, world.clis.prompts('claude').length]).toEqual([2, prompts]);
  });

  test("take an agent's credit away when they revert its work, also while the room has ended", async (t) => {
    const { world, hand, message } = await mendedRoom(t, { workspace: { check: undefined } });
    world.command('/end');
    await world.post('Work that is not committed stays');
    hand.write('add.js', BROKEN);
    rmSync(hand.file('test.js'));
    world.command('/room resume');
    await world.post('Not committed yet: 1 file +0 −1');
    await world.click('Commit');
    await world.post('Dana committed');
    t.expect(message()).toBe('Update test.js\n\nApproved-by: Dana');
  });

  test("may be a commit, after which the agent's message is not used again", async (t) => {
    const { world, shop, hand, told, message } = await mendedRoom(t, { workspace: { remote: 'origin' } });
    hand.git('commit', '-qam', 'Mend add');
    hand.write('add.js', `${MENDED}// Mine.\n`);
    world.command('/room diff');
    await world.post('on top of 1 commit');
    t.expect(told()).toEqual([t.expect.stringContaining('1 file +1 −0 · 1 new commit on the branch')]);
    await world.click('Commit');
    await world.post('on origin?');
    t.expect(message()).toBe('Update add.js\n\nApproved-by: Dana');

    hand.write('notes.md', 'mine\n');
    hand.git('add', '-A');
    hand.git('commit', '-qm', 'Add notes');
    await world.click('Push');
    await world.post('Nothing was pushed');
    t.expect((await world.post('3 commits')).text).toMatch(/check passed on version \w+\.$/m);
    t.expect([told().length, shop.git('ls-remote', 'origin')]).toEqual([2, '']);
  });

  test('are not what setup, the check, an undo or a redo leaves', async (t) => {
    const workspace = { setup: 'echo 1 > setup.txt', check: 'echo 1 >> report.txt' };
    const { world, hand, told } = await mendedRoom(t, { workspace });
    world.command('/room undo');
    await world.post('Dana undid');
    world.command('/room redo');
    await world.post('Dana redid');
    await world.restart();
    world.command('/room diff');
    await world.post("This room's changes");
    t.expect([existsSync(hand.file('report.txt')), told()]).toEqual([true, []]);
  });

  test('stay in a file whose other lines an undo takes back, and through a redo', async (t) => {
    const { world, hand } = await mendedRoom(t, { workspace: { check: undefined } });
    const lines = (first: string, last: string) => `${first}\n2\n3\n4\n${last}\n`;
    const list = () => readFileSync(hand.file('list.txt'), 'utf8');
    hand.write('list.txt', lines('1', '5'));
    world.clis.script('claude', [edit(lines('agent', '5'), 'list.txt'), 'Listed.']);
    world.say('claude: change the list');
    await world.post('Not committed yet: 2 files');
    hand.write('list.txt', lines('agent', 'person'));
    world.command('/room undo');
    await world.post('where the edits made since will stay');
    await world.click('Undo');
    await world.post('The edits made outside any turn stay in "list.txt"');
    t.expect(list()).toBe(lines('1', 'person'));
    world.command('/room redo');
    await world.post('Dana redid');
    t.expect(list()).toBe(lines('agent', 'person'));
  });

  test('are named before an undo would replace them, and checked if that is cancelled', async (t) => {
    const { world, hand, told } = await mendedRoom(t);
    hand.write('add.js', `${MENDED}// Mine.\n`);
    world.command('/room undo');
    await world.post('Nothing was undone yet');
    await world.click('Cancel');
    t.expect((await world.post('Not committed yet: 1 file +2 −1')).text).not.toContain('files changed since');
    hand.write('notes.md', 'mine\n');
    world.command('/end');
    await world.post(/files changed since\nWork that is not committed/);
    t.expect(told()).toHaveLength(2);
  });
});
