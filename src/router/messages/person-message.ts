import { isRunning, parkedCalls, speakingTurns } from '../activity.ts';
import { retryHeld } from '../commands/retry.ts';
import type { Draft } from '../draft.ts';
import { editFindings } from '../findings/edits.ts';
import { runningFlow } from '../flows/flow.ts';
import { noteAtGate } from '../flows/gates.ts';
import { endRoom, stop } from '../lifecycle.ts';
import type { Click } from '../model/buttons.ts';
import { type ContextMessage, isOutsider, type Message } from '../model/chat.ts';
import { findAnswer, onTypedAnswer, remindOfInquiry } from '../questions/typed-answers.ts';
import { changeRace } from '../race/change.ts';
import { awaitsPick, openRace } from '../race/state.ts';
import {
  type Call,
  type Entry,
  type Member,
  type RoomState,
  seatOf,
  type UnsentMessage,
  type WaitForPerson,
} from '../state.ts';
import { readMarkers } from '../text/markers.ts';
import { mentionedSeats, openingNames, resolveNames } from '../text/names.ts';
import { isOnlyEmoji, isThanks } from '../text/thanks.ts';
import { tellLeftOut } from '../turns/file-posts.ts';
import { dropUnsentMessages, holdWords, releaseHold } from '../turns/floor.ts';
import { echoToChannel, reportUnknown } from '../turns/posts.ts';
import { calls, enqueue, modeCalls } from '../turns/queue.ts';
import { awaits, waitOf } from '../turns/waiting.ts';
import { returnCheckToAuthor } from '../workspace/checks.ts';
import { addContext, hasContent } from './context.ts';
import { askAboutLateMessage, followsLastTurn, isLate, noteAnswer } from './late-messages.ts';

/** Where a message goes. With no `seats`, the room's mode picks; `unheard` says why it does not go there unasked. */
interface Route {
  why: string;
  seats?: string[];
  named?: boolean;
  aside?: boolean;
  unheard?: string;
}

/** Routes a person's message. Access and commands have been dealt with by now. */
export function onMessage(draft: Draft, message: Message, context: ContextMessage[] = [], repliesTo?: string): void {
  const { author, place, text, to } = message;
  const directions = to ? '' : text;
  let late = isLate(draft, message);
  const speaking = draft.state.turns.length > 0;
  const mayStop = isRunning(draft.state) || draft.floor.hold?.kind === 'inquiry';
  if (mayStop && !late && isStop(directions)) return stop(draft, author, place);
  const after = draft.state.entries;
  addContext(draft, context, message);
  if (!hasContent(message, context))
    return draft.replyPrivately('This room is open. Write what you need, or try `/room help`.');

  const answer = findAnswer(draft, message, repliesTo, listensTo(draft.state, message));
  if (answer) {
    if ('answer' in answer) noteAnswer(draft, message);
    recordMember(draft, message, false);
    const entry = addToTranscript(draft, message, context, 'problem' in answer);
    return onTypedAnswer(draft, answer, message, context, { entry, after });
  }
  if (runningFlow(draft.state)) return onFlowMessage(draft, message, context, late);
  // Post review outlasts its flow, and its new question shows the edit.
  if (draft.state.work.reviewOffer && !late && editFindings(draft, author, directions)) {
    recordMember(draft, message, false);
    return void addToTranscript(draft, message, context, true);
  }

  const markers = readMarkers(directions, 'chat');
  const { targets, unknown } = resolveNames(draft.state, markers.next);
  const marked = targets.flatMap((target) => (target.kind === 'agent' ? [target.seat] : []));
  const named = [...new Set([...(to ?? openingNames(draft.state.seats, text)), ...marked])];
  const route =
    named.length + markers.next.length > 0 ? routeNamed(named) : routeUnnamed(draft.state, message, repliesTo);
  const wait = waitOf(draft.state);
  const answers = wait && awaits(wait, author) && !route.unheard && route.seats?.includes(wait.seat);
  if (answers && followsLastTurn(draft.state, message)) {
    noteAnswer(draft, message);
    late = false;
  }
  const aside = markers.done || route.aside === true || route.unheard !== undefined || late;

  const member = recordMember(draft, message, named.length > 0);
  const entry = addToTranscript(draft, message, context, aside);
  if (markers.done) return endRoom(draft, author, place);
  if (draft.state.topic === '' && !aside && text !== '') draft.emit({ type: 'titled', topic: text });
  if (speaking && !isOutsider(author)) draft.addToOutbox({ op: 'react', place, message: message.id });
  if (unknown.length > 0) reportUnknown(draft, place, author.name, unknown);

  const unsent: UnsentMessage = { entry, asker: author, place, seats: route.seats ?? [] };
  if (!aside && draft.state.settings.mode === 'reactive')
    draft.changeFloor({ mentioned: mentionedSeats(draft.state.seats, text, 'chat') });
  if (!aside) {
    applyDirection(draft, unsent, route.named ?? false, `${author.name} ${route.why}.`);
    return remindOfInquiry(draft, entry);
  }
  draft.changeFloor({ why: `${author.name} ${route.unheard ?? route.why}, so the message woke nobody.` });
  if (route.aside) return;
  if (late) askAboutLateMessage(draft, unsent, draft.now - message.at);
  else if (!member.hinted) sendHint(draft, unsent, member);
}

