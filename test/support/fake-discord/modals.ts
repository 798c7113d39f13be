import { malformed } from './content.ts';

const [CLICK, COMMAND] = [3, 2];
const [LABEL, TEXT_INPUT] = [18, 4];

/** The modal that each person has open, with the click that opened it. */
export class Modals {
  readonly #open = new Map();

  /** Call it only for an interaction's first response. */
  open(interaction, modal) {
    if (![CLICK, COMMAND].includes(interaction.type)) throw malformed('only a command or a click can open a modal');
    const problem = problemOf(modal);
    if (problem) throw malformed(problem);
    this.#open.set(interaction.person, { modal, interaction });
  }

  shownTo(person: string) {
    const { modal } = this.#open.get(person) ?? {};
    const [{ label, description, component } = {}] = modal?.components ?? [];
    return modal && { title: modal.title, label, hint: description, value: component.value };
  }

  close(person: string) {
    if (!this.#open.delete(person)) throw new Error('No modal is open');
  }

  /** Closes the modal, and returns where it was opened, and what the submission holds. */
  submit(person: string, value: string) {
    const { modal, interaction } = this.#open.get(person);
    const { custom_id, max_length = 4000 } = modal.components[0].component;
    if (value === '' || value.length > max_length) throw new Error('Discord would not send that');
    this.close(person);
    const components = [{ type: LABEL, id: 1, component: { type: TEXT_INPUT, id: 2, custom_id, value } }];
    const data = { custom_id: modal.custom_id, components };
    return { channel: interaction.channel, fields: { message: interaction.message, data } };
  }
}

function problemOf({ custom_id, title, components }) {
  const fits = (text, most: number) => text?.length > 0 && text.length <= most;
  if (!fits(custom_id, 100) || !fits(title, 45)) return "the modal's id or title has the wrong length";
  if (components.length !== 1 || components[0].type !== LABEL) return 'the fake shows only one label';
  const [{ label, description, component }] = components;
  if (!fits(label, 45) || (description !== undefined && !fits(description, 100)))
    return 'the label or its description has the wrong length';
  if (component.type !== TEXT_INPUT || ![1, 2].includes(component.style)) return 'the fake shows only a text input';
  if ('label' in component) return 'a text input inside a label has no label of its own';
  if (!fits(component.custom_id, 100)) return "the input's id has the wrong length";
  if (component.value?.length > (component.max_length ?? 4000)) return 'the value is too long';
  return component.max_length < 1 || component.max_length > 4000 ? 'max_length must be from 1 to 4,000' : undefined;
}
