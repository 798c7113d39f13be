import { failedHold } from '../activity.ts';
import { onDescribingLost } from '../commit-text/describing-turn.ts';
import type { Draft } from '../draft.ts';
import type { Input } from '../inputs.ts';
import { addNote } from '../jobs/job.ts';
import { type Failure, isUnexplained, isUnlimited, isUnsavedSession, stricter } from '../model/agent.ts';
import type { Click } from '../model/buttons.ts';
import { changeAttempt, failInRace } from '../race/change.ts';
import { type Call, type FailedTurn, hasSession, memoryOf, type Seat, seatOf, type Turn } from '../state.ts';
import { duration, utcTime } from '../text/format.ts';
import { absorbQueuedDuplicates, beginTurn, endTurn, releaseHold, requeue } from './floor.ts';
import { holdFailed } from './posts.ts';
import { nextWithheld } from './refused-prompts.ts';

/** How long to wait before each further try of a turn. */
const BACKOFF_MS = { throttled: [5_000, 15_000, 45_000, 120_000], unavailable: [5_000, 30_000] };
/** A provider's clock may be behind ours. */
const RESET_MARGIN_MS = 30_000;
const MAX_SPARE_BUTTONS = 3;

const HEADLINES: Record<Failure['kind'], string> = {
  'not-installed': 'could not be started',
  outdated: 'is too old to be used safely',
  unconfined: 'was not started, because it cannot be confined',
  'logged-out': 'is not logged in',
  misconfigured: 'could not use its model',
  throttled: 'is still being throttled by its provider',
  unavailable: 'got no answer from its provider',
  'out-of-quota': 'has run out of quota',
  'session-lost': 'could not open a session',
  'context-full': 'ran out of context, even with a shortened history',
  'invalid-request': 'had its request refused by its provider',
  'cut-off': 'was cut off before it had finished',
  'timed-out': 'went silent and was stopped',
  crashed: 'failed',
  rejected: 'gave a reply that a plugin rejected',
  unchecked: 'gave a reply that was held back, because a plugin could not check it',
};

export function onFailure(draft: Draft, turn: Turn, { failure, usage, spares = [] }: Input & { type: 'failed' }): void {
  const { call } = turn;
  const { kind, resetsAt } = failure;
  const hadSession = hasSession(draft.state, call.seat);
  const tries = call.again?.filter((reason) => reason === kind).length ?? 0;
  endTurn(draft, turn, { outcome: 'failed', failure, usage });

  const { session, failures = 0 } = memoryOf(draft.state, call.seat);
  const isStuck = isUnexplained(kind) && failures > 1 && session !== undefined;
  if (kind === 'invalid-request' || isStuck) draft.emit({ type: 'session', seat: call.seat });
  // Once the model has answered, the prompt was not at fault, and another try costs money and may repeat its changes.
  const hasWorked = turn.allowed || draft.partialReplies.has(turn.n) || (usage?.output ?? 0) > 0;
  // A new session would not know what this turn has done.
  const mayHaveChanged = turn.allowed || (hasWorked && turn.access !== 'read-only' && turn.access !== 'ask');
  if (kind === 'invalid-request' && tries === 0 && hadSession && !mayHaveChanged) return runAgain(draft, call, kind);
  const withheld = kind === 'invalid-request' && !hasWorked && nextWithheld(draft.state, turn);
  if (withheld) return runAgain(draft, { ...call, withheld }, kind);

  if ((kind === 'session-lost' || kind === 'context-full') && tries === 0) {
    draft.emit({ type: 'session', seat: call.seat });
    addNote(
      draft,
      call.place,
      kind === 'session-lost'
        ? `${call.seat}'s saved session is gone. It starts a new one from this room's transcript.`
        : `${call.seat} ran out of context. It starts a new session with the latest messages.`,
    );
    return runAgain(draft, call, kind);
  }
  if (kind === 'throttled' && tries < BACKOFF_MS.throttled.length) {
    draft.changeFloor({ why: `${call.seat} was throttled, so the same turn will be tried again.` });
    return runAgain(draft, call, kind, BACKOFF_MS.throttled[tries]);
  }
  // With no session to remember them, another try could repeat this turn's changes.
  const mayRepeat = mayHaveChanged && (session === undefined || isUnsavedSession(session));
  if (kind === 'unavailable' && tries < BACKOFF_MS.unavailable.length && !mayRepeat) {
    draft.changeFloor({ why: `${call.seat} got no answer from its provider, so the same turn will be tried again.` });
    return runAgain(draft, call, kind, BACKOFF_MS.unavailable[tries]);
  }

  const resets =
    resetsAt !== undefined &&
    resetsAt > draft.now &&
    `It resets at ${utcTime(resetsAt)}, in ${duration(resetsAt - draft.now)}.`;
  const words = [`${call.seat} ${HEADLINES[kind]}.`, resets].filter(Boolean).join(' ');
  const advice =
    kind === 'invalid-request' && !hasWorked
      ? 'That happens even in a new session with only the latest message. If the cause is in that message, write it another way.'
      : (isStuck || kind === 'invalid-request') && "Its next turn starts a new session from this room's transcript.";
  const risk =
    (kind === 'invalid-request' || kind === 'unavailable') && mayHaveChanged && 'It may have changed things already.';
  const failed = { call, text: [words, failure.fix, risk, advice].filter(Boolean).join(' '), detail: failure.message };
  if (kind !== 'out-of-quota') return reportFailure(draft, failed);

  const fallback = spares.find(({ agent }) => agent === seatOf(draft.state, call.seat)?.fallback);
  if (fallback && tries === 0 && (fallback.enforced || !call.judges)) {
    giveSeat(draft, call.seat, fallback);
    if (call.attempt !== undefined) changeAttempt(draft, call.attempt, { agent: fallback.agent, fallback: true });
    addNote(draft, call.place, `${words} Its fallback, ${fallback.agent}, takes the seat and reads the transcript.`);
    return runAgain(draft, call, kind);
  }
  if (call.panel || call.judges || call.attempt !== undefined) return reportFailure(draft, failed);
  const choices = { spares: spares.slice(0, MAX_SPARE_BUTTONS) };
  if (!resets) return holdFailed(draft, [failed], choices);
  const waiting = { ...failed, text: `${words} The turn waits, and runs then by itself.` };
  holdFailed(draft, [waiting], { ...choices, retryAt: resetsAt + RESET_MARGIN_MS });
}

