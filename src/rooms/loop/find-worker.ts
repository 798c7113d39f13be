import { waitForFleet } from '../../hosts/fleet.ts';
import type { TaskResult } from '../../router/model/workspace-state.ts';
import { refreshSetup } from '../opening/room-setup.ts';
import type { RoomDeps } from './room-deps.ts';

/** Waits until a worker can take the room, and meanwhile tells the room what is missing. */
export async function findWorker({ loop, services }: RoomDeps, signal: AbortSignal): Promise<TaskResult<'place'>> {
  const { fleet } = services;
  let worker: string | undefined;
  while (fleet && worker === undefined && !signal.aborted) {
    const { settings, seats } = loop.state;
    const needs = { workspace: settings.workspace, agents: seats.map(({ agent }) => agent) };
    const pick = (): string | undefined => {
      const picked = fleet.pick(needs);
      if ('missing' in picked) loop.submitInBackground({ type: 'no-worker', ...picked });
      return 'worker' in picked ? picked.worker : undefined;
    };
    // `/room remove` may be what lets a worker fit.
    const waiting = new AbortController();
    const stop = (): void => waiting.abort();
    signal.addEventListener('abort', stop);
    void loop.waitUntil((state) => state.seats !== seats, waiting.signal).then(stop);
    worker = await waitForFleet(fleet, pick, waiting.signal);
    signal.removeEventListener('abort', stop);
    stop();
  }
  const { state } = loop;
  const settings = { ...state.settings, clustered: worker !== undefined };
  return { op: 'place', worker, ...refreshSetup(services, { ...state, settings, work: { ...state.work, worker } }) };
}
