import type { Draft } from '../draft.ts';
import type { Message } from '../model/chat.ts';
import type { UnsentMessage } from '../state.ts';
import { duration } from '../text/format.ts';

/** A request that waited this long for the bot to come back may no longer be wanted. An answer always is. */
export const TOO_LATE_MS = 60 * 60_000;
/** What a person wrote after a late answer is fetched with it, and so arrives within this time. */
const SAME_FETCH_MS = 60_000;
/** The platform's clock may be behind by this much. */
const CLOCK_TOLERANCE_MS = 5000;

/** Whether a message came too late to run unasked, unless it is an answer. */
export function isLate({ now, floor: { lateAnswer } }: Draft, { at, author }: Message): boolean {
  const goesOn = lateAnswer?.by === author.id && now - lateAnswer.at < SAME_FETCH_MS;
  return now - at > TOO_LATE_MS && !goesOn;
}

/** Whether a message was written after the room's last turn, and so can answer what that asked. */
export function followsLastTurn({ activeAt }: { activeAt: number }, { at }: Message): boolean {
  return at >= activeAt - CLOCK_TOLERANCE_MS;
}

/** Notes that a message is taken as an answer. If it is late, the rest of that answer may be in its author's next ones. */
export function noteAnswer(draft: Draft, { at, author }: Message): void {
  if (draft.now - at > TOO_LATE_MS) draft.changeFloor({ lateAnswer: { by: author.id, at: draft.now } });
}

/** Asks in public, because the message's author is probably away and would miss a private hint. */
export function askAboutLateMessage(draft: Draft, unsent: UnsentMessage, age: number): void {
  const { offers } = draft.floor;
  draft.changeFloor({ why: `${unsent.asker.name}'s message arrived ${duration(age)} late, so it was not run.` });
  if (offers.some(({ asker, post }) => asker.id === unsent.asker.id && post !== undefined)) return;
  const text = `You wrote ${duration(age)} ago, while Roomful was offline. It is in the transcript, but was not run.`;
  const buttons = [draft.button('Send to agents', 'send', unsent.entry)];
  const post = draft.post(unsent.place, { kind: 'question', text, ping: [unsent.asker], buttons }, { keep: true });
  draft.changeFloor({ offers: [...offers, { ...unsent, post }] });
  // After a night, the room would otherwise close before anyone could press the button.
  draft.emit({ type: 'awake' });
}
