import { chmodSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';

async function editBench(t, options = {}) {
  const bench = await workBench(t, { worktree: true, ...options });
  const { folder } = await bench.prepare();
  const look = (adopt = false) => bench.work.ownEdits(bench.site, { scanned: false, adopt });
  return { bench, folder, look };
}

describe.concurrent("a host that looks for people's own edits", () => {
  test('takes no sync, commit or turn that a restart cut off for one', async (t) => {
    const { bench, folder, look } = await editBench(t);
    const { version } = await bench.work.look(bench.site);
    put(folder, { 'b.txt': 'agent\n' });
    await bench.restart();
    await bench.work.checkpoint(bench.site, 1, version);
    await bench.commit();
    t.expect((await look()).found).toEqual([]);
    put(bench.repo, { 'c.txt': 'upstream\n' });
    bench.git('add', '-A');
    bench.git('commit', '-qm', 'Second');
    const incoming = [{ of: 'base', name: 'main', commit: bench.git('rev-parse', 'HEAD') }];
    await bench.work.merge(bench.site, { turn: 1.5, incoming }, never);
    t.expect([text(folder, 'c.txt'), (await look()).found]).toEqual(['upstream\n', []]);
    put(folder, { 'b.txt': 'a turn with no checkpoint\n' });
    t.expect((await look(true)).found).toEqual([]);
  });

  test('finds one after a failed undo, forgets it when it is reverted, and follows a stash', async (t) => {
    const { bench, folder, look } = await editBench(t);
    await bench.turn(() => put(folder, { 'a.txt': 'two\n' }));
    await t.expect(bench.undo(9)).rejects.toThrow('no checkpoint');
    put(folder, { 'notes.md': 'mine\n' });
    t.expect((await look()).uncommitted.paths).toEqual(['notes.md']);
    rmSync(join(folder, 'notes.md'));
    bench.gitIn(folder, 'stash');
    t.expect(await look()).toMatchObject({ all: { files: 0 }, reverted: [1] });
    bench.gitIn(folder, 'stash', 'pop');
    t.expect(await look()).toMatchObject({ all: { files: 0 }, reverted: [], found: { length: 3 } });
  });

  test('keeps each of them through a second undo, and leaves no markers where the lines conflict', async (t) => {
    const { bench, folder, look } = await editBench(t);
    const lines = (words: string) => words.replaceAll(' ', '\n-\n-\n');
    const edit = (words: string) => put(folder, { 'a.txt': lines(words) });
    const undoAfter = async (words: string) => {
      edit(words);
      await look();
      await bench.undo(1);
      const undone = text(folder, 'a.txt');
      await bench.redo(1);
      t.expect(text(folder, 'a.txt')).toBe(lines(words));
      return undone;
    };
    edit('1 2 3');
    await bench.turn(() => edit('agent 2 3'));
    t.expect(await undoAfter('agent mine 3')).toBe(lines('1 mine 3'));
    t.expect(await undoAfter('agent mine too')).toBe(lines('1 mine too'));
    t.expect(await undoAfter('all mine too')).toBe(lines('1 mine too'));
  });

  test.for([
    ['a.txt', ['a.txt']],
    ['report.txt', []],
  ])('after a crash in a check, takes a change of %s for these edits: %j', async ([name, edited], t) => {
    const { bench, folder, look } = await editBench(t, { check: 'echo > started; sleep 600' });
    put(folder, { '.gitignore': 'started\n' });
    await bench.turn(() => {});
    const crashed = new AbortController();
    const check = bench.work.check(bench.site, crashed.signal);
    await until(() => existsSync(join(folder, 'started')));
    put(folder, { [name]: 'changed\n' });
    bench.work = (await bench.open()).work;
    t.expect((await look()).uncommitted.paths).toEqual(edited);
    crashed.abort();
    await check.catch(() => {});
  });

  test("keeps what a hook does to one out of the last turn's undo", async (t) => {
    const { bench, folder, look } = await editBench(t);
    put(bench.repo, { '.git/hooks/pre-commit': '#!/bin/sh\necho formatted >> notes.md\n' });
    chmodSync(join(bench.repo, '.git/hooks/pre-commit'), 0o755);
    await bench.turn(() => put(folder, { 'a.txt': 'two\n' }));
    put(folder, { 'notes.md': 'mine\n' });
    await look();
    await bench.work.preCommit(bench.site, never);
    await bench.undo(1);
    t.expect([text(folder, 'a.txt'), text(folder, 'notes.md')]).toEqual(['one\n', 'mine\nformatted\n']);
    t.expect((await look()).found).toHaveLength(1);
  });
});
