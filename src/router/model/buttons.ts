import type { Verb } from '../questions/button-handlers.ts';
import type { Person, Place } from './chat.ts';
import type { Button } from './views.ts';

/** What a button does. `ref` ties it to one question, turn or message, so that a late click cannot hit another. */
export interface ButtonAction {
  verb: Verb;
  room: string;
  ref?: number;
  /** Tells apart a question's several buttons with one verb. */
  choice?: number;
  /** What the person wrote with a denial, or with a request for changes. Never empty. */
  reason?: string;
}

/** A pressed button. `place` is where the room is speaking. */
export interface Click extends ButtonAction {
  by: Person;
  place: Place;
}

/** The `choice` of a Deny, or a gate's Approve, that a script gave in a person's place. It is not remembered for the room. */
export const UNATTENDED = 1;

/** The `choice` of a Retry that leaves the earlier messages out of the prompt. */
export const WITHOUT_HISTORY = 1;

/** The `choice` of Leave blank, which has the verb of Done. */
export const BLANK = 0;

/** Makes a button with no style. A question's buttons come from `Draft.button`, which adds their verb's style. */
export function button(label: string, { verb, room, ref, choice }: ButtonAction): Button {
  return { label, action: [verb, room, ref, choice].filter((part) => part !== undefined).join(':') };
}

export function hasVerb({ action }: Pick<Button, 'action'>, verb: Verb): boolean {
  return action.startsWith(`${verb}:`);
}

/** Whether a button picks choices of an agent's question, which a typed message does too. */
export function picksChoices({ action }: Pick<Button, 'action'>): boolean {
  return /^choose:|^submit:[\w-]+:\d+$/.test(action);
}

/** The choices that a question's buttons offer, in quotation marks. An agent wrote them. */
export function choiceWords(buttons: Button[] = []): string[] {
  return buttons.filter((each) => hasVerb(each, 'choose')).map(({ label }) => `“${label}”`);
}

/** The text of a click: its button's action, and any reason on the lines after it. `parseAction` reads it. */
export function clickText(action: string, reason?: string): string {
  return reason === undefined ? action : `${action}\n${reason}`;
}
