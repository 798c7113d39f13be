import type { AgentConfig } from '../agents/agent.ts';
import type { ForgeConfig } from '../forge/forge.ts';
import type { Budget, Settings } from '../router/model/settings.ts';
import type { SandboxKeys, Workspace } from '../router/model/workspace.ts';

/** The config after validation: paths absolute, prompt files read, durations in milliseconds, names checked. */
export interface Config {
  /** The file that the config was read from, or where one would be looked for. */
  file: string;
  allow: 'everyone' | string[];
  /** Who may approve requests. Defaults to `allow`. */
  approvers: string[];
  people: { name: string; id: string }[];
  agents: AgentConfig[];
  /** The workspaces that have a folder on this host. */
  workspaces: Workspace[];
  /** Who may use each entry of `workspaces`, and where. It also has the entries that stand for a worker's workspace. */
  workspaceAccess: Map<string, WorkspaceAccess>;
  /** The `forge` of each entry of `workspaces` that has one. Absent if none does. */
  forges?: Map<string, ForgeConfig>;
  /** Set while the lists hold removals from a save that was rejected. That save may be cut off or half typed. */
  removals?: 'clear' | 'unclear';
  /** What the sandbox opens. If absent, the sandbox is on and opens nothing. */
  sandbox?: SandboxKeys | false;
  room: RoomOptions;
  teams: Map<string, RoomOptions>;
  channels: Map<string, RoomOptions & { team?: string }>;
  /** The budget of all rooms together, for each UTC day. Absent, the default holds. */
  dailyBudget?: Budget;
  /** The budget of each person, for each UTC day. */
  personBudget?: Budget;
  /** How long an ended room is kept. Absent, for ever. */
  retentionMs?: number;
  limits: { turns: number; processes: number; messages?: number };
  /** The paths of the plugins' ES modules. Absent if there are none. */
  plugins?: string[];
  /** Rooms run on the workers that this Redis reaches. */
  cluster?: { redis: string };
  /** The address of the Redis that holds the rooms. */
  store?: string;
  /** Where the control API also listens on TCP. `origins` are further addresses by which browsers reach it. */
  web?: { host: string; port: number; origins: string[] };
}

/** Each list narrows the top level. One that is absent narrows nothing, and an empty one admits nothing. */
export interface WorkspaceAccess {
  allow?: string[];
  approvers?: string[];
  channels?: string[];
}

type SettingKey = 'mode' | 'rounds' | 'listen' | 'maxTurns' | 'window' | 'idleMs' | 'closeAfterMs' | 'delayMs';

/** One layer of room settings. A key that the file leaves out is absent, so that layers can be spread over each other. */
export interface RoomOptions extends Partial<Pick<Settings, SettingKey | 'budget' | 'workspace'>> {
  /** The seats, each as `agent` or `agent:seat`. */
  agents?: string[];
  prompt?: string;
  threads?: boolean;
}