/** Makes a room that `message` has just reopened wait as it did when it closed. */
export function restoreWait(draft: Draft, message: Message, wait: WaitForPerson): void {
  if (!seatOf(draft.state, wait.seat)) return;
  draft.changeFloor({ hold: { kind: 'wait', wait } });
  noteAnswer(draft, message);
}

/** Takes in a message during a flow. The flow decides who speaks, so the running or the next step reads it. */
function onFlowMessage(draft: Draft, message: Message, context: ContextMessage[], late: boolean): void {
  const { author, place, text } = message;
  const first = draft.state.members.length === 0;
  const done = !first && !message.to && readMarkers(text, 'chat').done;
  const route = routeUnnamed(draft.state, message, undefined);
  const awaited = draft.state.flow?.gate?.reviser?.id === author.id;
  const named = (message.to ?? openingNames(draft.state.seats, text)).length > 0;
  const aside = !first && (done || route.aside === true || (route.unheard !== undefined && !awaited && !named));
  recordMember(draft, message, named);
  const entry = addToTranscript(draft, message, context, aside);
  if (done) return endRoom(draft, author, place);
  const running = runningFlow(draft.state);
  if (first || !running) return;
  if (!isOutsider(author)) draft.addToOutbox({ op: 'react', place, message: message.id });
  if (named) draft.replyPrivately('A flow decides who speaks here, so that wakes nobody. The next step will read it.');
  if (aside || (late && !awaited)) return;
  if (awaited) noteAnswer(draft, message);
  remindOfInquiry(draft, entry);
  if (draft.state.topic === '' && draft.floor.hold?.kind === 'flow') draft.emit({ type: 'titled', topic: text });
  const { hold, interjections } = draft.floor;
  draft.changeFloor({ run: 0 });
  if (openRace(draft.state) && !awaitsPick(draft.state)) changeRace(draft, { written: entry });
  if (draft.state.turns.some(({ dispatched }) => dispatched))
    draft.changeFloor({ interjections: [...interjections, { entry, person: author.id }] });
  if (hold?.kind === 'cap') releaseHold(draft, `${author.name} gave a new direction`);
  else if (hold?.kind === 'check' && hold.failing) returnCheckToAuthor(draft, hold, author);
  else if (awaitsPick(draft.state))
    draft.replyPrivately(
      'That wakes nobody, as no attempt is picked yet. Pick one, then write what its author is to change.',
    );
  else if (!retryHeld(draft, author)) noteAtGate(draft, running, message);
}

/** Puts a message in the transcript, and starts the download of its files. */
function addToTranscript(draft: Draft, message: Message, context: ContextMessage[], aside: boolean): number {
  const { id, at, author, place, text, pasted, to, attachments = [] } = message;
  const said = { text, message: id, ...(pasted && { pasted }), next: to, thread: place.thread, aside };
  const entry = draft.addEntry({ at, from: 'person', name: author.name, ...said });
  if (isOutsider(author)) echoToChannel(draft, message);
  if (attachments.length > 0) draft.startTask({ op: 'fetch', entry, place, sender: author, attachments });
  tellLeftOut(draft, message, context, aside);
  return entry;
}

