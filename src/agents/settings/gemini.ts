import { existsSync, readdirSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { contains } from '../../base/paths.ts';
import { vertexService } from '../catalog/cloud-providers.ts';
import { endpointsIn } from '../launch/environment.ts';
import { geminiSetup } from '../trust/gemini.ts';
import { allowServers } from '../trust/gemini-allow-servers.ts';
import { readsRoomFolder } from '../trust/trusted-copy.ts';
import { type CliSetup, type CliSetupContext, filesIn, readSettings } from './cli-setup.ts';
import { stringList } from './deny-rules.ts';

const settingsFile = z.looseObject({
  tools: z.looseObject({ exclude: stringList }).optional(),
  context: z
    .looseObject({
      fileFiltering: z.looseObject({ customIgnoreFilePaths: stringList }).optional(),
      fileName: z.union([z.string(), stringList]).optional(),
      includeDirectories: stringList,
    })
    .optional(),
  security: z.looseObject({ auth: z.looseObject({ selectedType: z.string().optional() }).optional() }).optional(),
  general: z.looseObject({}).optional(),
  experimental: z.looseObject({}).optional(),
  telemetry: z.looseObject({}).optional(),
  advanced: z.looseObject({}).optional(),
  mcpServers: z.looseObject({}).optional(),
});
type Settings = z.infer<typeof settingsFile>;
const policyFile = z.object({ rule: z.array(z.looseObject({ decision: z.string() })).default([]) });

const READ_TOOLS = [
  'glob',
  'grep_search',
  'list_directory',
  'read_file',
  'read_many_files',
  'update_topic',
  'write_todos',
];

/** A read-only turn has these for the output folder. Roomful refuses any other use. */
const OUTPUT_TOOLS = ['write_file', 'replace', 'run_shell_command'];

export function setUp(context: CliSetupContext): CliSetup {
  const { agent, access, confinement, cwd, projects, env, userFolder, login, trusted, outputFolder } = context;
  const setup = trusted && geminiSetup({ ...context, trusted }, [...READ_TOOLS, SKILL_TOOL]);
  const folders = [userFolder, ...projects.map(({ folder }) => join(folder, '.gemini'))];
  const all = folders.map((folder) => readSettings(join(folder, 'settings.json'), settingsFile) ?? {});
  const denied = [
    ...folders
      .flatMap((folder) => filesIn(join(folder, 'policies'), '.toml'))
      .flatMap((file) => readSettings(file, policyFile, parse)?.rule ?? [])
      .filter(({ decision }) => decision === 'deny'),
    ...all.flatMap(({ tools }) => tools?.exclude ?? []).map(excludedRule),
  ];
  // An admin policy outranks all others, so it repeats what those deny.
  const rule = [
    ...denied.map((each) => ({ ...each, priority: 5 })),
    { toolName: 'ask_user', decision: 'deny', priority: 4 },
    { toolName: 'enter_plan_mode', decision: access === 'read-only' ? 'deny' : 'allow', priority: 4 },
    { toolName: READ_TOOLS, decision: 'allow', priority: 3 },
    ...(setup ? trustedRules(setup.subagents) : []),
    ...(access === 'read-only' && !context.inTerminal
      ? [{ toolName: OUTPUT_TOOLS, decision: 'ask_user', priority: 1 }]
      : []),
    { toolName: '*', decision: access === 'read-only' ? 'deny' : 'ask_user', priority: 0 },
  ];
  const ignoreFiles = [...new Set(all.flatMap((each) => each.context?.fileFiltering?.customIgnoreFilePaths ?? []))];
  const [user = {}] = all;
  const fileFiltering = { ...user.context?.fileFiltering, customIgnoreFilePaths: ignoreFiles };
  // Gemini would have the model read earlier sessions in the background.
  const experimental = { ...user.experimental, autoMemory: false };
  const settings: Settings = { ...user, experimental, context: { ...user.context, fileFiltering } };
  // Gemini would take a key or a project from a `.env` even in a folder that it does not trust.
  const ignoresFolder = !readsRoomFolder(context) || setup !== undefined;
  if (ignoresFolder) settings.advanced = { ...user.advanced, ignoreLocalEnv: true };
  const signedIn = login !== undefined && existsSync(join(login, 'oauth_creds.json'));
  if (signedIn && login !== userFolder) settings.security = { ...user.security, auth: { selectedType: OAUTH } };
  // With no saved login, Gemini would wait for a browser.
  else if (!signedIn && user.security?.auth?.selectedType === OAUTH && confinement.kind === 'sandbox')
    settings.security = { ...user.security, auth: {} };

  // Gemini's tools keep to its folder, but nothing keeps its search from one file in there.
  const secret =
    confinement.kind === 'cli' &&
    context.limits().table.mounts.find(({ mode, path }) => mode === 'hide' && contains(cwd, path) && existsSync(path));
  if (secret) throw confinement.refusal(`Gemini cannot be kept from ${secret.path}, which is in the room's folder.`);
  const ownTelemetry =
    Object.keys(env).some((name) => name.startsWith('GEMINI_TELEMETRY_')) ||
    (confinement.kind === 'none' && all.some(({ telemetry }) => telemetry?.enabled || telemetry?.target === 'gcp'));
  // Telemetry goes to one place only. Unless the user has chosen one, it is a file from which calls are counted.
  const usageLog = ownTelemetry ? undefined : context.write('telemetry.log', '');
  if (usageLog) settings.telemetry = { enabled: true, target: 'local', outfile: usageLog, logPrompts: false };
  else if (confinement.kind !== 'none') settings.telemetry = { enabled: false };
  const kept = confinement.kind === 'none' ? settings : confined(settings);
  const hasServers = Object.keys(setup?.servers ?? {}).length > 0;
  if (hasServers) kept.mcpServers = { ...kept.mcpServers, ...setup?.servers };
  // Gemini's file tools reach only its own folders. If it trusts the room's, it loads instructions from all of them.
  const names = ['GEMINI.md', ...all.flatMap((each) => each.context?.fileName ?? [])];
  const wouldLoad = (): boolean => !ignoresFolder && outputFolder !== undefined && holdsAny(outputFolder.path, names);
  const included = outputFolder && !wouldLoad() ? [outputFolder.path] : [];
  kept.context = { ...kept.context, includeDirectories: [...(kept.context?.includeDirectories ?? []), ...included] };
  return {
    usageLog,
    isOutdated: () => included.length > 0 && wouldLoad(),
    repository: setup?.items,
    // This outranks the user's list of trusted folders, where Gemini would load what agents write.
    env: { ...(ignoresFolder && { GEMINI_CLI_TRUST_WORKSPACE: 'false' }), ...(hasServers && allowServers(context)) },
    args: ['--admin-policy', context.write('policy.toml', stringify({ rule }))],
    files: { ...(setup && { ...ownExtensions(context), ...setup.files }), 'settings.json': JSON.stringify(kept) },
    endpoints: endpointsOf(env, agent.args, settings.security?.auth?.selectedType),
    hidesFiles: denied.length > 0 || ['.geminiignore', ...ignoreFiles].some((name) => existsSync(resolve(cwd, name))),
  };
}

/** Whether a folder has one of these names at any depth, or may have. */
function holdsAny(folder: string, names: string[]): boolean {
  const wanted = new Set(names.map((name) => basename(name.trim()).toLowerCase()));
  const search = (path: string): boolean =>
    readdirSync(path, { withFileTypes: true }).some(
      (entry) => wanted.has(entry.name.toLowerCase()) || (entry.isDirectory() && search(join(path, entry.name))),
    );
  try {
    return search(folder);
  } catch {
    return true;
  }
}

const SKILL_TOOL = 'activate_skill';

/** A subagent's request never reaches the protocol, and it would wait for ever. So what would be asked is denied. */
function trustedRules(subagents: string[]): object[] {
  const denyMessage = 'A subagent can only read. Say what is left to do, and the main agent will do it.';
  return [
    { toolName: [SKILL_TOOL, 'complete_task', ...subagents], decision: 'allow', priority: 3 },
    ...subagents.map((subagent) => ({ toolName: '*', subagent, decision: 'deny', denyMessage, priority: 2 })),
  ];
}

/** With no sandbox, the user's extensions stay beside the repository's. */
function ownExtensions({ confinement, userFolder }: CliSetupContext): CliSetup['files'] {
  const paths = confinement.kind === 'none' ? filesIn(join(userFolder, 'extensions'), '') : [];
  return Object.fromEntries(paths.map((link) => [relative(userFolder, link), { link }]));
}

const OAUTH = 'oauth-personal';

/** An entry is a tool's name, or `run_shell_command(rm)`. */
function excludedRule(entry: string): object {
  const commandPrefix = /^\w+\((.+)\)$/.exec(entry)?.[1];
  return {
    ...(commandPrefix ? { toolName: 'run_shell_command', commandPrefix } : { toolName: entry }),
    decision: 'deny',
  };
}

/** Drops MCP servers, whose settings hold secrets, extra folders, and every call but those to the model. */
function confined(settings: Settings): Settings {
  return {
    ...settings,
    mcpServers: {},
    tools: { ...settings.tools, sandbox: false },
    context: { ...settings.context, includeDirectories: [] },
    general: { ...settings.general, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
  };
}

function endpointsOf(env: Record<string, string>, args: string[], method: string | undefined): string[] {
  const isVertex = method === 'vertex-ai' || env.GOOGLE_GENAI_USE_VERTEXAI === 'true';
  const isCodeAssist =
    method === OAUTH ||
    method === 'compute-default-credentials' ||
    env.GOOGLE_GENAI_USE_GCA === 'true' ||
    env.GEMINI_CLI_USE_COMPUTE_ADC === 'true';
  const services = [
    isCodeAssist && ['cloudcode-pa', 'oauth2', 'www'],
    isVertex && ['aiplatform', vertexService(env.GOOGLE_CLOUD_LOCATION || 'global'), 'oauth2', 'sts', 'www'],
    !env.GOOGLE_GEMINI_BASE_URL && ['generativelanguage'],
  ].flatMap((each) => each || []);
  return [...services.map((service) => `https://${service}.googleapis.com`), ...endpointsIn(env, args)];
}
