import type { Usage } from './agent.ts';
import type { Place } from './chat.ts';
import type { Draft } from './draft.ts';
import { endTurn } from './floor.ts';
import { readMarkers } from './markers.ts';
import { resolveNames, type Target } from './names.ts';
import { calls, enqueue, slotName } from './queue.ts';
import { type Call, type Slot, seatOf, type Turn } from './state.ts';
import type { Reply } from './views.ts';
import { dollars, dotted, duration, names, tokens, tokensIn } from './words.ts';

/** An agent's reply: posts it, and queues whoever it names. */
export function onReply(draft: Draft, turn: Turn, raw: string, usage: Usage | undefined): void {
  const { call } = turn;
  const { text, ...markers } = readMarkers(raw, 'markdown');
  const { targets, unknown } = resolveNames(draft.state, markers.next);
  const named = targets.flatMap((target) => toSlots(target, call));
  const next = [...new Set(named.map(slotName))];
  const misdirected = unknown.length > 0 && named.length === 0;
  const done = markers.done && named.length === 0 && !misdirected;

  let queue = enqueue(
    draft.floor.queue,
    named.filter((slot) => !answered(draft, slot)),
  );
  // What people asked for during the turn stands, whatever the agent says.
  if (misdirected) queue = queue.filter((slot) => slot.by === 'person');
  if (done) queue = queue.filter((slot) => slot.by !== 'mode' || slot.seat !== call.seat);
  const [head] = queue;
  const awaited = head?.kind === 'wait' && named.includes(head) ? head : undefined;
  if (awaited) queue = queue.with(0, { ...awaited, pinged: true });

  const entry = draft.record({ at: draft.now, from: 'agent', name: call.seat, text, next, done });
  const unpinged = next.filter((name) => !awaited || name !== slotName(awaited));
  const handOff = unpinged.length > 0 && `→ ${unpinged.join(', ')}`;
  const footer = dotted(handOff, done && 'done', duration(draft.now - turn.startedAt), ...usageWords(usage));
  const ping = awaited && [awaited.person ?? awaited.asker];
  if (raw.trim() === '') draft.tell(call.place, `${call.seat} ended its turn without a reply (${footer}).`);
  else postReply(draft, call, { markdown: text, footer, ...(ping && { ping }) });
  endTurn(draft, turn, { outcome: 'finished', entry, ...(usage && { usage }) });
  if (unknown.length > 0) reportUnknown(draft, call.place, call.seat, unknown);

  let what = raw.trim() === '' ? 'gave no reply' : 'named nobody';
  if (named.length > 0) what = `handed over to ${next.join(', ')}`;
  else if (misdirected) what = 'named someone who is not here';
  else if (done) what = 'is done';
  const then = head ? `${slotName(head)} is next` : 'nobody else is queued, so people have the floor';
  draft.change({
    queue,
    run: draft.floor.run + 1,
    lastSpeaker: call.seat,
    rest: done ? 'Finished' : `Your turn: ${call.seat} ${what}`,
    why: `${call.seat} ${what}; ${then}.`,
  });
  if (done && !head) {
    draft.change({
      question: draft.ask(call.place, { text: 'Finished. Write to go on, or end the room.' }, [['End', 'end']]),
    });
  }
}

export function reportUnknown(draft: Draft, place: Place, author: string, unknown: string[]): void {
  const { seats, members, settings } = draft.state;
  const quoted = unknown.slice(0, 5).map((name) => `"${name}"`);
  const roster = `Agents here: ${names(seats)}. People: ${names([...members, ...settings.people])}.`;
  draft.tell(place, `${author} named ${quoted.join(', ')}, which matches no one in this room. ${roster}`);
}

function postReply(draft: Draft, { seat: name, place }: Call, body: Pick<Reply, 'markdown' | 'footer' | 'ping'>): void {
  const seat = seatOf(draft.state, name);
  const identity = { name: seat?.displayName ?? name, ...(seat?.avatar !== undefined && { avatar: seat.avatar }) };
  draft.post(place, { kind: 'reply', ...identity, ...body }, { seat: name });
}

function toSlots(target: Target, call: Call): Slot[] {
  const { seat, asker, place } = call;
  if (target.kind === 'agent') return target.seat === seat ? [] : calls([target.seat], 'agent', call);
  return [
    { kind: 'wait', by: 'agent', seat, asker, place, pinged: false, ...(target.person && { person: target.person }) },
  ];
}

/** Someone who wrote during the turn has answered already. */
function answered({ floor }: Draft, slot: Slot): boolean {
  return slot.kind === 'wait' && floor.interjections.some(({ person }) => !slot.person || slot.person.id === person);
}

function usageWords(usage: Usage | undefined): string[] {
  if (!usage) return [];
  return [tokens(tokensIn(usage)), ...(usage.usd === undefined ? [] : [dollars(usage.usd)])];
}
