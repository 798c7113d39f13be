import { parseEnv } from '../base/env-file.ts';
import { SetupError } from '../base/errors.ts';
import type { Environment } from '../base/invocation.ts';
import { userHome } from '../base/paths.ts';
import { createMask, type Mask } from '../base/secrets/mask.ts';
import type { SandboxConfig } from '../process/sandbox/from-config.ts';
import { passwordsIn } from './cluster.ts';
import type { Config } from './config.ts';
import { configPaths } from './locate.ts';
import { parseConfig } from './parse.ts';
import { readConfigText } from './read-text.ts';

/** All that Roomful reads before it starts. */
export interface BotSetup {
  /** The folder that holds all data. */
  home: string;
  config: Config;
  /** The `.env` beside the config, which need not exist. */
  envFile: string;
  /** The variables of that file, overridden by the environment. None holds a forge's token, so no child can get one. */
  variables: Environment;
  /** The forges' tokens, by the name of their variable. */
  forgeTokens: Environment;
  /** Other variables that are left out, because they hold such a token too. */
  withheld: string[];
  mask: Mask;
}

export interface LoadedSetup extends BotSetup {
  /** The config file is missing or empty. */
  blank: boolean;
}

/**
 * Reads the config and the `.env`. `onRead` is called with each file and folder that the result depends on, before it
 * is read.
 */
export function loadSetup(env: Environment, configFile?: string, onRead?: (path: string) => void): LoadedSetup {
  const { home, file, envFile } = configPaths(env, configFile);
  onRead?.(file);
  onRead?.(envFile);
  const text = readConfigText(file);
  if (text === undefined && configFile !== undefined) {
    throw new SetupError(`There is no config file at ${file}. Check the path after -c.`);
  }
  return { ...setupWith(env, parseConfig(text ?? '', file, userHome(env), { home, onRead })), blank: !text?.trim() };
}

/** Adds the variables to a config, which need not come from its file. */
export function setupWith(env: Environment, config: Config): BotSetup {
  const { home, envFile } = configPaths(env, config.file);
  const saved = parseEnv(readConfigText(envFile) ?? '');
  const exported = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  const { variables, forgeTokens, withheld } = takeForgeTokens(config, { ...saved, ...exported });
  // A key is a secret whatever its variable is called.
  const keys = config.agents.map(({ apiKeyEnv = '', env }) => ({ KEY: env[apiKeyEnv] ?? variables[apiKeyEnv] }));
  const mask = createMask([
    env,
    saved,
    ...passwordsIn([config.cluster?.redis, config.store, env.ROOMFUL_REDIS_URL, saved.ROOMFUL_REDIS_URL]),
    ...config.agents.map((agent) => agent.env),
    ...keys,
    ...Object.keys(forgeTokens).flatMap((name) => [{ TOKEN: env[name] }, { TOKEN: saved[name] }]),
  ]);
  return { home, config, envFile, variables, forgeTokens, withheld, mask };
}

/** Splits the forges' tokens off, and drops every other variable that holds one. */
function takeForgeTokens(
  { file, forges, agents }: Config,
  all: Environment,
): Pick<BotSetup, 'variables' | 'forgeTokens' | 'withheld'> {
  const names = Array.from(forges?.values() ?? [], ({ tokenEnv }) => tokenEnv);
  const forgeTokens = Object.fromEntries(names.map((name) => [name, all[name]?.trim() || undefined]));
  const tokens = Object.values(forgeTokens).filter((token) => token !== undefined);
  const holders = (env: Environment): string[] =>
    Object.keys(env).filter((name) => tokens.includes(env[name]?.trim() ?? ''));
  for (const { name, env } of agents) {
    const [variable] = holders(env);
    if (variable)
      throw new SetupError(
        `${file}: agents.${name}.env.${variable} holds the forge's token, which goes to no agent. Give the agent a token of its own.`,
      );
  }
  const dropped = holders(all);
  const variables = Object.fromEntries(Object.entries(all).filter(([name]) => !dropped.includes(name)));
  return { variables, forgeTokens, withheld: dropped.filter((name) => !names.includes(name)) };
}

/** What a host, or a probe of an agent, needs to know of the set-up. */
export function hostSetup({ home, config, envFile, variables }: BotSetup): SandboxConfig {
  const { file, plugins = [], workspaces, sandbox } = config;
  return { home, ownFiles: [file, envFile, ...plugins], workspaces, sandbox, env: variables };
}
