import { BoundedMap } from '../../base/bounded-map.ts';
import type { ParseResult } from '../../router/commands/parser.ts';
import { isStop } from '../../router/messages/person-message.ts';
import { type ButtonAction } from '../../router/model/buttons.ts';
import type { Message, Person, Place } from '../../router/model/chat.ts';
import { needsApprover } from '../../router/questions/button-handlers.ts';
import type { RoomState } from '../../router/state.ts';
import { duration } from '../../router/text/format.ts';
import { Refusal } from '../opening/room-setup.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';

const MINUTE = 60_000;
const MESSAGES_PER_MINUTE = 120;
const LONGEST_MESSAGE = 1_000_000;
const MOST_WAITING = 500;
const MOST_FILES = 100;
const MOST_OWED = 1000;
const MOST_TALLIES = 5000;

/**
 * What an input can add to a room's load. A `brake` ends work or answers an approver's question, and always passes. A
 * `light` one is only answered privately. A `post` adds to the outbox, and a `message` to the queue too.
 */
export type InputClass = 'brake' | 'light' | 'post' | 'message';

export type LimitedInput = Pick<Message, 'author' | 'place' | 'at' | 'attachments'>;

/** Too much at once. The same input may pass later. */
export class Overload extends Refusal {
  override name = 'Overload';
  /** Its author has been told already. */
  readonly repeated: boolean;

  constructor(message: string, repeated: boolean) {
    super(message);
    this.repeated = repeated;
  }
}

/** Counts by key, in windows that each begin with their first event. */
export class WindowCounter {
  readonly #windows = new BoundedMap<{ start: number; count: number }>(MOST_TALLIES);
  readonly #ms: number;

  constructor(ms: number) {
    this.#ms = ms;
  }

  add(key: string, at: number): { count: number; leftMs: number } {
    const last = this.#windows.get(key);
    // Messages fetched from history can be older than the window.
    const { start, count } = last && Math.abs(at - last.start) < this.#ms ? last : { start: at, count: 0 };
    this.#windows.set(key, { start, count: count + 1 });
    return { count: count + 1, leftMs: start + this.#ms - at };
  }
}

/** The limits on what people send to one platform's rooms. */
export class InputLimits {
  readonly #registry: RoomRegistry;
  readonly #services: Services;
  readonly #sent = new WindowCounter(MINUTE);
  readonly #told = new WindowCounter(MINUTE);

  constructor(registry: RoomRegistry, services: Services) {
    this.#registry = registry;
    this.#services = services;
  }

  /**
   * Throws an `Overload`, or returns whether the input deserves a private answer, which a flood of brakes does not. The
   * rate goes by when a message was written, so a backlog that arrives at once is no flood.
   */
  admit(arrival: LimitedInput, weight: InputClass, room?: RoomState): boolean {
    const { author, place, at } = arrival;
    const { messages: most = MESSAGES_PER_MINUTE } = this.#services.config.limits;
    const { count, leftMs } = this.#sent.add(`${author.id}/${weight === 'brake'}`, at);
    if (weight === 'brake') return count <= most;
    if (count > most) {
      const fix = `Wait ${duration(Math.max(leftMs, 1000))}, then send it again`;
      throw this.#refuse(author, `You have sent more than ${most} messages in a minute`, fix, count > most + 1);
    }
    if (weight === 'light') return true;
    const full = (weight === 'message' && room && fullness(room, arrival)) || this.#backlog(place);
    if (full) throw this.#refuse(author, ...full, !this.isFirstNotice(`full/${room?.id}`, author));
    return true;
  }

  /** Whether this is the first time in a minute that this is to be said to the person. */
  isFirstNotice(what: string, { id }: Person): boolean {
    return this.#told.add(`${what}/${id}`, this.#services.clock.monotonic()).count === 1;
  }

  /** A channel's rooms share its pace, and an ended one may still owe posts. */
  #backlog({ channel }: Place): [why: string, fix: string] | undefined {
    const owed = this.#registry
      .all()
      .reduce((sum, { state }) => sum + (state.place.channel === channel ? state.outbox.length : 0), 0);
    if (owed < MOST_OWED) return undefined;
    return [`Roomful still owes this channel ${figure(MOST_OWED)} posts`, 'Send it again once they have gone out'];
  }

  #refuse({ id }: Person, why: string, fix: string, repeated: boolean): Overload {
    if (!repeated) this.#services.log.warn({ person: id }, `Input is being refused: ${why}`);
    const rest = 'Until then, more like it is refused too. `stop`, `/end` and approvals still work.';
    return new Overload(`${why}, so what you just sent was not taken in. ${fix}. ${rest}`, repeated);
  }
}

/** Throws a `Refusal`. */
export function checkLength(text: string): void {
  if (text.length <= LONGEST_MESSAGE) return;
  throw new Refusal(
    `That message has ${figure(text.length)} characters, and the limit is ${figure(LONGEST_MESSAGE)}, so it was not taken in. Put the text in a file for the agents to open.`,
  );
}

export function classifyMessage(
  { text, to }: Message,
  parsed: ParseResult | undefined,
  room: RoomState | undefined,
): InputClass {
  if (to) return 'message';
  // `@Roomful add tests` parses as a command, and is a message all the same.
  if (parsed && 'command' in parsed && !['add', 'remove', 'run'].includes(parsed.command.name))
    return classifyCommand(parsed);
  const busy = room && (room.turns.length > 0 || room.tasks.some(({ op }) => op === 'check'));
  return busy && isStop(text) ? 'brake' : 'message';
}

export function classifyCommand(parsed: ParseResult): InputClass {
  if ('error' in parsed) return 'light';
  const { name } = parsed.command;
  if (name === 'stop' || name === 'pause' || name === 'end') return 'brake';
  return ['help', 'status', 'why', 'agents'].includes(name) ? 'light' : 'post';
}

export function classifyClick(action: ButtonAction | undefined): InputClass {
  if (!action) return 'light';
  return needsApprover(action) || ['stop', 'cancel', 'end'].includes(action.verb) ? 'brake' : 'post';
}

function fullness(
  { floor, turns, tasks }: RoomState,
  { attachments = [] }: LimitedInput,
): [string, string] | undefined {
  const slots = [...floor.queue, ...turns.flatMap(({ call, dispatched }) => (dispatched ? [] : [call]))];
  const waiting = new Set([
    ...slots.flatMap((slot) => (slot.kind === 'call' ? (slot.because ?? []) : [])),
    ...floor.interjections.map(({ entry }) => entry),
  ]);
  if (waiting.size >= MOST_WAITING) {
    const fix = 'Send it again once the agents have read them, or clear the queue with `/room stop`';
    return [`This room has ${MOST_WAITING} messages waiting`, fix];
  }
  const files = tasks.reduce((sum, task) => sum + (task.op === 'fetch' ? task.attachments.length : 0), 0);
  return attachments.length > 0 && files + attachments.length > MOST_FILES
    ? [`At most ${MOST_FILES} files can wait to be fetched for a room`, 'Send it again once the earlier ones are in']
    : undefined;
}

function figure(n: number): string {
  return n.toLocaleString('en');
}
