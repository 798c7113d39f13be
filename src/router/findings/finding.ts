/** The most serious first. A finding is `unrated` if its reviewer gave no severity. */
export const SEVERITIES = ['high', 'medium', 'low', 'unrated'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const STATUSES = ['open', 'disputed', 'fixed', 'dropped'] as const;
export type Status = (typeof STATUSES)[number];

export const MAX_FINDINGS = 50;
/** In characters. */
export const LONGEST_CLAIM = 800;

export interface Location {
  file?: string;
  line?: number;
  endLine?: number;
}

// Words are stored as `text`, a field from which the quotes of a deleted message are erased.

/** A finding as one review gives it. */
export interface Claim extends Location {
  severity: Severity;
  text: string;
}

export interface Finding extends Location {
  /** Counted from 1, and never given to another. */
  number: number;
  /** The lines are those of the reviewed commit, as no file had changed yet. */
  onCommit?: boolean;
  /** How many turns had begun when it was found. Only a later one can be its fix. */
  turn: number;
  /** Each reviewer's own words, with the transcript's entry that has them. */
  reports: { seat: string; entry: number; severity: Severity; text: string }[];
  /** What a person has put in place of the reviewers' severity or words. */
  changed?: { severity?: Severity; text?: string };
  /** The last word on it. Without one, it is open. */
  ruling?: Ruling;
  /** It is in a review on the pull request. */
  posted?: boolean;
}

/** An agent's has the `entry` of its reply. */
export type Ruling = { by: string; from: 'person' | 'reviewer' | 'author'; entry?: number; text: string } & (
  | { status: Exclude<Status, 'fixed'> }
  /** It holds while the files are at `version`, or still have the changes of these `turns`. */
  | { status: 'fixed'; version?: string; turns: number[] }
);

/** How far a reviewer's latest reply in a step could be read. */
export interface Reading {
  step: string;
  seat: string;
  /** `none` says that there are no findings. `unreadable` says neither that nor what they are. */
  result: 'findings' | 'none' | 'unreadable';
  /** Lines that look like findings, and were not taken as such. */
  unread: number;
  /** Findings that the list had no room for. */
  overLimit: number;
}

export interface Findings {
  list: Finding[];
  readings: Reading[];
  /** The address of each review that was posted. */
  posted?: string[];
}

export const NO_FINDINGS: Findings = { list: [], readings: [] };

export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

/** Cuts between words, so that no secret is halved before it is masked. */
export function withinLimit(text: string): string {
  return text.length <= LONGEST_CLAIM ? text : `${text.slice(0, LONGEST_CLAIM).replace(/\S*$/, '')}…`;
}
