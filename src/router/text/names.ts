import type { Person } from '../model/chat.ts';
import type { RoomState, Seat } from '../state.ts';
import { type Dialect, findLiterals } from './code-and-quotes.ts';

export type Target = { kind: 'agent'; seat: string } | { kind: 'person'; person?: Person };

/** Looks up the names of a `[NEXT: …]`. An agent wins over a person of the same name. */
export function resolveNames(state: RoomState, names: string[]): { targets: Target[]; unknown: string[] } {
  const distinct = [...new Map(names.map((name) => [fold(name), name]))];
  return {
    targets: distinct.flatMap(([folded]) => lookUp(state, folded)),
    unknown: distinct.filter(([folded]) => lookUp(state, folded).length === 0).map(([, name]) => name),
  };
}

export function findSeat(seats: Seat[], name: string): Seat | undefined {
  const wanted = fold(name);
  if (wanted === '') return undefined;
  return seats.find((seat) => fold(seat.name) === wanted) ?? seats.find((seat) => fold(seat.displayName) === wanted);
}

/**
 * The agents that a message opens with: `claude …`, `@claude @codex …`, `claude and codex …`, `claude, codex: …`,
 * `all: …`. In `claude, codex is wrong` the second name is what the message is about, so it does not count.
 */
export function openingNames(seats: Seat[], text: string): string[] {
  let rest = lower(text.slice(0, 400));
  if (/^[\s*_@]*all[*_ ]*:/.test(rest)) return seats.map(({ name }) => name);
  const labels = seats
    .flatMap((seat) => [seat.name, seat.displayName ?? seat.name].map((label) => ({ seat, label: lower(label) })))
    .sort((a, b) => b.label.length - a.label.length);
  const sure: string[] = [];
  const unsure: string[] = [];
  let gap = /^[\s*_]*@?/.exec(rest)?.[0];
  while (gap !== undefined) {
    const from = rest.slice(gap.length);
    const match = labels.find(({ label }) => from.startsWith(label) && !WORD_GOES_ON.test(from.slice(label.length)));
    if (!match) break;
    rest = from.slice(match.label.length);
    unsure.push(match.seat.name);
    if (sure.length === 0 || /@|and|&/.test(gap) || /^[*_ ]*(?:[:,]|$)/.test(rest)) sure.push(...unsure.splice(0));
    gap = /^[*_ ]*(?:,? ?(?:and|&) |,| )[*_ ]*@?/.exec(rest)?.[0];
  }
  return [...new Set(sure)];
}

/** The agents that a text's prose names anywhere, in order. */
export function mentionedSeats(seats: Seat[], text: string, dialect: Dialect): string[] {
  const literals = findLiterals(text, dialect);
  const pieces = [0, ...literals.map(({ end }) => end)].map((from, index) => text.slice(from, literals[index]?.start));
  const prose = lower(pieces.join(' '));
  const position = (label = ''): number => {
    const word = lower(label).replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
    const index =
      word === '' ? -1 : prose.search(new RegExp(`(?<![\\p{L}\\p{N}/.-])${word}(?![-./]?[\\p{L}\\p{N}])`, 'u'));
    return index < 0 ? Infinity : index;
  };
  return seats
    .map(({ name, displayName }) => ({ name, at: Math.min(position(name), position(displayName)) }))
    .filter(({ at }) => at < Infinity)
    .sort((a, b) => a.at - b.at)
    .map(({ name }) => name);
}

/** As in `claude's`, `claude.md` and `claude-code`. */
const WORD_GOES_ON = /^[-_'’./]?[\p{L}\p{N}]/u;

export function fold(name = ''): string {
  return lower(name).replace(/\s+/g, '');
}

function lower(text: string): string {
  return text.normalize().toLowerCase();
}

function lookUp(state: RoomState, name: string): Target[] {
  if (name === 'all') return state.seats.map((seat) => ({ kind: 'agent', seat: seat.name }));
  if (name === 'human') return [{ kind: 'person' }];
  const seat = findSeat(state.seats, name);
  if (seat) return [{ kind: 'agent', seat: seat.name }];
  const person = findPerson(state, name);
  return person ? [{ kind: 'person', person: { id: person.id, name: person.name } }] : [];
}

function findPerson({ settings, members }: RoomState, name: string): Person | undefined {
  const listed = settings.people.find((person) => fold(person.name) === name);
  if (listed) return members.find(({ id }) => id === listed.id) ?? listed;
  const exact = members.filter((member) => fold(member.name) === name);
  const matches = exact.length > 0 ? exact : members.filter((member) => fold(member.name.split(' ')[0]) === name);
  // Pinging the wrong one of two namesakes would be a guess.
  return matches.length === 1 ? matches[0] : undefined;
}
