import type { FlowRequest } from '../../config/flow-files/load.ts';
import { withoutNullish } from '../../config/value-types.ts';
import type { Command } from '../../router/commands/parser.ts';
import { askedTopic } from '../../router/messages/asked-topic.ts';
import { button } from '../../router/model/buttons.ts';
import type { Message, Place } from '../../router/model/chat.ts';
import type { Budget, Settings } from '../../router/model/settings.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomChoices } from '../../router/state.ts';
import { LONGEST_TARGET } from '../../router/text/prompt.ts';
import { budgetWords, isAbove } from '../../router/turns/budget.ts';
import { isOverdue } from '../../router/turns/waiting.ts';
import { checkRoomAccess, mayApprove, mayUse, usableWorkspaces } from '../inbound/access.ts';
import { contextForNewRoom } from '../inbound/context.ts';
import { runMessageMiddleware } from '../inbound/middleware.ts';
import { withWarning } from '../inbound/passed-context.ts';
import type { Room } from '../loop/room.ts';
import { Refusal } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { addPendingStart } from '../resuming/pending-starts.ts';
import type { Services } from '../services.ts';
import { findStart } from './find-start.ts';
import { setUpFlowWithTarget } from './flow-setup.ts';
import { RACE_FLOW } from './race-setup.ts';
import { configuredBudget, optionsFor, type RoomSetup, type SetupDeps, settingsOf, setUpRoom } from './room-setup.ts';

type NewRoom = RoomSetup & { choices: RoomChoices };

/** A request to open a room. */
export interface StartRequest {
  /** A message from the control API brings choices, which those typed in a command outrank. */
  message: Message & { choices?: RoomChoices; run?: FlowRequest & { target: string } };
  /** The message is in the chat, unlike a slash command, so it has context and can carry a thread. */
  visible: boolean;
  choices: RoomChoices;
  thread?: boolean;
  run?: FlowRequest;
  /** The request has waited for a click. The plugins have seen it, and it counts as written now. */
  kept?: boolean;
}

/** Opens rooms: decides where, and with what context. */
export class RoomOpener {
  readonly #deps: InboundDeps;

  constructor(deps: InboundDeps) {
    this.#deps = deps;
  }

