import { statSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pDefer from 'p-defer';
import type { Logger } from 'pino';
import { sleep } from '../base/clock.ts';
import { type Child, ProcessEndedError } from '../process/child.ts';
import { hostSandbox, type SandboxConfig } from '../process/sandbox/from-config.ts';
import type { Failure } from '../router/model/agent.ts';
import type { AgentConfig } from './agent.ts';
import { catalogRow, MAIN_TYPES } from './catalog/catalog.ts';
import { endpointOf } from './drivers/api/endpoint.ts';
import { AgentError, failureOf } from './failures.ts';
import { loginFolder } from './launch/cli-folder.ts';
import { confinementOf, type SandboxHost } from './launch/confinement.ts';
import { findExecutable, type LaunchOptions, launch, spawnCli } from './launch/launch.ts';

export interface ProbeOptions extends SandboxHost, SandboxConfig {
  log: Logger;
  /** Default: `processProbe`. */
  probe?: CliProbe;
}

/** The two questions that are put to a CLI. `login` throws if the CLI is logged out. */
export interface CliProbe {
  version(agent: AgentConfig, options: ProbeOptions): Promise<string | undefined>;
  login(agent: AgentConfig, options: ProbeOptions): Promise<AgentInspection['login']>;
}

/** The probe that starts the CLI as a process. */
export const processProbe: CliProbe = { version: versionOf, login: loginOf };

/** What can be learnt of an agent without spending tokens. */
export interface AgentInspection {
  /** The executable. Absent where the agent is not installed, or has no program. */
  path?: string;
  /** Absent where the CLI printed no version. A user's own command is never asked. */
  version?: string;
  /** `logged-in` means that credentials exist, not that they are valid. */
  login: 'logged-in' | 'logged-out' | 'unknown';
  /** Why the agent cannot take a turn. `fix` names the command to run. */
  failure?: Failure;
  /** Set when the version is older than any that Roomful is known to work with. */
  outdated?: { minVersion: string; upgrade: string };
}

/** Says why an agent cannot take a turn, if that can be known without spending tokens. */
export async function probeAgent(agent: AgentConfig, options: ProbeOptions): Promise<Failure | undefined> {
  return (await probe(agent, options)).failure;
}

/** Probes an agent and reads its version too. That starts one more process, so start-up uses `probeAgent`. */
export async function inspectAgent(agent: AgentConfig, options: ProbeOptions): Promise<AgentInspection> {
  const found = await probe(agent, options);
  const { command, minVersion, upgrade } = catalogRow(agent.type);
  if (!found.path || !command) return found;
  const version = await (options.probe ?? processProbe).version(agent, options);
  const isOld = minVersion && upgrade && isOlder(version, minVersion);
  return { ...found, ...(version && { version }), ...(isOld && { outdated: { minVersion, upgrade } }) };
}

export async function refuseUnsafeVersion(agent: AgentConfig, options: ProbeOptions): Promise<void> {
  const { minVersion, olderVersionRisk, upgrade } = catalogRow(agent.type);
  if (!olderVersionRisk || !minVersion) return;
  const version = await (options.probe ?? processProbe).version(agent, options);
  if (!isOlder(version, minVersion)) return;
  throw new AgentError({
    kind: 'outdated',
    message: `${agent.type} ${version} ${olderVersionRisk}. Roomful needs ${minVersion} or later.`,
    fix: `On the host, run \`${upgrade}\`.`,
  });
}

function isOlder(version: string | undefined, than: string): boolean {
  return version !== undefined && version.localeCompare(than, 'en', { numeric: true }) < 0;
}

const versions = new Map<string, Promise<string | undefined>>();

/** Reads a CLI's version, which is cached until its executable changes. */
function versionOf(agent: AgentConfig, options: ProbeOptions): Promise<string | undefined> {
  const path = findExecutable(agent, options.env);
  const key = JSON.stringify([path, statSync(path).ctimeMs, agent.command, agent.env]);
  const version =
    versions.get(key) ??
    withTemporaryProcess(agent, options, async (launchOptions, own) => {
      const { code, printed } = await outputOf(own((await spawnCli(launchOptions, ['--version'])).child));
      return code === 0 ? /\d+\.\d+\.\d+/.exec(printed)?.[0] : undefined;
    }).catch(() => void versions.delete(key));
  versions.set(key, version);
  // A wrapper stays the same when the CLI behind it is upgraded.
  void version.then((found) => isOlder(found, catalogRow(agent.type).minVersion ?? '0') && versions.delete(key));
  return version;
}

const DEADLINE_MS = 20_000;

async function probe(agent: AgentConfig, options: ProbeOptions): Promise<AgentInspection> {
  const { driver, command } = catalogRow(agent.type);
  if (driver === 'plugin') return { login: 'unknown' };
  let path: string | undefined;
  try {
    if (driver === 'api') {
      endpointOf(agent, options.env);
      return { login: 'unknown' };
    }
    path = findExecutable(agent, options.env);
    const confinement = confinementOf(agent, agent.access, options);
    if (confinement.kind === 'refused') throw confinement.refusal();
    await refuseUnsafeVersion(agent, options);
    return { path, login: await (options.probe ?? processProbe).login(agent, options) };
  } catch (error) {
    const failure = failureOf(error, agent, confinementOf(agent, agent.access, options).kind === 'sandbox');
    if (failure.kind === 'logged-out') return { path, login: 'logged-out', failure };
    // Unrelated programs are also called `copilot`, `pi` or `amp`, and must not be given a seat.
    const isBroken =
      (error instanceof AgentError || error instanceof ProcessEndedError) &&
      command &&
      !MAIN_TYPES.includes(agent.type);
    if (['not-installed', 'unconfined', 'outdated'].includes(failure.kind) || isBroken)
      return { path, login: 'unknown', failure };
    // Any other trouble, or no answer in time, is left for a turn to report.
    options.log.warn({ agent: agent.name, reason: failure.message }, 'Could not tell whether the agent is logged in');
    return { path, login: 'unknown' };
  }
}

async function loginOf(agent: AgentConfig, options: ProbeOptions): Promise<AgentInspection['login']> {
  const { driver, statusArgs, loggedOut, opensLoggedOut } = catalogRow(agent.type);
  if (driver === 'exec' && !statusArgs) return 'unknown';
  await withTemporaryProcess(agent, options, async (launchOptions, own) => {
    if (!statusArgs) {
      const launched = await launch(launchOptions);
      return Promise.race([own(launched.child).broken, launched.driver.open()]);
    }
    const child = own((await spawnCli(launchOptions, statusArgs)).child);
    const { code, printed } = await outputOf(child);
    const line = printed.split('\n').find((text) => loggedOut?.test(text));
    if (line === undefined) return code === 0 ? undefined : child.broken;
    const message = line.includes('":') ? `${agent.type} is not logged in.` : line.trim().replace(/\. .*/, '.');
    throw new AgentError({ kind: 'logged-out', message });
  });
  return opensLoggedOut ? 'unknown' : 'logged-in';
}

/** Runs `use` in an empty folder and within the deadline, then ends the process that it passed to `own`. */
async function withTemporaryProcess<T>(
  agent: AgentConfig,
  options: ProbeOptions,
  use: (launchOptions: LaunchOptions, own: (child: Child) => Child) => Promise<T>,
): Promise<T> {
  const { env, clock, log } = options;
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'roomful-probe-')));
  const done = new AbortController();
  let owned: Child | undefined;
  const result = pDefer<T>();
  const own = (child: Child): Child => {
    owned = child;
    void sleep(clock, DEADLINE_MS, done.signal).then(() =>
      result.reject(new Error(`No answer in ${DEADLINE_MS / 1000} s.`)),
    );
    return child;
  };
  try {
    const cwd = join(folder, 'work');
    await mkdir(cwd);
    // Confined like the agent's turns, since that decides which login it has.
    const isolation = {
      confinement: confinementOf(agent, agent.access, options),
      sandbox: hostSandbox(options, [{ mode: 'read', path: cwd }]),
      projects: [],
      seatFolder: join(folder, 'seat'),
      logins: loginFolder(agent, options.home),
    };
    const ask = async (): Promise<boolean> => false;
    const launchOptions: LaunchOptions = { agent, access: 'read-only', cwd, folder, isolation, ask, env, clock, log };
    use(launchOptions, own).then(result.resolve, result.reject);
    return await result.promise;
  } finally {
    done.abort();
    await owned?.end();
    await rm(folder, { recursive: true, force: true });
  }
}

async function outputOf(child: Child): Promise<{ code?: number; printed: string }> {
  const printed = child.captureTail(10_000);
  child.closeInput();
  const code = await child.exited;
  return { code, printed: `${printed()}\n${child.stderrTail}` };
}
