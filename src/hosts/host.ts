import type { AgentEvent } from '../agents/agent.ts';
import type { Access, AgentProfile } from '../router/model/agent.ts';
import type { FileCopy } from '../router/model/file-copies.ts';
import type { WorkspaceProfile } from '../router/model/workspace.ts';
import type { SavedFile } from '../router/state.ts';
import type { WorkspaceOps } from './workspace-ops.ts';

/** Where a room works. Only names travel: the host's own config turns them into commands and paths. */
export interface RoomFolder {
  room: string;
  /** Without one, the room gets an empty folder of its own. */
  workspace?: string;
  /** The room works in a git worktree of its own; with `auto`, if one can be made. Fixed when the room opens. */
  worktree?: boolean | 'auto';
  /** In place of a workspace, for a room opened from this machine's shell. A worker refuses it. */
  folder?: string;
}

/** An agent in a room. */
export interface SeatRequest extends RoomFolder {
  seat: string;
  agent: string;
  /** In place of a configured agent, a flow step's own command, for a flow run from this machine's shell. A worker refuses it. */
  command?: string[];
  /** That step has turned the sandbox off. */
  sandbox?: false;
  /** The file that a flow step writes, relative to the folder, for a command that takes `{output}`. */
  output?: string;
  /** A flow step's role, for a command that takes `{role}`. */
  role?: string;
  /** The host never runs wider than this, nor wider than its own config allows. */
  access: Access;
  /** Without one, the conversation is new, even if a process for this seat is still alive. */
  session?: string;
}

export interface TurnRequest extends SeatRequest {
  /** Unique across rooms. */
  id: string;
  prompt: string;
  /** An earlier run of the bot has handed it over. It is only to be followed, and reports `lost` if it is not there. */
  follow?: boolean;
  /** Files of the room, as `Files.save` gave them, to be shown to the model as images. */
  images?: { path: string; mediaType: string }[];
}

/** A refusal is an error whose message completes a sentence that starts with the file's name. */
export interface HostFiles {
  /** Keeps what a person attached, under a safe name that no other file has. Every agent of the room may read it. */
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

  agents(): AgentProfile[];
  workspaces(): WorkspaceProfile[];

  /** Resolves when the turn may start, in order of asking, or when it is cancelled. It holds its place, except while it waits for a person. */
  reserve(turn: string): Promise<void>;
  /** Starts a reserved turn; a second call for a running turn is harmless. Never throws: a fault is a `failed` event. */
  start(turn: TurnRequest, listener: (event: AgentEvent) => void): void;
  /** Whether the turn is still there. Recovery asks this before it calls a turn lost. */
  has(turn: string): Promise<boolean>;
  /** Settles a permission request. `reason` tells the agent why it was denied. */
  answer(turn: string, request: string, allow: boolean, reason?: string): void;
  /** Offers text to a running turn of a steerable agent. If the CLI takes it in, the turn reports `steered` with this id. */
  steer?(turn: string, id: string, text: string): void;
  /** Ends a reserved or running turn within seconds, by force if need be. Its listener hears nothing more. */
  cancel(turn: string): void;

  /** Only on a host whose turns outlive the bot: stops listening to a turn, and lets it run. */
  detach?(turn: string): void;

  /** Starts the seat's process ahead of its turn, if there is room. A fault is left for the turn to report. */
  warm(seat: SeatRequest): void;
  /** Ends the processes of a room, or of one seat in it, with all their descendants. */
  release(room: string, seat?: string): Promise<void>;
  /** Ends these seats' processes, and removes their saved sessions and every attachment whose name is not in `keep`. */
  erase?(room: string, what: { keep: string[]; seats: string[] }): Promise<void>;
  close(): Promise<void>;
}
