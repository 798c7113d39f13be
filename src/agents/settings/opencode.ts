import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { findProgram } from '../../process/find-program.ts';
import type { Access } from '../../router/model/agent.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { readInProjects } from './deny-rules.ts';
import { providerEndpoints } from './model-providers.ts';
import { denialsOf, type RuleSource, ruleKeys } from './opencode-rules.ts';

const configFile = z.looseObject({
  ...ruleKeys,
  model: z.string().optional(),
  small_model: z.string().optional(),
  agent: z.looseObject({ build: z.looseObject(ruleKeys).optional() }).optional(),
});
type ConfigCopy = { from: string; to: string; config: z.infer<typeof configFile> };

const FILE_NAMES = ['opencode.json', 'opencode.jsonc'];
const EXTRA = 'extra';
const READ_TOOLS = { read: 'allow', grep: 'allow', glob: 'allow', list: 'allow', todowrite: 'allow' };
const ASKED_TOOLS = { edit: 'ask', webfetch: 'ask' };
const ACTION_TOOLS = { edit: 'allow', webfetch: 'allow', bash: 'allow' };
// No shell below `auto`: even at `bash: ask`, a line with no command word, such as `> file`, runs unasked.
const LEVELS: Record<Access, Record<string, string>> = {
  'read-only': {},
  ask: ASKED_TOOLS,
  edit: ASKED_TOOLS,
  auto: ACTION_TOOLS,
  full: { ...ACTION_TOOLS, task: 'allow', skill: 'allow', websearch: 'allow' },
};

export function setUp(context: CliSetupContext): CliSetup {
  const { agent, access, confinement, env, userFolder, seatHome } = context;
  const read = (from: string | undefined, to: string, files: string[]): ConfigCopy[] =>
    files.flatMap((name) => {
      const config = from && readSettings(join(from, name), configFile);
      return from && config ? { from, to: join(to, name), config } : [];
    });
  const own = [
    ...read(userFolder, '', ['config.json', ...FILE_NAMES]),
    ...read(env.OPENCODE_CONFIG_DIR, EXTRA, FILE_NAMES),
  ];
  const named = env.OPENCODE_CONFIG && readSettings(env.OPENCODE_CONFIG, configFile);
  const user = [...own.map(({ config }) => config), ...(named ? [named] : [])];
  const paths = [...FILE_NAMES, ...FILE_NAMES.map((name) => `.opencode/${name}`)];
  const repository = readInProjects(context, paths, configFile);
  const sources = [...user, ...repository].flatMap((config): RuleSource[] => [config, config.agent?.build ?? {}]);
  if (confinement.kind !== 'sandbox') {
    // Only OpenCode's sessions move: the variable that moves the whole folder would reach its commands too.
    const data = join(seatHome, '.local/share/opencode');
    mkdirSync(data, { recursive: true, mode: 0o700 });
    return { env: { ...levelVariable(access, sources), OPENCODE_DB: join(data, 'opencode.db') } };
  }

  const keyFiles: string[] = [];
  // A server's settings hold its secrets.
  const copies = own.map(({ from, to, config }): [string, string] => [
    to,
    JSON.stringify({ ...config, mcp: undefined }).replace(/(?<=\{file:)[^}]+/g, (path) => {
      const file = resolve(from, path.replace(/^~/, userHome(env)));
      keyFiles.push(file);
      return file;
    }),
  ]);
  const models = user.flatMap(({ model, small_model }) => [model, small_model]);
  const cache = join(userHome(env), '.cache/opencode');
  // To search, OpenCode would download ripgrep from GitHub.
  const searches = findProgram('rg', `${env.PATH}:${join(cache, 'bin')}`) !== undefined;
  const content = levelVariable(access, [...sources, { tools: { grep: searches, glob: searches } }]);
  return {
    env: {
      ...content,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      // OpenCode writes to this folder, so it gets a copy.
      ...(env.OPENCODE_CONFIG_DIR && { OPENCODE_CONFIG_DIR: join(userHome(env), '.config/opencode', EXTRA) }),
    },
    files: { ...Object.fromEntries(copies), ...nothingToInstall(''), ...nothingToInstall(EXTRA) },
    programs: [...keyFiles, join(cache, 'models.json'), join(cache, 'bin/rg')],
    endpoints: providerEndpoints(
      context,
      [...models, agent.model || models.some(Boolean) ? undefined : 'opencode'],
      user.map(({ provider }) => provider),
    ),
    hidesFiles: ['read', 'grep'].some((tool) => denialsOf(tool, 'allow', sources).length > 0),
  };
}

/** As OpenCode starts, it fetches its plugin library from npm unless the lock file lists that. */
function nothingToInstall(folder: string): Record<string, string> {
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  return { [join(folder, 'node_modules/.keep')]: '', [join(folder, 'package-lock.json')]: JSON.stringify(lock) };
}

function levelVariable(access: Access, sources: RuleSource[]): Record<string, string> {
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify(levelConfig(access, sources)) };
}

/** `OPENCODE_PERMISSION` loses to any agent's own rules, so a level below `full` is an agent of its own. */
function levelConfig(access: Access, sources: RuleSource[]): object {
  const permission: Record<string, string | Record<string, string>> = access === 'full' ? {} : { '*': 'deny' };
  for (const [tool, action] of Object.entries({ ...READ_TOOLS, external_directory: 'allow', ...LEVELS[access] })) {
    const denials = denialsOf(tool, action, sources);
    if (access === 'full' && denials.length === 0) continue;
    if (NO_PATTERN.test(tool)) permission[tool] = denials.length > 0 ? 'deny' : action;
    else permission[tool] = { ...(access !== 'full' && { '*': action }), ...Object.fromEntries(denials) };
  }
  if (access === 'full') return { permission, agent: { ...NO_TITLE, build: { permission } } };
  return {
    default_agent: 'roomful',
    agent: { ...NO_TITLE, roomful: { mode: 'primary', permission } },
    share: 'disabled',
    // A formatter or a language server is a program that the repository chooses.
    formatter: false,
    lsp: false,
  };
}

/** OpenCode asks the model for a title beside the first turn, and does not wait for the answer. */
const NO_TITLE = { title: { disable: true } };
const NO_PATTERN = /^(?:todowrite|webfetch|websearch)$/;
