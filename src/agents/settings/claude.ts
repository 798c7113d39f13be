import { mkdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { contains, isFolder, realPath, userHome } from '../../base/paths.ts';
import { variablesMatching } from '../../process/environment.ts';
import type { MountTable } from '../../process/sandbox/mount-table.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import { claudeCloudHosts } from '../catalog/cloud-providers.ts';
import { CLAUDE_ACTION_TOOLS, CLAUDE_OUTPUT_TOOLS, CLAUDE_WITHOUT_FOLDER } from '../catalog/main-clis.ts';
import type { SeatFile } from '../launch/cli-folder.ts';
import { endpointsIn } from '../launch/environment.ts';
import { claudeSetup } from '../trust/claude.ts';
import type { Hooks } from '../trust/hooks.ts';
import { readsRoomFolder } from '../trust/trusted-copy.ts';
import { type CliSetup, type CliSetupContext, filesIn, pathsToDeny, readSettings } from './cli-setup.ts';
import { hookPrograms } from './hook-programs.ts';

const settingsFile = z.looseObject({
  env: z.record(z.string(), z.coerce.string()).optional(),
  permissions: z.looseObject({ deny: z.array(z.string()).optional() }).optional(),
});
const stateFile = z.object({ oauthAccount: z.unknown().optional(), primaryApiKey: z.string().nullish() });

export function setUp(context: CliSetupContext): CliSetup {
  const { agent, access, confinement, env, userFolder, login, outputFolder } = context;
  const user = readSettings(join(userFolder, 'settings.json'), settingsFile) ?? {};
  const denied = [...anchored(user.permissions?.deny, userFolder), ...repositoryRules(context)];
  const trusted = trustedSetup(context);
  const own = confinement.kind === 'cli' ? ownConfinement(context, confinement.ownSandbox, trusted?.skills) : undefined;
  const unguarded = access === 'read-only' && context.inTerminal ? CLAUDE_OUTPUT_TOOLS : [];
  const deny = [...new Set([...denied, ...unguarded, ...(own?.deny ?? []), ...(trusted?.deny ?? [])])];
  // An `ask` rule outranks any `allow` rule in the user's settings.
  const asked = own?.sandbox?.autoAllowBashIfSandboxed
    ? CLAUDE_ACTION_TOOLS.filter((tool) => tool !== 'Bash')
    : CLAUDE_ACTION_TOOLS;
  const settings = {
    autoMemoryEnabled: false,
    // While it plans, Claude would have a model judge its commands.
    useAutoModeDuringPlan: false,
    // Where Roomful's home lies in the workspace, Claude would load a CLAUDE.md beside a file that it reads there.
    ...(outputFolder && { claudeMdExcludes: [`${escapeGlob(outputFolder.path)}/**`] }),
    ...(trusted && { hooks: trusted.hooks, disableSkillShellExecution: true }),
    permissions: { deny, allow: trusted?.allow, ...(access !== 'full' && { ask: [...asked, 'mcp__*'] }) },
    ...(access !== 'full' && { sandbox: own?.sandbox ?? { autoAllowBashIfSandboxed: false } }),
  };
  const usersOwn = login === undefined || login === userFolder;
  const state = join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json');
  // Agents can write the bot's login, so nothing but the account is taken from there.
  const account = usersOwn
    ? readSettings(state, stateFile)
    : readSettings(join(login, '.claude.json'), stateFile, undefined, login);
  // On macOS the login's name in the keychain follows this variable, where nothing means the default folder.
  const storage = usersOwn ? (env.CLAUDE_CONFIG_DIR ?? '') : login;
  // The levels below `full` have these options anyway.
  const withoutFolder = access === 'full' && !readsRoomFolder(context) ? CLAUDE_WITHOUT_FOLDER : undefined;
  const setup = {
    ...trusted?.setup,
    args: [...(withoutFolder?.args ?? []), ...(trusted?.setup.args ?? []), '--settings', JSON.stringify(settings)],
    env: {
      ...withoutFolder?.env,
      ...trusted?.setup.env,
      ...(login !== undefined && { CLAUDE_SECURESTORAGE_CONFIG_DIR: storage }),
    },
    hidesFiles: denied.some((rule) => rule.startsWith('Read')),
  };
  if (confinement.kind === 'none') {
    const whole = { ...readSettings(state, z.looseObject({})), ...account };
    return { ...setup, files: { ...setup.files, '.claude.json': JSON.stringify(whole) } };
  }

  const proxies = variablesMatching(user.env ?? {}, [/^(?:https?|no)_proxy$/i]);
  const variables = Object.entries(user.env ?? {}).filter(([name]) => !(name in proxies));
  // These two would let Claude act unasked, or start a second sandbox inside the first.
  const { permissions: _, sandbox: __, ...kept } = user;
  return {
    ...setup,
    env: { ...setup.env, ...proxies, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    files: {
      ...setup.files,
      'settings.json': JSON.stringify({ ...kept, env: Object.fromEntries(variables) }),
      '.claude.json': JSON.stringify(account ?? {}),
    },
    endpoints: endpointsOf({ ...env, ...user.env }, agent.args),
    programs: hookPrograms(user, userHome(env)),
  };
}

interface TrustedSetup {
  setup: CliSetup;
  hooks: Hooks;
  allow: string[];
  deny: string[];
  /** The folder with the skills' files. */
  skills: string;
}

/** Hands Claude the repository's set-up as if it were the user's, so that it needs none from the room's folder. */
function trustedSetup(context: CliSetupContext): TrustedSetup | undefined {
  const { trusted, access, confinement, cwd, seatHome, userFolder, write } = context;
  if (!trusted || readsRoomFolder(context)) return undefined;
  const { files, hooks, servers, items } = claudeSetup({ trusted, access, confinement, cwd });
  const folders = ['skills', 'commands', 'agents'];
  const skills = join(seatHome, '.claude/skills');
  // At `full`, the user's own stay beside the repository's.
  const own = (access === 'full' ? folders : [])
    .flatMap((folder) => filesIn(join(userFolder, folder), ''))
    .map((link): [string, SeatFile] => [relative(userFolder, link), { link }])
    .filter(([name]) => !name.endsWith('/.keep') && !Object.keys(files).some((path) => contains(name, path)));
  const isSkill = ({ kind, name, leftOut }: SetupItem): boolean =>
    (kind === 'skill' || kind === 'command') && !leftOut && /^[\w:.-]+$/.test(name);
  return {
    hooks,
    skills,
    allow: [`Read(/${escapeGlob(skills)}/**)`, ...items.filter(isSkill).map(({ name }) => `Skill(${name})`)],
    // An isolated subagent works outside the room's folder. The copy has the files that deny rules hide in that folder.
    deny: ['Agent(isolation:*)', `Read(/${escapeGlob(trusted.top)}/**)`],
    setup: {
      args: [
        '--tools',
        'Task,Skill',
        ...(Object.keys(hooks).length > 0 ? ['--include-hook-events'] : []),
        '--mcp-config',
        write('mcp.json', JSON.stringify({ mcpServers: servers })),
      ],
      // Claude's own skills schedule prompts and change its settings.
      env: access === 'full' ? {} : { CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: '1' },
      files: {
        ...Object.fromEntries(folders.map((folder) => [`${folder}/.keep`, ''])),
        ...Object.fromEntries(own),
        ...files,
      },
      readOnly: folders,
      repository: items,
    },
  };
}

function repositoryRules({ projects }: CliSetupContext): string[] {
  return projects.flatMap(({ folder, inRoom }) =>
    ['settings.json', 'settings.local.json'].flatMap((name) =>
      anchored(readSettings(join(folder, '.claude', name), settingsFile)?.permissions?.deny, inRoom),
    ),
  );
}

/** In a rule, `/x` starts where its settings belong, and `//x` at the root. */
function anchored(rules: string[] = [], folder: string): string[] {
  return rules.map((rule) =>
    rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool: string) => `${tool}(/${escapeGlob(folder)}/`),
  );
}