  /** Opens a room. One that is in the way is asked about, unless it is `replaced`, which ends once nothing refuses the new one. */
  async start(request: StartRequest, cause: string, replaced?: Room): Promise<BotMessage | undefined> {
    const { registry, services } = this.#deps;
    const { folder, branch, pr, ...apiChoices } = request.message.choices ?? {};
    const where = folder !== undefined && request.choices.workspace === undefined && { folder };
    const from = (request.choices.branch ?? request.choices.pr) === undefined && withoutNullish({ branch, pr });
    const start = { ...request, choices: { ...apiChoices, ...where, ...from, ...request.choices } };
    const message = start.kept ? start.message : await runMessageMiddleware(services, start.message);
    const { threads = false } = optionsFor(services.config, message.place, start.choices);
    const inChannel = message.place.thread === undefined;
    const taken = await registry.openAt(message.place);
    const leavesWaiting = taken !== undefined && isOverdue(taken.state, services.clock.now());
    const threaded = inChannel && (start.thread ?? ((threads || leavesWaiting) && !message.direct));
    const byMention = start.visible && inChannel && !threaded && !message.direct;
    const choices = byMention ? { ...start.choices, byMention } : start.choices;
    const run = start.run ?? message.run ?? (choices.attempts ? { flow: RACE_FLOW, roles: {} } : undefined);
    const typed = message.run?.target ?? message.text;
    if (run && typed.length > LONGEST_TARGET)
      throw new Refusal(
        `A flow's target can have ${LONGEST_TARGET.toLocaleString('en')} characters at most. Put the text in a file, and name the file in the target.`,
      );
    const deps = { ...services, isUsable: await usableWorkspaces(this.#deps, start.message) };
    const { target: text, ...named } = run
      ? await registry.channelLanes.letPass(
          message.place.channel,
          setUpFlowWithTarget(deps, message.place, choices, run, typed),
        )
      : { ...setUpRoom(deps, message.place, choices), choices, target: message.text };
    const setup = await this.#withStart(deps, message.place, named);
    const liftedBudget = await this.#checkBudget(start.message, choices, setup.settings);
    const existing = threaded ? undefined : await registry.openAt(message.place);
    if (existing && existing !== replaced) return this.#askWhere({ ...start, message }, existing);
    if (existing) {
      await checkRoomAccess(this.#deps, start.message, existing.state);
      await existing.submit({
        type: 'command',
        command: { name: 'end' },
        by: message.author,
        place: existing.state.place,
      });
    }

    const wanted = { visible: start.visible, settings: setup.settings };
    const { message: first, context, warning } = await contextForNewRoom(this.#deps, message, wanted);
    const topic = askedTopic(message, context)?.topic ?? message.text;
    const place = threaded ? await this.#openThread({ ...start, message }, topic) : message.place;
    const at = start.kept ? services.clock.now() : first.at;
    const answer = await registry.open(
      { place, ...setup, liftedBudget, context, message: { ...first, place, text, at } },
      cause,
    );
    return withWarning(answer, warning);
  }

  /** Adds where the room starts, unless its flow has said. The settings depend on whether that code is trusted. */
  async #withStart(deps: Services & SetupDeps, place: Place, setup: NewRoom): Promise<NewRoom> {
    const isFound = (setup.choices.start ?? setup.choices.review) !== undefined;
    const isNamed = (setup.choices.branch ?? setup.choices.pr) !== undefined;
    const { channelLanes } = this.#deps.registry;
    const found =
      isNamed &&
      !isFound &&
      (await channelLanes.letPass(place.channel, findStart(deps, setup.settings, setup.choices)));
    const choices = { ...setup.choices, ...found };
    if (!choices.start?.untrusted) return { ...setup, choices };
    const { check, remote } = settingsOf(deps, place, choices);
    return { ...setup, choices, settings: { ...setup.settings, check, remote } };
  }

  /** Refuses a budget above the config's, unless an approver sets it. Resolves to the config's if one has. */
  async #checkBudget(message: Message, choices: RoomChoices, settings: Settings): Promise<Budget | undefined> {
    const configured = configuredBudget(this.#deps.services.config, message.place, choices);
    if (!choices.budget || !isAbove({ ...configured, ...choices.budget }, configured)) return undefined;
    if (await mayApprove(this.#deps, message, settings)) return configured;
    throw new Refusal(
      `Only an approver can set a budget above the config's, which is ${budgetWords(configured)} here. Set a lower one, or ask an approver to open the room.`,
    );
  }

  async #askWhere(start: StartRequest, { state }: Room): Promise<BotMessage> {
    const { sender } = this.#deps;
    // A new thread is public, and would show the whole channel a topic that was typed in private.
    const isPrivate = await sender.platform.isPrivateThread?.(start.message.place);
    const mayReplace = await mayUse(this.#deps, start.message, state.settings);
    if (isPrivate && !mayReplace) return notice('A room is already open here. Use another private thread.');
    const { ref } = await addPendingStart(this.#deps, start, { room: state.id, isOffer: false });
    const replace = button('End and replace', { verb: 'replace', room: state.id, ref });
    if (isPrivate) return notice('A room is already open here. Replace it, or use another private thread.', [replace]);
    return notice('A room is already open here. Where should the new one go?', [
      button('New thread', { verb: 'thread', room: state.id, ref }),
      ...(mayReplace ? [replace] : []),
    ]);
  }

  async #openThread({ message, visible }: StartRequest, topic: string): Promise<Place> {
    const { sender, services } = this.#deps;
    const title = services.mask(topic) || 'New room';
    if (visible) return sender.platform.openThread(message.place, message.id, title);
    const view = { ...notice(`${message.author.name} opened a room in this thread.`), title };
    const anchor = await sender.announce(message.place, view);
    if (anchor.message === undefined) throw new Refusal(`The thread could not be started: ${anchor.refusal}`);
    return sender.platform.openThread(message.place, anchor.message, title);
  }
}

export function startRequestOf({ options, argument }: Command, message: Message, visible: boolean): StartRequest {
  const { thread, flow, plan, review, implement, ...choices } = options;
  const run = flow === undefined ? undefined : { flow, roles: { plan, review, implement } };
  return { message: { ...message, text: argument }, visible, choices, thread, run };
}
