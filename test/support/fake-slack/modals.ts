const TRIGGER_MS = 3000;

/** The triggers that clicks have handed out, and the modal that each person has open. */
export class Modals {
  readonly #triggers = new Map<string, { person: string; at: number; used: boolean }>();
  readonly #open = new Map();

  /** A trigger lasts three seconds of real time. */
  addTrigger(id: string, person: string) {
    this.#triggers.set(id, { person, at: performance.now(), used: false });
  }

  /** As if the bot had taken too long over every click so far. */
  expireTriggers() {
    for (const trigger of this.#triggers.values()) trigger.at = Number.NEGATIVE_INFINITY;
  }

  /** Opens the modal, or returns Slack's error code, with the rule that the bot broke, if any. */
  open(triggerId: string, view): [code: string, why?: string] | undefined {
    const trigger = this.#triggers.get(triggerId);
    if (!trigger) return ['invalid_trigger_id', 'no click had that trigger'];
    if (trigger.used) return ['exchanged_trigger_id', 'a trigger works once'];
    if (performance.now() - trigger.at > TRIGGER_MS) return ['expired_trigger_id'];
    const problem = problemOf(view);
    if (problem) return ['invalid_arguments', problem];
    trigger.used = true;
    this.#open.set(trigger.person, view);
    return undefined;
  }

  shownTo(person: string) {
    const view = this.#open.get(person);
    const [input] = view?.blocks ?? [];
    return (
      view && {
        title: view.title.text,
        label: input.label.text,
        hint: input.hint?.text,
        value: input.element.initial_value,
      }
    );
  }

  close(person: string) {
    if (!this.#open.delete(person)) throw new Error('No modal is open');
  }

  /** Closes the modal, and returns the payload. It has no channel and no `response_url`. */
  submit(person: string, value: string, trigger: string) {
    const view = this.#open.get(person);
    const [{ block_id, element }] = view.blocks;
    if (value === '' || value.length > (element.max_length ?? 3000)) throw new Error('Slack would not send that');
    this.close(person);
    const state = { values: { [block_id]: { [element.action_id]: { type: element.type, value } } } };
    return {
      type: 'view_submission',
      user: { id: person },
      view: { ...view, state },
      trigger_id: trigger,
      response_urls: [],
    };
  }
}

function problemOf({ type, title, submit, callback_id = '', private_metadata = '', blocks }) {
  const fits = (text, most: number) => text?.type === 'plain_text' && text.text.length > 0 && text.text.length <= most;
  if (type !== 'modal') return 'it is not a modal';
  if (!fits(title, 24)) return 'the title must be plain text of up to 24 characters';
  if (!fits(submit, 24)) return 'a modal with an input needs a submit button of up to 24 characters';
  if (callback_id.length > 255 || private_metadata.length > 3000) return 'its id or its metadata is too long';
  if (blocks.length !== 1 || blocks[0].type !== 'input') return 'the fake shows only one input block';
  const [{ label, hint, element }] = blocks;
  if (!fits(label, 2000) || (hint && !fits(hint, 2000))) return 'a label and a hint are plain text of up to 2,000';
  if (element.type !== 'plain_text_input') return 'the fake shows only a text input';
  if (element.initial_value?.length > (element.max_length ?? 3000)) return 'the initial value is too long';
  return element.max_length < 1 || element.max_length > 3000 ? 'max_length must be from 1 to 3,000' : undefined;
}
