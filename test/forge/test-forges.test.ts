import { execa } from 'execa';
import { describe, it } from 'vitest';
import { FORGES, startForge } from './support/forges.ts';
import { GIT_ENV } from './support/git.ts';

describe.concurrent.each(FORGES)('the test forge %s', (type) => {
  it('keeps what people do to a pull request, and refuses a push to a protected branch', async (t) => {
    const { expect } = t;
    const { forge, shop } = await startForge(t, type);
    const commit = await forge.push({ branch: 'topic', fork: true, files: { 'a.txt': 'one\n' } });
    const number = await forge.openPull({ branch: 'topic', fork: true });
    await forge.comment(number, 'Why?', 'lee');
    await forge.review(number, { text: 'Nearly', lines: [{ path: 'a.txt', line: 1, text: 'Two' }] });
    await forge.setCi(commit, { state: 'failed' });
    expect(await forge.comments(number)).toEqual([
      { kind: 'conversation', author: 'lee', text: 'Why?' },
      { kind: 'review', author: 'dana', text: 'Nearly' },
      { kind: 'line', author: 'dana', text: 'Two', path: 'a.txt', line: 1 },
    ]);
    expect(shop.git('ls-remote', 'origin', 'refs/pull/1/head')).toContain(commit);

    const push = (branch) =>
      execa('git', ['push', 'origin', `main:${branch}`], { cwd: shop.path, env: GIT_ENV, extendEnv: false });
    await push('free');
    await forge.protect('locked');
    await expect(push('locked')).rejects.toThrow(/protected branch/i);
    expect(forge.pushes.map(({ ref }) => ref)).toEqual(['refs/heads/free']);

    await forge.merge(number);
    expect(await forge.pulls()).toMatchObject([{ number, author: 'sam', state: 'merged', branch: 'topic', commit }]);
    expect(forge.git('show', 'main:a.txt')).toBe('one');
  });
});
