import type { Host } from './host.ts';

/** The workers that rooms can be placed on. `agents` and `workspaces` are all that a new room may ask for. */
export interface Fleet extends Pick<Host, 'agents' | 'workspaces'> {
  /** Redis cannot be reached, so no worker can. */
  readonly disconnected: boolean;
  /** The agents that a room gets if none are chosen. */
  defaultAgents(workspace: string | undefined): string[];
  /** The least busy worker that fits, or else what is missing, as whole sentences. */
  pick(needs: WorkerNeeds): { worker: string } | { missing: string };
  /** Its calls reject with `WorkerAway` while the worker is, and wait while Redis is. */
  host(worker: string): Host;
  /** Any running worker that has the workspace. */
  hostWithWorkspace(workspace: string): Host | undefined;
  isAway(worker: string): boolean;
  /** It finishes the turns that it has, and starts no more. */
  isDraining(worker: string): boolean;
  /** Hears when a worker comes, goes, or offers something else. Returns the function that stops listening. */
  watch(listener: () => void): () => void;
  close(): Promise<void>;
}

export interface WorkerNeeds {
  workspace?: string;
  agents: string[];
}

/** The worker has died or restarted, so what it was asked may or may not have been done. */
export class WorkerAway extends Error {
  override name = 'WorkerAway';

  constructor(worker: string) {
    super(`Worker ${worker} is not answering.`);
  }
}

/** Resolves with the first result of `look` that is not undefined, looking again at each change. */
export function waitForFleet<Result>(
  fleet: Pick<Fleet, 'watch'>,
  look: () => Result | undefined,
  signal: AbortSignal,
): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const check = (): void => {
      const found = signal.aborted ? undefined : look();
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