/** Takes in the previews that came after their message. One of a chat message is the request itself, so it is handed to the turn. */
export function onPreviewed(draft: Draft, { n, aside }: Entry, message: Message, context: ContextMessage[]): void {
  addContext(draft, context, message);
  tellLeftOut(draft, message, context, aside === true);
  const { author: asker, place, editedAt } = message;
  const readers = speakingTurns(draft.state).filter(({ dispatched }) => dispatched && dispatched.upTo >= n);
  const matters = !aside && editedAt === undefined && context.some(({ quoted }) => quoted?.source !== undefined);
  if (!matters || readers.length === 0 || runningFlow(draft.state)) return;
  const unsent = { entry: draft.state.entries, asker, place, seats: readers.map(({ call }) => call.seat) };
  applyDirection(draft, unsent, false, `The preview of ${asker.name}'s link arrived during the turn.`);
}

/** Sends the agents a message that woke nobody. */
export function onSendClick(draft: Draft, { ref, by }: Click): boolean {
  const unsent = draft.floor.offers.find(({ entry }) => entry === ref);
  if (!unsent) {
    draft.replyPrivately('The agents have been woken since, and have that message.');
    return true;
  }
  const author = unsent.asker.name;
  draft.tellAgents(`${by.name} asks you to act on what ${author} wrote above, although it is marked as an aside.`);
  const seats = unsent.seats.length > 0 ? unsent.seats : speakingTurns(draft.state).map(({ call }) => call.seat);
  applyDirection(draft, { ...unsent, seats }, false, `${by.name} sent ${author}'s message to the agents.`);
  return true;
}

export function isStop(text: string): boolean {
  return /^stop[.!]*$/i.test(text.trim());
}

/** Acts on a direction: wakes the seats it is for, or those that the mode picks. */
function applyDirection(draft: Draft, { entry, seats, ...origin }: UnsentMessage, named: boolean, why: string): void {
  const turns = speakingTurns(draft.state);
  const { queue, paused, hold, interjections } = draft.floor;
  const seated = seats.filter((seat) => seatOf(draft.state, seat));
  // A message during a panel's turns goes to the whole panel.
  const panel = !named && turns.some(({ call }) => call.panel);
  const wanted = (seated.length > 0 ? calls(seated, 'person', origin) : modeCalls(draft.state, origin)).map(
    (call): Call => ({ ...call, because: [entry], ...(panel && { panel }) }),
  );
  dropUnsentMessages(draft);
  draft.changeWork({ sentBack: null });
  const staysNamed = seated.length > 0 && draft.floor.named;
  draft.changeFloor({ run: 0, why, idle: false, passes: null, finished: null, named: named || staysNamed });

  if (turns.length > 0) {
    // A turn that is still waiting for its prompt will read the message anyway.
    const waiting = turns.filter(({ dispatched }) => !dispatched);
    const reads = ({ seat, panel }: Call): boolean =>
      waiting.some(({ call }) => call.seat === seat && call.panel === panel);
    const unread = waiting.length < turns.length ? wanted : wanted.filter((call) => !reads(call));
    for (const turn of waiting) if (turn.call.because) draft.emit({ type: 'turn-asked', turn: turn.n, entry });
    const heard = turns.some((turn) => turn.dispatched) ? [{ entry, person: origin.asker.id }] : [];
    return draft.changeFloor({ queue: enqueue(queue, unread), interjections: [...interjections, ...heard] });
  }
  const answers = hold?.kind === 'wait' && awaits(hold.wait, origin.asker) && seated.join() === hold.wait.seat;
  // Only Continue spends beyond a budget. Another person has a budget of their own.
  const atBudget =
    hold?.kind === 'budget' && hold.scope !== 'turn' && (hold.scope !== 'person' || hold.person.id === origin.asker.id);
  if (atBudget) draft.replyPrivately(`${holdWords(hold)}. Your message is queued until an approver presses Continue.`);
  else releaseHold(draft, `${origin.asker.name} gave a new direction`);
  const keep = answers || paused || (atBudget && draft.floor.queue.some(({ by }) => by === 'person'));
  draft.changeFloor({ queue: keep && queue.length > 0 ? enqueue(queue, wanted) : wanted });
}

