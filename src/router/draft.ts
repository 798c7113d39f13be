import { button, type Verb } from './actions.ts';
import type { Place } from './chat.ts';
import type { Change, RoomEvent } from './events.ts';
import { evolve } from './evolve.ts';
import type { FlowProgress } from './flow.ts';
import type { Unstored } from './inputs.ts';
import type { Chore, Entry, FileRef, Floor, Job, RoomState } from './state.ts';
import { type Button, notice, type Panel, type View } from './views.ts';
import type { WorkState } from './work.ts';

/** A decision in the making: the events so far, and the state they lead to. */
export class Draft {
  readonly events: RoomEvent[] = [];
  readonly now: number;
  state: RoomState;
  written: NonNullable<Unstored['written']>;
  /** A private word for whoever caused the decision. */
  answer?: Panel;

  constructor(state: RoomState, now: number, written: Unstored['written'] = new Map()) {
    this.written = written;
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

  change(wanted: Change<Floor>): void {
    const change = news(this.floor, wanted);
    if (change) this.emit({ type: 'floor', change });
  }

  changeWork(wanted: Change<WorkState>): void {
    const change = news(this.state.work, wanted);
    if (change) this.emit({ type: 'work', change });
  }

  /** `undefined` clears a field. */
  changeFlow(change: Partial<FlowProgress>): void {
    if (this.state.flow) this.emit({ type: 'flow', progress: { ...this.state.flow, ...change } });
  }

  /** Adds to the transcript, and returns the entry's number. */
  record(entry: Omit<Entry, 'n'>): number {
    const n = this.state.entries + 1;
    this.emit({ type: 'said', entry: { n, ...entry } });
    return n;
  }

  /** Tells the agents something on their next turn. */
  tellAgents(text: string): void {
    this.record({ at: this.now, from: 'room', name: 'Roomful', text });
  }

  assign(chore: Chore): number {
    const id = this.state.tasksBegun + 1;
    this.emit({ type: 'task', task: { ...chore, id } });
    return id;
  }

  /** Abandons these kinds of task, so that their results count for nothing. */
  drop(...ops: Chore['op'][]): void {
    for (const { id, op } of this.state.tasks) if (ops.includes(op)) this.emit({ type: 'task-done', task: id });
  }

  owe(job: Job): number {
    const id = this.state.errands + 1;
    this.emit({ type: 'owed', errand: { id, ...job } });
    return id;
  }

  post(
    place: Place,
    view: View | FileRef,
    extra: Omit<Job & { op: 'post' }, 'op' | 'place' | 'view' | 'at'> = {},
  ): number {
    return this.owe({ op: 'post', place, view, at: this.now, ...extra });
  }

  tell(place: Place, text: string): void {
    this.post(place, notice(text));
  }

  /** Posts a question whose buttons work only until it is settled. */
  ask(
    place: Place,
    panel: Omit<Panel, 'kind' | 'buttons'>,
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
    this.owe({ op: 'settle', post, panel: notice(text) });
    // There is no message to edit.
    if (refused) this.post(place, notice(text), { echo: true });
  }

  reply(text: string, buttons?: Button[]): void {
    this.answer = notice(text, buttons);
  }
}

/** The part of a change that changes anything. */
function news<Fields extends object>(fields: Fields, change: Change<Fields>): Change<Fields> | undefined {
  const differs = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(fields[key as keyof Fields] ?? null);
  const changed = Object.entries(change).filter(differs);
  return changed.length > 0 ? (Object.fromEntries(changed) as Change<Fields>) : undefined;
}
