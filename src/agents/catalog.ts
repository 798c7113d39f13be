import type { Access } from '../router/agent.ts';

/** Arguments, variables and protocol settings that put a CLI at one access level. */
export interface Level {
  args?: readonly string[];
  env?: Readonly<Record<string, string>>;
}

/** How to run one type of agent. A new CLI is a new row; only a new protocol is a new driver. */
export interface CatalogRow {
  title: string;
  driver: 'claude' | 'codex' | 'acp' | 'exec';
  /** The executable. A row without one takes it from the agent's `command`. */
  command?: string;
  args: readonly string[];
  /** Absent where the model is chosen over the protocol. */
  modelFlag?: string;
  /** The levels that the CLI enforces. A row without any has them declared only. */
  levels?: Partial<Record<Access, Level>>;
  /** The vendor's own variables, which the child inherits. */
  variables?: RegExp;
  install?: string;
  login?: string;
}

export const DEFAULT_TIMEOUT_MS = 15 * 60_000;

const CATALOG: Readonly<Record<string, CatalogRow>> = {
  claude: { title: 'Claude Code', driver: 'claude', command: 'claude', args: [] },
  codex: { title: 'Codex', driver: 'codex', command: 'codex', args: ['app-server'] },
  gemini: { title: 'Gemini CLI', driver: 'acp', command: 'gemini', args: ['--acp'] },
  acp: { title: 'The ACP agent', driver: 'acp', args: [] },
  exec: { title: 'The command', driver: 'exec', args: [] },
};

/** Every valid `type`. */
export const AGENT_TYPES: readonly string[] = Object.keys(CATALOG);

/** The types that name a CLI, in order of preference. */
export const CLI_TYPES: readonly string[] = AGENT_TYPES.filter((type) => CATALOG[type]?.command);
