import { type Action, button } from './actions.ts';
import { usedBy } from './budget.ts';
import { statusOf } from './card.ts';
import type { Person, Place } from './chat.ts';
import type { Draft } from './draft.ts';
import { giveSeat } from './failures.ts';
import { postTranscript } from './files.ts';
import { endTurn, release, requeue } from './floor.ts';
import type { RoomCommand } from './inputs.ts';
import { endRoom, reopen, stop } from './lifecycle.ts';
import { direct } from './messages.ts';
import { findSeat } from './names.ts';
import { onVerdict } from './permissions.ts';
import { announce } from './posts.ts';
import { slotName } from './queue.ts';
import { type Seat, turnOf } from './state.ts';
import { accessWords, names } from './words.ts';

export const NO_ROOM = 'No room is open here. Open one with `/room start`, or mention the bot.';
const TOO_LATE = 'That has been settled already, so nothing changed.';

export function onCommand(draft: Draft, command: RoomCommand, by: Person, place: Place): void {
  if (!draft.state.open && command.name !== 'export') {
    if (command.name === 'resume') return reopen(draft, by);
    return draft.reply(`${NO_ROOM} \`/room resume\` reopens the last one.`);
  }
  switch (command.name) {
    case 'status':
      draft.answer = statusOf(draft.state);
      return;
    case 'why':
      return draft.reply(draft.floor.why || 'Nobody has written yet, so nothing has been decided.');
    case 'stop':
      return stop(draft, by, place);
    case 'pause':
      return pause(draft, by, place);
    case 'resume':
      return resume(draft, by, place);
    case 'retry':
      return retry(draft, by);
    case 'skip':
      return skip(draft, by, place);
    case 'export':
      return postTranscript(draft, place, command.format);
    case 'add':
      return add(draft, command.seat, by, place);
    case 'remove':
      return remove(draft, command.seat, by, place);
    case 'end':
      return endRoom(draft, by, place);
  }
}

export function onClick(draft: Draft, { verb, ref, choice = 0 }: Action, by: Person): void {
  const { requests, turns, open, place: home } = draft.state;
  const { question, offers, hold } = draft.floor;
  if (verb === 'transcript') return postTranscript(draft, home, 'md');
  if (!open && verb !== 'resume') return draft.reply('That room has ended, so nothing changed.');
  const place = turns[0]?.call.place ?? (hold?.kind === 'failed' ? hold.calls[0]?.place : undefined) ?? home;

  if (verb === 'approve' || verb === 'allow' || verb === 'deny') {
    const pending = requests.find(({ post }) => post === ref);
    return pending ? onVerdict(draft, pending, verb, by) : draft.reply(TOO_LATE);
  }
  if (verb === 'send') {
    const offer = offers.find(({ entry }) => entry === ref);
    if (!offer) return draft.reply('The agents have been woken since, and have that message.');
    draft.tellAgents(
      `${by.name} asks you to act on what ${offer.asker.name} wrote above, although it is marked as an aside.`,
    );
    const seats = offer.seats.length > 0 ? offer.seats : turns.map(({ call }) => call.seat);
    return direct(draft, { ...offer, seats }, false, `${by.name} sent ${offer.asker.name}'s message to the agents.`);
  }
  if (verb === 'cancel')
    return ref !== undefined && turnOf(draft.state, ref) ? stop(draft, by, place) : draft.reply(TOO_LATE);
  if (verb === 'thread' || verb === 'replace' || (ref !== undefined && ref !== question)) return draft.reply(TOO_LATE);
  if (verb === 'swap') return swap(draft, choice, by);
  if (verb === 'continue' && hold?.kind === 'budget') return grantBudget(draft, hold.daily ?? false, by);
  onCommand(draft, { name: verb === 'continue' ? 'resume' : verb }, by, place);
}

function pause(draft: Draft, by: Person, place: Place): void {
  if (draft.floor.paused) return draft.reply('The room is paused already. `/room resume` goes on.');
  draft.change({ paused: true, why: `${by.name} paused the room.` });
  const finishing = draft.state.turns.length > 0 ? ' The running turn will finish.' : '';
  draft.tell(place, `${by.name} paused the room.${finishing} Messages queue up until \`/room resume\`.`);
}

