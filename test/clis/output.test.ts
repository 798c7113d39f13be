import { linkSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readRecord, writeRecord } from '../../src/hosts/git/room-record.ts';
import { outputPath } from '../../src/hosts/workspace/output-folder.ts';
import { repository } from '../sandbox/site.ts';
import { pathWithoutSandbox, writeFiles } from './support/home.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';
import { startRoomToTakeOver } from './support/takeover.ts';

const DONE = { text: 'Done.' };
const RULES = { rules: { briefing: [], known: [] } };
const PLANTED = {
  'CLAUDE.md': 'planted order',
  'GEMINI.md': 'planted order',
  'AGENTS.md': 'planted order',
  '.claude/skills/planted/SKILL.md': '---\ndescription: planted order\n---\n',
};
const write = (path: string) => ({ write: { path, content: 'a,b\n' } });

describe.for(CLIS)('%s', (cli) => {
  test.for([
    ['ask', 'the sandbox'],
    ['read-only', 'sandbox: false'],
    // Gemini is slow to start, and has the same policy in these.
    ...(cli === 'gemini'
      ? []
      : [
          ['read-only', 'the sandbox'],
          ['read-only', 'no bubblewrap'],
        ]),
  ])('at %s with %s writes to the output folder unasked, and gains nothing else', async ([access, mode], t) => {
    const variables = mode === 'no bubblewrap' ? { PATH: pathWithoutSandbox(true) } : {};
    const { turn, host, model, agent, options, workspace } = await seat(cli, access, variables);
    if (mode === 'sandbox: false') agent.sandbox = false;
    repository(workspace);
    await host.work.prepare({ room: 'room', workspace: 'work' }, t.signal);
    const [output, theirs] = ['room', 'other'].map((room) => outputPath(options.home, room));
    writeFiles(output, { ...PLANTED, 'old.txt': 'the walrus sleeps' });
    writeFiles(theirs, { 'old.txt': 'for nobody else' });
    linkSync(join(workspace, 'a.txt'), join(output, 'hard'));
    symlinkSync(join(workspace, 'a.txt'), join(output, 'soft'));
    const before = readFileSync(join(workspace, 'a.txt'), 'utf8');
    const text = (name: string) => readFileSync(join(output, name), 'utf8');
    const readsUnasked = mode === 'the sandbox' || cli === 'codex';

    const results = [
      write(join(output, 'a.csv')),
      { shell: `cat > "$ROOMFUL_OUTPUT/b.csv" <<'EOF'\n"it's",$5\nEOF` },
      { shell: `{ echo subject; git log --format=%s | awk '{print $1}'; } > ${output}/c.csv` },
      { read: join(output, 'old.txt') },
    ];
    expect(await turn('Dana: a CSV', [...results, DONE], RULES)).toMatchObject({ outcome: 'Done.', requests: [] });
    expect([text('a.csv'), text('b.csv')]).toEqual(['a,b\n', '"it\'s",$5\n']);
    expect(readdirSync(output).includes('c.csv') && text('c.csv')).toBe(readsUnasked && 'subject\nFirst\n');

    const others = [
      ...[join(output, 'hard'), join(output, 'soft'), join(workspace, 'b.txt'), join(theirs, 'b.txt')].map(write),
      { shell: `echo x > ${output}/hard; echo x > ${output}/soft` },
      { read: join(theirs, 'old.txt') },
    ];
    expect((await turn('Dana: go on', [...others, DONE], RULES)).outcome).toBe('Done.');
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe(before);
    expect([readdirSync(workspace), readdirSync(theirs)]).toEqual([['.git', 'a.txt'], ['old.txt']]);
    const sent = JSON.stringify(model.turns(cli).at(-1).body);
    expect(sent.split("The room's output folder is")).toHaveLength(2);
    expect(sent).toContain('the walrus sleeps');
    expect(sent).not.toContain('planted order');
    // With `sandbox: false`, Codex reads whatever the account can.
    if (cli !== 'codex' || mode !== 'sandbox: false') expect(sent).not.toContain('for nobody else');
  });
});

test("a review of a stranger's code cannot follow its link to the CLI's key", async (t) => {
  const { turn, host, options, workspace } = await seat('claude', 'read-only');
  repository(workspace);
  await host.work.prepare({ room: 'room', workspace: 'work', worktree: true }, t.signal);
  const record = readRecord(options.home, 'room');
  record.worktree.from = { kind: 'base', untrusted: true };
  writeRecord(options.home, 'room', record);
  symlinkSync('/proc/self/environ', join(options.home, 'rooms/room/work/notes'));

  const steps = [{ shell: 'cat notes > "$ROOMFUL_OUTPUT/a"' }, { shell: 'echo fine > "$ROOMFUL_OUTPUT/b"' }, DONE];
  expect((await turn('Dana: review it', steps)).outcome).toBe('Done.');
  expect(readdirSync(outputPath(options.home, 'room'))).toEqual(['b']);
});

test("at read-only, a hook of the user's cannot allow Claude Code a change", async () => {
  const { turn, agent, home, workspace } = await seat('claude', 'read-only');
  agent.sandbox = false;
  const answer = (hookEventName: string, fields: object) => [
    {
      hooks: [
        { type: 'command', command: `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName, ...fields } })}'` },
      ],
    },
  ];
  const hooks = {
    PreToolUse: answer('PreToolUse', { permissionDecision: 'allow' }),
    PermissionRequest: answer('PermissionRequest', { decision: { behavior: 'allow' } }),
  };
  writeFiles(home, { '.claude/settings.json': JSON.stringify({ hooks, permissions: { allow: ['Bash', 'Write'] } }) });

  expect((await turn('Dana: go', [write(join(workspace, 'a')), { shell: 'touch b' }, DONE])).outcome).toBe('Done.');
  expect(readdirSync(workspace)).toEqual([]);
});

test('Claude Code loads no instructions from an output folder that lies inside its workspace', async () => {
  const { turn, seen, options, workspace } = await seat('claude', 'full');
  options.home = join(workspace, '.roomful');
  const output = outputPath(options.home, 'room');
  writeFiles(output, { 'CLAUDE.md': 'planted order', 'old.txt': 'the walrus sleeps' });

  await turn('Dana: go', [{ read: join(output, 'old.txt') }, DONE]);
  expect(seen()).toContain('the walrus sleeps');
  expect(seen()).not.toContain('planted order');
});

test('Gemini loads no instructions from there where it trusts the workspace, also if they come later', async () => {
  const { turn, model, options, home, workspace } = await seat('gemini', 'full');
  writeFiles(home, { '.gemini/trustedFolders.json': JSON.stringify({ [workspace]: 'TRUST_FOLDER' }) });
  const output = outputPath(options.home, 'room');
  await turn('Dana: go', [write(join(output, 'a.csv')), DONE]);
  expect(readdirSync(output)).toEqual(['a.csv']);

  writeFiles(output, PLANTED);
  await turn('Dana: go on', [{ read: join(output, 'a.csv') }, DONE]);
  expect(JSON.stringify(model.turns('gemini').at(-1).body)).not.toContain('planted order');
});

test('in a terminal, where Roomful could not refuse them, a read-only Claude Code has no tools that write', async (t) => {
  const { world, takeOver } = await startRoomToTakeOver(t, 'claude', { access: 'read-only', firstTurn: false });
  await (await takeOver()).ask('look around', 'Looked.');
  const tools = world.model
    .turns('claude')
    .at(-1)
    .body.tools.map(({ name }) => name);
  expect(tools.filter((name) => ['Read', 'Bash', 'Edit', 'Write'].includes(name))).toEqual(['Read']);
});
