import { execa } from 'execa';
import { describe, it } from 'vitest';
import { loadSpec } from './support/fake-github/spec.ts';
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

it.runIf(process.env.GITHUB_OPENAPI)("GitHub's OpenAPI file refuses a wrong request or answer", async ({ expect }) => {
  const spec = await loadSpec();
  const reviews = 'POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews';
  const post = (body: object) => spec.request(reviews, new URLSearchParams(), body);
  expect(post({ event: 'COMMENT', comments: [{ path: 'a', body: 'b', line: 1 }] })).toBeUndefined();
  expect(post({ event: 'APPROVED' })).toContain('allowed values');
  expect(post({ comments: [{ path: 'a', body: 'b', new_position: 1 }] })).toBe('it takes no new_position');
  expect(spec.request('GET /repos/{owner}/{repo}/pulls', new URLSearchParams('limit=50'))).toBe('it takes no limit');
  expect(spec.answer(reviews, 200, { id: 1 })).toContain('required');
  expect(spec.answer(reviews, 201, {})).toBe('it never answers 201');
});
