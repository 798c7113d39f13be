import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Terminals } from '../../hosts/terminal/terminals.ts';
import { listProcesses } from '../../process/process-tree.ts';
import { type RoomState, seatOf, type Task } from '../../router/state.ts';
import type { Takeover, TerminalRecord } from '../../router/takeover/state.ts';
import { requestFor } from '../loop/active-turn.ts';
import type { RoomDeps } from '../loop/room-deps.ts';

const WATCH_MS = 500;
const NOTHING: TerminalRecord = { messages: [], omitted: 0 };

/** Does the host's part of each stage of a takeover. A restart runs it again, from the stage that the room has stored. */
export async function runTakeover(deps: RoomDeps, task: Task, signal: AbortSignal): Promise<void> {
  const { loop, services, background } = deps;
  const { host, log, mask } = services;
  const { id } = loop.state;
  const closing = new AbortController();
  const untilClosing = loop.waitUntil(isClosing, signal).then(() => closing.abort());
  background.add(watchHolder(deps, closing.signal));
  await loop.waitUntil(({ takeover }) => takeover?.stage !== 'waiting', closing.signal);
  const { takeover } = loop.state;
  const seat = takeover && seatOf(loop.state, takeover.seat);
  if (takeover?.stage === 'opening') await open(deps, task, closing.signal);
  else if (takeover?.stage === 'open' && seat)
    await host.terminals
      ?.adopt(requestFor(loop.state, seat))
      .catch((err: unknown) => log.warn({ room: id, err }, 'Could not take up a terminal'));
  await untilClosing;
  const last = loop.state.takeover;
  if (signal.aborted || last?.stage !== 'closing') return;
  const close = async (): Promise<TerminalRecord> => terminalsOf(deps).close(id, mask);
  const record = last.wasOpen
    ? await close().catch((error: unknown) => ({ ...NOTHING, problem: messageOf(error) }))
    : NOTHING;
  await loop.submitUntilStored({ type: 'takeover', step: 'closed', record });
  try {
    host.terminals?.forget(id);
  } catch (err) {
    log.warn({ room: id, err }, 'Could not tidy up after a terminal');
  }
}

/** The process with this pid, if the bot can see one. */
export async function findHolder(pid: number): Promise<Takeover['holder'] | undefined> {
  const found = (await listProcesses()).find((each) => each.pid === pid);
  return found && { pid, began: found.began };
}

async function open(deps: RoomDeps, task: Task, closing: AbortSignal): Promise<void> {
  const { loop, services } = deps;
  if (!closing.aborted) await services.sharedFolders.claim(loop.state, { task: task.id }, closing);
  if (closing.aborted) return;
  try {
    // The next turn then reads the session from disk.
    await services.host.release(loop.state.id);
    const seat = seatOf(loop.state, loop.state.takeover?.seat ?? '');
    if (!seat) throw new Error('It has no seat in the room any more.');
    await terminalsOf(deps).open(requestFor(loop.state, seat));
  } catch (error) {
    return loop.submitUntilStored({ type: 'takeover', step: 'not-opened', problem: messageOf(error) });
  }
  await loop.submitUntilStored({ type: 'takeover', step: 'opened' });
}

/** A process that is killed says nothing, and a connection to it would not outlast a restart of the bot. */
async function watchHolder({ loop, services }: RoomDeps, closing: AbortSignal): Promise<void> {
  const { pid, began } = loop.state.takeover?.holder ?? {};
  while (pid !== undefined && !closing.aborted) {
    if ((await findHolder(pid))?.began !== began)
      return loop.submitUntilStored({ type: 'takeover', step: 'left', pid, lost: true });
    await sleep(services.clock, WATCH_MS, closing);
  }
}

function isClosing({ takeover }: RoomState): boolean {
  return takeover === undefined || takeover.stage === 'closing';
}

function terminalsOf({ services }: RoomDeps): Terminals {
  if (services.host.terminals) return services.host.terminals;
  throw new Error('This bot runs no real CLI.');
}
