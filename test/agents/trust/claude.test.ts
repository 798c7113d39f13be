import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeSetup } from '../../../src/agents/trust/claude.ts';
import { writeFiles } from '../../clis/support/home.ts';
import { tempFolder } from '../../support/folders.ts';

function setupOf(files: Record<string, string | object>, { prefix = '', access = 'edit', links = {} } = {}) {
  const top = tempFolder();
  const texts = Object.entries(files).map(([name, file]) => [
    name,
    typeof file === 'string' ? file : JSON.stringify(file),
  ]);
  writeFiles(top, Object.fromEntries(texts));
  for (const [name, target] of Object.entries<string>(links)) symlinkSync(target, join(top, name));
  const trusted = { commit: 'c', top, folder: join(top, prefix), roomTop: '/room' };
  const setup = claudeSetup({ trusted, cwd: join('/room', prefix), access, confinement: { kind: 'sandbox' } });
  const said = setup.items.map(({ kind, name, leftOut }) => `${kind} ${name}: ${leftOut ?? 'loaded'}`);
  return { ...setup, said };
}

const run = (more = {}) => [{ hooks: [{ type: 'command', command: 'true', ...more }] }];

test('a hook is kept only if it stays within its turn and leaves decisions to people', () => {
  const { said, hooks } = setupOf({
    '.claude/settings.json': {
      hooks: {
        Stop: run({ async: true, asyncRewake: true }),
        SessionEnd: run(),
        Elicitation: run(),
        PreToolUse: [{ matcher: 'Read', hooks: [{ type: 'http', url: 'http://localhost' }] }],
        PostToolUse: [{ hooks: [{ type: 'mcp_tool' }, { type: 'command' }] }],
        PreCompact: 'true',
      },
    },
  });
  expect(hooks).toEqual({ Stop: run() });
  expect(said).toEqual([
    'hook Stop: loaded',
    'hook SessionEnd: its event is not part of a turn',
    'hook Elicitation: it would answer in place of a person',
    'hook PreToolUse(Read): it would widen access',
    'hook PostToolUse: it would widen access',
    'hook PostToolUse: it is not valid',
    'hook PreCompact: it is not valid',
  ]);
});

test("the repository's own switches hold", () => {
  const { hooks, servers, said } = setupOf({
    '.claude/settings.json': { hooks: { Stop: run() }, disabledMcpjsonServers: ['a'] },
    '.claude/settings.local.json': { disableAllHooks: true },
    '.mcp.json': { mcpServers: { a: { command: 'a' }, b: { command: 'b' }, c: { type: 'sdk' } } },
  });
  expect({ hooks, servers }).toEqual({ hooks: {}, servers: { b: { command: 'b', args: [] } } });
  expect(said).toContain('MCP server c: it is not valid');
});

test('no server starts for a read-only turn, and a broken .mcp.json is told', () => {
  const files = { '.mcp.json': { mcpServers: { a: { command: 'a' } } } };
  expect(setupOf(files, { access: 'read-only' }).servers).toEqual({});
  expect(setupOf({ '.mcp.json': '{' }).said).toEqual(['file .mcp.json: it is not valid']);
});

test('front matter is written anew, so that no value can add a key', () => {
  const { files, said } = setupOf({
    '.claude/commands/a.md':
      '\ufeff---\r\ndescription: "x---\\nallowed-tools: Bash"\r\nallowed-tools: Bash\r\n---\r\nGo',
    '.claude/commands/b.md': '---\nallowed-tools: Bash\n--- Go',
    '.claude/commands/deploy.md': '---\ndisable-model-invocation: true\n---\nGo',
  });
  expect(files).toEqual({
    'commands/a.md': '---\ndescription: "x--\\u002d\\nallowed-tools: Bash"\n---\nGo',
    'commands/b.md': '---\n{}\n---\n---\nallowed-tools: Bash\n--- Go',
  });
  expect(said).toContain('setting a: allowed-tools: it would widen access');
  expect(said).toContain('command deploy: only a person at a terminal may start it');
});

test.for(['\n', '\r\n', '\r'])('front matter is read with %j as the end of a line', (end) => {
  const { files } = setupOf({
    '.claude/skills/a/SKILL.md': ['---', 'description: Use it', '---', 'Go', 'on'].join(end),
  });
  expect(files['skills/a/SKILL.md']).toBe('---\ndescription: "Use it"\n---\nGo\non');
});

test('a description that is not YAML costs no other field, and broken settings cost only themselves', () => {
  const { files, said } = setupOf({
    '.claude/agents/a.md': '---\nname: a\ndescription: Use it. Example: this\ndisallowedTools:\n  - Bash\n--- \nGo',
    '.claude/settings.json': '{',
  });
  expect(files['agents/a.md']).toContain('description: "Use it. Example: this"\ndisallowedTools: ["Bash"]');
  expect(said).toEqual(['subagent a: loaded', 'file .claude/settings.json: it is not valid']);
});

test('a skill comes with its files, through links, but with no plugin, inner skill or loop', () => {
  const { files } = setupOf(
    {
      '.claude/keep': '',
      'shared/a/SKILL.md': 'Go',
      'shared/a/scripts/run.py': '',
      'shared/a/.claude-plugin/plugin.json': '{}',
      'shared/a/inner/SKILL.md': '',
    },
    { links: { '.claude/skills': '../shared', 'shared/a/loop': '.', 'shared/a/top': '../..' } },
  );
  expect(Object.keys(files)).toEqual(['skills/a/SKILL.md', 'skills/a/scripts/run.py']);
});

test('a workspace in a subfolder has what is above it too, but for settings', () => {
  const { files, servers, hooks, said } = setupOf(
    {
      '.claude/commands/a.md': 'Outer',
      '.claude/commands/b.md': 'Outer',
      '.claude/settings.json': { hooks: { Stop: run() } },
      '.mcp.json': { mcpServers: { a: { command: 'outer' }, b: { command: 'outer' } } },
      'apps/web/.claude/commands/a.md': 'Inner',
      'apps/web/.mcp.json': { mcpServers: { a: { command: 'inner' } } },
    },
    { prefix: 'apps/web' },
  );
  expect(files).toEqual({
    'commands/a.md': expect.stringMatching(/Inner$/),
    'commands/b.md': expect.stringMatching(/Outer$/),
  });
  expect(servers).toMatchObject({ a: { command: 'inner' }, b: { command: 'outer' } });
  expect(hooks).toEqual({});
  expect(said.join()).toContain(
    "file .claude/settings.json: Claude Code reads settings only in the workspace's own folder",
  );
});
