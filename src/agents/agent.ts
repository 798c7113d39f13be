import type { Access, AgentProfile, ChecklistItem, Failure, PermissionRequest, Usage } from '../router/model/agent.ts';
import type { Inquiry } from '../router/model/inquiry.ts';
import type { SetupReport } from '../router/model/repository-setup.ts';

/** One entry of the config's `agents`, with paths resolved and defaults filled in. */
export interface AgentConfig
  extends Pick<AgentProfile, 'models' | 'price' | 'rateLimit' | 'fallback' | 'announcement'> {
  name: string;
  /** A row of the catalog, `acp` or `exec`. */
  type: string;
  access: Access;
  /** Overrides the config's top-level `sandbox`. */
  sandbox?: boolean;
  model?: string;
  prompt?: string;
  displayName?: string;
  avatar?: string;
  /** Replaces the catalog's executable. `acp` and `exec` need it. */
  command?: string[];
  /** Added after the catalog's arguments. */
  args: string[];
  env: Record<string, string>;
  /** How long the agent may stay silent. Time spent waiting for an approval does not count. */
  timeoutMs: number;
  endMarker?: string;
  /** The agent is a flow step's own command, with no entry in the config. */
  step?: boolean;
  /** This and the rest are for `type: api` only. */
  baseUrl?: string;
  /** The name of the variable that holds the key. */
  apiKeyEnv?: string;
  temperature?: number;
  maxTokens?: number;
}

/** What every agent reports. A turn ends with exactly one `finished` or `failed`; a cancelled one may just go quiet. */
export type AgentEvent =
  /** More of the reply. With `replaces`, the CLI has restarted a stream, and this is the whole reply so far. */
  | { type: 'text'; text: string; replaces?: boolean }
  /** A tool has started. `title` is one uncut line. */
  | { type: 'tool'; title: string }
  /** The agent's whole checklist, which replaces any earlier one. An empty one clears it. */
  | { type: 'checklist'; items: ChecklistItem[] }
  /** `id` is unique within the turn. */
  | { type: 'permission'; id: string; request: PermissionRequest }
  /** Questions or a plan. `id` is unique among the turn's requests. Unless it `waits`, the CLI goes on working. */
  | { type: 'inquiry'; id: string; inquiry: Inquiry; waits: boolean }
  /** The CLI no longer wants an answer to this request or inquiry. */
  | { type: 'withdrawn'; id: string }
  /** A request has been answered, and the turn waits for a free slot on the host, or has got one. */
  | { type: 'queued'; waiting: boolean }
  /** A command of `allow_commands` is about to run. */
  | { type: 'allowed' }
  /** The turn's total so far. It replaces any earlier one. */
  | { type: 'usage'; usage: Usage }
  /** The id that resumes this conversation, as soon as it is known. */
  | { type: 'session'; id: string }
  /** The CLI has taken this steering message into the running turn. Always before `finished`. */
  | { type: 'steered'; id: string }
  /** The turn came with images that this agent cannot see, or with more than `fit` in a prompt. */
  | { type: 'blind'; fit?: number }
  /** What the sandbox has refused, or which of the agent's processes were ended, in whole sentences. */
  | { type: 'blocked'; reasons: string[] }
  /** What the agent has of the repository's set-up. It replaces any earlier report. */
  | { type: 'setup'; report: SetupReport }
  /** The worker that ran the turn has died. */
  | { type: 'lost' }
  /** Everything the agent said, with a blank line wherever it stopped to use a tool. */
  | { type: 'finished'; text: string }
  | { type: 'failed'; failure: Failure };
