import { onSyncCommand } from '../branches/sync.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { RoomCommand } from '../inputs.ts';
import { endRoom, reopen, stop } from '../lifecycle.ts';
import type { Person, Place } from '../model/chat.ts';
import { skipQuestion } from '../questions/answers.ts';
import { onCommandInRace } from '../race/commands.ts';
import type { Seat } from '../state.ts';
import { onCommandInTakeover } from '../takeover/commands.ts';
import { accessWords, names, quoted } from '../text/format.ts';
import { findSeat } from '../text/names.ts';
import { postTranscript } from '../turns/file-posts.ts';
import { endTurn, releaseHold } from '../turns/floor.ts';
import { postAnnouncement } from '../turns/posts.ts';
import { nameInQueue } from '../turns/queue.ts';
import { skipCheck } from '../workspace/checks.ts';
import { startDiff } from '../workspace/diff.ts';
import { askForUndo } from '../workspace/undo.ts';
import { onModelCommand } from './models.ts';
import { retryHeld } from './retry.ts';
import { statusOf } from './status.ts';

export const NO_ROOM = 'No room is open here. Open one with `/room start`, or mention the bot.';

export function onCommand(draft: Draft, command: RoomCommand, by: Person, place: Place): void {
  if (!draft.state.open && !['export', 'status', 'why', 'diff'].includes(command.name)) {
    if (command.name === 'resume') return reopen(draft, by);
    return draft.replyPrivately('That room has ended, so nothing changed.', [draft.button('Resume', 'resume')]);
  }
  if (onCommandInTakeover(draft, command, by, place) || onCommandInRace(draft, command, by, place)) return;
  switch (command.name) {
    case 'status':
      draft.privateReply = statusOf(draft.state);
      return;
    case 'why':
      return draft.replyPrivately(draft.floor.why || 'Nobody has written yet, so nothing has been decided.');
    case 'stop':
      return stop(draft, by, place);
    case 'pause':
      return pause(draft, by, place);
    case 'resume':
      return resume(draft, by, place);
    case 'retry':
      if (retryHeld(draft, by)) return;
      return draft.replyPrivately('No turn has failed, so there is nothing to retry.');
    case 'skip':
      return skip(draft, by, place);
    case 'export':
      return postTranscript(draft, place, command.format);
    case 'diff':
      return startDiff(draft, by, place);
    case 'undo':
    case 'redo':
      return askForUndo(draft, command.name, { asker: by, place });
    case 'sync':
      return onSyncCommand(draft, { asker: by, place });
    case 'add':
      return add(draft, command.seat, by, place);
    case 'remove':
      return remove(draft, command.seat, by, place);
    case 'model':
      return onModelCommand(draft, command.typed, by, place);
    case 'end':
      return endRoom(draft, by, place);
  }
}

function pause(draft: Draft, by: Person, place: Place): void {
  if (draft.floor.paused) return draft.replyPrivately('The room is paused already. `/room resume` goes on.');
  draft.changeFloor({ paused: true, why: `${by.name} paused the room.` });
  const finishing = draft.state.turns.length > 0 ? ' The running turn will finish.' : '';
  draft.postNotice(place, `${by.name} paused the room.${finishing} Messages queue up until \`/room resume\`.`);
}

function resume(draft: Draft, by: Person, place: Place): void {
  const { paused, hold, question } = draft.floor;
  if (!paused && hold?.kind === 'budget') {
    const go = draft.button('Continue', 'continue', question);
    return draft.replyPrivately('The room is paused at a budget. An approver can grant one more with Continue.', [go]);
  }
  if (!paused && hold?.kind !== 'cap') return draft.replyPrivately('The room is open and not paused.');
  if (hold?.kind === 'cap') {
    releaseHold(draft, `continued by ${by.name}`);
    draft.changeFloor({ run: 0 });
  }
  if (paused) draft.postNotice(place, `${by.name} resumed the room.`);
  draft.changeFloor({ paused: false, why: `${by.name} let the queue go on.` });
}

function skip(draft: Draft, by: Person, place: Place): void {
  const { hold } = draft.floor;
  if ((hold?.kind === 'check' && hold.failing) || hold?.kind === 'flow') {
    releaseHold(draft, `skipped by ${by.name}`);
    draft.changeFlow({ unwritten: undefined, ...(hold.kind === 'flow' && hold.redo && { unclear: undefined }) });
    if (hold.kind === 'check') skipCheck(draft);
    return draft.explain(`${by.name} went on with the check failing`, `${by.name} skipped it.`);
  }
  if (hold?.kind !== 'failed' && hold?.kind !== 'wait') {
    if (skipQuestion(draft, by)) return;
    return draft.replyPrivately('No turn has failed and nobody is being waited for, so there is nothing to skip.');
  }
  const what = `${by.name} skipped ${hold.kind === 'wait' ? `the wait for ${nameInQueue(hold.wait)}` : 'the failed turn'}`;
  releaseHold(draft, `skipped by ${by.name}`);
  if (hold.kind === 'wait') draft.postNotice(place, `${what}.`);
  draft.explain(what);
}

function add(draft: Draft, seat: Seat, by: Person, place: Place): void {
  const { settings, seats } = draft.state;
  if (findSeat(seats, seat.name)) {
    return draft.replyPrivately(
      `${seat.name} has a seat already. For a second one, give it a name: \`/room add ${seat.agent}:critic\`.`,
    );
  }
  draft.emit({ type: 'configured', settings, seats: [...seats, seat] });
  const what = `${by.name} added ${seat.name} (${accessWords(seat)})`;
  draft.postNotice(place, `${what}. It reads the transcript on its first turn.`);
  postAnnouncement(draft, seat);
}

function remove(draft: Draft, name: string, by: Person, place: Place): void {
  const { settings, seats, turns } = draft.state;
  const { queue, hold, lastSpeaker } = draft.floor;
  const seat = findSeat(seats, name.replace(/^@/, ''));
  if (!seat) return draft.replyPrivately(`No agent here is called ${quoted(name)}. This room has ${names(seats)}.`);
  if (seats.length === 1)
    return draft.replyPrivately(`${seat.name} is the only agent here. Add another first, or type \`/end\`.`);
  if (runningFlow(draft.state)?.flow.steps.some((step) => [...step.seats, step.race?.judge].includes(seat.name)))
    return draft.replyPrivately(`${seat.name} has a part in the flow, so it stays until that has ended.`);
  const what = `${by.name} removed ${seat.name}`;
  for (const turn of turns) if (turn.call.seat === seat.name) endTurn(draft, turn, { outcome: 'stopped' });
  const others = queue.filter((item) => item.seat !== seat.name);
  if (hold?.kind === 'failed') {
    const calls = hold.calls.filter((call) => call.seat !== seat.name);
    if (calls.length > 0) draft.changeFloor({ hold: { ...hold, calls } });
    else releaseHold(draft, what);
  } else if (hold && (hold.kind === 'wait' ? hold.wait.seat === seat.name : others.length === 0))
    releaseHold(draft, what);
  draft.changeFloor({ queue: others });
  draft.explain(what);
  if (lastSpeaker === seat.name) draft.changeFloor({ lastSpeaker: null });
  draft.emit({ type: 'configured', settings, seats: seats.filter((other) => other !== seat) });
  draft.postNotice(place, `${what}.`);
}
