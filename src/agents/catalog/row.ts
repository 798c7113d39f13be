import type { Access } from '../../router/model/agent.ts';
import type { CliFolder } from '../launch/cli-folder.ts';
import type { ThrottleLog } from '../launch/throttle-log.ts';
import type { CliSetup, CliSetupContext } from '../settings/cli-setup.ts';

/** What puts a CLI at one access level. Requests that it then sends are settled by `ruleOn`. */
export interface LevelOptions {
  args: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** A file that is written for the process, and named after `flag`. */
  file?: { flag: string; name: string; text: string };
  /** The mode and the config options of an ACP session. */
  mode?: string;
  options?: Readonly<Record<string, string>>;
}

/** How to run one type of agent. A new CLI is a new row; only a new protocol is a new driver. */
export interface CatalogRow {
  driver: 'claude' | 'codex' | 'acp' | 'exec' | 'api' | 'plugin';
  /** The executable. A row without one takes it from the agent's `command`. */
  command?: string;
  /** For `exec`, they may hold the placeholders of a template. */
  args: readonly string[];
  /** A subcommand that must follow every flag. */
  lastArgs?: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Gets a new random value in each process. */
  passwordVariable?: string;
  /** Absent where the model is chosen over the protocol. */
  modelFlag?: string;
  /** The ACP config option that chooses the model. */
  modelOption?: string;
  /** Absent where a session is resumed over the protocol. */
  resumeFlag?: string;
  /** In place of that flag, a subcommand that takes the session's id. */
  resumeCommand?: readonly string[];
  /** Lets the CLI read one more folder unasked: the room's attachments. Writing there still needs approval. */
  folderFlag?: string;
  /** The levels that it can be held to. Absent where access is only declared. `auto` starts as `edit` does. */
  levels?: Readonly<Partial<Record<Access, LevelOptions>>>;
  /** Where it keeps its settings, sessions and login. The first is the one that `settings` is told of. */
  folders?: readonly CliFolder[];
  /** Works out the rest of its set-up from the user's and the repository's settings. */
  settings?: () => Promise<{ setUp: (context: CliSetupContext) => CliSetup }>;
  /** Its vendor's model and login endpoints. */
  hosts?: readonly string[];
  /** Hosts that it calls by itself and can do without. The sandbox refuses them with no question. */
  ignoredHosts?: readonly string[];
  /** Where bubblewrap does not start, `settings` can keep it from the same paths. */
  confinesItself?: boolean;
  /** On Linux, its own sandbox for commands starts if these programs are there and `probe` succeeds. */
  ownSandbox?: { needs: readonly string[]; probe: readonly string[] };
  /** Paths in a repository from which it runs commands at start, whatever its flags say. */
  startupFiles?: readonly string[];
  /** The vendor's own variables, which the child inherits. */
  variables?: RegExp;
  /** Further variables that it inherits only when a switch is set, as for a cloud provider. */
  variablesIf?: Readonly<Record<string, RegExp>>;
  /** A file below HOME that holds more of them, which the CLI does not read in every folder. */
  variablesFile?: string;
  /** Arguments that make it print `loggedOut` when it is. Without them, the driver's handshake is the check. */
  statusArgs?: readonly string[];
  /** How it words these two, in that status or in an error. */
  loggedOut?: RegExp;
  sessionLost?: RegExp;
  /** Its handshake succeeds without a login, and so proves none. */
  opensLoggedOut?: boolean;
  /** The ACP method of authentication that must be named before a session opens. */
  authenticate?: string;
  /** Results for ACP requests of its own, which it would wait on. */
  fixedAnswers?: Readonly<Record<string, object>>;
  /** Pieces of an ACP reply that are the CLI's own words: a remark to drop, and an error that ends the turn. */
  notice?: RegExp;
  errorAsReply?: RegExp;
  /** Such an error in words that no model would end on, so that it counts after any text. */
  definiteError?: RegExp;
  /** The remark with which it gives up a stream and asks the model again. */
  retryNotice?: RegExp;
  /** How it words a request that the provider refused, if it leaves out the status. */
  refusedRequest?: RegExp;
  /** The command lines of processes that it starts for itself and keeps, other than servers on a pipe. */
  helperProcesses?: RegExp;
  /** Its shell runs inside its own process, where a background job cannot be seen. */
  hidesJobs?: boolean;
  /** A prompt that the provider refused stays in the session. */
  keepsFailedPrompt?: boolean;
  /** How an `exec` CLI's output is read. Without one, its stdout is the reply. */
  format?: 'pi' | 'amp' | 'antigravity' | 'muse' | 'aider';
  throttleLog?: ThrottleLog;
  inputIncludesCached?: boolean;
  /** Thinking is billed as output, but reported apart from it. */
  outputExcludesThoughts?: boolean;
  /** The usage of a prompt is the total of its process. */
  usageIsCumulative?: boolean;
  countsNoTokens?: boolean;
  /** The oldest version that this row is known to hold for. */
  minVersion?: string;
  /** Completes "claude 2.0 …". An older version is then refused. */
  olderVersionRisk?: string;
  install?: string;
  upgrade?: string;
  /** Completes "On the host, …". */
  login?: string;
  /** What `roomful login` runs it with. Empty where one signs in from its own screen. */
  loginArgs?: readonly string[];
  /** Makes that login go to a file, as the sandbox has no keyring. */
  loginEnv?: Readonly<Record<string, string>>;
}

export function fromNpm(name: string): Pick<CatalogRow, 'install' | 'upgrade'> {
  return { install: `npm install -g ${name}`, upgrade: `npm install -g ${name}@latest` };
}

/** For a CLI that works with many vendors. Other keys, such as a cloud account's, go in the agent's `env`. */
export const MODEL_PROVIDERS =
  '^(ANTHROPIC_|OPENAI_|AZURE_OPENAI_|(GEMINI|OPENROUTER|DEEPSEEK|GROQ|CEREBRAS|XAI|MISTRAL|MOONSHOT|MINIMAX|ZAI|FIREWORKS|TOGETHER)_API_KEY$)';
