import type { Logger } from 'pino';
import type { Clock } from '../../base/clock.ts';
import type { Child } from '../../process/child.ts';
import type { Access, ChecklistItem, Usage } from '../../router/model/agent.ts';
import type { Inquiry, InquiryAnswer, QuestionSet } from '../../router/model/inquiry.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import type { AgentConfig } from '../agent.ts';
import type { CatalogRow } from '../catalog/catalog.ts';
import type { Confinement } from '../launch/confinement.ts';
import type { OutputFolder } from '../permissions/output-files.ts';
import type { PermissionDecision } from '../permissions/policy.ts';
import type { ToolRequest } from '../permissions/requests.ts';
import type { ModelSource } from '../usage/prices.ts';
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
  outputFolder?: OutputFolder;
  /** The template of a command that runs for one turn. */
  template?: FilledTemplate;
  /** The process's variables. */
  env: Record<string, string>;
  source: ModelSource;
  /** The file in which the CLI logs its calls to the model. */
  usageLog?: string;
  /** What the CLI has been given of a trusted repository's set-up. */
  repository?: SetupItem[];
  /** Its MCP servers, where the driver must hand them to the CLI. */
  servers?: Record<string, object>;
  /** At `full`, the parts of the set-up in the room's folder for which the CLI must not load that folder. */
  changedSetup?: string[];
  /** Tells the room that an MCP server did not start. */
  serverFailed?: (name: string) => void;
  /** Tells the room that a hook of this event has failed. One that blocks a call has not. */
  hookFailed?: (event: string) => void;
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

/** What a driver reports a running turn to. */
export interface TurnReporter {
  /** The reply so far. */
  readonly text: string;
  /** The session that has been reported. */
  readonly sessionId: string | undefined;
  /** Adds text to the current message. */
  say(text: string): void;
  /** Gives the current message in full, which replaces its streamed chunks. */
  finishMessage(text: string): void;
  /** The CLI has given up the current message, and asks its model again. Whatever comes next replaces it. */
  restart(): void;
  /** What is said next starts a new paragraph. */
  breakParagraph(): void;
  /** The current message, and what follows it, is commentary. It is shown as the reply is, until it is dropped. */
  markCommentary(): void;
  dropCommentary(): void;
  tool(title: string): void;
  /** Tells the room and its agents what was refused with nobody asked, in whole sentences. */
  blocked(reasons: string[]): void;
  /** The agent's whole checklist. Never that of a subagent. */
  checklist(items: ChecklistItem[]): void;
  /** What a tool printed, which shows what the sandbox refused. */
  toolOutput(text: string): void;
  /** The turn's total so far. After a stop it is no longer passed on, but still counts. */
  usage(usage: Usage): void;
  session(id: string): void;
  /** The CLI has taken in a steering message. Any message that this cut short is dropped. */
  steered(id: string): void;
  /** A sign of life that is no part of the reply. */
  alive(): void;
  /** Whether the agent is in plan mode, or has a plan that is not approved. It then changes nothing unasked. */
  readonly isPlanning: boolean;
  planMode(isOn: boolean): void;
  /**
   * Never resolves once the turn has been stopped. If the CLI has `withdrawn` the request, it resolves as denied.
   * `onlyReads` is true of a tool that needs no approved plan.
   */
  ask(request: ToolRequest, withdrawn?: AbortSignal, onlyReads?: boolean): Promise<PermissionDecision>;
  /** Puts questions or a plan to people, at any level of access. It resolves as `ask` does. */
  inquire(inquiry: Inquiry, withdrawn?: AbortSignal): Promise<InquiryAnswer>;
  /** Puts questions that the CLI does not wait for. The answer comes as a steering message, or as the next turn. */
  inquireWithoutWaiting(questions: QuestionSet): void;
}

/**
 * Speaks one protocol to one process. Failures are thrown as `AgentError`. The caller also waits on `child.broken`, and
 * ends the process after any turn that did not finish, so a driver never has to recover. Work that a driver sees
 * between turns fails the child through `failOutOfTurn`.
 */
export interface CliDriver {
  /** Does the handshake. It spends no tokens. */
  open(): Promise<void>;
  /** Whether the next prompt opens a new session, in place of an unsaved one that ended with an earlier process. */
  startsAfresh?(): boolean;
  /** Whether the agent takes images, known once `open` has resolved. If not, `run` is given none. */
  seesImages?(): boolean;
  /** Resolves when the reply is complete. `standing` is what the model must still have after a compaction, by name. */
  run(prompt: string, turn: TurnReporter, images: PromptImage[], standing?: Record<string, string>): Promise<void>;
  /** Whether a turn may have left work running inside the process itself, which must then not be kept. */
  mayHideWork?(): boolean;
  /** Sends text into the running turn. Either `steered` is reported before it ends, or the model never sees it. */
  steer?(id: string, text: string): void;
  /** Asks the running turn to stop, so that the CLI saves its session before it is ended. */
  interrupt?(): void;
  /** Whether `interrupt` would now take the turn's work out of the session, so that the CLI is better just ended. */
  losesWorkIfInterrupted?(): boolean;
  /** Reports the usage that the CLI wrote to a file as it ended. Never rejects. */
  readUsage?(): Promise<void>;
}

/** Gemini writes its log in the background, so an entry can arrive this long after the answer that it is about. */
export const LOG_DELAY_MS = 100;
