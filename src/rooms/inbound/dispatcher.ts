import { flowLibrary } from '../../config/flow-files/library.ts';
import type { ChatRequest, Inbox } from '../../platforms/platform.ts';
import { choicesOf } from '../../router/commands/models.ts';
import type { Message, Person, Place } from '../../router/model/chat.ts';
import { notice } from '../../router/model/views.ts';
import { needsApprover, parseAction } from '../../router/questions/button-handlers.ts';
import { messageCause } from '../../store/store.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import { storeFailureNotice } from '../loop/decision-loop.ts';
import type { Room } from '../loop/room.ts';
import { RoomOpener } from '../opening/room-opener.ts';
import { usableTeams } from '../opening/room-setup.ts';
import { refusalNotice } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import type { Reply } from '../reply.ts';
import { hintAtEndedRoom, passToRoomUnder } from '../resuming/ended-rooms.ts';
import { dropKeptMessage, editKeptMessage } from '../resuming/kept-messages.ts';
import { recoverPendingStarts } from '../resuming/pending-answers.ts';
import { findRoomUnder, tellOfLostRoom } from '../resuming/room-under.ts';
import { accessDenial, mayUse, usableWorkspaces } from './access.ts';
import { toLocalTime } from './catch-up-tracker.ts';
import { CommandHandler } from './command-handler.ts';
import { eraseMessage } from './deleted-messages.ts';
import { AccessDenied, DeniedPeople } from './denied-people.ts';
import { asksAnew, editMessage } from './edited-messages.ts';
import { checkLength, classifyInput, InputLimits, Overload } from './input-limits.ts';
import { MessageRouting } from './message-routing.ts';
import { type ParsedInput, parseInput } from './parse-input.ts';
import { inlinePastes } from './pastes.ts';
import { quotesOf } from './quotes.ts';

const VIA_APP =
  'An app sent that message under your name, so it was not run. Write it yourself, or choose Ask the agents in its menu.';

/** Drops repeated and unrelated input, checks access and limits, and passes the rest to a room. Call it in the channel's lane. */
export class Dispatcher {
  readonly #deps: InboundDeps;
  readonly #opener: RoomOpener;
  readonly #commands: CommandHandler;
  readonly #routing: MessageRouting;
  readonly #inputLimits: InputLimits;
  readonly #deniedPeople: DeniedPeople;

  constructor(deps: InboundDeps) {
    this.#deps = deps;
    this.#opener = new RoomOpener(deps);
    this.#commands = new CommandHandler(deps, this.#opener);
    this.#inputLimits = new InputLimits(deps.registry, deps.services);
    this.#routing = new MessageRouting(deps, this.#opener, this.#commands, this.#inputLimits);
    this.#deniedPeople = new DeniedPeople(deps.services);
  }

