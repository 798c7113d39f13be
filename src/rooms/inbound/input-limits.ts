import { BoundedMap } from '../../base/bounded-map.ts';
import { isRunning } from '../../router/activity.ts';
import type { ParseResult } from '../../router/commands/parser.ts';
import { isStop } from '../../router/messages/person-message.ts';
import type { ButtonAction } from '../../router/model/buttons.ts';
import type { Message, Person, Place } from '../../router/model/chat.ts';
import { needsApprover } from '../../router/questions/button-handlers.ts';
import type { RoomState } from '../../router/state.ts';
import { duration } from '../../router/text/format.ts';
import { Refusal } from '../refusal.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';
import type { ParsedInput } from './parse-input.ts';

const MINUTE = 60_000;
const MESSAGES_PER_MINUTE = 120;
const MAX_MESSAGE_LENGTH = 1_000_000;
const MAX_WAITING_MESSAGES = 500;
const MAX_WAITING_FILES = 100;
const MAX_UNSENT_POSTS = 1000;
const MAX_COUNTERS = 5000;

/**
 * What an input can add to a room's load. An `interrupt` ends work or answers an approver's question, and always passes.
 * A `query` is only answered privately. A `post` adds to the outbox, and a `message` to the queue too.
 */
type InputClass = 'interrupt' | 'query' | 'post' | 'message';

type LimitedInput = Pick<Message, 'author' | 'place' | 'at' | 'attachments'>;
type Backlog = [why: string, fix: string];

/** A refusal because too much came at once. The same input may pass later. */
export class Overload extends Refusal {
  override name = 'Overload';
  /** Whether the author has been told already. */
  readonly repeated: boolean;

  constructor(message: string, repeated: boolean) {
    super(message);
    this.repeated = repeated;
  }
}

/** Counts by key, in windows that each begin with their first event. */
export class WindowCounter {
  readonly #windows = new BoundedMap<{ start: number; count: number }>(MAX_COUNTERS);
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
  readonly #notices = new WindowCounter(MINUTE);

  constructor(registry: RoomRegistry, services: Services) {
    this.#registry = registry;
    this.#services = services;
  }

  /**
   * Counts an input, and throws an `Overload` if it is over a limit. Returns whether to answer it, which is false in a flood
   * of interrupts. The rate goes by when a message was written, so a backlog that arrives at once is no flood.
   */
  admit(input: LimitedInput, inputClass: InputClass, room?: RoomState): boolean {
    const { author, place, at } = input;
    const { messages: max = MESSAGES_PER_MINUTE } = this.#services.config.limits;
    const { count, leftMs } = this.#sent.add(`${author.id}/${inputClass === 'interrupt'}`, at);
    if (inputClass === 'interrupt') return count <= max;
    if (count > max) {
      const fix = `Wait ${duration(Math.max(leftMs, 1000))}, then send it again`;
      throw this.#refuse(author, `You have sent more than ${max} messages in a minute`, fix, count > max + 1);
    }
    if (inputClass === 'query') return true;
    const full = (inputClass === 'message' && room && roomBacklog(room, input)) || this.#channelBacklog(place);
    if (full) throw this.#refuse(author, ...full, !this.isFirstNotice(`full/${room?.id}`, author));
    return true;
  }

  /** Whether this is the first time in a minute that the person is to be told `what`. */
  isFirstNotice(what: string, { id }: Person): boolean {
    return this.#notices.add(`${what}/${id}`, this.#services.clock.monotonic()).count === 1;
  }

  /** Why the channel takes no more input, if so. Its rooms share one rate, and an ended room may still have unsent posts. */
  #channelBacklog({ channel }: Place): Backlog | undefined {
    const unsent = this.#registry
      .all()
      .reduce((sum, { state }) => sum + (state.place.channel === channel ? state.outbox.length : 0), 0);
    if (unsent < MAX_UNSENT_POSTS) return undefined;
    const why = `Roomful still owes this channel ${formatCount(MAX_UNSENT_POSTS)} posts`;
    return [why, 'Send it again once they have gone out'];
  }

  #refuse({ id }: Person, why: string, fix: string, repeated: boolean): Overload {
    if (!repeated) this.#services.log.warn({ person: id }, `Input is being refused: ${why}`);
    const rest = 'Until then, more like it is refused too. `stop`, `/end` and approvals still work.';
    return new Overload(`${why}, so what you just sent was not taken in. ${fix}. ${rest}`, repeated);
  }
}

/** Throws a `Refusal` for a message that is too long. */
export function checkLength(text: string): void {
  if (text.length <= MAX_MESSAGE_LENGTH) return;
  throw new Refusal(
    `That message has ${formatCount(text.length)} characters, and the limit is ${formatCount(MAX_MESSAGE_LENGTH)}, so it was not taken in. Put the text in a file for the agents to open.`,
  );
}

export function classifyInput(input: ParsedInput, room: RoomState | undefined): InputClass {
  if (input.kind === 'click') return classifyClick(input.action);
  if (input.kind === 'command') return classifyCommand(input.parsed);
  const { message, parsed } = input;
  if (message.to || input.byKeys) return 'message';
  // `@Roomful add tests` parses as a command, and is a message all the same.
  if (parsed && 'command' in parsed && !['add', 'remove', 'run'].includes(parsed.command.name))
    return classifyCommand(parsed);
  return room && isRunning(room) && isStop(message.text) ? 'interrupt' : 'message';
}

function classifyCommand(parsed: ParseResult): InputClass {
  if ('error' in parsed) return 'query';
  const { name } = parsed.command;
  if (name === 'stop' || name === 'pause' || name === 'end') return 'interrupt';
  return ['help', 'status', 'why', 'agents', 'usage', 'list'].includes(name) ? 'query' : 'post';
}

function classifyClick(action: ButtonAction | undefined): InputClass {
  if (!action) return 'query';
  return needsApprover(action) || ['stop', 'cancel', 'end'].includes(action.verb) ? 'interrupt' : 'post';
}

function roomBacklog({ floor, turns, tasks }: RoomState, { attachments = [] }: LimitedInput): Backlog | undefined {
  const queued = [...floor.queue, ...turns.flatMap(({ call, dispatched }) => (dispatched ? [] : [call]))];
  const waiting = new Set([
    ...queued.flatMap((item) => (item.kind === 'call' ? (item.because ?? []) : [])),
    ...floor.interjections.map(({ entry }) => entry),
  ]);
  if (waiting.size >= MAX_WAITING_MESSAGES) {
    const fix = 'Send it again once the agents have read them, or clear the queue with `/room stop`';
    return [`This room has ${MAX_WAITING_MESSAGES} messages waiting`, fix];
  }
  const files = tasks.reduce((sum, task) => sum + (task.op === 'fetch' ? task.attachments.length : 0), 0);
  if (attachments.length === 0 || files + attachments.length <= MAX_WAITING_FILES) return undefined;
  const fix = 'Send it again once the earlier ones are in';
  return [`At most ${MAX_WAITING_FILES} files can wait to be fetched for a room`, fix];
}

function formatCount(n: number): string {
  return n.toLocaleString('en');
}
