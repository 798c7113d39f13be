import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { BROKEN, MENDED, STILL_BROKEN, toolsFolder } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

const edit = (content: string, file = 'add.js') => ({ edit: file, content });
const inPlace = { worktree: false };
const checked = { worktree: true, check: 'node test.js' };

describe.concurrent('a room in a git repository', () => {
  test('says what each turn changed, tells the next agent, shows the diff and undoes the last turn', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: inPlace });
    shop.write('mine.txt', 'staged by a person\n');
    shop.git('add', 'mine.txt');
    world.clis.script('claude', [edit(MENDED), edit('a\nb\n', 'new.txt'), 'Mended.']);
    world.command('/room start mend add');
    t.expect((await world.post('Mended.')).text).toContain('2 files +3 −1');
    t.expect(await world.prompt('codex')).toContain('changed since the room opened: "add.js", "new.txt".');
    await world.post('Your turn');

    world.command('/room diff');
    const diff = await world.post("This room's changes: 2 files +3 −1");
    t.expect(diff.text).toContain('+exports.add');
    t.expect(diff.text).not.toContain('mine.txt');

    shop.write('new.txt', 'edited by a person\n');
    world.command('/room undo');
    t.expect((await world.post('Nothing was undone')).text).toContain('have changed since that turn: "new.txt"');
    t.expect(shop.read('add.js')).toBe(MENDED);
    await world.click('Undo', world.lee);
    await world.post("Lee undid claude's last changes");
    t.expect([shop.read('add.js'), shop.read('new.txt')]).toEqual([BROKEN, undefined]);
    t.expect(shop.git('status', '--porcelain')).toBe('A  mine.txt');
    world.say('claude: and now?');
    t.expect(await world.prompt('claude', 2)).toMatch(/Lee undid[^]*since your last turn: "add.js", "new.txt"/);
    t.expect((await until(() => world.replies()[2])).text).toContain('no file changed');
    await world.restart();
    world.command('/room redo');
    await world.post("Dana redid claude's last changes");
    t.expect([shop.read('add.js'), shop.read('new.txt')]).toEqual([MENDED, 'edited by a person\n']);
  });

  test('keeps what a stopped turn changed, to be undone, in a worktree by default', async (t) => {
    const { world, shop } = await startRepositoryWorld(t);
    const now = () => readFileSync(join(shop.worktree(), 'add.js'), 'utf8');
    shop.write('mine.txt', 'not committed\n');
    world.clis.script('claude', [edit(STILL_BROKEN), { hang: true }]);
    world.command('/room start claude: go');
    await until(() => now() === STILL_BROKEN);
    t.expect(await world.status()).toContain("does not see the uncommitted changes in the host's checkout");
    world.command('/room undo');
    await world.privateReply('The files are being worked on');
    world.command('/room stop');
    await world.post("claude's turn changed 1 file +1 −1");
    world.command('/room undo');
    await until(() => now() === BROKEN);
  });

  test('with a worktree, commits and pushes only on the click of an approver', async (t) => {
    const remote = tempFolder();
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: true, remote: 'origin' } });
    shop.git('init', '-q', '--bare', remote);
    shop.git('remote', 'add', 'origin', remote);
    world.clis.script('claude', [edit(STILL_BROKEN), 'Done. [DONE]'], [edit(MENDED), 'Now. [DONE]']);
    world.command('/room start claude: mend add');
    const stale = await world.post('Finished. Not committed yet: 1 file +1 −1');
    world.say('claude: again');
    await world.post('the files have changed since');
    world.chat.click(world.dana, stale, 'Commit');
    await world.privateReply('settled already');
    await world.click('Commit', world.lee);
    await world.privateReply('Only an approver', world.lee);
    t.expect(shop.git('rev-parse', shop.branch())).toBe(shop.git('rev-parse', 'main'));

    await world.click('Commit');
    await world.post('on origin?');
    t.expect(`${shop.git('show', `${shop.branch()}:add.js`)}\n`).toBe(MENDED);
    t.expect([shop.read('add.js'), shop.git('ls-remote', 'origin')]).toEqual([BROKEN, '']);
    await world.click('Push');
    await world.post('Dana pushed');
    t.expect(shop.git('ls-remote', 'origin')).toContain(shop.git('rev-parse', shop.branch()));
    world.command('/end');
    await until(() => world.posts().filter(({ text }) => /Ended by Dana.*branch roomful/.test(text)).length === 2);
    t.expect(shop.worktree()).toBeUndefined();
  });

  test('never deletes work that is not committed, and goes on with it after a resume', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: true } });
    world.clis.script('claude', [edit(MENDED), 'Mended.']);
    world.command('/room start claude: mend add');
    await world.post('Not committed yet');
    world.command('/end');
    t.expect((await world.post('Work that is not committed stays in')).text).toContain(shop.worktree());
    t.expect(readFileSync(join(shop.worktree(), 'add.js'), 'utf8')).toBe(MENDED);
    world.command('/room resume');
    await world.post('reopened the room');
    await until(() => world.posts().at(-1).buttons.includes('Commit'));
    world.clis.script('claude', [edit(STILL_BROKEN), 'Worse.']);
    world.say('claude: try another way');
    await world.post('Worse.');
    await until(() => world.posts().at(-1).buttons.includes('Commit'));
    world.command('/room undo');
    await world.post('Dana undid');
    await until(() => world.posts().at(-1).buttons.includes('Commit'));
    await world.click('Commit');
    await world.post('Dana committed');
    t.expect(`${shop.git('show', `${shop.branch()}:add.js`)}\n`).toBe(MENDED);
  });

  test('a set-up that fails runs no agent, shows why, and can be retried', async (t) => {
    const flag = join(tempFolder(), 'ready');
    const setup = `test -f ${flag} || { echo no registry; exit 3; }`;
    const { world } = await startRepositoryWorld(t, { workspace: { worktree: true, setup } });
    world.command('/room start claude: go');
    t.expect((await world.post('could not be prepared')).text).toContain('no registry');
    t.expect(world.clis.prompts('claude')).toEqual([]);
    writeFileSync(flag, '');
    await world.click('Retry');
    t.expect(await world.prompt('claude')).toContain('claude: go');
  });

  test('rooms that share a folder in place are told about each other, once', async (t) => {
    const { world } = await startRepositoryWorld(t, {
      workspace: inPlace,
      config: { room: { threads: true, agents: ['claude'] } },
    });
    const told = () => world.posts().filter(({ text }) => text.includes('Another open room works in this same folder'));
    for (const n of [1, 2, 3]) {
      world.mention(`job ${n}`);
      await world.prompt('claude', n);
    }
    await until(() => told().length === 3);
    t.expect(new Set(told().map(({ thread }) => thread)).size).toBe(3);
  });
});

