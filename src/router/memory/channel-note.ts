import type { Person, Place } from '../model/chat.ts';
import { oneLine } from '../text/format.ts';
import { withoutUnseen } from '../text/without-unseen.ts';

/** For a channel, and again for each of its private threads. */
export const MOST_NOTES = 30;
/** In characters. */
export const LONGEST_NOTE = 500;

/** What a person has told a channel's agents to keep in mind. */
export interface ChannelNote {
  /** Never given to another note of the channel. */
  n: number;
  text: string;
  by: Person;
  at: number;
  /** The private thread that it stays in. */
  thread?: string;
}

/** The channel's notes as one turn gets them. */
export interface TurnNotes {
  notes: ChannelNote[];
  /** The numbers of the notes whose authors may not use the room's workspace. */
  leftOut: number[];
  /** No further note can be added from this room. */
  full?: boolean;
  damaged?: boolean;
}

/** What became of a note that was to be added. `afterDamage` says that it began a new list, in place of a damaged one. */
export type AddResult =
  | { kind: 'added'; note: ChannelNote; afterDamage?: boolean }
  | { kind: 'duplicate'; note: ChannelNote }
  | { kind: 'full' };

/** An agent's proposal, whose Remember button is on `post`. `seal` is a hash of the text that the post shows. */
export interface NoteProposal {
  post: number;
  place: Place;
  text: string;
  seal: string;
}

/** What a room knows of its channel's memory. It has no note's text, so a note that is removed is gone. */
export interface ChannelMemoryState {
  /** As of the latest turn. `withdrawn` are the latest notes that earlier turns had, and that one did not. */
  read?: { given: number[]; withdrawn: number[] } & Omit<TurnNotes, 'notes'>;
  proposals?: NoteProposal[];
}

/** A note is one line with nothing unseen in it, so that what people read is all that agents get. Lines stay apart. */
export function asNoteText(text: string): string {
  const lines = withoutUnseen(text).split('\n').map(oneLine).filter(Boolean);
  // After a mark, the mask would not know a key's short last line.
  return lines.join(lines.some((line) => line.includes('PRIVATE KEY')) ? ' ' : ' ↵ ');
}

export function noteLength(text: string): number {
  return Array.from(text).length;
}
