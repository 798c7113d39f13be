import type { Choice, Draft } from '../draft.ts';
import type { Click } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import { type Form, notice } from '../model/views.ts';
import { type Call, seatOf } from '../state.ts';
import { asQuotation } from '../text/invisible-characters.ts';
import { enqueue } from '../turns/queue.ts';

/** Stands beside each Deny, which stays one click. */
export const DENY_WITH_REASON = ['Deny with a reason', 'explain'] satisfies Choice;

/**
 * Answers a button that asks for a reason, and came without one, with a form. `otherwise` is shown where no form can be
 * opened, with the button to try again.
 */
export function askForReason(
  draft: Draft,
  { verb, ref }: Click,
  { otherwise, ...field }: Omit<Form, 'action' | 'label'> & { otherwise: string },
): void {
  const again = draft.button(field.title, verb, ref);
  const form = { action: again.action, label: again.asks ?? field.title, ...field };
  draft.privateReply = { ...notice(otherwise, [again]), ...(field.value && { code: field.value }), form };
}

/** Adds any reason to the words of a closed question. */
export function withReason(words: string, reason: string | undefined): string {
  return reason === undefined ? words : `${words}: “${asQuotation(reason.replace(/\s+/g, ' '))}”`;
}

/** Puts a reason in the transcript as its author's message, and returns the entry. Nothing reads its names or markers. */
export function recordReason(draft: Draft, by: Person, reason: string, only?: { attempt: number }): number {
  return draft.addEntry({ at: draft.now, from: 'person', name: by.name, text: reason, ...only });
}

/** Tells the agents, or only the author of an `attempt`, why `what` was denied. Returns the reason's entry. */
export function recordDenial(draft: Draft, by: Person, what: string, reason: string, attempt?: number): number {
  const only = attempt === undefined ? undefined : { attempt };
  draft.tellAgents(`${by.name} denied ${what}. The next message is the reason: take it into account.`, attempt);
  const entry = recordReason(draft, by, reason, only);
  if (draft.state.turns.some(({ dispatched }) => dispatched))
    draft.changeFloor({ interjections: [...draft.floor.interjections, { entry, person: by.id, ...only }] });
  return entry;
}

/** Queues a turn in which an agent acts on a reason. It is dropped if the agent's running turn takes the reason in. */
export function callToReason(draft: Draft, call: Omit<Call, 'kind' | 'by'>, entry: number): void {
  const { seat, asker, place, panel, step, access } = call;
  const readsItAnyway = draft.state.turns.some((turn) => turn.call.seat === seat && !turn.dispatched);
  if (readsItAnyway || !seatOf(draft.state, seat)) return;
  const limits = { ...(panel && { panel }), ...(step && { step }), ...(access && { access }) };
  const again: Call = { kind: 'call', by: 'person', seat, asker, place, because: [entry], ...limits };
  draft.changeFloor({ queue: enqueue(draft.floor.queue, [again]), run: 0, idle: false });
}
