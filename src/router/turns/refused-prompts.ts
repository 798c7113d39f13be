import { failedHold } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import { type Call, type Entry, memoryOf, type RoomState, type Turn, type WithheldRange } from '../state.ts';

/**
 * What to leave out after the provider has refused a new session's first prompt too, from the least to the most: new
 * images, new messages but those that asked for the turn, then all before those. Nothing once all were tried.
 */
export function nextWithheld(state: RoomState, { call, dispatched }: Turn): WithheldRange | undefined {
  const { answered: after = 0 } = memoryOf(state, call.seat);
  const upTo = lastBefore(state, call);
  const steps: WithheldRange[] = [
    ...(state.attachedUpTo > 0
      ? [{ after: state.attachedUpTo > after ? after : 0, upTo: dispatched?.upTo ?? state.entries, images: true }]
      : []),
    ...(after > 0 && upTo > after ? [{ after, upTo }] : []),
    ...(upTo > 0 ? [{ after: 0, upTo }] : []),
  ];
  const { withheld } = call;
  const tried = steps.findIndex((step) => withheld && step.after === withheld.after && step.images === withheld.images);
  return withheld && tried < 0 ? undefined : steps[tried + 1];
}

/** Leaves the earlier messages out of the failed turns, as a person has chosen for their retry. */
export function withholdHistory(draft: Draft): void {
  const hold = failedHold(draft.state);
  if (!hold) return;
  for (const { seat } of hold.calls) draft.emit({ type: 'session', seat });
  const calls = hold.calls.map((call) => ({ ...call, withheld: { after: 0, upTo: lastBefore(draft.state, call) } }));
  draft.changeFloor({ hold: { ...hold, calls } });
}

/** Says what was left out, once a turn has got through. A try that fails changes nothing. */
export function tellWhatWasRefused(draft: Draft, { seat, place, again = [], withheld }: Call): void {
  if (!withheld && !again.includes('invalid-request')) return;
  const messages = `the messages ${withheld?.after ? 'between its last turn and' : 'before'} the latest one`;
  const what = withheld?.images ? 'the attached images' : messages;
  const cause = again.includes('invalid-request') ? `${seat}'s provider refused its request. It` : seat;
  const left = withheld ? `, and is no longer sent ${what}` : '';
  addNote(draft, place, `${cause} has started a new session from this room's transcript${left}.`);
}

/** The entries that a turn may be sent, without the images that it may not. */
export function allowedEntries(state: RoomState, { call }: Turn, entries: Entry[]): Entry[] {
  const all = withheldFrom(state, call);
  return readableIn(call, entries).flatMap((entry) => {
    const covering = all.filter(({ after, upTo }) => after < entry.n && entry.n <= upTo);
    if (covering.some(({ images }) => !images)) return [];
    if (covering.length === 0 || !entry.files?.some(({ image }) => image)) return [entry];
    const text = `${entry.text}\n(Its images are left out, as your provider refused them.)`;
    return [{ ...entry, text, files: entry.files.filter(({ image }) => !image) }];
  });
}

/** Leaves out what was said in another attempt of a race. */
export function readableIn<Said extends { attempt?: number }>(call: Call, entries: Said[]): Said[] {
  return entries.filter(({ attempt }) => attempt === undefined || attempt === call.attempt);
}

export function withheldFrom(state: RoomState, { seat, withheld }: Call): WithheldRange[] {
  return [...(memoryOf(state, seat).withheld ?? []), ...(withheld ? [withheld] : [])];
}

/** The last entry before those that the call is an answer to. */
function lastBefore({ entries }: RoomState, { because = [] }: Call): number {
  return Math.min(entries, ...because) - 1;
}
