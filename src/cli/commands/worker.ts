import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { type Clock, systemClock } from '../../base/clock.ts';
import { SetupError } from '../../base/errors.ts';
import type { Environment, Invocation } from '../../base/invocation.ts';
import { createLog } from '../../base/log.ts';
import type { Output } from '../../base/terminal.ts';
import { chooseAgents } from '../../bot/choose-agents.ts';
import { ConfigReloader } from '../../bot/config-reloader.ts';
import { workerRedisUrl } from '../../bot/connect-fleet.ts';
import { checkAgentTypes, loadPlugins } from '../../bot/load-plugins.ts';
import { hostWarnings } from '../../bot/warnings.ts';
import { listenForStop } from '../../bot/worker-socket.ts';
import type { Config } from '../../config/config.ts';
import { hostSetup } from '../../config/load.ts';
import { checkWorkerConfig } from '../../config/workspace-access.ts';
import { WORKER_NAME } from '../../hosts/cluster/protocol.ts';
import { WorkerNode } from '../../hosts/cluster/worker.ts';
import { openLocalHost } from '../../hosts/local/local-host.ts';
import { count, names } from '../../router/text/format.ts';
import { claimHome } from '../../store/open.ts';
import { aborted, watchDrainSignal, watchSignals } from '../signals.ts';

interface WorkerOptions extends Pick<Invocation, 'env' | 'configFile'> {
  name: string;
  clock: Clock;
  output: Output;
  /** Asks the worker to finish its turns and stop. */
  signal: AbortSignal;
  /** Does so too, and `signal` then stops it at once. */
  drainSignal?: AbortSignal;
}

export async function worker(invocation: Invocation, { name }: { name: string }): Promise<void> {
  const signals = { signal: watchSignals().signal, drainSignal: watchDrainSignal() };
  await runWorker({ ...invocation, name, clock: systemClock, output: process.stdout, ...signals });
}

export async function runWorker(options: WorkerOptions): Promise<void> {
  const { env, configFile, name, clock, output, drainSignal } = options;
  const [leaving, atOnce] = [new AbortController(), new AbortController()];
  const { signal } = leaving;
  void aborted(options.signal).then(() => (signal.aborted ? atOnce : leaving).abort());
  if (drainSignal) void aborted(drainSignal).then(() => leaving.abort());
  if (!WORKER_NAME.test(name)) throw new SetupError('--name must be one word of up to 63 letters, digits and . _ -');
  const reloader = new ConfigReloader(env, configFile);
  const { setup } = reloader;
  const { home, mask, variables } = setup;
  checkWorkerConfig(setup.config);
  const url = workerRedisUrl(setup);
  const log = createLog(output, mask, variables).child({ worker: name });
  // The lock comes first: opening the host ends the processes that an earlier run left behind.
  const unlock = claimHome(home, 'worker');
  let config = { ...setup.config, agents: await chooseAgents(setup, { clock, log }) };
  for (const warning of hostWarnings({ ...setup, config }, clock, true)) log.warn(warning);
  const plugins = await loadPlugins(config, clock, log);
  const host = await openLocalHost({ ...hostSetup(setup), ...config, plugins, clock, log });
  const machine = createHash('sha256')
    .update(JSON.stringify([hostname(), home]))
    .digest('hex');
  const node = new WorkerNode({ name, url, machine, host, limit: () => config.limits.turns, mask, clock, log });
  const apply = (next: Config, nextVariables: Environment): void => {
    config = next;
    host.reconfigure({ ...next, env: nextVariables });
    void node.sendHeartbeat();
  };
  const check = (next: Config): void => {
    checkWorkerConfig(next);
    checkAgentTypes(next, plugins);
  };
  const stopReloading = reloader.watch({ config, worker: true, apply, check, clock, log });
  let closeSocket: (() => void) | undefined;
  try {
    closeSocket = await listenForStop(home, (request) => {
      leaving.abort();
      if (request === 'stop') atOnce.abort();
      const turns = count(node.runningTurns, 'running turn');
      return `Worker ${name} ${request === 'stop' ? 'cuts off' : 'takes no more turns, and waits for'} ${turns}.`;
    });
    await Promise.race([node.start(), aborted(signal)]);
    const [agents, workspaces] = [config.agents, config.workspaces].map((all) => names(all) || 'none');
    if (!signal.aborted) log.info(`Worker ${name} is ready. Agents: ${agents}. Workspaces: ${workspaces}.`);
    const nameTaken = await Promise.race([aborted(signal), node.nameTaken]);
    if (nameTaken) throw nameTaken;
    if (atOnce.signal.aborted) return;
    log.info('Finishing the running turns, and taking no more. A second signal exits at once.');
    await node.drain(atOnce.signal);
  } finally {
    stopReloading();
    await node.close();
    await host.close();
    await plugins?.close();
    unlock();
    closeSocket?.();
  }
}
