import type { AgentEvent } from '../agents/agent.ts';
import type { StartPoint } from '../router/branches/start-point.ts';
import type { Access, AgentProfile, Price, RoomRules, Usage } from '../router/model/agent.ts';
import type { TurnLimit } from '../router/model/budget.ts';
import type { FileCopy } from '../router/model/file-copies.ts';
import type { QuestionAnswer } from '../router/model/inquiry.ts';
import type { WorkspaceProfile } from '../router/model/workspace.ts';
import type { SavedFile } from '../router/state.ts';
import type { Terminals } from './terminal/terminals.ts';
import type { WorkspaceOps } from './workspace-ops.ts';

/** Where a room works, `site` in the worker protocol. Only names travel: the host's config turns them into paths. */
export interface RoomFolder {
  room: string;
  /** Without a workspace, the room gets an empty folder of its own. */
  workspace?: string;
  /** Whether the room gets its own git worktree; with `auto`, if one can be made. Fixed when the room opens. */
  worktree?: boolean | 'auto';
  /** A path to use instead of a workspace, for a room opened from this machine's shell. A worker refuses it. */
  folder?: string;
  /** Where the worktree starts. Once that is made, the room's git record says. */
  start?: StartPoint;
}

/** An agent in a room. */
export interface SeatRequest extends RoomFolder {
  seat: string;
  agent: string;
  /** One of the agent's `models`, in place of its own. */
  model?: string;
  /** A flow step's own command, instead of an agent, for a flow run from this machine's shell. A worker refuses it. */
  command?: string[];
  /** Set if that step has turned the sandbox off. */
  sandbox?: false;
  /** The file that a flow step writes, relative to the folder, for a command that takes `{output}`. */
  output?: string;
  /** A flow step's role, for a command that takes `{role}`. */
  role?: string;
  /** The most access to grant. The host's own config may lower it further. */
  access: Access;
  /** The session to resume. Without it, the conversation is new, even if the seat's process is still alive. */
  session?: string;
  rules?: RoomRules;
}

export interface TurnRequest extends SeatRequest {
  /** Unique across rooms. */
  id: string;
  prompt: string;
  /** Set if an earlier run of the bot started the turn. The host only follows it, and reports `lost` if it is gone. */
  follow?: boolean;
  /** The agent's last plan was not approved, so it changes nothing unasked until one is. */
  owesPlan?: boolean;
  /** Where a worker stops the turn while the bot is away, and the config's price to count it by. */
  limit?: TurnLimit;
  price?: Price;
  /** Attachments, as `HostFiles.save` returned them, to be shown to the model as images. */
  images?: { path: string; mediaType: string }[];
  /** For an unsaved session: what is sent in place of `prompt` and `images` if its process has ended. */
  fresh?: Pick<TurnRequest, 'prompt' | 'images'>;
}

/** A room's attachments and files to post. A refusal's message completes a sentence that starts with a file's name. */
export interface HostFiles {
  /** Saves what a person attached, under a safe and unique name. Every agent of the room may read it. */
  save(room: string, name: string, body: AsyncIterable<Uint8Array>): Promise<SavedFile>;
  /** Copies a file of the workspace, so that later turns cannot change what is posted. */
  collect(site: RoomFolder, path: string): Promise<FileCopy>;
  /** Removes a copy that will not be posted. */
  discard(room: string, copy: string): Promise<void>;
  read(room: string, copy: string): Promise<Uint8Array>;
}

/** Where turns run. A room reaches agents only through this, in plain data. */
export interface Host {
  /** Absent on a host that stores nothing. */
  readonly files?: HostFiles;
  readonly work?: WorkspaceOps;
  /** Only on the bot's own host. */
  readonly terminals?: Terminals;

  agents(): AgentProfile[];
  workspaces(): WorkspaceProfile[];

  /** Waits for a slot, or until the turn is cancelled. A turn keeps its slot except while it waits for a person. */
  reserve(turn: string): Promise<void>;
  /** Starts a reserved turn. A second call for it is harmless. Never throws: a fault is a `failed` event. */
  start(turn: TurnRequest, listener: (event: AgentEvent) => void): void;
  /** Whether the host still has the turn. Recovery asks this before it calls a turn lost. */
  has(turn: string): Promise<boolean>;
  /** Answers a request or an inquiry. `reason` tells the agent why it was denied. Questions come with `answers`. */
  answer(turn: string, request: string, allow: boolean, reason?: string, answers?: QuestionAnswer[]): void;
  /** Sends text to a steerable agent's running turn. If the CLI takes it in, the turn reports `steered` with `id`. */
  steer?(turn: string, id: string, text: string): void;
  /**
   * Ends a reserved or running turn within seconds, by force if need be. Its listener gets no more events.
   * Gives the turn's final usage, with what the CLI reports as it stops, also if the turn has just ended. Never rejects.
   */
  cancel(turn: string): Promise<Usage | undefined>;

  /** Stops listening to a turn, and lets it run. Only a host whose turns outlive the bot has this. */
  detach?(turn: string): void;

  /** Starts the seat's process ahead of its turn, if the limit allows. A fault is left for the turn to report. */
  warm(seat: SeatRequest): void;
  /** Ends the processes of a room, or of one seat in it, with all their descendants. */
  release(room: string, seat?: string): Promise<void>;
  /** Ends these seats' processes, and removes their saved sessions and every attachment whose name is not in `keep`. */
  erase?(room: string, what: { keep: string[]; seats: string[] }): Promise<void>;
  close(): Promise<void>;
}
