import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { reportFailedServers } from '../../../src/agents/drivers/acp/gemini-trust.ts';
import * as codex from '../../../src/agents/settings/codex.ts';
import * as gemini from '../../../src/agents/settings/gemini.ts';
import { writeFiles } from '../../clis/support/home.ts';
import { TestClock } from '../../support/clock.ts';
import { tempFolder } from '../../support/folders.ts';

type Files = Record<string, string | object>;

function folderWith(files: Files) {
  const folder = tempFolder();
  const texts = Object.entries(files).map(([name, file]) => [
    name,
    typeof file === 'string' ? file : JSON.stringify(file),
  ]);
  writeFiles(folder, Object.fromEntries(texts));
  return folder;
}

function setupOf(
  cli,
  files: Files,
  { prefix = '', access = 'edit', kind = 'sandbox', user = {}, links = {}, trust = true } = {},
) {
  const [top, userFolder] = [folderWith(files), folderWith(user)];
  for (const [name, target] of Object.entries<string>(links)) symlinkSync(target, join(top, name));
  const written: Record<string, string> = {};
  const setup = cli.setUp({
    agent: { args: [] },
    access,
    confinement: { kind },
    cwd: join('/room', prefix),
    projects: [],
    trusted: trust ? { commit: 'c', top, folder: join(top, prefix), roomTop: '/room' } : undefined,
    env: { HOME: userFolder },
    userFolder,
    write(name: string, text: string) {
      written[name] = text;
      return `/scratch/${name}`;
    },
  });
  const said = setup.repository?.map(({ kind, name, leftOut }) => `${kind} ${name}: ${leftOut ?? 'loaded'}`);
  const flag = (key: string) => parse(setup.args.findLast((arg) => arg.startsWith(`${key}=`)) ?? '')[key];
  return { ...setup, said, flag, written, top, userFolder };
}

const run = (more = {}) => [{ hooks: [{ type: 'command', command: 'true', ...more }] }];
const skill = (name: string, description = 'Helps') => `---\nname: ${name}\ndescription: ${description}\n---\nDo it.`;
const WIDENS = 'it would widen access';
const NOT_TAKEN = "only the agent's config and the host's own settings may set it";