function routeNamed(seats: string[]): Route {
  return { why: `named ${seats.join(', ') || 'no agent'}`, seats, named: true, aside: seats.length === 0 };
}

function routeUnnamed(state: RoomState, message: Message, repliesTo: string | undefined): Route {
  const { named, lastSpeaker } = state.floor;
  const wait = waitOf(state);
  const awaited = wait && awaits(wait, message.author) ? wait : undefined;
  const idle = !message.direct && state.turns.length === 0 && message.at - state.activeAt >= state.settings.idleMs;

  if (message.text.trimStart().startsWith('//')) return { why: 'opened with //', aside: true };
  if (message.opensWithMention) return { why: 'spoke to another person', aside: true };
  if (awaited && !(idle && isSmallTalk(awaited, message)))
    return { why: `answered ${awaited.seat}, who had asked`, seats: [awaited.seat] };
  if (isThanks(message.text)) return { why: 'only said thanks', aside: true };
  if (repliesTo !== undefined && seatOf(state, repliesTo)) {
    return { why: `replied to a post of ${repliesTo}`, seats: [repliesTo], named: true };
  }

  const speakers = speakingTurns(state).map(({ call }) => call.seat);
  const parked = [...new Set(parkedCalls(state).map(({ seat }) => seat))];
  let route: Route = { why: `named nobody, so the ${state.settings.mode} mode picked who speaks` };
  if (speakers.length > 0) route = { why: `wrote while ${speakers.join(', ')} had the floor`, seats: speakers };
  else if (!message.mentionsBot && named && lastSpeaker !== undefined) {
    route = { why: `went on talking to ${lastSpeaker}, who spoke last`, seats: [lastSpeaker] };
  } else if (parked.length > 0) route = { why: `wrote while ${parked.join(', ')} waited for an answer`, seats: parked };
  if (message.mentionsBot || message.direct) return route;
  if (awaited) return { ...route, seats: [awaited.seat], unheard: 'replied to another person' };
  if (wait) return { ...route, unheard: `wrote while the room was waiting for ${wait.person?.name}` };
  if (idle) return { ...route, unheard: 'wrote while the room was idle' };
  return listensTo(state, message) ? route : { ...route, unheard: 'did not address the agents' };
}

/** In an idle room, thanks answer nothing, and nor does a bystander's Reply to another person. An emoji may mean yes. */
function isSmallTalk({ person, asker }: WaitForPerson, message: Message): boolean {
  const { text, author, place, replyTo, repliesToBot, mentionsBot } = message;
  if (isThanks(text) && !isOnlyEmoji(text)) return true;
  const isForOther = replyTo !== undefined && replyTo !== place.thread && !repliesToBot && !mentionsBot;
  return isForOther && author.id !== (person ?? asker).id;
}

function listensTo({ settings, members }: RoomState, { author }: Message): boolean {
  if (settings.listen === 'participants') return members.some(({ id, participant }) => id === author.id && participant);
  return settings.listen === 'everyone';
}

export function recordMember(draft: Draft, { author, mentionsBot }: Message, namesAgent: boolean): Member {
  const known = draft.state.members.find(({ id }) => id === author.id);
  const participant = mentionsBot || namesAgent || (known?.participant ?? false);
  const member = { id: author.id, name: author.name, participant, hinted: known?.hinted ?? false };
  if (known?.name !== member.name || known.participant !== participant) draft.emit({ type: 'member', member });
  return member;
}

function sendHint(draft: Draft, unsent: UnsentMessage, member: Member): void {
  draft.emit({ type: 'member', member: { ...member, hinted: true } });
  draft.changeFloor({ offers: [...draft.floor.offers, unsent] });
  draft.replyPrivately(`${draft.floor.why} To wake the agents, mention the bot or start with an agent's name.`, [
    draft.button('Send to agents', 'send', unsent.entry),
  ]);
}
