import { SETUP_PATHS_BY_TYPE } from '../../agents/trust/trusted-copy.ts';
import { flowLibrary } from '../../config/flow-files/library.ts';
import { NO_ROOM } from '../../router/commands/handlers.ts';
import { type Command, helpMessage } from '../../router/commands/parser.ts';
import { LONGEST_TEXT } from '../../router/commit-text/commit-text.ts';
import { editsText } from '../../router/commit-text/edit-text.ts';
import type { RoomCommand } from '../../router/inputs.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import { type ButtonAction, button } from '../../router/model/buttons.ts';
import type { Message } from '../../router/model/chat.ts';
import { EXPORT_FORMATS } from '../../router/model/settings.ts';
import { type BotMessage, LONGEST_REASON, notice } from '../../router/model/views.ts';
import { isSentToApprovers, needsApprover, takesReason } from '../../router/questions/button-handlers.ts';
import { memoryOf, type RoomState } from '../../router/state.ts';
import { accessWords, joinWithDots } from '../../router/text/format.ts';
import { currentSetupLines } from '../../router/text/format-setup.ts';
import { findSeat, fold } from '../../router/text/names.ts';
import { withoutUnseen } from '../../router/text/without-unseen.ts';
import { messageCause } from '../../store/store.ts';
import { inventoryOf } from '../host-lookup.ts';
import type { Room } from '../loop/room.ts';
import { memoryCommand } from '../memory/memory-command.ts';
import { type RoomOpener, startRequestOf } from '../opening/room-opener.ts';
import { seatFor } from '../opening/room-setup.ts';
import { Refusal } from '../refusal.ts';
import { type InboundDeps, orStartAnew } from '../registry.ts';
import type { Reply } from '../reply.ts';
import { answerPendingStart } from '../resuming/pending-answers.ts';
import { isStartVerb } from '../resuming/pending-starts.ts';
import { resumeByClick, resumeById, resumeRoom } from '../resuming/resume.ts';
import { findRoomUnder } from '../resuming/room-under.ts';
import { withScoreboard } from '../scoreboard/show-scores.ts';
import { ListCommand } from '../search/list-command.ts';
import { usageCommand } from '../usage-command.ts';
import { type Actor, checkRoomAccess, mayApprove, maySee, mayUse, usableWorkspaces } from './access.ts';
import { runMessageMiddleware } from './middleware.ts';
import { startedLater } from './stored-messages.ts';

const MAX_THREAD_BUTTONS = 20;

/** Carries out commands and clicks from people who are allowed. Each resolves to the private reply, if any. */
export class CommandHandler {
  readonly #deps: InboundDeps;
  readonly #opener: RoomOpener;
  readonly #list: ListCommand;

  constructor(deps: InboundDeps, opener: RoomOpener) {
    this.#deps = deps;
    this.#opener = opener;
    this.#list = new ListCommand(deps);
  }

