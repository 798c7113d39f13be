import { randomUUID } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve, sep } from 'node:path';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import type { Access } from '../router/agent.ts';
import type { AgentConfig } from './agent.ts';
import type { Level } from './catalog/row.ts';
import { type CatalogRow, rowOf } from './catalog.ts';
import { Child } from './child.ts';
import type { Driver, Launch } from './driver.ts';
import { inheritedBy, withoutChatTokens } from './environment.ts';
import { AgentError } from './failures.ts';
import { viewWithout } from './home-view.ts';
import { MARK_VARIABLE } from './process-tree.ts';
import { writePrivate } from './scratch.ts';
import { refuseStartupFiles } from './startup-files.ts';
import { type Filled, fill, templateProblem, type Values } from './template.ts';
import { watchForThrottle } from './throttle-log.ts';

export interface LaunchOptions {
  agent: AgentConfig;
  access: Access;
  cwd: string;
  room?: string;
  session?: string;
  /** The folder of the room's attachments. */
  files?: string;
  /** For a process that serves one turn. */
  values?: Values;
  /** A folder for this process alone, made when needed. The caller removes it. */
  scratch: string;
  /** A lasting folder for the views that `viewWithout` makes. */
  views: string;
  /** The bot's environment. */
  env: NodeJS.ProcessEnv;
  clock: Clock;
  log: Logger;
}

export interface Launched {
  child: Child;
  driver: Driver;
  /** The value of `MARK_VARIABLE` in the process. */
  mark: string;
}

/** Starts an agent's process and attaches its driver. */
export async function launch(options: LaunchOptions): Promise<Launched> {
  const { agent, access, cwd, session, files, scratch, clock, log } = options;
  const row = rowOf(agent.type);
  if (row.driver === 'api' || row.driver === 'plugin')
    throw new Error(`An agent of type ${agent.type} has no process.`);
  const { createDriver } = await DRIVERS[row.driver]();
  const level = row.levels?.[access];
  if (row.levels && !level) throw new Error(`${agent.type} cannot be held to ${access}.`);
  if (access !== 'full') refuseStartupFiles(agent, cwd, options.env.HOME);
  const { args, filled } = commandLine(options, row, level);

  const own = { ...inheritedBy(row, options.env), ...agent.env };
  const view = level?.hidden && viewWithout(level.hidden, own, options.views);
  const mark = randomUUID();
  const variables: Record<string, string> = { ...level?.env, ...view, [MARK_VARIABLE]: mark };
  if (row.throttleLog) variables[row.throttleLog.variable] = writePrivate(scratch, LOG_FILE, '');
  if (row.passwordVariable) variables[row.passwordVariable] = randomUUID();
  const child = start(options, args, variables);
  try {
    if (row.throttleLog) watchForThrottle(join(scratch, LOG_FILE), row.throttleLog, child);
  } catch (error) {
    log.warn({ err: error }, 'Could not watch the log, so the agent will wait out throttles by itself');
  }
  return { child, mark, driver: createDriver({ agent, row, access, cwd, session, files, filled, child, clock, log }) };
}

function commandLine(options: LaunchOptions, row: CatalogRow, level?: Level): { args: string[]; filled?: Filled } {
  const { agent, cwd, session, files, scratch, values } = options;
  const leading = agent.command?.slice(1) ?? [];
  if (agent.type === 'exec' && values) {
    const problem = templateProblem([...(agent.command ?? []), ...agent.args]);
    if (problem) throw new Error(`The command ${problem}`);
    const filled = fill([...leading, ...agent.args], { agent, cwd, scratch, values });
    return { args: filled.args, filled };
  }
  // A row's `{output}` is never a step's file.
  const filled = values && fill(row.args, { agent, cwd, scratch, values: { prompt: values.prompt } });
  const resumed = row.resumeCommand && session ? [...row.resumeCommand, session] : [];
  const args = [...leading, ...resumed, ...(filled?.args ?? row.args), ...(level?.args ?? [])];
  if (level?.file) args.push(level.file.flag, writePrivate(scratch, level.file.name, level.file.text));
  // Gemini splits the value at commas, and would open up the folder that the first piece names.
  if (row.folderFlag && files && !files.includes(',')) args.push(row.folderFlag, files);
  if (row.modelFlag && agent.model) args.push(row.modelFlag, agent.model);
  if (row.resumeFlag && session) args.push(row.resumeFlag, session);
  return { args: [...args, ...agent.args, ...(row.lastArgs ?? [])], filled };
}

/** Starts an agent's executable with these arguments, in the agent's environment. */
export function spawn(options: LaunchOptions, args: readonly string[]): Child {
  return start(options, [...(options.agent.command?.slice(1) ?? []), ...args], {});
}

function start(options: LaunchOptions, args: string[], variables: Record<string, string>): Child {
  const { agent, cwd, room, clock, log } = options;
  const row = rowOf(agent.type);
  const marks = { ROOMFUL_AGENT: '1', ...(room && { ROOMFUL_ROOM: room }) };
  const env = withoutChatTokens(
    { ...inheritedBy(row, options.env), ...row.env, ...agent.env, ...variables, ...marks },
    options.env,
  );
  const file = locate(agent, options.env);
  return new Child({ file, args, cwd, env, mark: variables[MARK_VARIABLE], clock, log });
}

/** The path of an agent's executable. */
export function locate(agent: AgentConfig, env: NodeJS.ProcessEnv): string {
  const command = agent.command?.[0] ?? rowOf(agent.type).command ?? '';
  // A relative entry would let a workspace supply the program.
  const folders = (agent.env.PATH ?? env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const isPath = command.includes(sep);
  const found = (isPath ? [resolve(command)] : folders.map((folder) => join(folder, command))).find(isExecutable);
  if (found) return found;
  const message = isPath
    ? `${command} does not exist or is not executable.`
    : `${command} was not found on PATH (${folders.join(delimiter) || 'empty'}).`;
  throw new AgentError({ kind: 'not-installed', message });
}

const DRIVERS: Record<
  Exclude<CatalogRow['driver'], 'api' | 'plugin'>,
  () => Promise<{ createDriver: (launch: Launch) => Driver }>
> = {
  claude: () => import('./claude.ts'),
  codex: () => import('./codex.ts'),
  acp: () => import('./acp.ts'),
  exec: () => import('./exec.ts'),
};

const LOG_FILE = 'cli.log';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
