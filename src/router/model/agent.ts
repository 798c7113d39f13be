/** From the strictest to the widest. */
export const ACCESS_LEVELS = ['read-only', 'ask', 'edit', 'auto', 'full'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export function stricter(one: Access, other: Access = one): Access {
  return ACCESS_LEVELS.indexOf(other) < ACCESS_LEVELS.indexOf(one) ? other : one;
}

/** Whether an agent may do anything on its host unasked, so that running what it wrote adds nothing. */
export function isUnlimited({ access, protection }: Pick<AgentProfile, 'access' | 'protection'>): boolean {
  return access === 'full' || (access === 'auto' && protection === 'none');
}

/** In characters. */
export const LONGEST_REPLY = 1_000_000;

/** What keeps an agent from the rest of its host: Roomful's sandbox, its CLI's own permissions, or nothing. */
export const PROTECTIONS = ['sandbox', 'cli', 'none', 'refused'] as const;
export type Protection = (typeof PROTECTIONS)[number];

/** What a room knows of a configured agent. */
export interface AgentProfile {
  /** The agent's name in the config. */
  agent: string;
  type: string;
  displayName?: string;
  avatar?: string;
  /** The agent's own `prompt`. */
  role?: string;
  /** The level that the agent really runs at, which may be stricter than the config asks. */
  access: Access;
  /** False where the level is only declared. */
  enforced: boolean;
  /** Absent for an agent with no tools, and where the room does not know. */
  protection?: Protection;
  /** Whether the agent remembers earlier turns. */
  sessions: boolean;
  /** Whether a message can reach the agent within a running turn. */
  steerable?: boolean;
  /** What `/room model` may pick. The config's own `model` is among them, and is given only with this list. */
  models?: string[];
  model?: string;
  price?: Price;
  rateLimit?: { everyMs: number; burst: number };
  /** The agent that takes the seat when this one's quota runs out. */
  fallback?: string;
  /** Posted under the agent's name when it takes a seat. */
  announcement?: string;
}

/** What must hold for a whole turn, also if the CLI compacts its session and so loses the prompts that said it. */
export interface RoomRules {
  /** The role, the room's prompt, who is here, the access and the markers, in parts. */
  briefing: string[];
  /** The indexes of the parts that the prompt leaves out, as the session has had them. */
  known: number[];
  /** A flow step's task, without its long material. */
  task?: string;
  /** The model's context has overflowed, so nothing long may be added to the prompt. */
  short?: boolean;
}

/** Dollars for a million tokens. */
export interface Price {
  input: number;
  cached: number;
  output: number;
}

/** What one turn used. The three counts do not overlap. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
  /** Absent where nobody knows the price. */
  usd?: number;
  /** The tokens that `usd` leaves out, where only some of the turn's models have a price. */
  unpricedTokens?: number;
  /** The CLI has left some of the turn's model calls out. */
  incomplete?: boolean;
}

export const CHECKLIST_STATUSES = ['pending', 'active', 'done'] as const;

/** One step of an agent's own plan. `text` is one uncut line, and untrusted. */
export interface ChecklistItem {
  text: string;
  status: (typeof CHECKLIST_STATUSES)[number];
}

export interface PermissionRequest {
  /** For `host`, the detail is the host that a sandboxed process wants to reach. */
  kind: 'command' | 'edit' | 'host' | 'other';
  /** Completes "claude wants to …", as in "run a command" or "edit src/a.ts". */
  action: string;
  /** The whole command or change. Two requests with the same kind and detail do the same thing. */
  detail: string;
  /** For an edit: every file it touches is inside the workspace, links followed, and is not git's or a CLI's settings. */
  inside?: boolean;
  /** Why, in the agent's own words. */
  reason?: string;
  /** Set by a worker that has masked a part: the SHA-256 of the true request. Invisible characters are then shown already. */
  digest?: string;
}

export const FAILURE_KINDS = [
  'not-installed',
  'outdated',
  'unconfined',
  'logged-out',
  'misconfigured',
  'throttled',
  'unavailable',
  'out-of-quota',
  'session-lost',
  'context-full',
  'invalid-request',
  'cut-off',
  'timed-out',
  'crashed',
  'rejected',
  'unchecked',
] as const;

export interface Failure {
  kind: (typeof FAILURE_KINDS)[number];
  /** The real reason, in the CLI's own words where it gave any. Cut only between lines, so no secret is halved. */
  message: string;
  /** One sentence on what to do about it. Backticks mark code. */
  fix?: string;
  /** When the quota returns, in epoch milliseconds. */
  resetsAt?: number;
  /** The session holds the failed prompt, so sending it again would double it. */
  promptKept?: boolean;
}

/** Starts the id of a session that its CLI cannot load again, and that so lasts only as long as its process. */
export const UNSAVED_SESSION = 'unsaved:';

export function isUnsavedSession(id: string | undefined): boolean {
  return id?.startsWith(UNSAVED_SESSION) === true;
}

/** Whether a failure names no cause, which may then lie in the session or the prompt. */
export function isUnexplained(kind: Failure['kind']): boolean {
  return kind === 'crashed' || kind === 'timed-out';
}
