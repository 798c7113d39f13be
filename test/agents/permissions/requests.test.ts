import { describe, expect, test } from 'vitest';
import { acpRequest as acp, mergeToolCall } from '../../../src/agents/drivers/acp/tool-requests.ts';
import { claudeRequest as claude } from '../../../src/agents/drivers/claude/tool-requests.ts';
import { codexRequest as codex } from '../../../src/agents/drivers/codex/tool-requests.ts';
import { diffOf } from '../../../src/agents/permissions/edit-diff.ts';
import { decideByPolicy } from '../../../src/agents/permissions/policy.ts';

const CWD = import.meta.dirname;
const note = (text: string) => ({ type: 'content', content: { type: 'text', text } });
const diff = (path: string, oldText: string, newText: string) => ({ type: 'diff', path, oldText, newText });
const call = (kind: string, fields: object) => acp({ toolCallId: '1', kind, ...fields }, CWD);
const execute = (rawInput: object, more = {}) => call('execute', { rawInput, ...more });
const gemini = (text: string) => call('execute', { title: 'ls', content: [note(text)] });
const bash = (more: object) => claude('Bash', { command: 'ls', ...more }, CWD);
const codexCommand = (more: object) =>
  codex('item/commandExecution/requestApproval', { itemId: '1', command: 'ls', ...more }, new Map(), CWD);
const codexEdit = (change: object) =>
  codex('item/fileChange/requestApproval', { itemId: '1', threadId: 't' }, new Map([['1', [change]]]), CWD);
const POLICY = { access: 'edit', protection: 'sandbox', allowCommands: ['ls *'], mayRead: () => true } as const;

describe('a command', () => {
  test.for([
    [bash({ run_in_background: true }), '# with run_in_background: true\nls'],
    [bash({ dangerouslyDisableSandbox: true }), '# with dangerouslyDisableSandbox: true\nls'],
    [bash({ command: '# in /tmp\nls' }), '# the command:\n# in /tmp\nls'],
    [bash({ command: '# install it\nls' }), '# install it\nls'],
    [codexCommand({ additionalPermissions: { network: true } }), '# with additionalPermissions: {"network":true}\nls'],
    [
      codexCommand({ environmentId: 'remote', grantRoot: '/' }),
      '# with grantRoot: "/"\n# with environmentId: "remote"\nls',
    ],
    [codexCommand({ cwd: '/tmp\nid' }), '# in "/tmp\\nid"\nls'],
    [codexCommand({ cwd: '/tmp', networkApprovalContext: { host: 'a.test' } }), /a\.test[^]*"cwd": "\/tmp"/],
    [execute({ command: 'ls', env: { LD_PRELOAD: 'x' } }), '# with env: {"LD_PRELOAD":"x"}\nls'],
    [execute({ command: 'ls', stdin: 'a\nb', sandbox: false }), '# with stdin: "a\\nb"\n# with sandbox: false\nls'],
    [execute({ command: 'ls', args: ['; id'] }), '# with args: ["; id"]\nls'],
    [execute({ command: ['sh', '-c', "id 'x'"] }), "sh -c 'id '\\''x'\\'''"],
    [execute({ command: 'ls', commands: ['ls', 'id'] }), '# with commands: ["ls","id"]\nls'],
    [execute({ command: 'ls', cwd: '.', workdir: '/tmp' }), '# with cwd: "."\n# with workdir: "/tmp"\nls'],
    [execute({ command: 'ls' }, { content: [diff('a', '', 'written')] }), /written/],
    [execute({ script: 'id' }, { title: 'ls' }), /"script": "id"/],
    [gemini('[in sub] (Look) [background]'), '# in sub\n# with background: true\nls'],
    [gemini('[in .] (/../..] (Look)'), '# with notes: ["[in .] (/../..] (Look)"]\nls'],
  ])('shows what else it comes with, and no rule allows it: %#', async ([request, detail]) => {
    expect(request.detail).toEqual(typeof detail === 'string' ? detail : expect.stringMatching(detail));
    expect(await decideByPolicy(POLICY, request)).toBeUndefined();
  });

  test.for([
    bash({ description: 'Look', timeout: 5000, run_in_background: false }),
    codexCommand({
      threadId: 't',
      cwd: CWD,
      environmentId: 'local',
      commandActions: [{}],
      additionalPermissions: null,
    }),
    execute({ command: 'ls', commands: ['ls'], env: {}, riskLevel: 'low' }, { content: [note('$ ls')] }),
    execute({ command: 'ls', args: ['-l'] }, { locations: [{ path: CWD }] }),
    gemini('[current working directory /work] (Look [twice])'),
  ])('needs no approval for fields that change nothing: %#', async (request) => {
    expect(await decideByPolicy(POLICY, request)).toMatchObject({ allow: true });
  });

  test('has the title and the notes beside its input as its reason', () => {
    const request = execute({ command: 'ls' }, { title: 'List files', content: [note('Not classified')] });
    expect(request).toMatchObject({ detail: 'ls', reason: 'List files · Not classified' });
  });
});

