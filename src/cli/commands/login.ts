import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { AgentConfig } from '../../agents/agent.ts';
import { CLI_TYPES, catalogRow } from '../../agents/catalog/catalog.ts';
import { AgentError, failureOf } from '../../agents/failures.ts';
import { folderVariable, loginFolder } from '../../agents/launch/cli-folder.ts';
import { agentVariables, findExecutable } from '../../agents/launch/launch.ts';
import { CommandError } from '../../base/errors.ts';
import type { Invocation } from '../../base/invocation.ts';
import { defaultAgent } from '../../config/agents.ts';
import { type BotSetup, loadSetup } from '../../config/load.ts';
import { didYouMean } from '../../config/value-types.ts';
import { variablesMatching } from '../../process/environment.ts';

export async function login({ env, configFile }: Invocation, name: string, args: string[]): Promise<void> {
  const setup = loadSetup(env, configFile);
  const agents = [...setup.config.agents, ...CLI_TYPES.map(defaultAgent)];
  const agent = agents.find((each) => each.name === name);
  const names = agents.map((each) => each.name);
  if (!agent) throw new CommandError(`There is no agent "${name}". ${didYouMean(name, names)}`);
  await logIn(agent, setup, args);
  console.log(`Roomful has a login of its own for ${agent.name}, and uses it from the next turn.`);
}

export function canLogIn({ type }: AgentConfig): boolean {
  return catalogRow(type).loginArgs !== undefined;
}

/** Runs the CLI's own login in an empty folder. The folder that keeps the login is shown to agents, and so is not trusted. */
export async function logIn(agent: AgentConfig, { home, variables }: BotSetup, args: string[] = []): Promise<void> {
  const { folders = [], loginArgs, loginEnv, login: ownLogin } = catalogRow(agent.type);
  if (process.platform !== 'linux' && ownLogin)
    throw new CommandError(`With no sandbox on this system, ${agent.type} uses your own login: ${ownLogin}.`);
  if (!loginArgs) {
    const fix = `Give it a key under \`agents.${agent.name}.env\`, or show it its login's file with \`sandbox.read\`.`;
    throw new CommandError(`Roomful does not know how ${agent.type} logs in. ${fix}`);
  }
  const logins = loginFolder(agent, home);
  const tempHome = mkdtempSync(join(tmpdir(), 'roomful-login-'));
  try {
    const own = variablesMatching(agentVariables(agent, variables), [/^(?!XDG_\w+_HOME$)/]);
    const env = { ...own, ...variablesMatching(variables, [/^(?:BROWSER|(?:WAYLAND_)?DISPLAY)$/]), HOME: tempHome };
    for (const folder of folders) {
      mkdirSync(join(tempHome, folder.path), { recursive: true });
      Object.assign(env, folderVariable(folder, tempHome));
    }
    if (loginArgs.length === 0) console.log(`Sign in to ${agent.type}, then quit it.`);
    const words = [...(agent.command?.slice(1) ?? []), ...loginArgs, ...args];
    const { failed } = await execa(findExecutable(agent, variables), words, {
      env: { ...env, ...loginEnv },
      extendEnv: false,
      cwd: tempHome,
      stdio: 'inherit',
      reject: false,
    });
    const saved = folders.flatMap(({ path, login: names }) => names.map((file) => join(path, file)));
    const made = saved.filter((file) => existsSync(join(tempHome, file)));
    if (failed || made.length === 0)
      throw new CommandError(`${agent.type} saved no login, so nothing has changed. Run the command again to retry.`);
    for (const { path } of folders) mkdirSync(join(logins, path), { recursive: true, mode: 0o700 });
    for (const file of saved) rmSync(join(logins, file), { recursive: true, force: true });
    for (const file of made) cpSync(join(tempHome, file), join(logins, file), { recursive: true });
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    const { message, fix } = failureOf(error, agent);
    throw new CommandError(`${message} ${fix}`);
  } finally {
    rmSync(tempHome, { recursive: true, force: true });
  }
}
