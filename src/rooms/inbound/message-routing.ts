import { helpMessage } from '../../router/commands/parser.ts';
import { runningFlow } from '../../router/flows/flow.ts';
import { TOO_LATE_MS } from '../../router/messages/late-messages.ts';
import { isStop } from '../../router/messages/person-message.ts';
import type { Message } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { duration } from '../../router/text/format.ts';
import { isThanks } from '../../router/text/thanks.ts';
import { messageCause } from '../../store/store.ts';
import type { Room } from '../loop/room.ts';
import { settleKeys } from '../opening/message-keys.ts';
import type { RoomOpener } from '../opening/room-opener.ts';
import type { InboundDeps } from '../registry.ts';
import type { Reply } from '../reply.ts';
import { isAddressed, passToRoomUnder } from '../resuming/ended-rooms.ts';
import { findRoomUnder, tellOfLostRoom } from '../resuming/room-under.ts';
import { UnfinishedRooms } from '../resuming/unfinished-rooms.ts';
import { leftOutRefusal, mayUse } from './access.ts';
import type { CommandHandler } from './command-handler.ts';
import { contextForOpenRoom } from './context.ts';
import { checkLength, type InputLimits } from './input-limits.ts';
import { runMessageMiddleware } from './middleware.ts';
import type { MessageInput } from './parse-input.ts';
import { type Gathered, withWarning } from './passed-context.ts';

/** Decides where a message from someone who is allowed goes. `room` is always the open room of the message's place. */
export class MessageRouting {
  readonly #deps: InboundDeps;
  readonly #opener: RoomOpener;
  readonly #commands: CommandHandler;
  readonly #inputLimits: InputLimits;
  readonly #unfinished: UnfinishedRooms;

  constructor(deps: InboundDeps, opener: RoomOpener, commands: CommandHandler, inputLimits: InputLimits) {
    this.#deps = deps;
    this.#opener = opener;
    this.#commands = commands;
    this.#inputLimits = inputLimits;
    this.#unfinished = new UnfinishedRooms(deps, opener);
  }

  /** Whether a message is the bot's business at all. */
  async concerns(message: Message, room: Room | undefined): Promise<boolean> {
    if (room || isAddressed(message)) return true;
    return (await this.#unfinished.claim({ message, visible: true, choices: {} }, room)) !== undefined;
  }

  /** The first rule that fits takes the message. Resolves to the private reply, if any. */
  async route(input: MessageInput, room: Room | undefined, cause: string): Promise<Reply | undefined> {
    checkLength(input.message.text);
    const { request, parsed } = await settleKeys(this.#deps, this.#onlyIfIntended(input, room), room);
    const { message } = request;
    // A room keeps a late message and asks about it. Where no room would, its author is told.
    const isLate = this.#ageOf(message) > TOO_LATE_MS;

    // 1. A command, keys that ask for a new room, or a mistake in either.
    if (parsed && isLate) return this.#tellTooLate(message);
    if (parsed && 'error' in parsed) return notice(parsed.error);
    if (parsed) return this.#commands.command(parsed.command, message, true, cause);
    if (!room && !message.to && /^help[.!?]?$/i.test(message.text.trim())) return helpMessage(message.place);

    // 2. An answer to a room that closed while it waited, or a message to keep for Continue or New room.
    const take = await this.#unfinished.claim(request, room);
    if (take) return take(cause);

    // 3. A mention under a message of another room.
    const under = isAddressed(message) ? await findRoomUnder(this.#deps, message, room) : undefined;
    if (under && 'state' in under) {
      // A flow asks nothing about a late message, and may go on once its room is open.
      if (isLate && !under.state.open && runningFlow(under.state)) return this.#tellTooLate(message);
      return passToRoomUnder(this.#deps, under.state, message, cause);
    }
    if (under && isThanks(message.text)) return undefined;

    // 4. The room of the place, or else a new one.
    if (!room && isLate) return this.#tellTooLate(message);
    if (under) tellOfLostRoom(this.#deps, message, under.lost, room);
    return room ? this.#passTo(room, message, cause) : this.#opener.start(request, cause);
  }

  /** Drops the command that an ordinary request happens to spell, as `add tests` or `run the tests` does. */
  #onlyIfIntended(input: MessageInput, room: Room | undefined): MessageInput {
    const { message, parsed } = input;
    if (!parsed || message.text.trimStart().startsWith('/')) return input;
    const isIntended =
      'command' in parsed
        ? this.#commands.isIntended(parsed.command, room)
        : parsed.subject === undefined || this.#commands.isFlow(parsed.subject);
    return isIntended ? input : { kind: 'message', message };
  }

  async #passTo(room: Room, message: Message, cause: string): Promise<BotMessage | undefined> {
    const { services } = this.#deps;
    const { place, text, replyTo, author } = message;
    if (!(await mayUse(this.#deps, message, room.state.settings))) {
      // Others in the channel talk among themselves, but someone who has written in the room expects an answer.
      const wasMember = room.state.members.some(({ id }) => id === author.id);
      const addressed = message.mentionsBot || message.direct || message.repliesToBot;
      if (addressed || (wasMember && this.#inputLimits.isFirstNotice(`left-out/${room.state.id}`, author)))
        throw leftOutRefusal(message);
      return undefined;
    }
    const target = replyTo === undefined ? undefined : await services.store.trace(messageCause(place, replyTo));
    // No plugin may stand between a person and stopping a turn.
    const stops = !message.to && this.#ageOf(message) <= TOO_LATE_MS && room.state.turns.length > 0 && isStop(text);
    const { warning, ...gathered }: Gathered = stops
      ? { message, context: [] }
      : await contextForOpenRoom(this.#deps, await runMessageMiddleware(services, message, room.state.id), room);
    const repliesTo = target?.room === room.state.id ? target.seat : undefined;
    return withWarning(await room.submit({ type: 'message', ...gathered, repliesTo }, cause), warning);
  }

  #ageOf({ at }: Message): number {
    return this.#deps.services.clock.now() - at;
  }

  #tellTooLate(message: Message): undefined {
    const { sender, background } = this.#deps;
    const { place, author } = message;
    const text = `You wrote ${duration(this.#ageOf(message))} ago, while Roomful was offline, so it was not run. If you still want it, write it again.`;
    if (this.#inputLimits.isFirstNotice(`late/${place.channel}`, author))
      background.add(sender.announce(place, { ...notice(text), ping: [author] }));
    return undefined;
  }
}
