import type { FieldChanges, RoomEvent } from './events.ts';
import { evolve } from './evolve.ts';
import type { FlowProgress } from './flows/flow.ts';
import type { DecisionContext } from './inputs.ts';
import { button } from './model/buttons.ts';
import type { Place } from './model/chat.ts';
import { type BotMessage, type Button, notice, type View } from './model/views.ts';
import type { WorkspaceState } from './model/workspace-state.ts';
import { ruleOf, type Verb } from './questions/button-handlers.ts';
import type { Entry, FileRef, Floor, OutboxAction, RoomState, TaskSpec } from './state.ts';

/** A button of a question. A verb alone is also the label, as `deny` is for Deny. */
export type Choice = Verb | [label: string, verb: Verb, choice?: number];

/** A decision while it is being made: the events so far, and the state they lead to. */
export class Draft {
  readonly events: RoomEvent[] = [];
  readonly now: number;
  state: RoomState;
  partialReplies: NonNullable<DecisionContext['partialReplies']>;
  sharedBudgets: DecisionContext['sharedBudgets'];
  /** Shown only to whoever caused the decision. */
  privateReply?: BotMessage;

  constructor(state: RoomState, now: number, partialReplies: DecisionContext['partialReplies'] = new Map()) {
    this.partialReplies = partialReplies;
    this.state = state;
    this.now = now;
  }

  get floor(): Floor {
    return this.state.floor;
  }

  emit(event: RoomEvent): void {
    this.state = evolve(this.state, event, this.now);
    const last = this.events.at(-1);
    if (last?.type === 'floor' && event.type === 'floor') last.change = { ...last.change, ...event.change };
    else this.events.push(event);
  }

  changeFloor(wanted: FieldChanges<Floor>): void {
    const change = realChanges(this.floor, wanted);
    if (change) this.emit({ type: 'floor', change });
  }

  /** Records what has happened: `what` for the card's "Your turn", and `why` for `/room why`. */
  explain(what: string, why = `${what}.`): void {
    this.changeFloor({ rest: `Your turn: ${what}`, why });
  }

  changeWork(wanted: FieldChanges<WorkspaceState>): void {
    const change = realChanges(this.state.work, wanted);
    if (change) this.emit({ type: 'work', change });
  }

  /** Changes the flow's progress. `undefined` clears a field. */
  changeFlow(change: Partial<FlowProgress>): void {
    if (this.state.flow) this.emit({ type: 'flow', progress: { ...this.state.flow, ...change } });
  }

  /** Adds to the transcript, and returns the entry's number. */
  addEntry(entry: Omit<Entry, 'n'>): number {
    const n = this.state.entries + 1;
    this.emit({ type: 'said', entry: { n, ...entry } });
    return n;
  }

  /** Tells the agents something on their next turn, or only the author of an `attempt`. */
  tellAgents(text: string, attempt?: number): void {
    this.addEntry({ at: this.now, from: 'room', name: 'Roomful', text, ...(attempt !== undefined && { attempt }) });
  }

  startTask(task: TaskSpec): number {
    const id = this.state.tasksBegun + 1;
    this.emit({ type: 'task', task: { ...task, id } });
    return id;
  }

  /** Drops these kinds of task, so that their results are ignored. */
  dropTasks(...ops: TaskSpec['op'][]): void {
    for (const { id, op } of this.state.tasks) if (ops.includes(op)) this.emit({ type: 'task-done', task: id });
  }

  addToOutbox(action: OutboxAction): number {
    const id = this.nextPost;
    this.emit({ type: 'owed', errand: { id, ...action } });
    return id;
  }

  post(
    place: Place,
    view: View | FileRef,
    extra: Omit<OutboxAction & { op: 'post' }, 'op' | 'place' | 'view' | 'at'> = {},
  ): number {
    return this.addToOutbox({ op: 'post', place, view, at: this.now, ...extra });
  }

  postNotice(place: Place, text: string, extra?: Pick<BotMessage, 'code' | 'ping'>): void {
    this.post(place, { ...notice(text), ...extra });
  }

  /** The id that the next post will get. */
  get nextPost(): number {
    return this.state.errands + 1;
  }

  button(label: string, verb: Verb, ref?: number, choice?: number): Button {
    const { style, asks } = ruleOf(verb);
    return {
      ...button(label, { verb, room: this.state.id, ref, choice }),
      ...(style && { style }),
      ...(asks && { asks }),
    };
  }

  /** Posts a question whose buttons work only until it is settled. */
  ask(
    place: Place,
    message: Omit<BotMessage, 'kind' | 'buttons'>,
    choices: (Choice | false)[],
    from: { seat?: string } = {},
  ): number {
    const buttons = this.buttons(this.nextPost, choices);
    return this.post(place, { kind: 'question', ...message, buttons }, { keep: true, ...from });
  }

  /** Gives an open question other buttons. It must fit one message. */
  changeButtons(post: number, choices: (Choice | false)[]): void {
    const view = this.state.questions.find((each) => each.post === post)?.view;
    if (view) this.addToOutbox({ op: 'edit', post, panel: { ...view, buttons: this.buttons(post, choices) } });
  }

  /** Closes a question: `text` replaces its words and buttons. */
  settle(post: number, text: string, { code, quotes }: { code?: string; quotes?: number } = {}): void {
    const panel = { ...notice(text), ...(code && { code }) };
    const { questions, shown, outbox, place } = this.state;
    const refused =
      questions.some((each) => each.post === post) &&
      !shown.some((each) => each.post === post) &&
      !outbox.some(({ id }) => id === post);
    this.addToOutbox({ op: 'settle', post, panel, ...(quotes && { quotes }) });
    // There is no message to edit.
    if (refused) this.post(place, panel, { echo: true });
  }

  replyPrivately(text: string, buttons?: Button[]): void {
    this.privateReply = notice(text, buttons);
  }

  buttons(post: number, choices: (Choice | false)[]): Button[] {
    return choices
      .filter((choice) => choice !== false)
      .map((choice): Exclude<Choice, Verb> => (typeof choice === 'string' ? [capitalized(choice), choice] : choice))
      .map(([label, verb, choice]) => this.button(label, verb, post, choice));
  }
}

function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** Leaves out the fields that already have the wanted value. */
function realChanges<Fields extends object>(
  fields: Fields,
  change: FieldChanges<Fields>,
): FieldChanges<Fields> | undefined {
  const differs = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(fields[key as keyof Fields] ?? null);
  const changed = Object.entries(change).filter(differs);
  return changed.length > 0 ? (Object.fromEntries(changed) as FieldChanges<Fields>) : undefined;
}
