import type { TurnRequest } from '../../hosts/host.ts';
import { evolve } from '../../router/evolve.ts';
import { isUnsavedSession } from '../../router/model/agent.ts';
import { memoryOf, type RoomState, type Turn } from '../../router/state.ts';
import { buildPrompt, type PromptExtras, promptRangeOf } from '../../router/text/prompt.ts';
import { allowedEntries } from '../../router/turns/refused-prompts.ts';
import type { DecisionLoop } from './decision-loop.ts';

/**
 * What a turn would be sent in a new session, if its own session lasts only as long as its process. Only the host can
 * tell whether that process is still there.
 */
export async function freshPrompt(
  loop: DecisionLoop,
  state: RoomState,
  turn: Turn,
  extras: PromptExtras,
): Promise<TurnRequest['fresh']> {
  const { seat } = turn.call;
  if (!turn.dispatched || !isUnsavedSession(memoryOf(state, seat).session)) return undefined;
  const forgotten = evolve(state, { type: 'session', seat }, loop.now());
  const entries = await loop.entries(turn.dispatched.upTo, promptRangeOf(forgotten, turn));
  const images = allowedEntries(forgotten, turn, entries).flatMap(({ files = [] }) =>
    files.flatMap(({ path, image }) => (image ? [{ path, mediaType: image }] : [])),
  );
  return { prompt: buildPrompt(forgotten, turn, entries, extras), images };
}