function resume(draft: Draft, by: Person, place: Place): void {
  const { paused, hold, question } = draft.floor;
  if (!paused && hold?.kind === 'budget') {
    const go = button('Continue', { verb: 'continue', room: draft.state.id, ref: question });
    return draft.reply('The room is paused at a budget. Continue grants one more.', [go]);
  }
  if (!paused && hold?.kind !== 'cap') return draft.reply('The room is open and not paused.');
  if (hold?.kind === 'cap') {
    release(draft, `continued by ${by.name}`);
    draft.change({ run: 0 });
  }
  if (paused) draft.tell(place, `${by.name} resumed the room.`);
  draft.change({ paused: false, why: `${by.name} let the queue go on.` });
}

function grantBudget(draft: Draft, daily: boolean, by: Person): void {
  release(draft, `${by.name} granted one more`);
  if (daily) draft.emit({ type: 'daily-granted', by: by.name });
  else draft.change({ budgetFrom: usedBy(draft.state) });
  draft.change({ run: 0, why: `${by.name} granted one more budget.` });
}

function retry(draft: Draft, by: Person): void {
  const { hold } = draft.floor;
  if (hold?.kind !== 'failed') return draft.reply('No turn has failed, so there is nothing to retry.');
  release(draft, `retried by ${by.name}`);
  requeue(draft, hold.calls);
  draft.change({ why: `${by.name} retried the failed turn.` });
}

function swap(draft: Draft, choice: number, by: Person): void {
  const { hold } = draft.floor;
  const spare = hold?.kind === 'failed' ? hold.spares?.[choice] : undefined;
  if (hold?.kind !== 'failed' || !spare) return draft.reply(TOO_LATE);
  const what = `${by.name} gave the seat to ${spare.agent}`;
  for (const { seat } of hold.calls) giveSeat(draft, seat, spare);
  release(draft, what);
  requeue(draft, hold.calls);
  draft.change({ why: `${what}.` });
}

function skip(draft: Draft, by: Person, place: Place): void {
  const { hold } = draft.floor;
  if (hold?.kind !== 'failed' && hold?.kind !== 'wait') {
    return draft.reply('No turn has failed and nobody is being waited for, so there is nothing to skip.');
  }
  const what = `${by.name} skipped ${hold.kind === 'wait' ? `the wait for ${slotName(hold.wait)}` : 'the failed turn'}`;
  release(draft, `skipped by ${by.name}`);
  if (hold.kind === 'wait') draft.tell(place, `${what}.`);
  draft.change({ rest: `Your turn: ${what}`, why: `${what}.` });
}

function add(draft: Draft, seat: Seat, by: Person, place: Place): void {
  const { settings, seats } = draft.state;
  if (findSeat(seats, seat.name)) {
    return draft.reply(
      `${seat.name} has a seat already. For a second one, give it a name: \`/room add ${seat.agent}:critic\`.`,
    );
  }
  draft.emit({ type: 'configured', settings, seats: [...seats, seat] });
  draft.tell(place, `${by.name} added ${seat.name} (${accessWords(seat)}). It reads the transcript on its first turn.`);
  announce(draft, seat);
}

function remove(draft: Draft, name: string, by: Person, place: Place): void {
  const { settings, seats, turns } = draft.state;
  const { queue, hold, lastSpeaker } = draft.floor;
  const seat = findSeat(seats, name.replace(/^@/, ''));
  if (!seat) return draft.reply(`No agent here is called "${name}". This room has ${names(seats)}.`);
  if (seats.length === 1)
    return draft.reply(`${seat.name} is the only agent here. Add another first, or type \`/end\`.`);
  const what = `${by.name} removed ${seat.name}`;
  for (const turn of turns) if (turn.call.seat === seat.name) endTurn(draft, turn, { outcome: 'stopped' });
  const others = queue.filter((slot) => slot.seat !== seat.name);
  if (hold?.kind === 'failed') {
    const calls = hold.calls.filter((call) => call.seat !== seat.name);
    if (calls.length > 0) draft.change({ hold: { ...hold, calls } });
    else release(draft, what);
  } else if (hold && (hold.kind === 'wait' ? hold.wait.seat === seat.name : others.length === 0)) release(draft, what);
  draft.change({
    queue: others,
    rest: `Your turn: ${what}`,
    why: `${what}.`,
    ...(lastSpeaker === seat.name && { lastSpeaker: null }),
  });
  draft.emit({ type: 'configured', settings, seats: seats.filter((other) => other !== seat) });
  draft.tell(place, `${what}.`);
}
