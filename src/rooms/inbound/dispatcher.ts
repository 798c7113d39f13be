import { flowLibrary } from '../../config/flow-files/library.ts';
import { type ChatRequest, DeliveryError, type Inbox } from '../../platforms/platform.ts';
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
import { Refusal } from '../opening/room-setup.ts';
import type { Sender } from '../outbox/sender.ts';
import type { RoomRegistry } from '../registry.ts';
import type { Services } from '../services.ts';
import { accessDenial } from './access.ts';
import { toLocalTime } from './catch-up-tracker.ts';
import { CommandHandler } from './command-handler.ts';
import { eraseMessage, findStoredMessage } from './deleted-messages.ts';
import { AccessDenied, DeniedPeople } from './denied-people.ts';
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
import { runEditMiddleware, runMessageMiddleware } from './middleware.ts';
import { inlinePastes } from './pastes.ts';

/** What the text of a message, a command or a click says. A message has `parsed` only if it spells a command. */
export type ParsedInput =
  | { kind: 'message'; parsed?: ParseResult }
  | { kind: 'command'; parsed: ParseResult }
  | { kind: 'click'; action?: ButtonAction };

/** A message, a command or a click that came through the control API. */
export type ApiInput = ParsedInput & { message: StartRequest['message'] };

/** Takes in what people do: drops repeats and chatter, checks access, and finds the room. Call it in the channel's lane. */
export class Dispatcher {
  readonly #registry: RoomRegistry;
  readonly #outlet: Sender;
  readonly #services: Services;
  readonly #opener: RoomOpener;
  readonly #desk: CommandHandler;
  readonly #intake: InputLimits;
  readonly #strangers: DeniedPeople;

  constructor(registry: RoomRegistry, outlet: Sender, services: Services) {
    this.#registry = registry;
    this.#outlet = outlet;
    this.#services = services;
    this.#opener = new RoomOpener(registry, outlet, services);
    this.#desk = new CommandHandler(registry, this.#opener, outlet.platform, services);
    this.#intake = new InputLimits(registry, services);
    this.#strangers = new DeniedPeople(services);
  }

