import { randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve, sep } from 'node:path';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import type { Access } from '../router/agent.ts';
import type { AgentConfig } from './agent.ts';
import { type CatalogRow, rowOf } from './catalog.ts';
import { Child } from './child.ts';
import type { Driver, Launch } from './driver.ts';
import { inheritedBy, withoutChatTokens } from './environment.ts';
import { AgentError } from './failures.ts';
import { viewWithout } from './home-view.ts';
import { MARK_VARIABLE } from './process-tree.ts';
import { watchForThrottle } from './throttle-log.ts';

export interface LaunchOptions {
  agent: AgentConfig;
  access: Access;
  cwd: string;
  room?: string;
  session?: string;
  /** The folder of the room's attachments. */
  files?: string;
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
  const { agent, access, cwd, session, files, scratch, log } = options;
  const row = rowOf(agent.type);
  if (row.driver === 'api') throw new Error('An agent of type api has no process.');
  const { createDriver } = await DRIVERS[row.driver]();
  const level = row.levels?.[access];
  const args = [...row.args, ...(level?.args ?? [])];
  if (level?.file) args.push(level.file.flag, write(scratch, level.file.name, level.file.text));
  // Gemini splits the value at commas, and would open up the folder that the first piece names.
  if (row.folderFlag && files && !files.includes(',')) args.push(row.folderFlag, files);
  if (row.modelFlag && agent.model) args.push(row.modelFlag, agent.model);
  if (row.resumeFlag && session) args.push(row.resumeFlag, session);

  const own = { ...inheritedBy(row, options.env), ...agent.env };
  const view = level?.hidden && viewWithout(level.hidden, own, options.views);
  const mark = randomUUID();
  const variables: Record<string, string> = { ...level?.env, ...view, [MARK_VARIABLE]: mark };
  if (row.throttleLog) variables[row.throttleLog.variable] = write(scratch, LOG_FILE, '');
  const child = spawn(options, [...args, ...agent.args], variables);
  try {
    if (row.throttleLog) watchForThrottle(join(scratch, LOG_FILE), row.throttleLog, child);
  } catch (error) {
    log.warn({ err: error }, 'Could not watch the log, so the agent will wait out throttles by itself');
  }
  return { child, mark, driver: createDriver({ agent, row, access, cwd, session, files, child, log }) };
}

/** Starts an agent's executable with these arguments, in the agent's environment. */
export function spawn(options: LaunchOptions, args: string[], variables: Record<string, string> = {}): Child {
  const { agent, cwd, room, clock, log } = options;
  const row = rowOf(agent.type);
  const marks = { ROOMFUL_AGENT: '1', ...(room && { ROOMFUL_ROOM: room }) };
  const env = withoutChatTokens(
    { ...inheritedBy(row, options.env), ...row.env, ...agent.env, ...variables, ...marks },
    options.env,
  );
  const file = locate(agent, options.env);
  return new Child({ file, args: [...(agent.command?.slice(1) ?? []), ...args], cwd, env, clock, log });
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
  Exclude<CatalogRow['driver'], 'api'>,
  () => Promise<{ createDriver: (launch: Launch) => Driver }>
> = {
  claude: () => import('./claude.ts'),
  codex: () => import('./codex.ts'),
  acp: () => import('./acp.ts'),
  exec: () => import('./exec.ts'),
};

const LOG_FILE = 'cli.log';

function write(folder: string, name: string, text: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
