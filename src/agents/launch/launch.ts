import { randomUUID } from 'node:crypto';
import { join, resolve, sep } from 'node:path';
import { withoutChatTokens } from '../../process/environment.ts';
import { findProgram, foldersOnPath, isExecutable } from '../../process/find-program.ts';
import { writePrivateFile } from '../../process/private-file.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import { type StartedProcess, type StartOptions, startProcess } from '../../process/start.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import type { AgentConfig } from '../agent.ts';
import { type CatalogRow, catalogRow, levelOptions } from '../catalog/catalog.ts';
import type { LevelOptions } from '../catalog/row.ts';
import type { CliDriver, DriverContext } from '../drivers/driver.ts';
import {
  type FilledTemplate,
  fillTemplate,
  type TemplateValues,
  templateProblem,
} from '../drivers/exec/command-template.ts';
import { AgentError } from '../failures.ts';
import { inheritedVariables } from './environment.ts';
import { type PrepareOptions, prepareCli, type SeatIsolation } from './prepare-cli.ts';
import { refuseStartupFiles } from './startup-files.ts';
import { watchForThrottle } from './throttle-log.ts';

export interface LaunchOptions
  extends Pick<
    DriverContext,
    'agent' | 'access' | 'cwd' | 'session' | 'files' | 'outputFolder' | 'serverFailed' | 'hookFailed' | 'clock' | 'log'
  > {
  room?: string;
  /** Called once the CLI's folder is made. Gives the values of the placeholders, for a process that serves one turn. */
  beforeStart?: (cli: StartingCli) => Promise<TemplateValues | undefined>;
  /** A folder for this process alone, made when needed. The caller removes it. */
  folder: string;
  /** As in `StartOptions`. */
  mark?: string;
  isolation: SeatIsolation;
  ask: AskHost;
  /** The bot's environment. */
  env: NodeJS.ProcessEnv;
}

/** How a CLI is about to be started. */
export interface StartingCli extends Pick<LaunchedAgent, 'hidesFiles'> {
  /** The arguments of its level, its settings and its config. */
  args: string[];
  env: Record<string, string>;
  /** Holds the seat's own folders for the CLI, each at its `path`. */
  home: string;
  sandboxed: boolean;
}

export interface LaunchedAgent extends StartedProcess, Pick<DriverContext, 'repository'> {
  driver: CliDriver;
  /** The CLI has rules against reading some files. */
  hidesFiles?: boolean;
  /** Whether the next turn needs a process with new settings. */
  isOutdated?: () => boolean;
}

/** Starts an agent's process and attaches its driver. */
export async function launch(options: LaunchOptions): Promise<LaunchedAgent> {
  const { agent, access, cwd, isolation, log } = options;
  const { confinement } = isolation;
  const row = catalogRow(agent.type);
  if (row.driver === 'api' || row.driver === 'plugin')
    throw new Error(`An agent of type ${agent.type} has no process.`);
  const { createDriver } = await DRIVERS[row.driver]();
  const level = levelOptions(row, access);
  if (row.levels && !level) throw new Error(`${agent.type} cannot be held to ${access}.`);
  // In the sandbox at `auto`, the agent could run those commands itself.
  if (access !== 'full' && access !== 'auto') refuseStartupFiles(agent, cwd, options.env.HOME);
  const problem = agent.type === 'exec' && templateProblem([...(agent.command ?? []), ...agent.args]);
  if (problem) throw new Error(`The command ${problem}`);

  const variables: Record<string, string> = { ...level?.env };
  const logFile = row.throttleLog && writePrivateFile(scratchOf(options), 'cli.log', '');
  if (row.throttleLog && logFile) variables[row.throttleLog.variable] = logFile;
  if (row.passwordVariable) variables[row.passwordVariable] = randomUUID();
  let template: FilledTemplate | undefined;
  const argsFor = async (cli: StartingCli): Promise<string[]> => {
    const values = await options.beforeStart?.({ ...cli, args: [...(level?.args ?? []), ...cli.args, ...agent.args] });
    const line = commandLine(options, values, row, level);
    template = line.template;
    return [...line.before, ...cli.args, ...line.after];
  };
  const { env, source, usageLog, servers, ...started } = await start(options, argsFor, variables);
  const { child, repository } = started;
  let explain = (error: unknown): unknown => error;
  try {
    if (logFile) explain = watchForThrottle(logFile, child, options.clock);
  } catch (error) {
    log.warn({ err: error }, 'Could not watch the log, so the agent will wait out throttles by itself');
  }
  const { changedSetup } = isolation;
  const driver = createDriver({
    ...options,
    changedSetup,
    servers,
    row,
    confinement,
    template,
    env,
    source,
    usageLog,
    repository,
    child,
  });
  const run: CliDriver['run'] = (...args) =>
    driver.run(...args).catch(async (error: unknown) => {
      throw await explain(error);
    });
  return { ...started, driver: { ...driver, run } };
}

