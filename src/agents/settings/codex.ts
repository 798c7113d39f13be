import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { isShown } from '../../process/sandbox/mount-table.ts';
import { codexCloudHosts, codexOverride } from '../catalog/cloud-providers.ts';
import { endpointsIn } from '../launch/environment.ts';
import { OUTPUT_VARIABLE } from '../permissions/output-files.ts';
import { codexSetup, SKILL_DEPTH } from '../trust/codex.ts';
import { OWN_SKILL_LIST, skillList } from '../trust/codex-skills.ts';
import { readSkills, type Skill } from '../trust/setup-files.ts';
import { readsRoomFolder } from '../trust/trusted-copy.ts';
import { type CliSetup, type CliSetupContext, filesIn, pathsToDeny, pickKeys, readSettings } from './cli-setup.ts';

const choice = { model_provider: z.string().optional(), openai_base_url: z.string().optional() };
const configFile = z.looseObject({
  ...choice,
  profile: z.string().optional(),
  profiles: z.record(z.string(), z.looseObject(choice)).optional(),
  model_providers: z.record(z.string(), z.looseObject({ base_url: z.string().optional() })).optional(),
  chatgpt_base_url: z.string().optional(),
  permissions: z.unknown().optional(),
  mcp_servers: z.looseObject({}).optional(),
});
type Config = z.infer<typeof configFile>;

export function setUp(context: CliSetupContext): CliSetup {
  const { confinement, env, userFolder, login, trusted, outputFolder } = context;
  const readsFolder = readsRoomFolder(context);
  const user = ((!readsFolder || trusted) && readSettings(join(userFolder, 'config.toml'), configFile, parse)) || {};
  const ownServers = confinement.kind === 'none' ? Object.keys(user.mcp_servers ?? {}) : [];
  const setup = trusted && codexSetup({ ...context, trusted }, ownServers);
  const hasLogin = login !== undefined && existsSync(join(login, 'auth.json'));
  const hasKey = Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
  // The driver then logs in with the key, which must not be saved.
  const store = hasLogin ? 'file' : hasKey && 'ephemeral';
  const overrides = [
    ...NO_BACKGROUND_WORK,
    // Codex would wait for an unreachable provider for ever, and each of its tries looks like a sign of life.
    'features.unbounded_connection_retries=false',
    CHECKLIST_TOOL,
    QUESTION_TOOL,
    ...(store ? [`cli_auth_credentials_store="${store}"`] : []),
    // The user's config may let commands inherit few variables, or none.
    ...(outputFolder ? [`shell_environment_policy.set.${OUTPUT_VARIABLE}=${JSON.stringify(outputFolder.path)}`] : []),
    ...(readsFolder ? [] : OWN_SKILL_LIST),
    ...(setup?.overrides ?? []),
  ];
  const repository = { repository: setup?.items, servers: setup?.servers };
  if (readsFolder) return { args: flags(overrides), ...repository };

  // A project that Codex trusts could widen the level, and a server's settings hold its secrets.
  const dropped = ['projects', ...(confinement.kind === 'none' ? [] : HOST_KEYS)];
  const files = {
    ...rulesOf(context),
    ...instructionsWith(setup?.skills ?? [], context),
    ...((confinement.kind !== 'none' || 'projects' in user) && {
      'config.toml': stringify(pickKeys(user, (key) => !dropped.includes(key))),
    }),
  };
  if (confinement.kind === 'none') return { args: flags([...overrides, ...readingAll(context)]), files, ...repository };

  const TMPDIR = confinement.kind === 'cli' && dirname(context.write('empty', ''));
  return {
    ...(TMPDIR && { env: { TMPDIR } }),
    args: flags([...overrides, ...NO_OTHER_HOSTS, ...(TMPDIR ? ownConfinement(context, TMPDIR) : [])]),
    files,
    readOnly: [INSTRUCTIONS],
    endpoints: endpointsOf(user, context),
    ...repository,
  };
}

/** Codex reads this in place of `AGENTS.md`, if it has any text. */
const INSTRUCTIONS = 'AGENTS.override.md';
const HOST_KEYS = ['mcp_servers', 'sandbox_mode', 'notify', 'sqlite_home'];

/** The user's own instructions, with the list of skills. With no sandbox, that also has the user's skills. */
function instructionsWith(skills: Skill[], { confinement, userFolder, env }: CliSetupContext): Record<string, string> {
  const roots = confinement.kind === 'none' ? [join(userFolder, 'skills'), join(userHome(env), '.agents/skills')] : [];
  const list = skillList([...readSkills({ items: [] }, roots, SKILL_DEPTH), ...skills]);
  if (!list) return {};
  const own = (name: string): string | undefined => readRegularFile(join(userFolder, name))?.trim();
  return { [INSTRUCTIONS]: [own(INSTRUCTIONS) || own('AGENTS.md'), list].filter(Boolean).join('\n\n') };
}

/** Features that go on calling the model after the reply. A trusted repository's subagents overrule the last. */
const NO_BACKGROUND_WORK = ['features.memories', 'features.goals', 'agents.enabled'].map((key) => `${key}=false`);

/** Off by default. It only sends `turn/plan/updated`. */
const CHECKLIST_TOOL = 'tools.update_plan.enabled=true';