  /** Runs the command that came in `message`. `visible` is false for a slash command. */
  async command(command: Command, message: Message, visible: boolean, cause: string): Promise<Reply | undefined> {
    const { registry } = this.#deps;
    const { place, author: by } = message;
    const { name, argument } = command;
    if (name === 'help') return helpMessage(place);
    if (name === 'usage') return this.#usage(command, message);
    if (name === 'memory') return memoryCommand(this.#deps, argument, { message, visible, cause });
    if (name === 'list') return this.#list.run(argument, message);
    if (name === 'start' || name === 'run') return this.#opener.start(startRequestOf(command, message, visible), cause);
    if (name === 'resume' && argument !== '') return resumeById(this.#deps, argument, { message, visible }, cause);
    let room = await registry.openAt(place);
    const under = await findRoomUnder(this.#deps, message, room);
    if (under && 'lost' in under) return notice(orStartAnew(under.lost));
    if (under) room = await registry.load(place, under.state.id);
    if (name === 'agents') {
      const usable = room && (await mayUse(this.#deps, message, room.state.settings)) ? room : undefined;
      return withScoreboard(this.#deps, message, usable?.state, this.#listAgents(usable));
    }
    const check = (state: RoomState): Promise<void> => checkRoomAccess(this.#deps, message, state);
    if (room) await check(room.state);
    else if (name === 'resume' || name === 'export') room = await registry.loadEnded(place, { check });
    if (!room) return this.#noRoomNotice(name, message);
    if (name === 'resume') return resumeRoom(this.#deps, room.state, { message, visible }, cause);

    let roomCommand: RoomCommand;
    if (name === 'add') roomCommand = { name, seat: seatFor(this.#agentsFor(room), argument, room.state.seats) };
    else if (name === 'export')
      roomCommand = { name, format: EXPORT_FORMATS.find((format) => format === argument.toLowerCase()) ?? 'md' };
    else if (name === 'model') roomCommand = { name, typed: argument };
    else roomCommand = name === 'remove' ? { name, seat: argument } : { name };
    return room.submit({ type: 'command', command: roomCommand, by, place }, cause);
  }

  async click(action: ButtonAction, actor: Message, cause: string): Promise<BotMessage | undefined> {
    checkReason(action);
    const { author: by, place, direct } = actor;
    const { verb, ref = 0, room: id } = action;
    const { registry } = this.#deps;
    let room = registry.openById(id);
    if (isStartVerb(verb)) return answerPendingStart(this.#deps, this.#opener, { ...action, verb }, actor);
    const check = (state: RoomState): Promise<void> => checkRoomAccess(this.#deps, actor, state);
    if (verb === 'resume') return resumeByClick(this.#deps, id, actor, cause);
    if (verb === 'transcript' || verb === 'remember') room ??= await registry.loadEnded(place, { id, check });
    const elsewhere = room?.state.place.channel !== place.channel;
    if (!room || (elsewhere && !(direct && isSentToApprovers(action))))
      return notice('That room has ended, so nothing changed.');
    const inRoom = elsewhere ? { author: by, place: room.state.place } : actor;
    await checkRoomAccess(this.#deps, inRoom, room.state);
    if ((elsewhere || needsApprover(action)) && !(await mayApprove(this.#deps, inRoom, room.state.settings)))
      return notice(`Only an approver of this room's workspace can answer that. Your id is \`${by.id}\`.`);
    const text = action.reason && editsText(action) ? withoutUnseen(action.reason) || action.reason : action.reason;
    const reason = text && (await this.#screen({ ...actor, place: inRoom.place, text }, id));
    // The room may have moved since it posted the button.
    if (verb === 'transcript' && place.thread !== room.state.place.thread)
      return room.submit({ type: 'command', command: { name: 'export', format: 'md' }, by, place }, cause);
    if (verb === 'send') await this.#noteSent(room, ref);
    return room.submit({ type: 'click', action: { ...action, reason }, by }, cause);
  }

  /** Keeps an edit of the message from running it again. */
  async #noteSent(room: Room, entry: number): Promise<void> {
    const { id, place } = room.state;
    const { message } = (await room.entry(entry)) ?? {};
    if (message !== undefined)
      await this.#deps.services.store.setTrace(startedLater(messageCause(place, message)), { room: id });
  }

  /** Plugins see a reason as they see a message. It is masked before the room quotes it, which could break a secret up. */
  async #screen(reason: Message, room: string): Promise<string> {
    const { services } = this.#deps;
    const { text } = await runMessageMiddleware(services, reason, room);
    if (text.trim() === '') throw new Refusal('A plugin left nothing of your reason, so nothing changed.');
    return services.mask(text.trim());
  }

  /** Whether a mention is meant as a command. `add tests`, `remove it` and `run the tests` are requests to the agents. */
  isIntended({ name, argument, options }: Command, room: Room | undefined): boolean {
    if (name === 'run') return this.isFlow(options.flow ?? '');
    if (name !== 'add' && name !== 'remove') return true;
    const wanted = argument.replace(/^@/, '').split(':')[0] ?? '';
    const configured = this.#agentsFor(room).some(({ agent }) => fold(agent) === fold(wanted));
    return configured || findSeat(room?.state.seats ?? [], wanted) !== undefined;
  }

  isFlow(name: string): boolean {
    return flowLibrary(this.#deps.services.config.file).has(name.toLowerCase());
  }

  async #usage(command: Command, message: Message): Promise<BotMessage> {
    const approver = await mayApprove(this.#deps, message, {});
    const isUsable = await usableWorkspaces(this.#deps, message);
    return usageCommand(this.#deps.services, command, message, { approver, maySee: isUsable });
  }

  #agentsFor(room: Room | undefined): AgentProfile[] {
    return inventoryOf(this.#deps.services, room?.state).agents();
  }

  #listAgents(room: Room | undefined): BotMessage {
    const seats = room?.state.seats ?? [];
    const seated = seats.flatMap((seat) => [
      joinWithDots(`\`${seat.name}\``, seat.type, accessWords(seat)),
      ...(room ? this.#setupOf(room.state, seat) : []).map((line) => `– ${line}`),
    ]);
    const others = this.#agentsFor(room)
      .filter(({ agent }) => !seats.some((seat) => seat.name === agent))
      .map((profile) => joinWithDots(`\`${profile.agent}\``, profile.type, accessWords(profile)));
    const lines = [
      ...(room ? ['In this room:', ...seated] : []),
      ...(others.length > 0 ? [room ? 'To add with `/room add AGENT`:' : 'Agents on this host:', ...others] : []),
    ];
    return notice(lines.join('\n') || 'This host has no agents. Install an agent CLI or list `agents` in the config.');
  }

  #setupOf(state: RoomState, { name: seat, type }: RoomState['seats'][number]): string[] {
    const { setup } = memoryOf(state, seat);
    const workspaces = inventoryOf(this.#deps.services, state).workspaces();
    const workspace = workspaces.find(({ name }) => name === state.settings.workspace);
    return currentSetupLines(setup, workspace, Object.hasOwn(SETUP_PATHS_BY_TYPE, type));
  }

  /** The channel's open rooms that this person may use. That a private room exists is not revealed. */
  async #roomsFor(actor: Actor): Promise<Room[]> {
    const rooms = this.#deps.registry.openIn(actor.place.channel);
    const visible = await Promise.all(rooms.map(({ state }) => maySee(this.#deps, actor, state)));
    return rooms.filter((_, index) => visible[index]);
  }

  async #noRoomNotice(name: Command['name'], actor: Actor): Promise<BotMessage> {
    const threads = actor.place.thread === undefined ? (await this.#roomsFor(actor)).slice(-MAX_THREAD_BUTTONS) : [];
    if (threads.length === 0) return notice(NO_ROOM);
    if (name !== 'end') {
      return notice(
        `This channel has no room of its own. For a room in a thread, write \`@Roomful ${name}\` in that thread.`,
      );
    }
    const buttons = threads.map(({ state }) => {
      const topic = this.#deps.services.mask(state.topic).replace(/\s+/g, ' ') || 'New room';
      const shortTopic = topic.length > 50 ? `${topic.slice(0, 50).toWellFormed()}…` : topic;
      return button(`End: ${shortTopic}`, { verb: 'end', room: state.id });
    });
    return notice('This channel has no room of its own, but its threads do. Which one should end?', buttons);
  }
}

function checkReason(action: ButtonAction): void {
  if (action.reason === undefined) return;
  if (!takesReason(action))
    throw new Refusal('Only Deny and Request changes take a reason, so nothing changed. Answer without one.');
  const { length } = Array.from(action.reason);
  if (length <= (editsText(action) ? LONGEST_TEXT : LONGEST_REASON)) return;
  if (editsText(action))
    throw new Refusal(`That text has ${length} characters, and the limit is ${LONGEST_TEXT}, so nothing changed.`);
  throw new Refusal(
    `That reason has ${length.toLocaleString('en')} characters, and the limit is ${LONGEST_REASON.toLocaleString('en')}, so nothing changed. Shorten it, and write the rest as a message.`,
  );
}
