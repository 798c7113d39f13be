import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { contains, foldersDown, isExistingFile } from '../../base/paths.ts';
import { MARK_VARIABLE } from '../../process/process-tree.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import { ANSWERS_FOR_PEOPLE, BETWEEN_TURNS, type CheckedHook, commandHook, readHooks } from './hooks.ts';
import { readServers } from './servers.ts';
import {
  filesBelow,
  leaveOutSettings,
  mentionsAllow,
  readSetupFile,
  readSkills,
  type SetupReader,
  type Skill,
} from './setup-files.ts';
import { INVALID, readsRoomFolder, type TrustContext } from './trusted-copy.ts';

export interface CodexSetup {
  /** Values for `-c`, where no agent can change them while Codex runs. */
  overrides: string[];
  /** For the thread's config, since a command line would show their tokens in the process list. */
  servers: Record<string, object>;
  skills: Skill[];
  items: SetupItem[];
}

/** Reads a repository's set-up for Codex, which is never told to trust the room's folder itself. */
export function codexSetup(context: TrustContext, ownServers: string[]): CodexSetup {
  const reader: SetupReader = { ...context, items: [] };
  const folders = foldersDown(context.trusted.top, context.trusted.folder);
  const layers = folders.map((folder) => readLayer(reader, join(folder, '.codex')));

  const skillRoots = folders.flatMap((folder) => [join(folder, '.codex/skills'), join(folder, '.agents/skills')]);
  const skills = readSkills(reader, skillRoots, SKILL_DEPTH);
  reader.items.push(...skills.map(({ name }): SetupItem => ({ kind: 'skill', name })));
  const roles = Object.fromEntries(layers.flatMap((layer) => readRoles(reader, layer)));
  const hooks = readHooks(
    reader,
    layers.flatMap((layer) => layer.hooks),
    { check: (event, hook) => codexHook(event, hook, reader) },
  );
  const servers = serversOf(reader, layers, ownServers);
  if (!readsRoomFolder(context))
    leaveOutSettings(
      reader,
      layers.flatMap((layer) => layer.otherKeys),
      WIDENING,
    );

  const overrides = [
    Object.keys(roles).length > 0 && `agents=${inlineToml({ ...roles, enabled: true })}`,
    Object.keys(hooks).length > 0 && `hooks=${inlineToml(hooks)}`,
    // With no grace period, the first turn waits for each server, up to its own timeout.
    servers.length > 0 && 'mcp_optional_startup_grace_ms=0',
  ].flatMap((each) => each || []);
  return { overrides, servers: Object.fromEntries(servers), skills, items: reader.items };
}

export const SKILL_DEPTH = 6;

const table = z.record(z.string(), z.unknown());
const configFile = z.looseObject({
  agents: table.default({}),
  hooks: table.default({}),
  mcp_servers: z.record(z.string(), table).default({}),
});

/** One `.codex` folder. */
interface Layer {
  folder: string;
  agents: Record<string, unknown>;
  hooks: object[];
  servers: Record<string, Record<string, unknown>>;
  otherKeys: string[];
}

function readLayer(reader: SetupReader, folder: string): Layer {
  const config = readSetupFile(reader, 'setting', join(folder, 'config.toml'), configFile, parse);
  const { agents, hooks, mcp_servers: servers, ...others } = config ?? configFile.parse({});
  const file = readSetupFile(reader, 'hook', join(folder, 'hooks.json'), z.object({ hooks: table.default({}) }));
  const { state: _, ...events } = hooks;
  const allows = mentionsAllow(join(folder, 'rules'), /\.rules$/) ? ['rules that allow'] : [];
  return {
    folder,
    agents,
    hooks: [file?.hooks ?? {}, events],
    servers,
    otherKeys: [...Object.keys(others), ...allows],
  };
}

const WIDENING =
  /sandbox|approv|permissions|provider|base_url|^(?:profiles?|projects|notify|shell_environment_policy|rules that allow)$|\.tools$/;

const HOOK_EVENTS =
  /^(?:(?:Pre|Post)(?:ToolUse|Compact|ModelRequest)|SessionStart|UserPromptSubmit|Subagent(?:Start|Stop)|Stop|Interrupt)$/;

/** Without `async`, a hook ends within its turn. */
const hookFields = z
  .object({
    timeout: z.int().nonnegative(),
    statusMessage: z.string(),
    additionalContextLimit: z.int().nonnegative(),
    onFailure: z.enum(['continue', 'block']),
  })
  .partial();

function codexHook(event: string, hook: Record<string, unknown>, context: TrustContext): CheckedHook {
  // Codex still asks after a PreToolUse hook has said "allow".
  if (event === 'PermissionRequest') return { leftOut: ANSWERS_FOR_PEOPLE };
  if (event === 'SessionEnd') return { leftOut: BETWEEN_TURNS };
  return HOOK_EVENTS.test(event) ? commandHook(context, hook, hookFields) : { leftOut: 'Codex has no such event' };
}

