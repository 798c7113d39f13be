import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import type { Child } from '../../process/child.ts';
import type { Access, PermissionRequest, Usage } from '../../router/model/agent.ts';
import type { AgentConfig } from '../agent.ts';
import type { CatalogRow } from '../catalog/catalog.ts';
import type { Confinement } from '../launch/confinement.ts';
import type { PermissionDecision } from '../permissions/requests.ts';
import type { FilledTemplate } from './exec/command-template.ts';

/** A process that has just started, and what it was started for. */
export interface DriverContext {
  agent: AgentConfig;
  row: CatalogRow;
  access: Access;
  confinement: Confinement;
  cwd: string;
  session?: string;
  /** The folder of the room's attachments. */
  files?: string;
  /** The template of a command that runs for one turn. */
  template?: FilledTemplate;
  /** The process's variables. */
  env: Record<string, string>;
  child: Child;
  clock: Clock;
  log: Logger;
}

export interface PromptImage {
  path: string;
  mediaType: string;
  /** In base64. */
  data: string;
}

/** Where a driver reports a running turn. */
export interface TurnReporter {
  /** The reply so far. */
  readonly text: string;
  /** The session that has been reported. */
  readonly sessionId: string | undefined;
  /** More of the message being written. */
  say(text: string): void;
  /** The whole of that message, which overrules its pieces. */
  finishMessage(text: string): void;
  /** The CLI has given up that message, and asks its model again. Whatever comes next replaces it. */
  restart(): void;
  /** What is said next starts a new paragraph. */
  breakParagraph(): void;
  tool(title: string): void;
  /** What a tool printed, which shows what the sandbox refused. */
  toolOutput(text: string): void;
  usage(usage: Usage): void;
  session(id: string): void;
  /** The CLI has taken in a steering message. Any message that this cut short is dropped. */
  steered(id: string): void;
  /** A sign of life that is no part of the reply. */
  alive(): void;
  /** Never resolves once the turn has been stopped. */
  ask(request: PermissionRequest): Promise<PermissionDecision>;
}

/**
 * One protocol, spoken to one process. Faults are thrown as `AgentError`. Whoever waits on a driver also waits on
 * `child.broken`, and ends the process after any turn that did not finish, so a driver never has to recover.
 * Work that it sees between turns fails the child with `OutOfTurn`.
 */
export interface CliDriver {
  /** Does the handshake. It spends no tokens. */
  open(): Promise<void>;
  /** Known once it is open. Unless it says yes, `run` is given no images. */
  seesImages?(): boolean;
  /** Resolves when the reply is complete. */
  run(prompt: string, turn: TurnReporter, images: PromptImage[]): Promise<void>;
  /** Whether a turn may have left work running inside the process itself, which must then not be kept. */
  mayHideWork?(): boolean;
  /** Offers text to the running turn. Either the turn hears `steered` before it ends, or the model never sees it. */
  steer?(id: string, text: string): void;
  /** Asks the running turn to stop, so that the CLI saves its session before it is ended. */
  interrupt?(): void;
}