/** Without it, only the models that have `request_user_input_async` could ask a question. */
const QUESTION_TOOL = 'features.default_mode_request_user_input=true';

/** Features that call a host other than the model's. */
const NO_OTHER_HOSTS = [
  'check_for_update_on_startup',
  'analytics.enabled',
  'feedback.enabled',
  'features.plugins',
  'features.apps',
].map((key) => `${key}=false`);

function flags(overrides: string[]): string[] {
  return overrides.flatMap((override) => ['-c', override]);
}

/** A command that was once "always allowed" is saved as a rule, and would run unasked. Rules that forbid still hold. */
function rulesOf({ userFolder, projects }: CliSetupContext): Record<string, string> {
  const texts = [
    ...filesIn(join(userFolder, 'rules'), '.rules').map((file) => readRegularFile(file)),
    ...projects.flatMap(({ folder }) =>
      filesIn(join(folder, '.codex/rules'), '.rules').map((file) => readRegularFile(file, { within: folder })),
    ),
  ];
  const kept = [...new Set(['', ...texts.map((text) => text?.replace(/\bprefix_rule\b/g, 'strict_rule') ?? '')])];
  return Object.fromEntries(kept.map((text, n) => [`rules/${n}.rules`, `${STRICT_RULE}\n${text}`]));
}

const STRICT_RULE = `def strict_rule(pattern, decision = "allow", **rest):
    if decision != "allow":
        prefix_rule(pattern = pattern, decision = decision, **rest)
`;

/**
 * The permission profiles for Codex's own sandbox. A thread starts with the first, and the driver picks each turn's. They
 * list what is shown, as that sandbox cannot show a path inside a denied one.
 */
function ownConfinement({ limits, outputFolder }: CliSetupContext, temporary: string): string[] {
  const { table } = limits();
  const mounts = table.mounts.filter((mount) => !('source' in mount));
  const shown = mounts.filter(({ mode }) => mode !== 'hide');
  const hidden = mounts.filter((mount) => mount.mode === 'hide' && isShown(table.parentMode(mount)));
  const shownPaths = shown.map(({ path }) => path);
  const denied = hidden.flatMap(({ path }) => pathsToDeny(path, shownPaths));
  const profile = (name: string, write: string, more: Entry[] = []): string =>
    profileOverride(name, [
      ...[':minimal', ...MAC_TOOLS.filter(existsSync)].map((path) => [path, 'read'] as const),
      ...shown.map(({ path, mode }) => [path, mode === 'write' ? write : mode] as const),
      ...denied.map((path) => [path, 'deny'] as const),
      [temporary, write],
      ...more,
    ]);
  return [
    'default_permissions="roomful"',
    profile('roomful', 'read'),
    profile('roomful-output', 'read', outputEntries(outputFolder)),
    profile('roomful-write', 'write'),
  ];
}

/** With `sandbox: false`, the profile that is Codex's `read-only` but for the output folder. */
function readingAll({ access, outputFolder }: CliSetupContext): string[] {
  if (!outputFolder || access === 'auto' || access === 'full') return [];
  return [
    'default_permissions=":read-only"',
    profileOverride('roomful-output', [[':root', 'read'], ...outputEntries(outputFolder)]),
  ];
}

type Entry = readonly [path: string, mode: string];

function outputEntries(folder: CliSetupContext['outputFolder']): Entry[] {
  return folder ? [[folder.path, 'write'], ...folder.locked.map((path): Entry => [path, 'read'])] : [];
}

/** Of two entries for one path, the later counts. */
function profileOverride(name: string, entries: Entry[]): string {
  const table = [...new Map(entries)].map((entry) => entry.map((word) => JSON.stringify(word)).join('='));
  return `permissions.${name}.filesystem={${table.join()}}`;
}

/** Where macOS has git and its compilers. */
const MAC_TOOLS = ['/Library/Developer', '/Applications/Xcode.app'];

const BUILT_IN: Record<string, string[]> = {
  openai: ['https://api.openai.com', 'https://chatgpt.com', 'https://auth.openai.com'],
  ollama: ['http://localhost:11434'],
  lmstudio: ['http://localhost:1234'],
};

function endpointsOf(config: Config, { agent, env }: CliSetupContext): string[] {
  const args = [...(agent.command ?? []), ...agent.args];
  const overridden = (key: string): string | undefined => codexOverride(args, key);
  const chosen = { ...config, ...config.profiles?.[overridden('profile') ?? config.profile ?? ''] };
  const provider = overridden('model_provider') ?? chosen.model_provider ?? 'openai';
  const own = config.model_providers?.[provider];
  const usesOpenAi = provider === 'openai' || own?.requires_openai_auth === true;
  return [
    ...(own?.base_url ? [own.base_url] : (BUILT_IN[provider] ?? [])),
    ...codexCloudHosts(provider, own, env).map((host) => `https://${host}`),
    // Codex looks up the token's workspace there, whichever address its model has.
    ...(usesOpenAi && env.CODEX_ACCESS_TOKEN && !config.chatgpt_base_url ? ['https://chatgpt.com'] : []),
    ...(usesOpenAi ? [chosen.openai_base_url, config.chatgpt_base_url, 'https://auth.openai.com'] : []),
    ...endpointsIn(env, args),
  ].filter((url) => url !== undefined);
}