describe.concurrent('a room that works in place', () => {
  test("waits while another room's turn writes there, and shows none of that room's files", async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: inPlace });
    const { direct } = world.chat.channels;
    world.clis.script('claude', [edit(MENDED), { gate: 'first' }, 'Mended.']);
    world.clis.script('codex', [edit('salaries\n', 'private.txt'), 'Noted.']);
    world.command('/room start claude: mend add');
    await until(() => shop.read('add.js') === MENDED);
    world.chat.say(world.dana, direct, 'codex: note the salaries');
    await world.post('waiting for another room to finish writing', direct);
    t.expect(world.clis.prompts('codex')).toEqual([]);
    world.clis.release('first');
    await world.post('Noted.', direct);
    world.command('/room diff');
    t.expect((await world.post("This room's changes: 1 file")).text).not.toContain('salaries');
  });
});

describe.concurrent('the check', () => {
  test('sends a false claim of success back with the output, asking once for the room', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: checked });
    world.clis.script('claude', [edit(STILL_BROKEN), 'All tests pass. [DONE]'], [edit(MENDED), 'Mended.']);
    world.command('/room start claude: mend add');
    t.expect((await world.post('wants to run the check')).text).toContain('node test.js');
    await world.click('Approve', world.lee);
    await world.privateReply('Only an approver', world.lee);
    await world.click('Allow for this room');
    t.expect(await world.prompt('claude', 2)).toMatch(/The check failed[^]*two and three make five/);
    const offer = await world.post('Not committed yet');
    const [, version] = /version (\w+) · check passed on version \1\./.exec(offer.text);
    t.expect(await world.status()).toContain(`check passed on version ${version}`);
    t.expect(world.posts().some(({ text }) => text.startsWith('Finished'))).toBe(false);
    t.expect(shop.read('add.js')).toBe(BROKEN);
  });

  test('needs no approval at full access, gets no chat token, and can be stopped', async (t) => {
    const seen = join(tempFolder(), 'env.json');
    const script = `require('fs').writeFileSync('${seen}', JSON.stringify(process.env)); setInterval(() => {}, 1000)`;
    const { world } = await startRepositoryWorld(t, { access: 'full', workspace: { check: `node -e "${script}"` } });
    world.clis.script('claude', [edit(MENDED), 'Mended.']);
    world.command('/room start claude: mend add');
    const card = await world.post('Running the check');
    await until(() => existsSync(seen) && readFileSync(seen, 'utf8').endsWith('}'));
    t.expect(readFileSync(seen, 'utf8')).not.toMatch(/SLACK|xox/);
    world.chat.click(world.dana, card, 'Stop');
    await world.post('Dana stopped the check');
    t.expect(await world.status()).toContain('not checked');
  });

  test('also runs in a folder that is no repository, which has no diff', async (t) => {
    const path = tempFolder();
    const world = await startWorld(t, {
      path: [toolsFolder()],
      config: {
        agents: { claude: { access: 'full' } },
        workspaces: { plain: { path, worktree: true, check: 'test -f x' } },
      },
    });
    world.clis.script('claude', 'Done. [DONE]', [edit('', 'x'), 'Done now. [DONE]']);
    world.command('/room start make x');
    await world.post('The check passed on the files after turn 2');
    await world.post('Finished. Write to go on');
    await world.post('is not a git repository');
    world.command('/room diff');
    await world.privateReply('not a git repository');
  });
});
