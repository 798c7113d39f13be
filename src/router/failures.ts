import type { Failure, Usage } from './agent.ts';
import type { Draft } from './draft.ts';
import { endTurn, requeue } from './floor.ts';
import type { Call, Turn } from './state.ts';
import { moment } from './words.ts';

/** How long to wait before each further try of a throttled turn. */
const BACKOFF_MS = [5_000, 15_000, 45_000, 120_000];

const HEADLINES: Record<Failure['kind'], string> = {
  'not-installed': 'could not be started',
  'logged-out': 'is not logged in',
  throttled: 'is still being throttled by its provider',
  'out-of-quota': 'has run out of quota',
  'session-lost': 'could not open a session',
  'context-full': 'ran out of context, even with a shortened history',
  'timed-out': 'went silent and was stopped',
  crashed: 'failed',
};

export function onFailure(draft: Draft, turn: Turn, failure: Failure, usage: Usage | undefined): void {
  const { call } = turn;
  const { kind } = failure;
  const tries = call.again?.filter((reason) => reason === kind).length ?? 0;
  endTurn(draft, turn, { outcome: 'failed', failure, ...(usage && { usage }) });

  if ((kind === 'session-lost' || kind === 'context-full') && tries === 0) {
    draft.emit({ type: 'session', seat: call.seat });
    draft.tell(
      call.place,
      kind === 'session-lost'
        ? `${call.seat}'s saved session is gone. It starts a new one from this room's transcript.`
        : `${call.seat} ran out of context. It starts a new session with the latest messages.`,
    );
    return requeue(draft, again(call, kind));
  }
  const backoff = BACKOFF_MS[tries];
  if (kind === 'throttled' && backoff !== undefined) {
    const hold = { kind: 'backoff', call: again(call, kind), until: draft.now + backoff } as const;
    return draft.change({ hold, why: `${call.seat} was throttled, so the same turn will be tried again.` });
  }
  const resets = failure.resetsAt !== undefined && `It resets at ${moment(failure.resetsAt)}.`;
  const text = [`${call.seat} ${HEADLINES[kind]}.`, resets, failure.fix].filter(Boolean).join(' ');
  holdFailed(draft, call, text, failure.message);
}

/** A turn whose process went down with the bot. It runs again unasked only if it cannot have changed anything. */
export function onLost(draft: Draft, turn: Turn): void {
  const { call } = turn;
  endTurn(draft, turn, { outcome: 'lost' });
  const cut = `${call.seat}'s turn was cut off when Roomful stopped.`;
  // Only once, in case it is this very turn that brings the bot down.
  if (turn.access === 'read-only' && !call.again?.includes('restart')) {
    draft.tell(call.place, `${cut} It could only read, so it runs again.`);
    return requeue(draft, again(call, 'restart'));
  }
  const risk = turn.access === 'read-only' ? 'This is the second time' : 'It may have changed things already';
  holdFailed(draft, call, `${cut} ${risk}, so it was not run again.`);
}

function holdFailed(draft: Draft, { again: _tried, ...call }: Call, text: string, detail?: string): void {
  const question = draft.ask(call.place, { text, ping: [call.asker], ...(detail && { code: detail }) }, [
    ['Retry', 'retry'],
    ['Skip', 'skip'],
  ]);
  draft.change({ hold: { kind: 'failed', call }, question, why: `${text} The queue waits for Retry or Skip.` });
}

function again(call: Call, reason: NonNullable<Call['again']>[number]): Call {
  return { ...call, again: [...(call.again ?? []), reason] };
}
