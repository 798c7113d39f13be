import type { Host } from './host.ts';

/** The workers that rooms can be assigned to. `agents` and `workspaces` are all that a new room may ask for. */
export interface Fleet extends Pick<Host, 'agents' | 'workspaces'> {
  /** Whether Redis, and so every worker, is unreachable. */
  readonly disconnected: boolean;
  /** The agents that a room gets if none are chosen. */
  defaultAgents(workspace: string | undefined): string[];
  /** Picks the least busy worker that fits, or else says what is missing, in whole sentences. */
  pick(needs: WorkerNeeds): { worker: string } | { missing: string };
  /** A worker as a host. Its calls reject with `WorkerAway` while the worker is away, and wait while Redis is down. */
  host(worker: string): Host;
  /** Any running worker that has the workspace. */
  hostWithWorkspace(workspace: string): Host | undefined;
  isAway(worker: string): boolean;
  /** Whether the worker is finishing its turns and starting no more. */
  isDraining(worker: string): boolean;
  /** Calls `listener` when a worker comes, goes or changes its capabilities. Returns the function that unsubscribes. */
  watch(listener: () => void): () => void;
  close(): Promise<void>;
}

export interface WorkerNeeds {
  workspace?: string;
  agents: string[];
}

/** The worker has died or restarted, so the call may or may not have been carried out. */
export class WorkerAway extends Error {
  override name = 'WorkerAway';

  constructor(worker: string) {
    super(`Worker ${worker} is not answering.`);
  }
}

/** Calls `find` now and at each change of the fleet, and resolves with its first defined result. */
export function waitForFleet<Result>(
  fleet: Pick<Fleet, 'watch'>,
  find: () => Result | undefined,
  signal: AbortSignal,
): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const check = (): void => {
      const found = signal.aborted ? undefined : find();
      if (found === undefined && !signal.aborted) return;
      stop();
      signal.removeEventListener('abort', check);
      resolve(found);
    };
    const stop = fleet.watch(check);
    signal.addEventListener('abort', check);
    check();
  });
}

export async function waitForWorker(
  fleet: Pick<Fleet, 'watch' | 'isAway'>,
  worker: string,
  signal: AbortSignal,
): Promise<void> {
  await waitForFleet(fleet, () => (fleet.isAway(worker) ? undefined : true), signal);
}