/** Handles a turn whose process went down with the bot. The turn runs again unasked only if it cannot have changed anything. */
export function onLost(draft: Draft, turn: Turn, onWorker = false): void {
  const { call } = turn;
  if (call.describes) return onDescribingLost(draft, turn, onWorker);
  endTurn(draft, turn, { outcome: 'lost' });
  const isConfined = !isUnlimited({ ...seatOf(draft.state, call.seat), access: turn.access });
  if (call.attempt !== undefined && isConfined && !call.again?.includes('restart')) {
    addNote(draft, call.place, `${call.seat}'s attempt was cut off. It has a folder of its own, so it goes on.`);
    draft.tellAgents(`${call.seat}: your turn was cut off. Look at the files, and carry on from there.`, call.attempt);
    return runAgain(draft, call, 'restart');
  }
  if (onWorker) {
    const risk = turn.access === 'read-only' ? '' : ' It may have changed things already.';
    const text = `Worker ${draft.state.work.worker} went down during ${call.seat}'s turn.${risk}`;
    return reportFailure(draft, { call, text });
  }
  const cut = `${call.seat}'s turn was cut off when Roomful stopped.`;
  // Only once, in case it is this very turn that brings the bot down.
  if (turn.access === 'read-only' && !call.again?.includes('restart')) {
    addNote(draft, call.place, `${cut} It could only read, so it runs again.`);
    return runAgain(draft, call, 'restart');
  }
  const risk = turn.access === 'read-only' ? 'This is the second time' : 'It may have changed things already';
  reportFailure(draft, { call, text: `${cut} ${risk}, so it was not run again.` });
}

export function onSwapClick(draft: Draft, { ref, choice = 0, by }: Click): boolean {
  const hold = failedHold(draft.state);
  const spare = hold?.spares?.[choice];
  if (!hold || !spare || ref !== draft.floor.question) return false;
  const what = `${by.name} gave the seat to ${spare.agent}`;
  for (const { seat } of hold.calls) giveSeat(draft, seat, spare);
  releaseHold(draft, what);
  requeue(draft, hold.calls);
  draft.changeFloor({ why: `${what}.` });
  return true;
}

/** Puts another agent in a seat for the rest of the room. That agent starts a new session, and inherits no grant. */
export function giveSeat(draft: Draft, name: string, spare: Seat): void {
  const { settings, seats } = draft.state;
  draft.emit({ type: 'configured', settings, seats: seats.filter((seat) => seat.name !== name) });
  const replaced = seats.map((seat) => (seat.name === name ? replacementSeat(seat, spare) : seat));
  draft.emit({ type: 'configured', settings, seats: replaced });
}

/** A seat with another agent in it. It keeps its name and role, so hand-offs still reach it, and never gains access. */
export function replacementSeat({ name, role, access, tint, agent, replaces = agent }: Seat, spare: Seat): Seat {
  const displayName = `${spare.agent} (for ${name})`;
  return { ...spare, name, role, tint, replaces, access: stricter(access, spare.access), displayName };
}

function runAgain(draft: Draft, call: Call, reason: NonNullable<Call['again']>[number], waitMs?: number): void {
  const next = absorbQueuedDuplicates(draft, call);
  if (!call.panel && call.attempt === undefined) draft.changeFloor({ interjections: [] });
  beginTurn(draft, { ...next, again: [...(call.again ?? []), reason] }, waitMs);
}

/** Asks people about a failure. A panel's failures are reported together, after its answers. */
function reportFailure(draft: Draft, failed: FailedTurn): void {
  if (failInRace(draft, failed)) return;
  if (failed.call.panel) draft.changeFloor({ failures: [...(draft.floor.failures ?? []), failed] });
  else holdFailed(draft, [failed]);
}