  /** Resolves to whether the message concerned the bot. `fetched` marks one that was read from history. */
  async message(message: Message, fetched = false): Promise<boolean> {
    const { place, author, id } = message;
    if (message.fromBot) return false;
    const room = await this.#registry.openAt(place);
    const addressed = message.mentionsBot || message.direct;
    if (!addressed && !room) return false;
    const cause = messageCause(place, id);
    const answer = (panel: BotMessage): void => this.#outlet.postPrivately(place, author, panel);
    const work = async (): Promise<BotMessage | undefined> => {
      const denied = await accessDenial(this.#services.config, this.#outlet.platform, author, place);
      if (denied) throw await this.#strangers.denyMessage(message, denied);
      if (fetched && (await this.#strangers.wasDenied(message))) throw new AccessDenied(undefined);
      const dated = { ...message, at: toLocalTime(this.#outlet.platform, message.at) };
      const parsed = findCommand(message.text, message.mentionsBot);
      return this.#limited(dated, classifyMessage(message, parsed, room?.state), room, async () => {
        const whole = await inlinePastes(this.#outlet, dated);
        // A paste adds to the text, as the topic of a command or as what makes it no command.
        return this.#hear(whole, whole.pasted ? findCommand(whole.text, whole.mentionsBot) : parsed, room, cause);
      });
    };
    // Its author was told when it first failed.
    await this.#once(cause, answer, work, fetched ? null : 'Your message is read by itself once it can be stored.');
    return true;
  }

  command(request: ChatRequest, text: string): Promise<void> {
    const parsed = parseCommand(text);
    return this.#request(request, classifyCommand(parsed), false, async (cause) => {
      if ('error' in parsed) return notice(parsed.error);
      const { id, place, author, direct } = request;
      const at = this.#services.clock.now();
      const message = {
        id,
        place,
        author,
        direct,
        at,
        text,
        fromBot: false,
        mentionsBot: true,
        opensWithMention: false,
      };
      return this.#desk.command(parsed.command, message, false, cause);
    });
  }

  click(request: ChatRequest, text: string): Promise<void> {
    const action = parseAction(text);
    return this.#request(
      request,
      classifyClick(action),
      action !== undefined && needsApprover(action),
      async (cause) =>
        action
          ? this.#desk.click(action, request.author, request.place, cause)
          : notice('That button no longer works.'),
    );
  }

  /**
   * Takes what comes through the control API, whose callers need no place on `allow`. Resolves to the private answer. A
   * limit throws, and leaves no record, so that the caller can try again with the same id.
   */
  async apiInput(input: ApiInput): Promise<BotMessage | undefined> {
    const { message } = input;
    const { place, author, id, text } = message;
    const cause = messageCause(place, id);
    const room = await this.#registry.openAt(place);
    if (!(await this.#services.store.handled(cause))) {
      checkLength(message.run?.target ?? text);
      this.#intake.admit(message, classifyApiInput(input, room), room?.state);
    }
    const work = async (): Promise<BotMessage | undefined> => {
      if (input.kind === 'message') return this.#hear(message, input.parsed, room, cause);
      if (input.kind === 'click') return input.action && this.#desk.click(input.action, author, place, cause);
      const { parsed } = input;
      return 'error' in parsed ? notice(parsed.error) : this.#desk.command(parsed.command, message, false, cause);
    };
    let answer: BotMessage | undefined;
    await this.#once(cause, (panel) => (answer = panel), work);
    return answer;
  }

  async amended(channel: Place, message: string, text: string | undefined): Promise<void> {
    if (text === undefined) {
      this.#opener.dropPendingStart(channel, message);
      return eraseMessage(this.#registry, this.#services, channel, message);
    }
    const heard = await findStoredMessage(this.#services.store, channel, message);
    const room = this.#registry.openById(heard?.room);
    const entry = heard && (await room?.entry(heard.entry));
    if (!room || !entry) return;
    try {
      await room.submit({
        type: 'edited',
        entry,
        typed: text && (await runEditMiddleware(this.#services, room.state, entry, text)),
      });
    } catch (error) {
      const [panel, place] = [explain(error), { ...channel, thread: entry.thread }];
      // The transcript has only the author's name, which two people may share.
      const [author, namesake] = room.state.members.filter(({ name }) => name === entry.name);
      if (author && !namesake) this.#outlet.postPrivately(place, author, panel);
      else this.#outlet.later(this.#outlet.announce(place, { ...panel, text: `${entry.name}: ${panel.text}` }));
    }
  }

  async suggest(author: Person, place: Place, kind: Parameters<Inbox['suggest']>[2]): Promise<string[]> {
    const { config } = this.#services;
    const host = inventoryForNewRoom(this.#services, {});
    if (await accessDenial(config, this.#outlet.platform, author, place)) return [];
    if (kind === 'flow') return [...flowLibrary(config.file).keys()];
    if (kind === 'seat') return (await this.#registry.openAt(place))?.state.seats.map(({ name }) => name) ?? [];
    return {
      agent: host.agents().map(({ agent }) => agent),
      team: [...config.teams.keys()],
      workspace: host.workspaces().map(({ name }) => name),
    }[kind];
  }

  async #hear(
    message: Message,
    parsed: ParseResult | undefined,
    room: Room | undefined,
    cause: string,
  ): Promise<BotMessage | undefined> {
    const { place, text, replyTo } = message;
    checkLength(text);
    const command = parsed && 'command' in parsed ? parsed.command : undefined;
    const slash = text.trimStart().startsWith('/');
    const meant = command && (slash || this.#desk.isIntended(command, room));
    const age = this.#services.clock.now() - message.at;
    if (age > TOO_LATE_MS && (meant || !room)) {
      const late = `You wrote ${duration(age)} ago, while Roomful was offline, so it was not run. If you still want it, write it again.`;
      if (this.#intake.isFirstNotice(`late/${place.channel}`, message.author))
        this.#outlet.later(this.#outlet.announce(place, { ...notice(late), ping: [message.author] }));
      return undefined;
    }
    if (parsed && 'error' in parsed && (slash || parsed.subject === undefined || this.#desk.isFlow(parsed.subject)))
      return notice(parsed.error);
    if (meant) return this.#desk.command(command, message, true, cause);
    if (!room)
      return !message.to && /^help[.!?]?$/i.test(text.trim())
        ? helpMessage(place)
        : this.#opener.start({ message, visible: true, choices: {} }, cause);

    const target = replyTo === undefined ? undefined : await this.#services.store.trace(messageCause(place, replyTo));
    // No plugin may stand between a person and stopping a turn.
    const stops = !message.to && age <= TOO_LATE_MS && room.state.turns.length > 0 && isStop(text);
    const screened = stops ? message : await runMessageMiddleware(this.#services, message, room.state.id);
    return room.submit(
      { type: 'message', message: screened, repliesTo: target?.room === room.state.id ? target.seat : undefined },
      cause,
    );
  }

  async #request(
    request: ChatRequest,
    weight: InputClass,
    toApprove: boolean,
    work: (cause: string) => Promise<BotMessage | undefined>,
  ): Promise<void> {
    const { config, log, clock } = this.#services;
    const { author, place } = request;
    const cause = `request/${request.place.platform}/${request.id}`;
    const answer = (panel: BotMessage): void =>
      this.#outlet.respondPrivately((masked) => request.respond(masked), panel);
    try {
      await this.#once(cause, answer, async () => {
        const denied = await accessDenial(config, this.#outlet.platform, author, place, toApprove);
        if (denied) throw this.#strangers.denyRequest(author, cause, denied);
        return this.#limited({ author, place, at: clock.now() }, weight, undefined, () => work(cause));
      });
    } catch (error) {
      // The platform has acknowledged it already and will not send it again; its author has been told.
      log.error({ err: error }, 'A command or click was not carried out');
    }
  }

  async #limited(
    arrival: LimitedInput,
    weight: InputClass,
    room: Room | undefined,
    work: () => Promise<BotMessage | undefined>,
  ): Promise<BotMessage | undefined> {
    const answered = this.#intake.admit(arrival, weight, room?.state);
    const panel = await work();
    return answered ? panel : undefined;
  }

  async #once(
    cause: string,
    answer: (panel: BotMessage) => void,
    work: () => Promise<BotMessage | undefined>,
    ifUnstored: string | null = 'What you just sent was not taken in.',
  ): Promise<void> {
    const { store } = this.#services;
    try {
      if (await store.handled(cause)) return;
      const panel = await work().catch((error: unknown) =>
        error instanceof Overload && error.repeated ? undefined : explain(error),
      );
      if (!(await store.handled(cause))) await store.setTrace(cause, {});
      if (panel) answer(panel);
    } catch (error) {
      if (error instanceof AccessDenied) return error.panel && answer(error.panel);
      if (ifUnstored) answer(storeFailureNotice(this.#services, error, ifUnstored));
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

function explain(error: unknown): BotMessage {
  if (error instanceof Refusal) return notice(error.message);
  if (error instanceof DeliveryError) return notice(`That did not work: ${error.message}`);
  throw error;
}
