import type { FieldChanges, RoomEvent } from './events.ts';
import { evolve } from './evolve.ts';
import type { FlowProgress } from './flows/flow.ts';
import type { DecisionContext } from './inputs.ts';
import { button, type Verb } from './model/buttons.ts';
import type { Place } from './model/chat.ts';
import { type BotMessage, type Button, notice, type View } from './model/views.ts';
import type { WorkspaceState } from './model/workspace-state.ts';
import type { Entry, FileRef, Floor, OutboxAction, RoomState, TaskSpec } from './state.ts';

/** A decision in the making: the events so far, and the state they lead to. */
export class Draft {
  readonly events: RoomEvent[] = [];
  readonly now: number;
  state: RoomState;
  partialReplies: NonNullable<DecisionContext['partialReplies']>;
  /** A private word for whoever caused the decision. */
  privateReply?: BotMessage;

  constructor(state: RoomState, now: number, written: DecisionContext['partialReplies'] = new Map()) {
    this.partialReplies = written;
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
    const change = news(this.floor, wanted);
    if (change) this.emit({ type: 'floor', change });
  }

  changeWork(wanted: FieldChanges<WorkspaceState>): void {
    const change = news(this.state.work, wanted);
    if (change) this.emit({ type: 'work', change });
  }

  /** `undefined` clears a field. */
  changeFlow(change: Partial<FlowProgress>): void {
    if (this.state.flow) this.emit({ type: 'flow', progress: { ...this.state.flow, ...change } });
  }

  /** Adds to the transcript, and returns the entry's number. */
  addEntry(entry: Omit<Entry, 'n'>): number {
    const n = this.state.entries + 1;
    this.emit({ type: 'said', entry: { n, ...entry } });
    return n;
  }

  /** Tells the agents something on their next turn. */
  tellAgents(text: string): void {
    this.addEntry({ at: this.now, from: 'room', name: 'Roomful', text });
  }

  startTask(chore: TaskSpec): number {
    const id = this.state.tasksBegun + 1;
    this.emit({ type: 'task', task: { ...chore, id } });
    return id;
  }

  /** Abandons these kinds of task, so that their results count for nothing. */
  dropTasks(...ops: TaskSpec['op'][]): void {
    for (const { id, op } of this.state.tasks) if (ops.includes(op)) this.emit({ type: 'task-done', task: id });
  }

  addToOutbox(job: OutboxAction): number {
    const id = this.state.errands + 1;
    this.emit({ type: 'owed', errand: { id, ...job } });
    return id;
  }

  post(
    place: Place,
    view: View | FileRef,
    extra: Omit<OutboxAction & { op: 'post' }, 'op' | 'place' | 'view' | 'at'> = {},
  ): number {
    return this.addToOutbox({ op: 'post', place, view, at: this.now, ...extra });
  }

  postNotice(place: Place, text: string): void {
    this.post(place, notice(text));
  }

  /** Posts a question whose buttons work only until it is settled. */
  ask(
    place: Place,
    panel: Omit<BotMessage, 'kind' | 'buttons'>,
    choices: [label: string, verb: Verb, choice?: number][],
  ): number {
    const ref = this.state.errands + 1;
    const buttons = choices.map(
      ([label, verb, choice]): Button => button(label, { verb, room: this.state.id, ref, choice }),
    );
    return this.post(place, { kind: 'question', ...panel, buttons }, { keep: true });
  }

  settle(post: number, text: string): void {
    const { questions, shown, outbox, place } = this.state;
    const refused =
      questions.some((each) => each.post === post) &&
      !shown.some((each) => each.post === post) &&
      !outbox.some(({ id }) => id === post);
    this.addToOutbox({ op: 'settle', post, panel: notice(text) });
    // There is no message to edit.
    if (refused) this.post(place, notice(text), { echo: true });
  }

  replyPrivately(text: string, buttons?: Button[]): void {
    this.privateReply = notice(text, buttons);
  }
}

/** The part of a change that changes anything. */
function news<Fields extends object>(fields: Fields, change: FieldChanges<Fields>): FieldChanges<Fields> | undefined {
  const differs = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(fields[key as keyof Fields] ?? null);
  const changed = Object.entries(change).filter(differs);
  return changed.length > 0 ? (Object.fromEntries(changed) as FieldChanges<Fields>) : undefined;
}
