import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { type Clock, sleep } from '../base/clock.ts';
import type { Failure } from '../router/agent.ts';
import type { AgentConfig } from './agent.ts';
import { rowOf } from './catalog.ts';
import type { Child } from './child.ts';
import { endpointOf } from './endpoint.ts';
import { AgentError, failureOf } from './failures.ts';
import { type LaunchOptions, launch, locate, spawn } from './launch.ts';

/**
 * Says whether an agent is not installed or is logged out, and spends no tokens.
 * Any other trouble, or no answer in time, proves neither: it is logged, and left for a turn to report.
 */
export async function probeAgent(
  agent: AgentConfig,
  options: { env: NodeJS.ProcessEnv; clock: Clock; log: Logger },
): Promise<Failure | undefined> {
  try {
    if (rowOf(agent.type).driver === 'api') return void endpointOf(agent, options.env);
    locate(agent, options.env);
    if (rowOf(agent.type).driver !== 'exec') await checkLogin(agent, options);
    return undefined;
  } catch (error) {
    const failure = failureOf(error, agent);
    if (failure.kind === 'not-installed' || failure.kind === 'logged-out') return failure;
    options.log.warn({ agent: agent.name, reason: failure.message }, 'Could not tell whether the agent is logged in');
    return undefined;
  }
}

const DEADLINE_MS = 20_000;

async function checkLogin(agent: AgentConfig, options: Pick<LaunchOptions, 'env' | 'clock' | 'log'>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'roomful-probe-'));
  const folders = { cwd: folder, scratch: folder, views: folder };
  const launchOptions: LaunchOptions = { ...options, ...folders, agent, access: 'read-only' };
  const { statusArgs } = rowOf(agent.type);
  const done = new AbortController();
  let child: Child | undefined;
  try {
    const started = statusArgs ? { child: spawn(launchOptions, [...statusArgs]) } : await launch(launchOptions);
    child = started.child;
    const late = sleep(options.clock, DEADLINE_MS, done.signal).then(() => {
      throw new Error(`No answer in ${DEADLINE_MS / 1000} s.`);
    });
    await Promise.race(['driver' in started ? started.driver.open() : readStatus(agent, child), child.broken, late]);
  } finally {
    done.abort();
    await child?.end();
    await rm(folder, { recursive: true, force: true });
  }
}

async function readStatus(agent: AgentConfig, child: Child): Promise<void> {
  let printed = '';
  child.onText((text) => {
    printed = (printed + text).slice(-10_000);
  });
  child.closeInput();
  await child.exited;
  if (/"loggedIn":\s*false/.test(printed)) {
    throw new AgentError({ kind: 'logged-out', message: `${agent.type} is not logged in.` });
  }
}
