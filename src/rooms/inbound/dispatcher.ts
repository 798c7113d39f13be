import { flowLibrary } from '../../config/flow-files/library.ts';
import type { ChatRequest, Inbox } from '../../platforms/platform.ts';
import { findCommand, helpMessage, type ParseResult, parseCommand } from '../../router/commands/parser.ts';
import { isStop, TOO_LATE_MS } from '../../router/messages/person-message.ts';
import { type ButtonAction } from '../../router/model/buttons.ts';
import type { Message, Person, Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { needsApprover, parseAction } from '../../router/questions/button-handlers.ts';
import { duration } from '../../router/text/format.ts';
import { messageCause } from '../../store/store.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import { storeFailureNotice } from '../loop/decision-loop.ts';
import type { Room } from '../loop/room.ts';
import { RoomOpener, type StartRequest } from '../opening/room-opener.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { refusalNotice } from '../refusal.ts';
import type { RoomRegistry } from '../registry.ts';
import { accessDenial } from './access.ts';
import { toLocalTime } from './catch-up-tracker.ts';
import { CommandHandler } from './command-handler.ts';
import { eraseMessage } from './deleted-messages.ts';
import { AccessDenied, DeniedPeople } from './denied-people.ts';
import { editMessage } from './edited-messages.ts';
import {
  checkLength,
  classifyClick,
  classifyCommand,
  classifyMessage,
  type InputClass,
  InputLimits,
  type LimitedInput,
  Overload,
} from './input-limits.ts';
import { runMessageMiddleware } from './middleware.ts';
import { inlinePastes } from './pastes.ts';

/** What the text of a message, a command or a click says. A message has `parsed` only if it spells a command. */
export type ParsedInput =
  | { kind: 'message'; parsed?: ParseResult }
  | { kind: 'command'; parsed: ParseResult }
  | { kind: 'click'; action?: ButtonAction };

/** A message, a command or a click that came through the control API. */
export type ApiInput = ParsedInput & { message: StartRequest['message'] };

/** Drops repeated and unrelated input, checks access and limits, and passes the rest to a room. Call it in the channel's lane. */
export class Dispatcher {
  readonly #registry: RoomRegistry;
  readonly #deps: PlatformDeps;
  readonly #opener: RoomOpener;
  readonly #commands: CommandHandler;
  readonly #inputLimits: InputLimits;
  readonly #deniedPeople: DeniedPeople;

  constructor(registry: RoomRegistry, deps: PlatformDeps) {
    this.#registry = registry;
    this.#deps = deps;
    const { sender, services } = deps;
    this.#opener = new RoomOpener(registry, sender, services);
    this.#commands = new CommandHandler(registry, this.#opener, sender.platform, services);
    this.#inputLimits = new InputLimits(registry, services);
    this.#deniedPeople = new DeniedPeople(services);
  }

  /** Handles a message, and resolves to whether it concerned the bot. `fetched` marks a message that was read from history. */
  async message(message: Message, fetched = false): Promise<boolean> {
    const { sender, services } = this.#deps;
    const { place, author, id } = message;
    if (message.fromBot) return false;
    const room = await this.#registry.openAt(place);
    const addressed = message.mentionsBot || message.direct;
    if (!addressed && !room) return false;
    const cause = messageCause(place, id);
    const answer = (view: BotMessage): void => sender.postPrivately(place, author, view);
    const work = async (): Promise<BotMessage | undefined> => {
      const denied = await accessDenial(services.config, sender.platform, author, place);
      if (denied) throw await this.#deniedPeople.denyMessage(message, denied);
      if (fetched && (await this.#deniedPeople.wasDenied(message))) throw new AccessDenied(undefined);
      const dated = { ...message, at: toLocalTime(sender.platform, message.at) };
      const parsed = findCommand(message.text, message.mentionsBot);
      return this.#withinLimits(dated, classifyMessage(message, parsed, room?.state), room, async () => {
        const whole = await inlinePastes(sender, dated);
        // A paste changes the text: it may be a command's topic, or make the message no command.
        const reparsed = whole.pasted ? findCommand(whole.text, whole.mentionsBot) : parsed;
        return this.#routeMessage(whole, reparsed, room, cause);
      });
    };
    // The author of a fetched message was told when it first failed.
    const ifUnstored = fetched ? null : 'Your message is read by itself once it can be stored.';
    await this.#handleOnce(cause, answer, work, ifUnstored);
    return true;
  }

  command(request: ChatRequest, text: string): Promise<void> {
    const parsed = parseCommand(text);
    return this.#handleRequest(request, classifyCommand(parsed), false, async (cause) => {
      if ('error' in parsed) return notice(parsed.error);
      const { id, place, author, direct } = request;
      const at = this.#deps.services.clock.now();
      const flags = { direct, fromBot: false, mentionsBot: true, opensWithMention: false };
      const message = { id, place, author, at, text, ...flags };
      return this.#commands.command(parsed.command, message, false, cause);
    });
  }

  click(request: ChatRequest, text: string): Promise<void> {
    const action = parseAction(text);
    const toApprove = action !== undefined && needsApprover(action);
    return this.#handleRequest(request, classifyClick(action), toApprove, async (cause) =>
      action
        ? this.#commands.click(action, request.author, request.place, cause)
        : notice('That button no longer works.'),
    );
  }

  /**
   * Handles an input from the control API, whose callers need not be on `allow`. Resolves to the private reply. A
   * limit throws, and leaves no record, so that the caller can try again with the same id.
   */
  async apiInput(input: ApiInput): Promise<BotMessage | undefined> {
    const { message } = input;
    const { place, author, id, text } = message;
    const cause = messageCause(place, id);
    const room = await this.#registry.openAt(place);
    if (!(await this.#deps.services.store.handled(cause))) {
      checkLength(message.run?.target ?? text);
      this.#inputLimits.admit(message, classifyApiInput(input, room), room?.state);
    }
    const work = async (): Promise<BotMessage | undefined> => {
      if (input.kind === 'message') return this.#routeMessage(message, input.parsed, room, cause);
      if (input.kind === 'click') return input.action && this.#commands.click(input.action, author, place, cause);
      const { parsed } = input;
      return 'error' in parsed ? notice(parsed.error) : this.#commands.command(parsed.command, message, false, cause);
    };
    let answer: BotMessage | undefined;
    await this.#handleOnce(cause, (view) => (answer = view), work);
    return answer;
  }

  async amended(channel: Place, message: string, text: string | undefined): Promise<void> {
    if (text !== undefined) return editMessage(this.#registry, this.#deps, channel, message, text);
    this.#opener.dropPendingStart(channel, message);
    return eraseMessage(this.#registry, this.#deps.services, channel, message);
  }

  async suggest(author: Person, place: Place, kind: Parameters<Inbox['suggest']>[2]): Promise<string[]> {
    const { config } = this.#deps.services;
    const host = inventoryForNewRoom(this.#deps.services, {});
    if (await accessDenial(config, this.#deps.sender.platform, author, place)) return [];
    if (kind === 'flow') return [...flowLibrary(config.file).keys()];
    if (kind === 'seat') return (await this.#registry.openAt(place))?.state.seats.map(({ name }) => name) ?? [];
    return {
      agent: host.agents().map(({ agent }) => agent),
      team: [...config.teams.keys()],
      workspace: host.workspaces().map(({ name }) => name),
    }[kind];
  }

  async #routeMessage(
    message: Message,
    parsed: ParseResult | undefined,
    room: Room | undefined,
    cause: string,
  ): Promise<BotMessage | undefined> {
    const { sender, background, services } = this.#deps;
    const { place, text, replyTo } = message;
    checkLength(text);
    const command = parsed && 'command' in parsed ? parsed.command : undefined;
    const slash = text.trimStart().startsWith('/');
    const intended = command && (slash || this.#commands.isIntended(command, room));
    const age = services.clock.now() - message.at;
    if (age > TOO_LATE_MS && (intended || !room)) {
      const late = `You wrote ${duration(age)} ago, while Roomful was offline, so it was not run. If you still want it, write it again.`;
      if (this.#inputLimits.isFirstNotice(`late/${place.channel}`, message.author))
        background.add(sender.announce(place, { ...notice(late), ping: [message.author] }));
      return undefined;
    }
    if (parsed && 'error' in parsed && (slash || parsed.subject === undefined || this.#commands.isFlow(parsed.subject)))
      return notice(parsed.error);
    if (intended) return this.#commands.command(command, message, true, cause);
    if (!room)
      return !message.to && /^help[.!?]?$/i.test(text.trim())
        ? helpMessage(place)
        : this.#opener.start({ message, visible: true, choices: {} }, cause);

    const target = replyTo === undefined ? undefined : await services.store.trace(messageCause(place, replyTo));
    // No plugin may stand between a person and stopping a turn.
    const stops = !message.to && age <= TOO_LATE_MS && room.state.turns.length > 0 && isStop(text);
    const passed = stops ? message : await runMessageMiddleware(services, message, room.state.id);
    return room.submit(
      { type: 'message', message: passed, repliesTo: target?.room === room.state.id ? target.seat : undefined },
      cause,
    );
  }

  async #handleRequest(
    request: ChatRequest,
    inputClass: InputClass,
    toApprove: boolean,
    work: (cause: string) => Promise<BotMessage | undefined>,
  ): Promise<void> {
    const { config, log, clock } = this.#deps.services;
    const { author, place } = request;
    const cause = `request/${request.place.platform}/${request.id}`;
    const answer = (view: BotMessage): void =>
      this.#deps.sender.respondPrivately((masked) => request.respond(masked), view);
    try {
      await this.#handleOnce(cause, answer, async () => {
        const denied = await accessDenial(config, this.#deps.sender.platform, author, place, toApprove);
        if (denied) throw this.#deniedPeople.denyRequest(author, cause, denied);
        return this.#withinLimits({ author, place, at: clock.now() }, inputClass, undefined, () => work(cause));
      });
    } catch (error) {
      // The platform has acknowledged it already and will not send it again; its author has been told.
      log.error({ err: error }, 'A command or click was not carried out');
    }
  }

  async #withinLimits(
    input: LimitedInput,
    inputClass: InputClass,
    room: Room | undefined,
    work: () => Promise<BotMessage | undefined>,
  ): Promise<BotMessage | undefined> {
    const mayAnswer = this.#inputLimits.admit(input, inputClass, room?.state);
    const view = await work();
    return mayAnswer ? view : undefined;
  }

  /** Runs `work` unless its cause has been handled. `ifUnstored` is what the author is told if the store fails. */
  async #handleOnce(
    cause: string,
    answer: (view: BotMessage) => void,
    work: () => Promise<BotMessage | undefined>,
    ifUnstored: string | null = 'What you just sent was not taken in.',
  ): Promise<void> {
    const { store } = this.#deps.services;
    try {
      if (await store.handled(cause)) return;
      const view = await work().catch((error: unknown) =>
        error instanceof Overload && error.repeated ? undefined : refusalNotice(error),
      );
      if (!(await store.handled(cause))) await store.setTrace(cause, {});
      if (view) answer(view);
    } catch (error) {
      if (error instanceof AccessDenied) return error.notice && answer(error.notice);
      if (ifUnstored) answer(storeFailureNotice(this.#deps.services, error, ifUnstored));
      throw error;
    }
  }
}

function classifyApiInput(input: ApiInput, room: Room | undefined): InputClass {
  if (input.kind === 'click') return classifyClick(input.action);
  return input.kind === 'command'
    ? classifyCommand(input.parsed)
    : classifyMessage(input.message, input.parsed, room?.state);
}