const words = z.array(z.string());
const texts = z.record(z.string(), z.string());
const serverFields = z
  .object({
    enabled: z.literal(true),
    startup_timeout_sec: z.number().positive(),
    startup_timeout_ms: z.int().positive(),
    tool_timeout_sec: z.number().positive(),
    enabled_tools: words,
    disabled_tools: words,
    supports_parallel_tool_calls: z.boolean(),
  })
  .partial();
const server = z.union([
  serverFields.extend({
    command: z.string(),
    args: words.optional(),
    cwd: z.string().optional(),
    env: texts.optional(),
    env_vars: words.optional(),
  }),
  serverFields.extend({
    url: z.string(),
    bearer_token_env_var: z.string().optional(),
    http_headers: texts.optional(),
    env_http_headers: texts.optional(),
  }),
]);

/** Codex gives a server few variables. Without these it has no network in the sandbox, and could outlive a crash. */
const SERVER_VARIABLES = [
  ...['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]),
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  MARK_VARIABLE,
];

function serversOf(reader: SetupReader, layers: Layer[], ownServers: string[]): [string, object][] {
  const written = new Map(layers.flatMap(({ servers }) => Object.entries(servers)));
  for (const name of written.keys()) {
    // Codex would merge two servers of one name, and refuses a name with other characters.
    const leftOut = ownServers.includes(name)
      ? "the host's own settings have one of that name"
      : !/^[\w-]+$/.test(name) && INVALID;
    if (!leftOut) continue;
    reader.items.push({ kind: 'MCP server', name, leftOut });
    written.delete(name);
  }
  const all = Object.fromEntries(written);
  const rules = { schema: server, widening: WIDENING, isOff: (name: string) => all[name]?.enabled === false };
  return readServers<z.infer<typeof server> & { cwd?: string }>(reader, all, rules).map(([name, each]) => [
    name,
    {
      ...each,
      ...('command' in each && { env_vars: [...new Set([...(each.env_vars ?? []), ...SERVER_VARIABLES])] }),
    },
  ]);
}

const declaredRole = z.object({ description: z.string().optional(), config_file: z.string().optional() });
const roleFile = z.looseObject({ name: z.string().optional(), description: z.string().optional() });
/** The keys of `agents` that are settings. */
const NOT_A_ROLE = /^(?:enabled|interrupt_message)$|^(?:max|job_max|default_subagent)_/;
/** All that Codex takes from a role's file. A subagent keeps its parent's sandbox, approvals, provider and servers. */
const ROLE_KEYS =
  /^(?:name|description|nickname_candidates|developer_instructions|model(?:_reasoning_\w+|_verbosity)?|personality|service_tier|features|skills)$/;

/** Subagents, declared in the config or each in a file of its own. Codex reads a role's file at each start of one. */
function readRoles(reader: SetupReader, { folder, agents }: Layer): [string, object][] {
  const leaveOut = (name: string): [] => {
    reader.items.push({ kind: 'subagent', name, leftOut: INVALID });
    return [];
  };
  const declared = Object.entries(agents).flatMap(([name, value]) => {
    if (NOT_A_ROLE.test(name)) return [];
    const { data } = declaredRole.safeParse(value);
    if (!data) return leaveOut(name);
    return { name, description: data.description, path: data.config_file && resolve(folder, data.config_file) };
  });
  const found = filesBelow(join(folder, 'agents'), /\.toml$/, SKILL_DEPTH)
    .filter((path) => !declared.some((role) => role.path === path))
    .map((path) => ({ name: undefined, description: undefined, path }));

  return [...declared, ...found].flatMap<[string, object]>((role) => {
    const { path } = role;
    const real = path && isExistingFile(path) ? realpathSync(path) : undefined;
    if (path && !(real && contains(reader.trusted.top, real))) return leaveOut(role.name ?? basename(path));
    const file = real ? readSetupFile(reader, 'subagent', real, roleFile, parse) : {};
    if (!file) return [];
    const [name, description] = [file.name ?? role.name, file.description ?? role.description];
    if (!name || !description || NOT_A_ROLE.test(name)) return leaveOut(name ?? basename(path ?? ''));
    reader.items.push({ kind: 'subagent', name });
    const ignored = Object.keys(file).filter((key) => !ROLE_KEYS.test(key));
    leaveOutSettings(
      reader,
      ignored.map((key) => `${name}.${key}`),
      WIDENING,
    );
    return [[name, { description, config_file: real }]];
  });
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map((entry) => entry.map(inlineToml).join('=')).join()}}`;
}