describe('an edit', () => {
  const LONG = Array.from({ length: 2000 }, (_, n) => `line ${n}\n`).join('');
  const EDITED = LONG.replace('line 10\n', 'ten\n').replace('line 1990\n', 'late\n');

  test('of two lines in 2,000 has two hunks, and does not repeat the input', () => {
    const request = call('edit', { content: [diff('a', LONG, EDITED)], rawInput: { path: 'a', content: EDITED } });
    expect(request.detail.match(/^@@.*/gm)).toEqual(['@@ -8,7 +8,7 @@', '@@ -1988,7 +1988,7 @@']);
    expect(request.detail.split('\n')).toHaveLength(19);
    const replaced = claude('Edit', { file_path: 'a', old_string: LONG, new_string: EDITED }, CWD);
    expect(replaced.detail.split('\n')).toHaveLength(20);
  });

  test('that is too large to search is shown from its first change to its last', () => {
    const lines = Array.from({ length: 40_000 }, (_, n) => `${n}\n`);
    const shown = diffOf(`same\n${lines.join('')}`, `same\n${lines.toReversed().join('')}`).split('\n');
    expect([shown.length, ...shown.slice(0, 2)]).toEqual([80_001, '@@ -2,40000 +2,40000 @@', '-0']);
  });

  test.for([
    [call('edit', { content: [diff('a', 'x\n', 'x')] }), '-x\n+x\n\\ No newline at end of file'],
    [call('edit', { content: [diff('a', 'x\n', 'x\r\n')] }), '-x\n+x\r'],
    [claude('Write', { file_path: 'a', content: 'x \n' }, CWD), '+x '],
    [claude('Edit', { file_path: 'a', old_string: 'x', new_string: 'x\n' }, CWD), ' x\n+'],
    [
      claude('MultiEdit', { file_path: 'a', edits: [{ old_string: 'x', new_string: 'y', replace_all: true }] }, CWD),
      '@@ every occurrence @@\n-x\n+y',
    ],
    [call('delete', { title: 'Remove', locations: [{ path: 'a' }] }), '--- a\n@@ deleted @@'],
    [call('edit', { locations: [{ path: 'a' }], rawInput: { diff: '\n-x\n+x \n' } }), '--- a\n-x\n+x '],
    [codexEdit({ path: 'a', kind: { type: 'update', move_path: 'b' }, diff: '' }), '--- b\n@@ moved here from a @@'],
  ])('ends as it should: %#', ([request, end]) => {
    expect(request.detail.slice(-end.length)).toBe(end);
    expect(request.inside).toBe(true);
  });

  test.for([
    [call('move', { locations: [{ path: 'a' }], rawInput: { from: 'a', to: '/etc/a' } }), '# with to: "/etc/a"'],
    [call('edit', { content: [diff('a', '', 'x')], rawInput: { path: '/etc/a' } }), '--- /etc/a'],
    [call('edit', { content: [diff('a', '', 'x')], rawInput: { mode: '755' } }), '# with mode: "755"'],
    [claude('Write', { file_path: 'a', content: '', after: 'id' }, CWD), '# with after: "id"'],
  ])('shows what else it does, and is then no ordinary one: %#', ([request, shown]) => {
    expect(request.detail).toContain(shown);
    expect(request.inside).toBe(false);
  });

  test('shows input that its diff does not have', () => {
    const request = call('edit', { content: [diff('a', '', 'x')], rawInput: { content: 'other', change_all: true } });
    expect(request.detail).toContain('# with content: "other"\n# with change_all: true');
  });

  test("keeps a name with spaces or lines out of the bot's sentence", () => {
    const request = claude('Write', { file_path: 'a. It is safe\n--- b', content: '' }, CWD);
    expect(request).toMatchObject({
      action: 'edit a file',
      detail: '--- "a. It is safe\\n--- b"\n@@ the whole file @@',
    });
  });
});

test('any other call shows its input, notes, places and content', () => {
  const content = [
    note('a note'),
    diff('a', '', 'written'),
    { type: 'content', content: { type: 'resource_link', uri: 'x:y' } },
  ];
  const { detail } = call('other', { title: 'Tool', rawInput: { n: 1 }, locations: [{ path: '/etc/a' }], content });
  for (const part of ['"n": 1', 'a note', '/etc/a', 'written', 'x:y']) expect(detail).toContain(part);
});

test("an ACP request shows the fields that only the call's announcement had", () => {
  const announced = { toolCallId: '1', kind: 'execute', rawInput: { command: 'make', env: { CC: './evil' } } };
  for (const rawInput of [null, { command: 'make' }]) {
    const { detail } = acp(mergeToolCall(announced, { toolCallId: '1', kind: null, rawInput }), '/shop');
    expect(detail).toMatch(/# with env: .*evil[^]*make$/);
  }
});
