import type { FlowRequest } from '../../config/flow-files/load.ts';
import type { Command } from '../../router/commands/parser.ts';
import { button } from '../../router/model/buttons.ts';
import { channelOf, type Message, type Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomChoices } from '../../router/state.ts';
import { LONGEST_TARGET } from '../../router/text/prompt.ts';
import { runContextMiddleware, runMessageMiddleware } from '../inbound/middleware.ts';
import type { Room } from '../loop/room.ts';
import type { Sender } from '../outbox/sender.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';
import { setUpFlowWithTarget } from './flow-setup.ts';
import { optionsFor, Refusal, setUpRoom } from './room-setup.ts';

const CHANNEL_CONTEXT = 20;
const THREAD_CONTEXT = 200;
const OFFERS_KEPT = 100;

/** A wish for a room. */
export interface StartRequest {
  /** One from the control API brings choices, which those typed in a command outrank. */
  message: Message & { choices?: RoomChoices; run?: FlowRequest & { target: string } };
  /** The message is in the chat, unlike a slash command, so it has context and can carry a thread. */
  visible: boolean;
  choices: RoomChoices;
  thread?: boolean;
  run?: FlowRequest;
}

/** Opens rooms: decides where, and with what context. */
export class RoomOpener {
  readonly #registry: RoomRegistry;
  readonly #outlet: Sender;
  readonly #services: Services;
  /** Starts that wait for New thread or End and replace. The buttons are private, and as short-lived as this. */
  readonly #pendingStarts = new Map<number, StartRequest>();

  constructor(registry: RoomRegistry, outlet: Sender, services: Services) {
    this.#registry = registry;
    this.#outlet = outlet;
    this.#services = services;
  }

  async start(wish: StartRequest, cause: string): Promise<BotMessage | undefined> {
    const { folder, ...brought } = wish.message.choices ?? {};
    const where = folder !== undefined && wish.choices.workspace === undefined && { folder };
    const start = { ...wish, choices: { ...brought, ...where, ...wish.choices } };
    const { visible } = start;
    const message = await runMessageMiddleware(this.#services, start.message);
    const { threads = false } = optionsFor(this.#services.config, message.place, start.choices);
    const inChannel = message.place.thread === undefined;
    const threaded = inChannel && (start.thread ?? (threads && !message.direct));
    const byMention = visible && inChannel && !threaded && !message.direct;
    const choices = byMention ? { ...start.choices, byMention } : start.choices;
    const run = start.run ?? message.run;
    if (run && (message.run?.target ?? message.text).length > LONGEST_TARGET)
      throw new Refusal(
        `A flow's target can have ${LONGEST_TARGET.toLocaleString('en')} characters at most. Put the text in a file, and name the file in the target.`,
      );
    const { target: text, ...setup } = run
      ? await setUpFlowWithTarget(this.#services, message.place, choices, run, message.run?.target ?? message.text)
      : { ...setUpRoom(this.#services, message.place, choices), choices, target: message.text };
    const taken = threaded ? undefined : await this.#registry.openAt(message.place);
    if (taken) return this.#offer(start, taken);

    const earlier = visible && !message.direct ? await this.#context(message) : [];
    const { context, warning } = await runContextMiddleware(this.#services, earlier);
    const place = threaded ? await this.#newThread({ ...start, message }) : message.place;
    const answer = await this.#registry.open({ place, ...setup, context, message: { ...message, place, text } }, cause);
    return answer && warning ? { ...answer, text: `${warning.text}\n${answer.text}` } : (answer ?? warning);
  }

  /** Takes up an offer. `room` is the one that was in the way, if it is still open. */
  async resolvePendingStart(
    ref: number,
    verb: 'thread' | 'replace',
    room: Room | undefined,
    cause: string,
  ): Promise<BotMessage | undefined> {
    const start = this.#pendingStarts.get(ref);
    if (!start) return notice('That offer has been used or has expired. Type `/room start` again.');
    this.#pendingStarts.delete(ref);
    const message = { ...start.message, at: this.#services.clock.now() };
    if (verb === 'thread') {
      const visible = start.visible && message.place.thread === undefined;
      return this.start(
        { ...start, message: { ...message, place: channelOf(message.place) }, visible, thread: true },
        cause,
      );
    }
    await room?.submit({ type: 'command', command: { name: 'end' }, by: message.author, place: room.state.place });
    return this.start({ ...start, message, thread: false }, cause);
  }

  /** Withdraws the offer that a deleted message was waiting on. */
  dropPendingStart({ channel }: Place, deleted: string): void {
    for (const [ref, { message }] of this.#pendingStarts)
      if (message.id === deleted && message.place.channel === channel) this.#pendingStarts.delete(ref);
  }

  async #offer(start: StartRequest, { state }: Room): Promise<BotMessage> {
    // A new thread is public, and would show the whole channel a topic that was typed in private.
    const isPrivate = await this.#outlet.platform.isPrivateThread?.(start.message.place);
    // From the clock, so that a button from before a restart cannot pick up someone else's offer.
    const ref = Math.max(this.#services.clock.now(), ...[...this.#pendingStarts.keys()].map((key) => key + 1));
    this.#pendingStarts.set(ref, start);
    for (const old of [...this.#pendingStarts.keys()].slice(0, -OFFERS_KEPT)) this.#pendingStarts.delete(old);
    const replace = button('End and replace', { verb: 'replace', room: state.id, ref });
    if (isPrivate) return notice('A room is already open here. Replace it, or use another private thread.', [replace]);
    return notice('A room is already open here. Where should the new one go?', [
      button('New thread', { verb: 'thread', room: state.id, ref }),
      replace,
    ]);
  }

  async #newThread({ message, visible }: StartRequest): Promise<Place> {
    const title = this.#services.mask(message.text) || 'New room';
    if (visible) return this.#outlet.platform.openThread(message.place, message.id, title);
    const anchor = await this.#outlet.announce(message.place, {
      ...notice(`${message.author.name} opened a room in this thread.`),
      title,
    });
    if (anchor.message === undefined) throw new Refusal(`The thread could not be started: ${anchor.refusal}`);
    return this.#outlet.platform.openThread(message.place, anchor.message, title);
  }

  async #context({ place, id }: Message): Promise<Message[]> {
    try {
      return await this.#outlet.platform.context(
        place,
        id,
        place.thread === undefined ? CHANNEL_CONTEXT : THREAD_CONTEXT,
      );
    } catch (error) {
      this.#services.log.warn({ err: error }, 'The room opens without earlier messages, which could not be fetched');
      return [];
    }
  }
}

export function startRequestOf({ options, argument }: Command, message: Message, visible: boolean): StartRequest {
  const { thread, flow, plan, review, implement, ...choices } = options;
  const run = flow === undefined ? undefined : { flow, roles: { plan, review, implement } };
  return { message: { ...message, text: argument }, visible, choices, thread, run };
}
