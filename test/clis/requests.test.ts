import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from './support/home.ts';
import { installed, permissiveSeat } from './support/others.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };
const call = (name: string, input: object) => ({ tool: { name, input } });
const LONG = Array.from({ length: 2000 }, (_, n) => `line ${n}\n`).join('');
const EDITED = LONG.replace('line 10\n', 'ten\n').replace('line 1990\n', 'late\n');
const changed = (detail: string) => detail.split('\n').filter((line) => /^[+-](?!--|\+\+)/.test(line));

test("claude's request shows that a command leaves its sandbox, and an edit's trailing space", async () => {
  const { turn, workspace } = await seat('claude');
  writeFiles(workspace, { 'a.txt': 'one \ntwo\n' });
  const file_path = join(workspace, 'a.txt');
  const { requests } = await turn('Dana: go', [
    call('Bash', { command: 'touch b', timeout: 5000, dangerouslyDisableSandbox: true }),
    { read: file_path },
    call('Edit', { file_path, old_string: 'one \ntwo', new_string: 'one\ntwo' }),
    DONE,
  ]);
  expect(requests.map(({ detail }) => detail)).toEqual([
    '# with dangerouslyDisableSandbox: true\ntouch b',
    '--- a.txt\n@@ one occurrence @@\n-one \n+one\n two',
  ]);
});

test("codex's request shows a command's folder, and both ends of a move", async () => {
  const { turn, workspace } = await seat('codex');
  writeFiles(workspace, { 'a.txt': 'one\n', 'gone.txt': 'old\n', 'sub/keep': '' });
  const patch = '*** Update File: a.txt\n*** Move to: b.txt\n@@\n-one\n+two\n*** Delete File: gone.txt';
  const { requests } = await turn('Dana: go', [
    call('exec_command', { cmd: 'touch c', workdir: join(workspace, 'sub'), login: false }),
    { shell: `apply_patch <<'EOF'\n*** Begin Patch\n${patch}\n*** End Patch\nEOF` },
    DONE,
  ]);
  expect(requests[0].detail).toMatch(/^# in .*\/sub\n.*touch c'$/);
  expect(requests[1].detail).toContain('--- b.txt\n@@ moved here from a.txt @@');
  expect(requests[1].detail).toContain('--- gone.txt\n@@ deleted @@\n-old');
});

test("gemini's request shows two hunks for two lines of 2,000, and a long command with its folder", async () => {
  const { turn, workspace } = await seat('gemini');
  writeFiles(workspace, { 'a.txt': LONG, 'sub/keep': '' });
  const command = `touch ${'b'.repeat(200)}`;
  const steps = [
    { write: { path: join(workspace, 'a.txt'), content: EDITED } },
    call('run_shell_command', { command, description: 'Make a file', dir_path: 'sub', is_background: true }),
    DONE,
  ];
  const { requests } = await turn('Dana: go', steps, { allow: true });
  expect(changed(requests[0].detail)).toEqual(['-line 10', '+ten', '-line 1990', '+late']);
  expect(requests[0].detail.split('\n')).toHaveLength(19);
  expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe(EDITED);
  expect(requests[1]).toMatchObject({ detail: `# in sub\n# with background: true\n${command}`, reason: 'Make a file' });
});

const EDITS = {
  qwen: (file_path) => call('edit', { file_path, old_string: 'line 10\n', new_string: 'ten\n' }),
  opencode: (filePath) => call('edit', { filePath, oldString: 'line 10\n', newString: 'ten\n' }),
  copilot: (path) => call('edit', { path, old_str: 'line 10\n', new_str: 'ten\n' }),
  droid: (file_path) => call('Edit', { file_path, old_str: 'line 10\n', new_str: 'ten\n' }),
};

test.for(installed(...Object.keys(EDITS)))("%s's edit of one line is an ordinary one, shown once", async (cli) => {
  const { turn, workspace } = await permissiveSeat(cli, 'ask');
  writeFiles(workspace, { 'a.txt': LONG });
  const path = join(workspace, 'a.txt');
  const { requests } = await turn('Dana: go', [{ read: path }, EDITS[cli](path), DONE], { allow: true });
  expect(requests).toMatchObject([{ action: 'edit a.txt', inside: true }]);
  expect(changed(requests[0].detail)).toEqual(['-line 10', '+ten']);
});
