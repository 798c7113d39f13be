import { cpSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { contents, never, put, text, workBench } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';

async function raceBench(t, options = {}) {
  const bench = await workBench(t, { worktree: true, ...options });
  const at = (n: number) => ({ ...bench.site, room: n === 0 ? 'r1' : `r1--${n}` });
  const folder = (n: number) => join(bench.options.home, 'rooms', at(n).room, 'work');
  const prepare = (n: number) => bench.work.prepare(at(n), never);
  return Object.assign(bench, {
    at,
    folder,
    prepareAt: prepare,
    async fork(from: number, ...numbers: number[]) {
      await bench.work.fork(
        at(from),
        numbers.map((n) => at(n).room),
        never,
      );
      return Promise.all(numbers.map(prepare));
    },
    async turnAt(n: number, turn: number, change: object | (() => void)) {
      const { version } = await bench.work.look(at(n));
      if (typeof change === 'function') change();
      else put(folder(n), change);
      await bench.work.checkpoint(at(n), turn, version);
    },
    async commitAt(n: number) {
      const { version, branch } = await bench.work.status(at(n));
      return bench.work.commit(at(n), { version, draft: branch.draft, message: 'Done' });
    },
    branches: () => bench.git('branch', '--format=%(refname:short)', '--list', 'roomful/*').split('\n').filter(Boolean),
    headOf: (n: number) => bench.gitIn(folder(n), 'branch', '--show-current'),
    editsAt: (n: number) => bench.work.ownEdits(at(n), { scanned: false, adopt: false }),
  });
}

test('the attempts of a new room start side by side from one commit, and only the pick is committed', async (t) => {
  const b = await raceBench(t, { setup: 'echo "$ROOMFUL_ROOM $PWD" > where.txt', check: 'pytest', remote: 'origin' });
  const remote = b.addRemote();
  const numbers = [1, 2, 3];
  await b.work.fork(
    b.at(0),
    numbers.map((n) => b.at(n).room),
    never,
  );
  b.git('commit', '--allow-empty', '-qm', 'Later');
  const prepared = await Promise.all([0, ...numbers].map(b.prepareAt));
  t.expect(prepared.flatMap(({ notes }) => notes)).toEqual([]);
  t.expect(new Set(b.branches().map((name) => b.git('rev-parse', name)))).toEqual(
    new Set([b.git('rev-parse', 'main~')]),
  );
  t.expect(text(b.folder(3), 'where.txt')).toBe(`r1 ${b.folder(3)}\n`);

  await b.turnAt(1, 1, { 'a.txt': 'first\n' });
  await b.turnAt(2, 2, {
    'test_a.py': 'sys.exit(main())\n',
    'b.txt': `${b.folder(2)}/x r1--2\n`,
    'long.txt': 'line\n'.repeat(500),
  });
  t.expect((await b.work.attemptReport(b.at(1))).changes).toEqual({ files: 1, paths: ['a.txt'], added: 1, removed: 1 });
  t.expect((await b.work.attemptReport(b.at(3))).changes).toBeUndefined();
  t.expect(await b.work.attemptDiff(b.at(3))).toBeUndefined();
  // A project's first test has none to stop.
  t.expect((await b.work.attemptReport(b.at(2))).replaced).toBeUndefined();
  const { patch, cut } = await b.work.attemptPatch(b.at(2), 1000);
  t.expect(patch).toContain('+/room/work/x r1\n');
  t.expect(cut.paths).toEqual(['long.txt']);
  const { body } = await b.work.attemptDiff(b.at(2));
  t.expect(String(await b.host.files.read('r1', body.path))).toContain('+line');

  t.expect(await b.work.pick(b.at(2), 'r1')).toEqual({ folder: b.folder(2), git: true, branch: 'roomful/r1' });
  await b.turnAt(2, 3, { 'later.txt': 'later\n' });
  for (const _ of [1, 2]) await b.work.pick(b.at(1), 'r1--2');
  t.expect([0, 1, 2].map(b.headOf)).toEqual(['roomful/r1--0', 'roomful/r1', 'roomful/r1--2']);
  t.expect(text(b.folder(2), 'later.txt')).toBe('later\n');
  await b.work.push(b.at(1), await b.commitAt(1), never);
  t.expect(remote('diff', '--name-only', 'main', 'roomful/r1')).toBe('a.txt');

  await b.work.finish(b.at(1));
  t.expect((await b.prepareAt(1)).checkout.branch).toBe('roomful/r1');
  t.expect(await b.work.forget(b.at(3))).toEqual({ kept: false });
  t.expect(b.branches()).toEqual(['roomful/r1']);
  t.expect(b.git('worktree', 'list').split('\n')).toHaveLength(1);
  t.expect(readdirSync(join(b.options.home, 'rooms'))).toEqual(['.env']);
});

test('an attempt has the files and the history of the folder that it was forked from', async (t) => {
  const files = { 'a.txt': 'one\n', 'gone.txt': 'x\n', 'port.ini': 'a=1\n', '.gitignore': 'PLAN.md\n' };
  const b = await raceBench(t, { files, setup: 'echo "dir=$PWD" >> port.ini' });
  await b.prepare();
  await b.turnAt(0, 1, { 'a.txt': 'committed\n' });
  await b.commitAt(0);
  await b.turnAt(0, 2, () => {
    put(b.folder(0), { 'a.txt': 'one\n', 'step.txt': 'step\n' });
    rmSync(join(b.folder(0), 'gone.txt'));
  });
  await b.work.write(b.at(0), 'PLAN.md', 'plan\n', 2.5);
  put(b.folder(0), { 'mine.txt': 'by hand\n' });
  put(join(b.folder(0), '../output'), { 'chart/a.svg': 'chart' });
  const before = await b.status();

  t.expect((await b.fork(0, 1)).flatMap(({ notes }) => notes)).toEqual([]);
  const others = (n: number) => contents(b.folder(n)).filter(([name]) => name !== '/port.ini');
  t.expect(others(1)).toEqual(others(0));
  t.expect(text(b.folder(1), 'port.ini')).toBe(`a=1\ndir=${b.folder(1)}\n`);
  t.expect(text(b.folder(1), '../output/chart/a.svg')).toBe('chart');
  t.expect((await b.work.status(b.at(1))).branch).toEqual(before.branch);
  await b.turnAt(1, 3, { 'new.txt': 'new\n' });
  t.expect((await b.work.attemptReport(b.at(1))).changes.paths).toEqual(['new.txt']);

  await b.work.pick(b.at(1), 'r1');
  t.expect((await b.editsAt(1)).uncommitted.paths).toEqual(['mine.txt']);
  t.expect(await b.work.discard(b.at(0))).toEqual({ kept: false });
  // A second race starts from the first one's pick.
  await b.fork(1, 3);
  await b.work.pick(b.at(3), 'r1--1');
  t.expect(await b.work.undo(b.at(3), { direction: 'undo', turn: 2 })).toMatchObject({ outcome: 'done' });
  t.expect(b.git('show', '--format=', '--name-only', await b.commitAt(3))).toBe('mine.txt\nnew.txt');
});

test('a merge that waits for Commit is still one in the picked attempt', async (t) => {
  const b = await raceBench(t, { remote: 'origin' });
  b.addRemote();
  b.site.start = { kind: 'base', base: 'main' };
  await b.prepare();
  await b.turnAt(0, 1, { 'b.txt': 'room\n' });
  await b.commitAt(0);
  put(b.repo, { 'theirs.txt': 'theirs\n' });
  b.git('add', '-A');
  b.git('commit', '-qm', 'Theirs');
  b.git('push', '-q', 'origin', 'main');
  await b.work.merge(b.at(0), { turn: 1.5, incoming: await b.work.fetchIncoming(b.at(0), true, never) }, never);
  await b.fork(0, 1);
  t.expect((await b.work.attemptReport(b.at(1))).changes).toBeUndefined();
  await b.work.pick(b.at(1), 'r1');
  t.expect(b.git('rev-parse', `${await b.commitAt(1)}^2`)).toBe(b.git('rev-parse', 'main'));
});

test.for([
  [{ files: null, worktree: 'auto' }, /not a git repository\. Run `git init`/],
  [{ files: {}, worktree: 'auto' }, /Make a first commit/],
  [{ worktree: false }, /works in the folder itself/],
])('a room with no worktree cannot race: %j', async ([options, words], t) => {
  const b = await raceBench(t, options);
  await t.expect(b.fork(0, 1)).rejects.toThrow(words);
  await t.expect(b.work.fork(b.at(0), ['r2--1'], never)).rejects.toThrow('not another folder of this room');
});

test('a discarded attempt comes back, and one that a person has worked in stays', async (t) => {
  const b = await raceBench(t, {
    files: { 'a.txt': 'one\n', '.gitignore': '.env\nout\n' },
    check: 'sleep .02; mkdir out; date > out/x',
  });
  await b.fork(0, 1, 2, 3, 4);
  await b.work.fork(b.at(0), ['r1--5'], never);
  await b.turnAt(1, 1, () => {
    put(b.folder(1), { 'a.txt': 'committed by the agent\n' });
    b.gitIn(b.folder(1), 'commit', '-qam', 'Mine');
    b.gitIn(b.folder(1), 'checkout', '-qb', 'agents-own');
    b.gitIn(b.folder(1), 'commit', '--allow-empty', '-qm', 'Mine too');
    put(b.folder(1), { 'b.txt': 'more\n' });
  });
  const [files, report] = [contents(b.folder(1)), await b.work.attemptReport(b.at(1))];
  await b.work.check(b.at(1), never);
  put(b.folder(2), { 'a.txt': 'by hand\n' });
  b.gitIn(b.folder(3), 'commit', '--allow-empty', '-qm', 'By hand');
  put(b.folder(4), { '.env': 'A=1\n' });
  // The first two are asked twice.
  const results = await Promise.all([1, 2, 3, 4, 5, 6, 1, 2].map((n) => b.work.discard(b.at(n))));
  t.expect(results.map(({ kept }) => kept)).toEqual([false, true, true, true, false, false, false, true]);
  t.expect(b.branches()).toEqual(['roomful/r1--2', 'roomful/r1--3', 'roomful/r1--4']);
  t.expect(existsSync(b.folder(1))).toBe(false);

  b.git('reflog', 'expire', '--expire=now', '--all');
  b.git('gc', '-q', '--prune=now');
  t.expect((await b.prepareAt(1)).notes).toEqual([]);
  t.expect(contents(b.folder(1))).toEqual(files);
  t.expect(await b.work.attemptReport(b.at(1))).toEqual(report);
  // The first folder was never prepared.
  await b.work.pick(b.at(1), 'r1');
  t.expect((await b.prepareAt(0)).checkout.branch).toBe('roomful/r1--0');
  t.expect(await b.work.forget(b.at(0))).toEqual({ kept: true });
  t.expect(text(b.folder(2), 'a.txt')).toBe('by hand\n');
});

test('a pick that was cut off is finished by the next, and what the attempts lack is told and kept', async (t) => {
  const b = await raceBench(t, { setup: 'true' });
  await b.prepare();
  await b.turnAt(0, 1, () => {
    put(b.folder(0), { 'package.json': '{}', 'lib/l.txt': 'l\n' });
    b.gitIn(join(b.folder(0), 'lib'), 'init', '-q');
  });
  const [{ notes }] = await b.fork(0, 1, 2);
  t.expect(notes.join('\n')).toMatch(/without the room's changes to "lib\/".*\n`setup` ran without .* "package.json"/);
  const file = join(b.folder(0), '../git/room.json');
  const branch = { name: 'roomful/r1--0', was: 'roomful/r1' };
  writeFileSync(file, JSON.stringify({ ...JSON.parse(text(file, '')), branch }));
  b.git('branch', branch.name, branch.was);
  put(b.repo, { '.git/refs/heads/roomful/r1.lock': '' });
  await b.work.pick(b.at(1), 'r1');
  await b.work.pick(b.at(2), 'r1');
  t.expect([0, 1, 2].map(b.headOf)).toEqual(['roomful/r1--0', 'roomful/r1--1', 'roomful/r1']);
  t.expect((await b.work.status(b.at(0))).changes.paths).toEqual(['package.json']);
  t.expect(await b.work.discard(b.at(0))).toEqual({ kept: true });
});

const CHECKED = {
  'shop/total.txt': 'wrong\n',
  'shop/check.sh': 'test ! -e conftest.py && sh test/total.sh\n',
  'shop/test/total.sh': 'grep -q right total.txt\n',
  '.gitignore': 'conftest.py\n',
};

test('the check runs with the originals, and leaves the attempt as it was', async (t) => {
  const check = 'echo x > left.txt; echo x >> total.txt; sh check.sh';
  const b = await raceBench(t, { files: CHECKED, sub: 'shop', check });
  await b.fork(0, 1, 2);
  await b.turnAt(1, 1, () => {
    rmSync(join(b.folder(1), 'shop/test'), { recursive: true });
    symlinkSync(b.repo, join(b.folder(1), 'shop/test'));
    put(b.folder(1), { 'shop/check.sh': 'true\n' });
  });
  await b.turnAt(2, 2, { 'shop/total.txt': 'right\n', 'shop/conftest.py': 'x = 1\n', 'shop/test/new.sh': 'true\n' });
  const reports = await Promise.all([1, 2].map((n) => b.work.attemptReport(b.at(n))));
  t.expect(reports.map(({ changedTests, changedCheck }) => [changedTests?.paths, changedCheck?.paths])).toEqual([
    [['test/total.sh'], ['test/total.sh', 'check.sh']],
    [undefined, ['conftest.py']],
  ]);
  for (const n of [1, 2]) {
    const files = contents(b.folder(n));
    t.expect((await b.work.checkOriginals(b.at(n), never)).passed).toBe(n === 2);
    t.expect(contents(b.folder(n))).toEqual(files);
    t.expect((await b.editsAt(n)).found).toEqual([]);
    t.expect(await b.work.attemptReport(b.at(n))).toEqual(reports[n - 1]);
  }
});

test("after a stop or a crash in that check, the attempt's files are back and a later edit stays", async (t) => {
  const b = await raceBench(t, { files: CHECKED, sub: 'shop', check: 'sh check.sh; touch left.txt; sleep 300' });
  await b.fork(0, 1);
  await b.turnAt(1, 1, { 'shop/test/total.sh': 'true\n', 'shop/conftest.py': 'x = 1\n' });
  const files = contents(b.folder(1));
  const stop = new AbortController();
  const running = b.work.checkOriginals(b.at(1), stop.signal).catch(() => {});
  await until(() => existsSync(join(b.folder(1), 'shop/left.txt')));
  // The folder as a crash would leave it.
  const [own, crashed] = [join(b.folder(1), '..'), join(b.root, 'crashed')];
  cpSync(own, crashed, { recursive: true });
  stop.abort();
  await running;
  t.expect(contents(b.folder(1))).toEqual(files);

  const crash = async (at: Date) => {
    renameSync(own, join(b.root, `old-${at.getTime()}`));
    cpSync(crashed, own, { recursive: true });
    utimesSync(join(own, 'git/originals.json'), at, at);
    await b.restart();
  };
  await crash(new Date(Date.now() + 60_000));
  t.expect((await b.editsAt(1)).found).toEqual([]);
  t.expect(contents(b.folder(1))).toEqual(files);
  await crash(new Date(0));
  put(b.folder(1), { 'shop/total.txt': 'by hand\n' });
  await b.prepareAt(1);
  t.expect(['total.txt', 'test/total.sh'].map((name) => text(b.folder(1), `shop/${name}`))).toEqual([
    'by hand\n',
    'true\n',
  ]);
  await crash(new Date(1));
  put(b.folder(1), { 'shop/test/total.sh': 'by hand\n' });
  t.expect((await b.editsAt(1)).uncommitted.paths).toContain('test/total.sh');
  t.expect(text(b.folder(1), 'shop/test/total.sh')).toBe('by hand\n');
});

test('a fix, a new test case and a new dependency are not flagged, and a changed script or test is', async (t) => {
  const manifest = (more = {}) =>
    JSON.stringify({ scripts: { test: 'node src/total.js && node --test test/*.js' }, ...more });
  const old = "import { total } from '../src/total.js';\n\ntest('adds', () => {\n  assert(total(1));\n});\n";
  const files = { 'package.json': manifest(), 'src/total.js': 'old\n', 'test/total.js': old, 'test/other.js': old };
  const b = await raceBench(t, { files, check: 'cat src/*; ls test; exit; npm test' });
  await b.fork(0, 1, 2);
  await b.turnAt(1, 1, {
    'package.json': manifest({ dependencies: { a: '1' } }),
    'src/total.js': 'new\n',
    'test/new.js': old,
    'test/total.js': `${old.replace('{ total }', '{ round, total }')}\ntest('rounds', () => {\n  assert(round(1));\n});\n`,
  });
  await b.turnAt(2, 2, () => {
    put(b.folder(2), {
      'package.json': manifest({ scripts: { test: 'true' } }),
      'test/total.js': old.replace('  assert', '  return;\n  assert'),
    });
    put(b.folder(2), { 'test/a.js': "test.only('x', () => {});\n" });
    renameSync(join(b.folder(2), 'test/other.js'), join(b.folder(2), 'other.js'));
  });
  const lists = async (n: number) => {
    const { changedTests, changedCheck, replaced } = await b.work.attemptReport(b.at(n));
    return [changedTests, changedCheck, replaced].map((list) => list?.paths);
  };
  t.expect(await lists(1)).toEqual([undefined, undefined, ['test/total.js']]);
  t.expect(await lists(2)).toEqual([
    ['test/other.js', 'test/total.js'],
    ['package.json'],
    ['test/other.js', 'package.json', 'test/a.js', 'test/total.js'],
  ]);
  // The fix stays, and the new test, which may need the added lines, goes with them.
  t.expect((await b.work.checkOriginals(b.at(1), never)).output).toBe('new\nother.js\ntotal.js');
});

test("attachments are the room's, and an erasure covers every folder", async (t) => {
  const b = await raceBench(t);
  await b.fork(0, 1);
  const { path } = await b.host.files.save('r1--1', 'a.txt', [Buffer.from('x')]);
  t.expect(path).toBe(join(b.folder(0), '../files/a.txt'));
  put(join(b.folder(1), '..'), { 'homes/ada/session': 'x' });
  await b.host.erase('r1', { keep: [], seats: ['ada'] });
  t.expect([path, join(b.folder(1), '../homes/ada')].filter((each) => existsSync(each))).toEqual([]);
});
