import { sleep } from '../../base/clock.ts';
import type { Host } from '../../hosts/host.ts';
import type { Input } from '../../router/inputs.ts';
import { tasksBefore } from '../../router/race/tasks.ts';
import { mayWrite, seatOf, type Task, type Turn, turnOf } from '../../router/state.ts';
import type { PromptExtras } from '../../router/text/prompt.ts';
import { turnId } from '../host-lookup.ts';
import { readTurnNotes } from '../memory/room-notes.ts';
import { refreshSetup } from '../opening/room-setup.ts';
import type { RoomDeps } from './room-deps.ts';
import { readTurnInputs } from './turn-inputs.ts';
import type { TurnProgress } from './turn-progress.ts';

const WAITING_FOR_TASK: Partial<Record<Task['op'], string>> = {
  place: 'is waiting for a worker',
  prepare: 'is waiting for its folder to be set up',
  check: 'is waiting for the check',
};

export const HOST_IS_FULL = 'is waiting until the host has room for another turn';

interface WaitOptions {
  progress: TurnProgress;
  signal: AbortSignal;
  /** Picks the turn's host. It is called as late as possible, as the room may move meanwhile. */
  host: () => Host;
}

/**
 * Waits for a turn's delay, its limits, the room's tasks, its folder and its host, until the room has dispatched the turn
 * or `signal` aborts. Resolves to what was read from the folder for the prompt.
 */
export async function waitToStart(deps: RoomDeps, turn: Turn, options: WaitOptions): Promise<PromptExtras> {
  const { loop, services } = deps;
  const { clock, globalLimits, sharedFolders } = services;
  const { progress, signal } = options;
  const { n, call, notBefore } = turn;
  const seat = seatOf(loop.state, call.seat);
  const wait = async (reason: string | undefined, until: () => Promise<unknown>): Promise<void> => {
    progress.waiting = reason;
    if (!signal.aborted) await until();
  };

  if (services.drain.active) {
    await wait('is waiting until Roomful has restarted', () => loop.waitUntil(() => false, signal));
    return {};
  }
  // The host may have been given a sandbox since the seat was set up.
  if (seat?.protection === 'cli' || seat?.protection === 'refused')
    await loop.submitUntilStored(() => ({ type: 'configure', ...refreshSetup(services, loop.state) }));
  const cause = call.again?.at(-1) === 'unavailable' ? 'got no answer from its provider' : 'was throttled';
  const retrying = call.again && `${cause}, and will try again shortly`;
  if (notBefore !== undefined) await wait(retrying, () => sleep(clock, notBefore - loop.now(), signal));
  await wait('is waiting for its rate limit', async () => {
    const ms = seat ? await globalLimits.waitForRateLimit(seat, signal) : 0;
    if (seat && ms > 0) services.feed.emit({ type: 'paced', agent: seat.agent, ms });
  });
  let extras: PromptExtras = {};
  const nextTask = (): Task | undefined => tasksBefore(loop.state, call)[0];
  // More tasks may come meanwhile, or the worker may go, and the room then does not dispatch the turn.
  while (!signal.aborted && !turnOf(loop.state, n)?.dispatched) {
    for (let task = nextTask(); task && !signal.aborted; task = nextTask()) {
      const { id, op } = task;
      await wait(WAITING_FOR_TASK[op] ?? 'is waiting for files', () =>
        loop.waitUntil(() => nextTask()?.id !== id, signal),
      );
    }
    await wait('is waiting for its worker', () => loop.waitUntil(({ work }) => !work.away, signal));
    if (signal.aborted) break;
    if (mayWrite(loop.state, turn))
      await wait('is waiting for another room to finish writing in this folder', () =>
        sharedFolders.claim(loop.state, { turn: n }, signal),
      );
    if (signal.aborted) break;
    const host = options.host();
    await wait(HOST_IS_FULL, () => host.reserve(turnId(loop.state, n)));
    if (signal.aborted || nextTask()) continue;
    const { changes, inputs, patches, style, ...status } = await readTurnInputs(host.work, loop.state, turn);
    const memory = await readTurnNotes(deps);
    extras = { changes, inputs, patches, style, notes: memory.notes };
    // Asked only as the room decides, since a drain may begin until then. It then aborts this wait.
    const ready = (): Input =>
      services.drain.active ? { type: 'tick' } : { type: 'ready', turn: n, memory, ...status };
    if (!signal.aborted) await loop.submitUntilStored(ready);
  }
  return extras;
}
