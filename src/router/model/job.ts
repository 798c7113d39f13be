import type { Person, Place } from './chat.ts';

/** The work from a person's direction until the room rests: all its turns, checks and steps. */
export interface Job {
  since: number;
  place: Place;
  /** Whom the job's end pings. */
  owners: Person[];
  notes: Note[];
  /** The job's one progress message. */
  progress?: number;
  /** A fingerprint of what that message says while the job waits for a decision. */
  waiting?: string;
  /** What the closing post says of the flow. */
  summary?: string;
}

/** Something that people should know, and need not answer. */
export interface Note {
  text: string;
  /** Shown verbatim while this is the job's latest note. */
  code?: string;
  /** The check's pass, which the closing post repeats. It is no reason to post or keep a progress message. */
  passed?: boolean;
}
