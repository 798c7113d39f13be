import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Terminals } from '../../hosts/terminal/terminals.ts';
import { listProcesses } from '../../process/process-tree.ts';
import { type RoomState, seatOf, type Task } from '../../router/state.ts';
import { terminalRules } from '../../router/takeover/briefing.ts';
import type { Takeover, TerminalRecord } from '../../router/takeover/state.ts';
import { requestFor } from '../loop/active-turn.ts';
import type { RoomDeps } from '../loop/room-deps.ts';
import { readTurnNotes } from '../memory/room-notes.ts';
import { roomFolderOf } from '../opening/room-setup.ts';

export const DRAINING = 'Roomful is finishing its running turns before it stops. Take over once it is back.';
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
  const version = last.wasOpen ? await versionInPlace(deps) : undefined;
  await loop.submitUntilStored({ type: 'takeover', step: 'closed', record, version });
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
    if (services.drain.active) throw new Error(DRAINING);
    const memory = await readTurnNotes(deps);
    await loop.submitUntilStored({ type: 'takeover', step: 'read', memory, version: await versionInPlace(deps) });
    // The next turn then reads the session from disk.
    await services.host.release(loop.state.id);
    const seat = seatOf(loop.state, loop.state.takeover?.seat ?? '');
    if (!seat) throw new Error('It has no seat in the room any more.');
    await terminalsOf(deps).open({
      ...requestFor(loop.state, seat),
      rules: terminalRules(loop.state, seat, memory.notes),
    });
  } catch (error) {
    return loop.submitUntilStored({ type: 'takeover', step: 'not-opened', problem: messageOf(error) });
  }
  await loop.submitUntilStored({ type: 'takeover', step: 'opened' });
}

/** The version of the files in a repository with no worktree, if they can be read. */
async function versionInPlace({ loop: { state }, services }: RoomDeps): Promise<string | undefined> {
  const { checkout } = state.work;
  if (!checkout?.git || checkout.branch !== undefined) return undefined;
  return (await services.host.work?.look(roomFolderOf(state)).catch(() => undefined))?.version;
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