function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]()]/g, '\\$&');
}

function ownConfinement(
  { access, env, limits, cwd }: CliSetupContext,
  ownSandbox: boolean,
  skills: string | undefined,
): { deny: string[]; sandbox?: { autoAllowBashIfSandboxed: boolean } & Record<string, unknown> } {
  const { table, network } = limits();
  const { hidden, read, write } = pathsOf(table, realPath(userHome(env)));
  if (skills) {
    mkdirSync(skills, { recursive: true, mode: 0o700 });
    read.push(skills);
  }
  const rule = (tool: string, path: string): string => `${tool}(/${escapeGlob(path)}${isFolder(path) ? '/**' : ''})`;
  const isWritable = (path: string): boolean => write.some((folder) => contains(folder, path));
  const denyWrite = read.filter(isWritable);
  // The other attempts of a race are always listed.
  const { room } = parseFolderId(/\/rooms\/([\w-]+)\/work(?:\/|$)/.exec(cwd)?.[1] ?? '');
  const isOfOtherRoom = (path: string): boolean => {
    const id = /\/(?:rooms\/|worktrees\/(?:roomful-)?)([^/]+)$/.exec(path)?.[1];
    return id !== undefined && parseFolderId(id).room !== room;
  };
  const deny = [
    ...hidden
      .flatMap((path) => pathsToDeny(path, [...read, ...write]))
      .filter((path, n) => n < MAX_RULES || !isOfOtherRoom(path))
      .map((path) => rule('Read', path)),
    ...[...denyWrite, ...hidden.filter(isWritable)].map((path) => rule('Edit', path)),
  ];
  if (!ownSandbox) return { deny };
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    autoAllowBashIfSandboxed: access === 'auto',
    filesystem: { denyRead: hidden, allowRead: read, allowWrite: write, denyWrite },
    network: { allowedDomains: network.hosts },
  };
  return { deny, sandbox };
}

/** The paths that a mount table hides from the user's files, and those inside them that it shows. */
function pathsOf(table: MountTable, home: string): Record<'hidden' | 'read' | 'write', string[]> {
  const own = table.mounts.filter((mount) => !('source' in mount));
  const having = (mode: string): string[] => own.flatMap((mount) => (mount.mode === mode ? mount.path : []));
  const hidden = [home, ...having('hide')].filter((path) => statSync(path, { throwIfNoEntry: false }));
  const write = having('write');
  const read = having('read').filter((path) => [...hidden, ...write].some((folder) => contains(folder, path)));
  // An agent must not make what is missing either, such as a `.env` beside the config.
  const missing = having('hide').filter(
    (path) => !hidden.includes(path) && write.some((folder) => contains(folder, path)),
  );
  return { hidden, read: [...read, ...missing], write };
}

/** Outside its folder, Claude asks before reading what no rule names. So a bot with many rooms need not list all. */
const MAX_RULES = 600;

function endpointsOf(env: Record<string, string>, args: string[]): string[] {
  // The second refreshes a subscription's token.
  const hosts = claudeCloudHosts(env) ?? [
    ...(env.ANTHROPIC_BASE_URL ? [] : ['api.anthropic.com']),
    'platform.claude.com',
  ];
  return [...hosts.map((host) => `https://${host}`), ...endpointsIn(env, args)];
}
