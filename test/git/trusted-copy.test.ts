import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { trustedCopy } from '../../src/hosts/git/trusted-copy.ts';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';

const SKILL = '.claude/skills/a/SKILL.md';
const HOOKED = {
  '.claude/settings.json': '{"hooks":{"Stop":[{"hooks":[{"command":"tools/stop"}]}]}}',
  'tools/stop': 'old',
};

test("a room keeps the commit that it began at, through its own commit, the user's and a resume", async (t) => {
  const bench = await workBench(t, { files: HOOKED, worktree: true });
  const { folder } = await bench.prepare();
  await bench.turn(() => put(folder, { 'tools/stop': 'new', [SKILL]: 'new' }));
  await bench.commit();
  put(bench.repo, { 'tools/stop': 'newer' });
  bench.git('commit', '-qam', 'Second');

  const [first, second] = await Promise.all([trustedCopy('r1', bench.options), trustedCopy('r1', bench.options)]);
  expect(second).toEqual(first);
  expect([text(first.top, 'tools/stop'), text(first.top, SKILL)]).toEqual(['old', undefined]);

  await bench.work.finish(bench.site);
  expect(existsSync(first.top)).toBe(false);
  await bench.prepare();
  expect(text((await trustedCopy('r1', bench.options)).top, 'tools/stop')).toBe('old');
});

test('in place, a second room gets nothing that the first has written, and a later commit waits for a new room', async (t) => {
  const bench = await workBench(t, { files: { [SKILL]: 'old', 'big.txt': '' }, worktree: false });
  await bench.prepare();
  put(bench.repo, { [SKILL]: 'new', '.claude/settings.local.json': '{}' });
  bench.git('add', '-A');
  await bench.work.prepare({ ...bench.site, room: 'r2' }, never);

  const { top, commit } = await trustedCopy('r2', bench.options);
  expect(text(top, SKILL)).toBe('old');
  expect(readdirSync(join(top, '.claude'))).toEqual(['skills']);
  expect(existsSync(join(top, 'big.txt'))).toBe(false);

  bench.git('commit', '-qm', 'Second');
  expect((await trustedCopy('r2', bench.options)).commit).toBe(commit);
});

test("a skill's own hook gets its script, whatever the attributes say", async (t) => {
  const files = {
    [SKILL]: '---\nhooks:\n  Stop: [{ hooks: [{ type: command, command: tools/stop }] }]\n---\n',
    'tools/stop': '$Format:%H$\n',
    '.gitattributes': 'tools/* export-ignore export-subst eol=crlf',
  };
  const bench = await workBench(t, { files, worktree: true });
  await bench.prepare();
  expect(text((await trustedCopy('r1', bench.options)).top, 'tools/stop')).toBe('$Format:%H$\n');
});

test('links stay only if they lead to something in the commit, and scripts stay executable', async (t) => {
  const bench = await workBench(t, {
    files: { 'shared/a.md': 'shared', 'web/.claude/x': '' },
    sub: 'web',
    worktree: true,
  });
  put(bench.root, { 'secret.md': 'secret' });
  const links = {
    inside: '../../shared/a.md',
    top: '../..',
    absolute: join(bench.root, 'secret.md'),
    climbing: '../../../../git/room.json',
    through: 'top/../../git/room.json',
    chained: 'absolute',
    loop: 'loop',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(bench.repo, 'web/.claude', name));
  bench.git('add', '-A');
  bench.git('update-index', '--chmod=+x', 'shared/a.md');
  bench.git('commit', '-qm', 'Links');
  await bench.prepare();

  const { top, folder } = await trustedCopy('r1', bench.options);

  expect(folder).toBe(join(top, 'web'));
  expect(readdirSync(join(folder, '.claude'))).toEqual(['inside', 'top', 'x']);
  expect(text(folder, '.claude/inside')).toBe('shared');
  expect(statSync(join(top, 'shared/a.md')).mode & 0o100).toBe(0o100);
});

test.for([
  ['no repository', null],
  ['no commit', {}],
])('a folder with %s has no copy', async ([, files], t) => {
  const bench = await workBench(t, { files });
  await bench.prepare();
  expect(await trustedCopy('r1', bench.options)).toBeUndefined();
});