  /**
   * Handles a message, and resolves to whether it concerned the bot. `fetched` marks a message that was read from history.
   * `once` tells a repeat, if the message's own cause does not.
   */
  async message(message: Message, fetched = false, once?: string): Promise<boolean> {
    const { registry, sender, services } = this.#deps;
    const { place, author, id } = message;
    if (message.fromBot) return false;
    const room = await registry.openAt(place);
    const timed = { ...message, at: toLocalTime(sender.platform, message.at) };
    if (!(await this.#routing.concerns(timed, room))) return hintAtEndedRoom(this.#deps, message);
    const cause = messageCause(place, id);
    const answer = (view: Reply): void => sender.postPrivately(place, author, view);
    const work = async (): Promise<Reply | undefined> => {
      const denied = await accessDenial(this.#deps, message);
      if (denied) throw await this.#deniedPeople.denyMessage(message, denied);
      if (fetched && (await this.#deniedPeople.wasDenied(message))) throw new AccessDenied(undefined);
      // Catching up knows an edited message only by its own cause.
      if (once && !(await services.store.handled(cause))) await services.store.setTrace(cause, {});
      const input = parseInput('message', timed);
      const mayAnswer = this.#admit(input, room);
      if (message.viaApp) return notice(VIA_APP);
      // A paste changes the text: it may be a command's topic, or make the message no command.
      const view = await this.#route(parseInput('message', await inlinePastes(sender, input.message)), room, cause);
      return mayAnswer ? view : undefined;
    };
    // The author of a fetched message was told when it first failed.
    const ifUnstored = fetched ? null : 'Your message is read by itself once it can be stored.';
    await this.#handleOnce(once ?? cause, answer, () => services.drain.withNotice(cause, author, work), ifUnstored);
    return true;
  }

  /** Handles a slash command, or a click on the button whose action is `text`. */
  request(kind: 'command' | 'click', request: ChatRequest, text: string): Promise<void> {
    const action = kind === 'click' ? parseAction(text) : undefined;
    return this.#handleRequest(request, action !== undefined && needsApprover(action), async (message, cause) => {
      const input = parseInput(kind, { ...message, text });
      const mayAnswer = this.#admit(input, undefined);
      const view = await this.#route(input, undefined, cause);
      return mayAnswer ? view : undefined;
    });
  }

  /** Handles "Ask the agents": the room that the message belongs to takes it, or else a new one in its thread. */
  askAbout(request: ChatRequest, target: Message): Promise<void> {
    const { registry } = this.#deps;
    return this.#handleRequest(request, false, async (asking, cause) => {
      const { id, place } = target;
      const thread = { ...place, thread: request.direct ? place.thread : (place.thread ?? id) };
      const room = await registry.openAt(thread);
      const quotes = quotesOf('reply', target);
      const where = room?.state.place.thread === undefined ? place : room.state.place;
      const message = { ...asking, id, place: where, text: 'Look into this message.', replyTo: id, quotes };
      this.#admit({ kind: 'message', message }, room);
      const under = await findRoomUnder(this.#deps, { ...message, place: thread }, room);
      if (under && 'state' in under) return passToRoomUnder(this.#deps, under.state, { ...message, place }, cause);
      if (room) return this.#routing.route({ kind: 'message', message }, room, cause);
      if (under) tellOfLostRoom(this.#deps, message, under.lost, room);
      return this.#opener.start({ message, visible: true, choices: {}, thread: !request.direct }, cause);
    });
  }

  /**
   * Handles an input from the control API, whose callers need not be on `allow`. Resolves to the private reply. A
   * limit throws, and leaves no record, so that the caller can try again with the same id.
   */
  async apiInput(input: ParsedInput): Promise<Reply | undefined> {
    const { registry, services } = this.#deps;
    const { place, id, text, run } = input.message;
    const cause = messageCause(place, id);
    const room = await registry.openAt(place);
    if (!(await services.store.handled(cause))) {
      checkLength(run?.target ?? text);
      this.#admit(input, room);
    }
    let answer: Reply | undefined;
    const work = (): Promise<Reply | undefined> => this.#route(input, room, cause);
    const noticed = (): Promise<Reply | undefined> => services.drain.withNotice(cause, input.message.author, work);
    await this.#handleOnce(cause, (view) => (answer = view), noticed);
    return answer;
  }

  /** Resolves to whether the edit made the message one for the bot. */
  async edited(message: Message): Promise<boolean> {
    const { place, id, editedAt = 0 } = message;
    if (await editKeptMessage(this.#deps, message)) return false;
    if (await asksAnew(this.#deps, message))
      return this.message({ ...message, at: editedAt }, false, `${messageCause(place, id)}/edited/${editedAt}`);
    await editMessage(this.#deps, message);
    return false;
  }

  async deleted(channel: Place, message: string): Promise<void> {
    await dropKeptMessage(this.#deps, channel, message);
    return eraseMessage(this.#deps, channel, message);
  }

  /** Carries on with the channel's pending starts after a restart. */
  recover(channel: Place): Promise<void> {
    return recoverPendingStarts(this.#deps, this.#opener, channel);
  }

  async suggest(author: Person, place: Place, kind: Parameters<Inbox['suggest']>[2]): Promise<string[]> {
    const { config } = this.#deps.services;
    const host = inventoryForNewRoom(this.#deps.services, {});
    if (await accessDenial(this.#deps, { author, place })) return [];
    if (kind === 'flow') return [...flowLibrary(config.file).keys()];
    if (kind === 'seat' || kind === 'model') {
      const state = (await this.#deps.registry.openAt(place))?.state;
      const isShown = state && (await mayUse(this.#deps, { author, place }, state.settings));
      const seats = isShown ? state.seats : [];
      if (kind === 'seat') return seats.map(({ name }) => name);
      return choicesOf(seats).map(({ seat, model }) => `${seat.name} ${model}`);
    }
    const isUsable = await usableWorkspaces(this.#deps, { author, place });
    return {
      agent: host.agents().map(({ agent }) => agent),
      team: usableTeams(config, isUsable),
      workspace: host
        .workspaces()
        .map(({ name }) => name)
        .filter(isUsable),
    }[kind];
  }

  async #handleRequest(
    request: ChatRequest,
    toApprove: boolean,
    work: (message: Message, cause: string) => Promise<Reply | undefined>,
  ): Promise<void> {
    const { sender, services } = this.#deps;
    const { id, place, author, direct, links } = request;
    const cause = `request/${place.platform}/${id}`;
    const answer = (view: Reply): void => sender.respondPrivately((masked) => request.respond(masked), view);
    const checked = async (): Promise<Reply | undefined> => {
      const denied = await accessDenial(this.#deps, request, toApprove);
      if (denied) throw this.#deniedPeople.denyRequest(author, cause, denied);
      const flags = { direct, fromBot: false, mentionsBot: true, opensWithMention: false };
      return work({ id, place, author, at: services.clock.now(), text: '', links, ...flags }, cause);
    };
    // The platform has acknowledged the request already and will not send it again; its author has been told.
    await this.#handleOnce(cause, answer, () => services.drain.withNotice(cause, author, checked)).catch(
      (err: unknown) => services.log.error({ err }, 'A command or click was not carried out'),
    );
  }

  /** Throws an `Overload` for an input that is over a limit. Returns whether to answer the input. */
  #admit(input: ParsedInput, room: Room | undefined): boolean {
    return this.#inputLimits.admit(input.message, classifyInput(input, room?.state), room?.state);
  }

  async #route(input: ParsedInput, room: Room | undefined, cause: string): Promise<Reply | undefined> {
    const { message } = input;
    if (input.kind === 'message') return this.#routing.route(input, room, cause);
    if (input.kind === 'command') {
      const { parsed } = input;
      return 'error' in parsed ? notice(parsed.error) : this.#commands.command(parsed.command, message, false, cause);
    }
    if (!input.action) return notice('That button no longer works.');
    return this.#commands.click(input.action, message, cause);
  }

  /** Runs `work` unless its cause has been handled. `ifUnstored` is what the author is told if the store fails. */
  async #handleOnce(
    cause: string,
    answer: (view: Reply) => void,
    work: () => Promise<Reply | undefined>,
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
