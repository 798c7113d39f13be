import { button } from './actions.ts';
import { slotName } from './queue.ts';
import type { RoomState, Seat } from './state.ts';
import type { Button, Panel } from './views.ts';
import { accessWords, cost, count, dotted, duration, names, tokens, tokensIn, total } from './words.ts';

/** The room at a glance. It depends on nothing but the state, so comparing fingerprints tells when to redraw it. */
export function cardOf(state: RoomState): Panel {
  const { topic, seats, settings, spent, open } = state;
  const { turns, ...sum } = total(spent);
  const workspace =
    settings.workspace === undefined ? 'no workspace, only an empty folder' : `workspace ${settings.workspace}`;
  const setup = dotted(names(seats), settings.mode, workspace, accessOf(seats));
  const status = open
    ? dotted(...floorWords(state), turns > 0 && count(turns, 'turn'), cost({ turns, ...sum }))
    : summaryOf(state);
  return {
    kind: 'card',
    title: topic === '' ? 'New room' : topic,
    text: `${setup}\n${status}`,
    buttons: buttonsOf(state),
  };
}

/** The last line on a room that has ended. */
export function summaryOf({ floor, spent, earlierMs }: RoomState): string {
  const sum = total(spent);
  const used = tokensIn(sum);
  return dotted(floor.rest, count(sum.turns, 'turn'), duration(earlierMs), used > 0 && tokens(used), cost(sum));
}

export function statusOf(state: RoomState): Panel {
  const card = cardOf(state);
  const lines = state.spent.map((spent) =>
    dotted(`${spent.seat}: ${count(spent.turns, 'turn')}`, tokensIn(spent) > 0 && tokens(tokensIn(spent)), cost(spent)),
  );
  return { ...card, kind: 'notice', text: [card.text, ...lines].join('\n') };
}

/** A short stand-in for a value, to tell whether it has changed (FNV-1a). */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value);
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}

function accessOf(seats: Seat[]): string {
  const levels = [...new Set(seats.map(accessWords))];
  if (levels.length === 1) return levels.join();
  return levels.map((level) => `${names(seats.filter((seat) => accessWords(seat) === level))}: ${level}`).join(' · ');
}

function floorWords({ turns, requests, floor }: RoomState): (string | false)[] {
  const { queue, hold, paused, idle, rest } = floor;
  const queued = queue.slice(0, 4).map(slotName).join(', ') + (queue.length > 4 ? ` and ${queue.length - 4} more` : '');
  const next = queue.length > 0 && `Next: ${queued}`;
  const pause = paused && 'Paused: messages queue up until `/room resume`';
  if (turns.length > 0) {
    const speaking = `Speaking: ${turns.map(({ call }) => call.seat).join(', ')}`;
    return [speaking, requests.length > 0 && 'Waiting for an approval', next || 'Next: you', pause];
  }
  const asleep = idle && !paused && 'Idle: mention the bot or name an agent to go on';
  switch (hold?.kind) {
    case 'wait':
      return [`Waiting for ${slotName(hold.wait)} to answer ${hold.wait.seat}`, next, pause, asleep];
    case 'failed':
      return [`${hold.call.seat}'s turn failed: waiting for Retry or Skip`, next, pause];
    case 'backoff':
      return [`${hold.call.seat} is throttled and will try again shortly`, next, pause];
    case 'cap':
      return ['Paused at the turn cap', next];
    case undefined:
      return [pause || rest, next, asleep];
  }
}

function buttonsOf({ id: room, open, turns, floor }: RoomState): Button[] {
  const resume = button('Resume', { verb: 'resume', room });
  if (!open) return [resume];
  const busy = turns.length > 0 || floor.hold?.kind === 'backoff';
  return [
    ...(busy ? [button('Stop', { verb: 'stop', room })] : []),
    ...(floor.paused ? [resume] : []),
    button('End', { verb: 'end', room }),
  ];
}
