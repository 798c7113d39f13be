import type { TerminalLaunch } from '../../hosts/terminal/terminals.ts';
import { openQuestions } from '../../router/questions/open-questions.ts';
import { ROOM_WIDE, type RoomState } from '../../router/state.ts';
import { type ApiRequest, authorOf } from '../inbound/api-handler.ts';
import { Refusal } from '../refusal.ts';
import type { RoomManager } from '../room-manager.ts';
import { chooseSeat } from './choose-seat.ts';
import { DRAINING, findHolder } from './run-takeover.ts';

/** How far a takeover has got, for the process that holds it. */
export type TakeoverStatus =
  /** `text` is a whole sentence, if there is anything to tell. */
  | { stage: 'waiting'; text?: string }
  /** Without `launch`, the bot has restarted since it opened. `grants` cover the hosts that the room has allowed. */
  | { stage: 'open'; seat: string; warning?: string; grants: string[]; launch?: TerminalLaunch }
  | { stage: 'closing' }
  | { stage: 'over'; text: string };

/** Pauses a room for the process `pid`, and reopens it first if it has ended. Throws a `Refusal` before either. */
export async function beginTakeover(
  rooms: RoomManager,
  state: RoomState,
  caller: Pick<ApiRequest, 'id' | 'from' | 'via'>,
  { pid, agent }: { pid: number; agent?: string },
): Promise<void> {
  const { name: seat } = chooseSeat(state, agent);
  if (!rooms.services.host.terminals) throw new Refusal('This bot runs no real CLI, so there is none to take over.');
  if (rooms.services.drain.active && state.takeover?.holder.pid !== pid) throw new Refusal(DRAINING);
  const holder = await findHolder(pid);
  if (!holder)
    throw new Refusal('The bot cannot see this process. If it runs in a container, run the command in there too.');
  if (!state.open) {
    const { room, answer } = await rooms.apiHandler.send(state, { ...caller, kind: 'command', text: 'resume' });
    if (!room?.state.open)
      throw new Refusal(`That room has ended, and could not be reopened. ${answer?.text ?? ''}`.trim());
  }
  const by = authorOf(caller, state.place, state);
  const refusal = await rooms.apiHandler.submit(state, { type: 'takeover', step: 'asked', by, seat, holder });
  if (refusal) throw new Refusal(refusal.text);
}

export function takeoverStatus({ services }: RoomManager, state: RoomState, pid: number): TakeoverStatus {
  const { takeover, handedBack, id } = state;
  if (takeover?.holder.pid !== pid)
    return {
      stage: 'over',
      text: handedBack?.pid === pid ? services.mask(handedBack.text) : 'The room has been handed back.',
    };
  switch (takeover.stage) {
    case 'waiting':
      return { stage: 'waiting', text: waitWords(state) };
    case 'opening': {
      const isShared = services.sharedFolders.mustWait(state);
      return {
        stage: 'waiting',
        ...(isShared && { text: 'Waiting for another room to finish writing in this folder.' }),
      };
    }
    case 'open': {
      const grants = state.grants.flatMap(({ seat, covers, denied }) => (seat === ROOM_WIDE && !denied ? covers : []));
      const launch = services.host.terminals?.launchOf(id);
      return { stage: 'open', seat: takeover.seat, warning: unreadWords(state, takeover), grants, launch };
    }
    case 'closing':
      return { stage: 'closing' };
  }
}

/** No prompt of the room's is sent in a terminal, so a person must not count on the agent knowing what they have read. */
function unreadWords({ floor }: RoomState, { seat, session }: { seat: string; session?: string }): string | undefined {
  if (session === undefined)
    return `${seat} has no session yet, so it starts one here, and reads the room on its next turn there.`;
  if (floor.lastSpeaker === seat && floor.queue.every(({ kind }) => kind === 'wait')) return undefined;
  return `${seat} has not read what was said in the room since its last turn. Paste in what it needs.`;
}

function waitWords(state: RoomState): string | undefined {
  const { turns, tasks } = state;
  const asks = openQuestions(state).some(({ interrupts }) => interrupts) ? ' It needs an answer in the room.' : '';
  if (turns.length > 0)
    return `Waiting for the turn of ${turns.map(({ call }) => call.seat).join(', ')} to finish.${asks}`;
  if (tasks.some(({ op }) => op === 'check')) return `Waiting for the check to finish.${asks}`;
  return tasks.some(({ op }) => op === 'prepare') ? `Waiting for the room's folder to be set up.${asks}` : undefined;
}
