import type { Access } from './agent.ts';
import type { Person, Place } from './chat.ts';
import type { Settings } from './settings.ts';
import type { Seat } from './state.ts';
import type { Changes, Checkout, CheckResult } from './workspace.ts';

interface Asked {
  asker: Person;
  place: Place;
}

/** What a room knows of the files in its folder. */
export interface WorkState {
  /** The worker that has the folder, the sessions and the files. */
  worker?: string;
  away?: boolean;
  /** What keeps it from being placed on a worker. */
  missing?: string;
  /** People have been asked whether to wait for the worker. `post` is that question, while it is open. */
  stranded?: { post?: number };
  checkout?: Checkout;
  /** False again once the room has ended, as its worktree may be gone. */
  prepared?: boolean;
  /** The first and the latest version seen. Outside git, the latest is a few words. */
  base?: string;
  version?: string;
  /** The latest turns that changed files and have not been undone, oldest first. */
  checkpoints?: { turn: number; seat: string }[];
  /** Who answers for a failing check. */
  author?: { seat: string; access: Access };
  /** An agent below `full` access has changed files, so running them needs an approval. */
  guarded?: boolean;
  /** Agents are at work, and what they leave is to be checked and offered when they finish. */
  due?: Asked;
  unchecked?: boolean;
  /** A failure went back to its author, who has changed nothing since. */
  sentBack?: boolean;
  checked?: { passed: boolean; version?: string };
  uncommitted?: boolean;
  /** The post that offers to commit a version, or to push a commit. */
  offer?: { post: number } & ({ version: string } | { commit: string });
  /** The room has been told that it shares its folder, or that its changes cannot be tracked. */
  shared?: boolean;
  untracked?: boolean;
}

/** Work on the room's folder, each with what comes back when it succeeds. */
interface Errands {
  /** The settings and seats are the room's own, as that worker has them. Without a worker, it runs with the bot. */
  place: [object, { worker?: string; settings: Settings; seats: Seat[] }];
  prepare: [object, { checkout: Checkout }];
  checkpoint: [
    { turn: number; seat: string; access: Access; place: Place; before: string; finished: boolean },
    { version: string; changes?: Changes },
  ];
  undo: [Asked & { turn: number; seat: string }, { version: string; changes: Changes }];
  diff: [Asked, Diff];
  check: [Asked, { result: CheckResult; version?: string }];
  write: [{ path: string; text: string }, object];
  /** Looks at what a gate is about: to post it, or with `approver` to see that it is still what was shown. */
  inspect: [
    { outputs: string[]; diff: boolean; approver?: Person; shown?: string },
    { seal: string; found?: Diff; copies: Copy[] },
  ];
  offer: [Asked, Diff];
  commit: [Asked & { post: number; version: string; message: string }, { commit: string }];
  push: [Asked & { post: number; commit: string }, object];
  /** With `place`, the room's summary is posted there. */
  finish: [{ place?: Place }, { kept: boolean }];
}

export interface Diff {
  version: string;
  changes?: Changes;
  patch: string;
  file?: Copy;
  /** What git cannot or will not hold, so that no version has it. */
  omitted?: string[];
}

interface Copy {
  name: string;
  path: string;
}

export type WorkOp = keyof Errands;
export type WorkChore<Op extends WorkOp = WorkOp> = { [Each in Op]: { op: Each } & Errands[Each][0] }[Op];
export type Worked<Op extends WorkOp = WorkOp> = { [Each in Op]: WorkChore<Each> & Errands[Each][1] }[Op];

export function changeWords({ files, added, removed }: Changes): string {
  return `${files} file${files === 1 ? '' : 's'} +${added} −${removed}`;
}

export function pathWords({ files, paths }: Pick<Changes, 'files' | 'paths'>): string {
  const more = files > paths.length ? ` and ${files - paths.length} more` : '';
  return `${paths.map((path) => JSON.stringify(path)).join(', ')}${more}`;
}

export function omissionWords({ omitted = [] }: Diff): string {
  const listed = pathWords({ files: omitted.length, paths: omitted.slice(0, 5) });
  return omitted.length === 0 ? '' : `\nLeft out, as too large, unreadable or a repository of its own: ${listed}.`;
}

export function versionWords(version: string | undefined): string {
  if (version === undefined) return 'the files as they were';
  return /^[0-9a-f]+$/.test(version) ? `version ${version.slice(0, 7)}` : version;
}

export function hasPassed({ checked, version }: WorkState): boolean {
  return checked?.passed === true && checked.version === version;
}

/** The check's last result, and whether it is still about today's files. */
export function checkWords({ checked, version, author }: WorkState, check: string | undefined): string | false {
  if (!checked) return check !== undefined && author !== undefined && 'not checked';
  const result = `check ${checked.passed ? 'passed' : 'FAILED'} on ${versionWords(checked.version)}`;
  return checked.version === version ? result : `${result}, files changed since`;
}
