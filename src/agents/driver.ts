import type { Logger } from 'pino';
import type { Access, PermissionRequest, Usage } from '../router/agent.ts';
import type { AgentConfig } from './agent.ts';
import type { CatalogRow } from './catalog.ts';
import type { Child } from './child.ts';
import type { Verdict } from './permissions.ts';

/** A process that has just started, and what it was started for. */
export interface Launch {
  agent: AgentConfig;
  row: CatalogRow;
  access: Access;
  cwd: string;
  session?: string;
  child: Child;
  log: Logger;
}

/** Where a driver reports a running turn. */
export interface Turn {
  /** More of the message being written. */
  say(text: string): void;
  /** The whole of that message, which overrules its pieces: a retried stream starts again. */
  settle(text: string): void;
  /** What is said next starts a new paragraph. */
  pause(): void;
  tool(title: string): void;
  usage(usage: Usage): void;
  session(id: string): void;
  /** Never resolves once the turn has been stopped. */
  ask(request: PermissionRequest): Promise<Verdict>;
}

/**
 * One protocol, spoken to one process. Faults are thrown as `AgentError`. Whoever waits on a driver also waits on
 * `child.broken`, and ends the process after any turn that did not finish, so a driver never has to recover.
 */
export interface Driver {
  /** Does the handshake. It spends no tokens. */
  open(): Promise<void>;
  /** Resolves when the reply is complete. */
  run(prompt: string, turn: Turn): Promise<void>;
  /** Asks the running turn to stop, so that the CLI saves its session before it is ended. */
  interrupt?(): void;
}