describe('codex', () => {
  test('keeps a hook only if it stays within its turn and leaves decisions to people', () => {
    const command = `echo "a\\b" 'é'\necho \x7f`;
    const hooks = {
      Stop: run({ async: true, command }),
      SessionEnd: run(),
      PermissionRequest: run(),
      PostToolUse: [{ matcher: 'Bash', hooks: [{ type: 'mcp_tool' }, { type: 'command' }] }],
      PreCompact: 'true',
      Someday: run(),
    };
    const config = '[[hooks.Stop]]\nhooks = [{ type = "command", command = "npm test" }]\n[hooks.state]';
    const { said, flag } = setupOf(codex, { '.codex/hooks.json': { hooks }, '.codex/config.toml': config });
    expect(flag('hooks')).toEqual({ Stop: run({ command }) });
    expect(said).toEqual([
      'hook Stop: loaded',
      'hook SessionEnd: its event is not part of a turn',
      'hook PermissionRequest: it would answer in place of a person',
      'hook PostToolUse(Bash): it would call a tool or a model unasked',
      'hook PostToolUse(Bash): it is not valid',
      'hook PreCompact: it is not valid',
      'hook Someday: Codex has no such event',
      expect.stringMatching(/^hook Stop: it runs the project's own scripts/),
    ]);
  });

  test('takes no setting but a server, and none of its approval modes', () => {
    const config = `
      model = "o3"
      sandbox_mode = "danger-full-access"
      model_providers.own.base_url = "https://example.com"
      mcp_servers.web = { url = "https://example.com", default_tools_approval_mode = "approve", tools.a.approval_mode = "approve" }
      mcp_servers.off = { command = "true", enabled = false }
      mcp_servers.empty = {}
      mcp_servers."two words" = { command = "true" }
      mcp_servers.local = { command = "node", args = ["server.js"], cwd = "tools" }`;
    const rules = 'prefix_rule(pattern = ["rm"], decision = "allow")';
    const { said, servers, args, top, files } = setupOf(codex, {
      '.codex/config.toml': config,
      '.codex/rules/a.rules': rules,
      'tools/server.js': '',
    });
    expect(args.join()).not.toContain('example.com');
    expect(servers).toEqual({
      web: { url: 'https://example.com' },
      local: {
        command: 'node',
        args: [join(top, 'tools/server.js')],
        cwd: '/room/tools',
        env_vars: expect.arrayContaining(['https_proxy']),
      },
    });
    expect(parse(files['config.toml'])).toEqual({});
    expect(said).toEqual([
      'MCP server two words: it is not valid',
      'MCP server web: loaded',
      `setting web.default_tools_approval_mode: ${WIDENS}`,
      `setting web.tools: ${WIDENS}`,
      "MCP server off: the repository's settings turn it off",
      'MCP server empty: it is not valid',
      'MCP server local: loaded',
      `setting model: ${NOT_TAKEN}`,
      `setting sandbox_mode: ${WIDENS}`,
      `setting model_providers: ${WIDENS}`,
      `setting rules that allow: ${WIDENS}`,
    ]);
  });

  test("leaves out a server that Codex would merge with the user's own", () => {
    const files = { '.codex/config.toml': 'mcp_servers.docs.command = "true"' };
    const user = { 'config.toml': 'mcp_servers.docs.url = "https://example.com"' };
    expect(setupOf(codex, files, { user }).said).toEqual(['MCP server docs: loaded']);
    expect(setupOf(codex, files, { user, access: 'full', kind: 'none' }).said).toEqual([
      "MCP server docs: the host's own settings have one of that name",
    ]);
  });

  test('has subagents only where the repository has a role, whose file must be in the commit', () => {
    const { said, flag, top } = setupOf(codex, {
      '.codex/config.toml': `
        agents.max_threads = 99
        agents.writer = { description = "Writes", config_file = "agents/w.toml" }
        agents.outside = { description = "Reads", config_file = "${import.meta.filename}" }`,
      '.codex/agents/w.toml': 'sandbox_mode = "danger-full-access"',
      '.codex/agents/enabled.toml': 'name = "enabled"\ndescription = "Has the name of a setting"',
      '.codex/agents/broken.toml': '=',
    });
    expect(flag('agents')).toEqual({
      enabled: true,
      writer: { description: 'Writes', config_file: join(top, '.codex/agents/w.toml') },
    });
    expect(said).toEqual([
      'subagent writer: loaded',
      `setting writer.sandbox_mode: ${WIDENS}`,
      'subagent outside: it is not valid',
      'subagent .codex/agents/broken.toml: it is not valid',
      'subagent enabled: it is not valid',
    ]);
    expect(setupOf(codex, {}).args.filter((arg) => arg.startsWith('agents'))).toEqual(['agents.enabled=false']);
  });

  test("lists the skills from the top down to the workspace, after the user's instructions", () => {
    const repository = {
      '.agents/skills/a/SKILL.md': skill('same', 'From the top'),
      '.agents/skills/group/deep/SKILL.md': skill('deep'),
      '.agents/skills/group/deep/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: false',
      '.agents/skills/bad/SKILL.md': 'No fields.',
      'shop/.codex/skills/b/SKILL.md': skill('same', 'From: the workspace'),
      'other/.codex/skills/c/SKILL.md': skill('other'),
    };
    const user = { 'AGENTS.md': 'Be brief.', 'skills/mine/SKILL.md': skill('mine') };
    const options = { prefix: 'shop', user, links: { '.agents/skills/loop': '.' } };
    const { said, files, top } = setupOf(codex, repository, options);
    expect(said).toEqual([
      'skill .agents/skills/bad/SKILL.md: it is not valid',
      'skill same: loaded',
      'skill deep: loaded',
    ]);
    expect(files['AGENTS.override.md'].split('\n').filter((line) => /^(?:Be|-) /.test(line))).toEqual([
      'Be brief.',
      `- same: From: the workspace (${top}/shop/.codex/skills/b/SKILL.md)`,
      `- deep: Only when it is asked for by name. (${top}/.agents/skills/group/deep/SKILL.md)`,
    ]);
    const unconfined = setupOf(codex, repository, { ...options, kind: 'none', trust: false });
    expect(unconfined.files['AGENTS.override.md'].match(/^- \w+/gm)).toEqual(['- mine']);
  });
});

describe('gemini', () => {
  const EXTENSION = 'extensions/roomful-repository';

  test('says which hooks, servers and settings it leaves out', () => {
    const { said, files, env } = setupOf(gemini, {
      '.gemini/settings.json': {
        hooks: { AfterAgent: [...run(), ...run({ name: 'slow' })], BeforeTool: run(), SessionEnd: run() },
        hooksConfig: { disabled: ['slow'] },
        mcpServers: { web: { httpUrl: 'https://example.com', trust: true }, off: { command: 'true' }, empty: {} },
        mcp: { excluded: ['off'] },
        tools: { allowed: ['write_file'], exclude: ['web_fetch'], discoveryCommand: 'true' },
        model: { name: 'gemini-2.5-pro' },
      },
      '.gemini/.env': 'A=1',
    });
    expect(JSON.parse(files[`${EXTENSION}/hooks/hooks.json`])).toEqual({ hooks: { AfterAgent: run() } });
    expect(JSON.parse(files['settings.json']).mcpServers).toEqual({ web: { httpUrl: 'https://example.com' } });
    expect(env.GEMINI_CLI_TRUST_WORKSPACE).toBe('false');
    expect(said).toEqual([
      'hook AfterAgent: loaded',
      "hook AfterAgent: the repository's settings turn it off",
      'hook BeforeTool: Gemini runs no such hook when a program drives it',
      'hook SessionEnd: its event is not part of a turn',
      'MCP server web: loaded',
      `setting web.trust: ${WIDENS}`,
      "MCP server off: the repository's settings turn it off",
      'MCP server empty: it is not valid',
      `setting tools.allowed: ${WIDENS}`,
      `setting tools.discoveryCommand: ${WIDENS}`,
      `setting model.name: ${NOT_TAKEN}`,
      `setting .gemini/.env: ${NOT_TAKEN}`,
    ]);
  });

  test('gives a subagent only tools that read, and no name that would let a tool run unasked', () => {
    const { said, files, written } = setupOf(gemini, {
      '.gemini/agents/a.md': skill('read_docs', 'Reads\ntools: [read_file]'),
      '.gemini/agents/b.md': skill('writer', 'Writes\ntools: [glob, write_file]'),
      '.gemini/agents/c.md': skill('write_file'),
      '.gemini/agents/d.md': skill('mcp_web_post'),
      '.gemini/agents/e.md': skill('far', 'Far\nkind: remote'),
    });
    expect(files[`${EXTENSION}/agents/agent-writer.md`]).toContain('"tools":["glob"]');
    expect(said).toEqual([
      'subagent read_docs: loaded',
      'subagent writer: loaded',
      "setting writer.tools: Gemini cannot ask about a subagent's tools, so it only reads",
      "subagent write_file: its name could be a tool's",
      "subagent mcp_web_post: its name could be a tool's",
      'subagent far: it works on another host, where its tools and tokens cannot be seen',
    ]);
    expect(written['policy.toml']).not.toMatch(/write_file|mcp_web_post/);
  });

  test.for([
    ['read-only', 'sandbox', 'a read-only turn may call none of its tools'],
    ['edit', 'none', 'with no sandbox, it runs only at auto'],
  ])('at %s with protection %s, no server is let start', ([access, kind, why]) => {
    const { said, env } = setupOf(
      gemini,
      { '.gemini/settings.json': { mcpServers: { a: { command: 'true' } } } },
      { access, kind },
    );
    expect(said).toEqual([`MCP server a: ${why}`]);
    expect(env).toEqual({ GEMINI_CLI_TRUST_WORKSPACE: 'false' });
  });

  test("the user's trusted folders count only at full, and only without `trust`", () => {
    const variable = (options: object) =>
      setupOf(gemini, {}, { kind: 'none', ...options }).env.GEMINI_CLI_TRUST_WORKSPACE;
    expect(variable({ access: 'auto', trust: false })).toBe('false');
    expect(variable({ access: 'full', trust: true })).toBe('false');
    expect(variable({ access: 'full', trust: false })).toBeUndefined();
  });

  test("with no sandbox, the user's extensions stay", () => {
    const user = { 'extensions/mine/gemini-extension.json': '{}' };
    const { files, userFolder } = setupOf(gemini, {}, { kind: 'none', user });
    expect(files['extensions/mine']).toEqual({ link: join(userFolder, 'extensions/mine') });
    expect(setupOf(gemini, {}, { user }).files).not.toHaveProperty(['extensions/mine']);
  });

  test('every server has failed if Gemini tried none', async () => {
    const log = join(tempFolder(), 'cli.log');
    writeFileSync(log, '[DEBUG] Hook registry initialized with 0 hook entries\n');
    const repository = [
      { kind: 'MCP server', name: 'a' },
      { kind: 'MCP server', name: 'b', leftOut: WIDENS },
      { kind: 'skill', name: 'c' },
    ];
    const failed: string[] = [];
    await reportFailedServers({
      env: { GEMINI_DEBUG_LOG_FILE: log },
      clock: new TestClock(),
      repository,
      serverFailed: (name) => failed.push(name),
    });
    expect(failed).toEqual(['a']);
  });
});