/** The CLI's settings go between `before` and `after`, where the agent's own `args` can overrule them. */
function commandLine(
  options: LaunchOptions,
  values: TemplateValues | undefined,
  row: CatalogRow,
  level?: LevelOptions,
): { before: string[]; after: string[]; template?: FilledTemplate } {
  const { agent, access, cwd, session, files, isolation } = options;
  const scratch = scratchOf(options);
  const leading = agent.command?.slice(1) ?? [];
  if (agent.type === 'exec' && values) {
    // A read-only command cannot write the step's file, so the room saves its reply there.
    const output = access === 'read-only' && isolation.confinement.kind === 'sandbox' ? undefined : values.output;
    const template = fillTemplate([...leading, ...agent.args], { agent, cwd, scratch, values: { ...values, output } });
    return { before: template.args, after: [], template };
  }
  // A row's `{output}` is never a step's file.
  const template = values && fillTemplate(row.args, { agent, cwd, scratch, values: { prompt: values.prompt } });
  const resumed = row.resumeCommand && session ? [...row.resumeCommand, session] : [];
  const args = [...leading, ...resumed, ...(template?.args ?? row.args), ...(level?.args ?? [])];
  if (level?.file) args.push(level.file.flag, writePrivateFile(scratch, level.file.name, level.file.text));
  // Gemini splits the value at commas, and would open up the folder that the first piece names.
  if (row.folderFlag && files && !files.includes(',')) args.push(row.folderFlag, files);
  if (row.modelFlag && agent.model) args.push(row.modelFlag, agent.model);
  if (row.resumeFlag && session) args.push(row.resumeFlag, session);
  return { before: args, after: [...agent.args, ...(row.lastArgs ?? [])], template };
}

/** Starts an agent's executable with these arguments alone, where the agent itself would run. */
export function spawnCli(options: LaunchOptions, args: readonly string[]): Promise<StartedProcess> {
  return start(options, async () => [...(options.agent.command?.slice(1) ?? []), ...args], {});
}

/** Works out how to start an agent's own interactive CLI, confined as its turns are. */
export async function planInTerminal(options: LaunchOptions): Promise<PlannedStart> {
  const row = catalogRow(options.agent.type);
  if (!row.terminal) throw new Error(`${options.agent.type} cannot be opened in a terminal.`);
  const { terminalCli } = await row.terminal.cli();
  const level = levelOptions(row, options.access);
  const { before, after } = commandLine(options, undefined, { ...row, ...row.terminal }, level);
  const added = before.filter((_, index) => index > 0 && before[index - 1] === row.folderFlag);
  const argsFor = async (cli: StartingCli): Promise<string[]> => {
    const args = [...before, ...cli.args, ...after];
    await options.beforeStart?.({ ...cli, args });
    return args;
  };
  return plan(options, argsFor, { ...level?.env, ...row.terminal.env }, (setup, context) =>
    terminalCli.adjust(setup, context, added),
  );
}

type PlannedStart = { start: StartOptions } & Pick<LaunchedAgent, 'hidesFiles' | 'isOutdated' | 'repository'> &
  Pick<DriverContext, 'env' | 'source' | 'usageLog' | 'servers'>;

async function start(...args: Parameters<typeof plan>): Promise<StartedProcess & Omit<PlannedStart, 'start'>> {
  const { start: options, ...planned } = await plan(...args);
  return { ...(await startProcess(options)), ...planned };
}

async function plan(
  options: LaunchOptions,
  argsFor: (cli: StartingCli) => Promise<string[]>,
  variables: Record<string, string>,
  adjust?: PrepareOptions['adjust'],
): Promise<PlannedStart> {
  const { agent, access, cwd, outputFolder, room, folder, mark, isolation, ask, clock, log } = options;
  const file = findExecutable(agent, options.env);
  if (isolation.confinement.kind === 'refused') throw isolation.confinement.refusal();
  const own = agentVariables(agent, options.env);
  const prepared = await prepareCli(
    { agent, access, cwd, outputFolder, file, env: own, scratch: scratchOf(options), adjust },
    isolation,
  );
  const env = {
    ...own,
    ...variables,
    ...prepared.env,
    ROOMFUL_AGENT: '1',
    ...(room && { ROOMFUL_ROOM: parseFolderId(room).room }),
  };
  const sandbox = prepared.sandbox && { ...prepared.sandbox, ask };
  const startHooks = isolation.confinement.kind === 'none' ? [] : isolation.sandbox.startHooks;
  const args = await argsFor({ ...prepared, env, sandboxed: sandbox !== undefined });
  const start = { startHooks, file, args, cwd, env, sandbox, folder, mark, clock, log };
  const { endpoints, hidesFiles, isOutdated, usageLog, repository, servers } = prepared;
  const source = { model: agent.model, endpoints, vendor: catalogRow(agent.type).vendor };
  return { start, env, source, usageLog, hidesFiles, isOutdated, repository, servers };
}

export function agentVariables(agent: AgentConfig, env: NodeJS.ProcessEnv): Record<string, string> {
  const row = catalogRow(agent.type);
  return withoutChatTokens({ ...inheritedVariables(agent, env), ...row.env, ...agent.env }, env);
}

/** The part of a process's folder that the sandbox shows. */
function scratchOf({ folder }: LaunchOptions): string {
  return join(folder, 'files');
}

/** The path of an agent's executable. */
export function findExecutable(agent: AgentConfig, env: NodeJS.ProcessEnv): string {
  const command = agent.command?.[0] ?? catalogRow(agent.type).command ?? '';
  const path = agent.env.PATH ?? env.PATH;
  const isPath = command.includes(sep);
  const found = isPath ? [resolve(command)].find(isExecutable) : findProgram(command, path);
  if (found) return found;
  const message = isPath
    ? `${command} does not exist or is not executable.`
    : `${command} was not found on PATH (${foldersOnPath(path).join(':') || 'empty'}).`;
  throw new AgentError({ kind: 'not-installed', message });
}

const DRIVERS: Record<
  Exclude<CatalogRow['driver'], 'api' | 'plugin'>,
  () => Promise<{ createDriver: (context: DriverContext) => CliDriver }>
> = {
  claude: () => import('../drivers/claude/driver.ts'),
  codex: () => import('../drivers/codex/driver.ts'),
  acp: () => import('../drivers/acp/driver.ts'),
  exec: () => import('../drivers/exec/driver.ts'),
};
