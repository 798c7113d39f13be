import { waitForFleet } from '../../hosts/fleet.ts';
import type { TaskResult } from '../../router/model/workspace-state.ts';
import { refreshSetup } from '../opening/room-setup.ts';
import type { RoomDeps } from './turn-progress.ts';

/** Waits until a worker can take the room, and keeps the room told of what is missing. */
export async function findWorker(
  { journal, outlet, services }: RoomDeps,
  signal: AbortSignal,
): Promise<TaskResult<'place'>> {
  const { fleet } = services;
  let worker: string | undefined;
  while (fleet && worker === undefined && !signal.aborted) {
    const { settings, seats } = journal.state;
    const needs = { workspace: settings.workspace, agents: seats.map(({ agent }) => agent) };
    const look = (): string | undefined => {
      const picked = fleet.pick(needs);
      if ('missing' in picked) outlet.later(journal.submitUntilStored({ type: 'no-worker', ...picked }));
      return 'worker' in picked ? picked.worker : undefined;
    };
    // `/room remove` may be what lets a worker fit.
    const over = new AbortController();
    const stop = (): void => over.abort();
    signal.addEventListener('abort', stop);
    void journal.waitUntil((state) => state.seats !== seats, over.signal).then(stop);
    worker = await waitForFleet(fleet, look, over.signal);
    signal.removeEventListener('abort', stop);
    stop();
  }
  const { state } = journal;
  const settings = { ...state.settings, clustered: worker !== undefined };
  return { op: 'place', worker, ...refreshSetup(services, { ...state, settings, work: { ...state.work, worker } }) };
}
