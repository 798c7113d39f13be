export const MODES = ['round-robin', 'directed', 'reactive', 'free-form', 'panel'] as const;
export type Mode = (typeof MODES)[number];

export const LISTEN = ['everyone', 'participants', 'addressed'] as const;
type Listen = (typeof LISTEN)[number];

export const MAX_ROUNDS = 100;
export const MAX_SEATS = 50;

/** The name of an agent or a seat, which must fit inside `[NEXT: a, b]` and `agents=a:b,c`. */
export const NAME_PATTERN = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,31}$/u;
/** Names with a meaning of their own in `[NEXT: …]`. */
export const RESERVED_NAMES: readonly string[] = ['all', 'human'];

/** A room's rules. They are logged, so that replaying a room never reads the config. */
export interface Settings {
  mode: Mode;
  rounds: number;
  listen: Listen;
  maxTurns: number;
  window: number;
  idleMs: number;
  closeAfterMs: number;
  /** The pause between one agent's turn and the next. */
  delayMs?: number;
  budget?: Budget;
  /** A workspace's name. Without one, the room has an empty folder of its own. */
  workspace?: string;
  /** The workspace has lists of people or channels. Should it leave the config, the room is closed to chat. */
  restricted?: boolean;
  /** In place of a workspace, for a room opened from the host's shell. */
  folder?: string;
  /** The room runs on a worker. Fixed when the room opens. */
  clustered?: boolean;
  /** With `auto`, the room has a worktree if the workspace is a repository with a commit. */
  worktree?: boolean | 'auto';
  check?: string;
  /** The check runs in the sandbox. */
  sandboxed?: boolean;
  remote?: string;
  /** The remote's branch that the work is to be merged into. */
  base?: string;
  /** The workspace has a forge. */
  forge?: boolean;
  /** Checked fixes go to the open pull request unasked. */
  followUp?: 'push';
  /** Instructions for every agent. */
  prompt?: string;
  /** The config's `people`: names that `[NEXT: …]` may use before those people have spoken. */
  people: { name: string; id: string }[];
}

/** Whichever is reached first counts, so an empty budget sets no limit. `minutes` is the time that agents spend on turns. */
export interface Budget {
  usd?: number;
  tokens?: number;
  minutes?: number;
}

export const DEFAULT_BUDGET: Budget = { usd: 20 };
export const DEFAULT_DAILY_BUDGET: Budget = { usd: 200 };

export const EXPORT_FORMATS = ['md', 'json', 'html'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
