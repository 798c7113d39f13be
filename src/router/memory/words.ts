import { LOCAL, type Person, type Place } from '../model/chat.ts';
import { type BotMessage, notice } from '../model/views.ts';
import { oneLine, utcTime } from '../text/format.ts';
import { type AddResult, type ChannelNote, LONGEST_NOTE, MOST_NOTES, noteLength } from './channel-note.ts';

export const FULL = `The memory is full, at ${MOST_NOTES} notes. \`/room memory\` lists them, and \`/room memory remove N\` makes space.`;
export const DAMAGED_NOTES =
  "The notes here cannot be read, because their stored record is damaged. Whoever runs Roomful can restore it from a backup. Adding a note begins a new list, and keeps a copy of the damaged one on Roomful's host.";

const HOW_TO_ADD = '`/room memory add TEXT` adds one';

/** A message that shows a note's text verbatim. */
export function withNote(words: string, text: string): BotMessage {
  return { ...notice(words), code: text };
}

/** `leftOut` are the numbers that the open room's agents do not get. */
export function listOf(place: Place, notes: ChannelNote[], leftOut: number[]): BotMessage {
  if (notes.length === 0)
    return notice(`There are no notes here yet. ${HOW_TO_ADD}, which every agent in ${roomsOf(place)} then gets.`);
  const rows = notes.map(({ n, text, by, at, thread }) => {
    const about = [
      oneLine(by.name),
      utcTime(at),
      thread !== undefined && 'only in this thread',
      leftOut.includes(n) && 'left out of this room',
    ];
    return `${n}. ${text}\n   ${about.filter(Boolean).join(' · ')}`;
  });
  const own = notes.filter(({ thread }) => thread !== undefined).length;
  const used = `${notes.length - own} of ${MOST_NOTES} notes for ${roomsOf(place)}${own > 0 ? `, and ${own} of ${MOST_NOTES} for this thread` : ''}`;
  return withNote(`${used}. ${HOW_TO_ADD}, and \`/room memory remove N\` removes one.`, rows.join('\n'));
}

export function addedWords(place: Place, { note, afterDamage }: AddResult & { kind: 'added' }): string {
  const restarted = afterDamage
    ? "The earlier notes were damaged, so this begins a new list. A copy of them is kept on Roomful's host.\n"
    : '';
  return `${restarted}${note.by.name} added note ${note.n}, for every agent in ${roomsOf(place, note)}`;
}

export function removedWords(by: Person, { n }: ChannelNote): string {
  return `${by.name} removed note ${n}, so agents no longer get it`;
}

/** Says why a text is too long for a note, if it is. */
export function tooLongWords(text: string): string | undefined {
  const length = noteLength(text);
  return length > LONGEST_NOTE
    ? `It has ${length.toLocaleString('en')} characters, and the limit is ${LONGEST_NOTE}.`
    : undefined;
}

/** As in `note 3` or `notes 3, 5`. */
export function numberWords(numbers: number[]): string {
  return `${numbers.length === 1 ? 'note' : 'notes'} ${numbers.join(', ')}`;
}

function roomsOf({ platform }: Place, note?: ChannelNote): string {
  if (platform === LOCAL) return 'the rooms outside chat';
  return note?.thread === undefined ? "this channel's rooms" : "this thread's rooms";
}
