import { memoryOf, type RoomState } from '../state.ts';
import { add } from '../turns/spending.ts';
import type { TakeoverEvent } from './state.ts';

/** Stands for no part of the briefing, so that a session from a terminal is resumed, and is sent every part. */
const NOTHING_BRIEFED = [''];

export function evolveTakeover(state: RoomState, event: TakeoverEvent, at: number): RoomState {
  if (event.type === 'takeover') return { ...state, takeover: event.takeover };
  const { takeover, ...rest } = state;
  if (!takeover) return state;
  const { seat, holder } = takeover;
  const { text, usage, session } = event;
  const counted = usage && { turnsBegun: usage.used.turn, spent: add(state.spent, seat, usage.used) };
  const next = { ...rest, ...counted, activeAt: at, handedBack: { pid: holder.pid, text } };
  if (session === undefined) return next;
  const others = state.memories.filter((memory) => memory.seat !== seat);
  return { ...next, memories: [...others, { ...memoryOf(state, seat), session, briefed: NOTHING_BRIEFED }] };
}
