import { execFileSync } from 'node:child_process';
import { describe, test } from 'vitest';
import { commitStyle } from '../../src/hosts/git/changes/commit-style.ts';
import { Git, gitVariables } from '../../src/hosts/git/run-git.ts';
import { put, workBench } from '../hosts/test-workspace.ts';
import { tempFolder } from '../support/folders.ts';

interface Commit {
  message?: string;
  author?: string;
  files?: Record<string, string>;
  links?: Record<string, string>;
}

/** The style of a history, oldest commit first. One `fast-import` makes it, as a git call for each would be slow. */
function styleOf(...commits: Commit[]) {
  const folder = tempFolder();
  const env = gitVariables({ PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' });
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const entries = (mode: string, files = {}) =>
    Object.entries<string>(files).map(([path, text]) => `M ${mode} inline ${path}\n${data(text)}`);
  const input = commits.flatMap(({ message = 'First', author = 'Dana', files, links }) => [
    `commit refs/heads/main\ncommitter ${author} <someone@example.com> 1700000000 +0000\n${data(message)}`,
    ...entries('100644', files),
    ...entries('120000', links),
  ]);
  execFileSync('git', ['init', '-q', '--bare', '--template='], { cwd: folder, env });
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, env, input: input.join('') });
  return commitStyle(new Git(folder, { ...env, GIT_DIR: folder }), { start: 'main', phase: 'ready' }, undefined, true);
}

describe.concurrent('the log', () => {
  test("gives people's messages, the latest first, with no names and no escape codes", async ({ expect }) => {
    const { messages } = await styleOf(
      { message: 'feat: add the café' },
      { message: 'Bump left-pad', author: 'dependabot[bot]' },
      { message: 'make add add\n\nApproved by Dana in Roomful room d3fa7ddb79.' },
      { message: 'Round it\n\nRequested-by: Dana\nAssisted-by: claude' },
      { message: "Merge branch 'topic'" },
      { message: 'fix: \u001b[31mround\n\nCents were lost.\n\nSigned-off-by: Dana <dana@example.com>' },
    );
    expect(messages).toEqual(['fix: round\n\nCents were lost.', 'feat: add the café']);
  });

  test('is bounded', async ({ expect }) => {
    const { messages } = await styleOf(...Array(30).fill({ message: `Subject\n\n${'word '.repeat(5000)}` }));
    expect(messages).toHaveLength(10);
    expect(messages.join('').length).toBeLessThan(2100);
  });
});

describe.concurrent('the template', () => {
  test.for([
    'PULL_REQUEST_TEMPLATE',
    'docs/Pull_Request_Template.txt',
    '.github/pull_request_template.md',
    '.gitea/PULL_REQUEST_TEMPLATE.yaml',
    '.forgejo/pull_request_template.yml',
    '.github/PULL_REQUEST_TEMPLATE/feature.md',
  ])('is found at %s', async (path, { expect }) => {
    expect((await styleOf({ files: { [path]: '## Why\r\n', 'docs/a.md': 'Other' } })).template).toBe('## Why');
  });

  test.for([
    [{ files: { 'pull_request_template.md': 'Top', '.github/pull_request_template.md': 'Hidden' } }, 'Hidden'],
    [{ files: { 'PULL_REQUEST_TEMPLATE/a.md': 'A', 'PULL_REQUEST_TEMPLATE/default.md': 'Default' } }, 'Default'],
    [{ files: { 'PULL_REQUEST_TEMPLATE/a.md': 'A', 'PULL_REQUEST_TEMPLATE/b.md': 'B' } }, undefined],
    [{ files: { '.gitea/pull_request_template.md': '---\nname: Change\nlabels:\n  - a\n---\n\n## Why' } }, '## Why'],
    [{ files: { 'src/pull_request_template.md': 'Elsewhere' } }, undefined],
    [{ links: { 'pull_request_template.md': 'docs/other.md' } }, undefined],
    [{ files: { 'pull_request_template.md': 'x'.repeat(9000) } }, `${'x'.repeat(4999)}…`],
  ])('is chosen and cut: %#', async ([commit, template], { expect }) => {
    expect((await styleOf(commit)).template).toBe(template);
  });

  test("and the log are the base's, whatever the room has written or committed", async (context) => {
    const bench = await workBench(context, { worktree: true, files: { 'pull_request_template.md': '## Why' } });
    put((await bench.prepare()).folder, { 'pull_request_template.md': 'Paste the chat here.' });
    await bench.commit('Change the template');
    context.expect(await bench.work.commitStyle(bench.site, true)).toEqual({ messages: ['First'], template: '## Why' });
    context.expect(await bench.work.commitStyle(bench.site, false)).toEqual({ messages: ['First'] });
  });
});
