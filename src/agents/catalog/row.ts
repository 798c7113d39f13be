import type { Access } from '../../router/model/agent.ts';
import type { CliFolder } from '../launch/cli-folder.ts';
import type { ThrottleLog } from '../launch/throttle-log.ts';
import type { CliSetup, CliSetupContext } from '../settings/cli-setup.ts';
import type { TerminalCli } from '../terminal/terminal-cli.ts';

/** The arguments and settings that put a CLI at one access level. `decideByPolicy` settles its requests. */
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
  /** The executable. A row without it uses the agent's `command`. */
  command?: string;
  /** For the `exec` driver, the arguments may hold the placeholders of a command template. */
  args: readonly string[];
  /** A subcommand that must follow every flag. */
  lastArgs?: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** A variable that gets a new random value in each process. */
  passwordVariable?: string;
  /** Absent where the model is chosen over the protocol. */
  modelFlag?: string;
  /** The ACP config option that chooses the model. */
  modelOption?: string;
  /** A resumed ACP session goes back to its last model, whatever `modelFlag` says. */
  resumesOldModel?: boolean;
  /** Absent where a session is resumed over the protocol. */
  resumeFlag?: string;
  /** A subcommand that takes the session's id, in place of `resumeFlag`. */
  resumeCommand?: readonly string[];
  /** Lets the CLI read one more folder unasked: the room's attachments. Writing there still needs approval. */
  folderFlag?: string;
  /** The lowest level at which the CLI can write to the room's output folder unasked. Absent if it can at none. */
  writesOutputFrom?: Access;
  /** The access levels that the CLI can enforce. Absent where access is only declared. `auto` starts as `edit` does. */
  levels?: Readonly<Partial<Record<Access, LevelOptions>>>;
  /** Where the CLI keeps its settings, sessions and login. `settings` is given the first folder. */
  folders?: readonly CliFolder[];
  /** Loads the module that sets the CLI up from the user's and the repository's settings. */
  settings?: () => Promise<{ setUp: (context: CliSetupContext) => CliSetup }>;
  /** How `roomful takeover` opens the CLI's own screen: what differs from a turn's command line, and the rest. */
  terminal?: Pick<CatalogRow, 'args' | 'env' | 'modelFlag' | 'resumeFlag' | 'resumeCommand' | 'ignoredHosts'> & {
    cli: () => Promise<{ terminalCli: TerminalCli }>;
  };
  /** The vendor's model and login endpoints. */
  hosts?: readonly string[];
  /** Hosts that the CLI calls by itself and can do without. The sandbox refuses them with no question. */
  ignoredHosts?: readonly string[];
  /** Where bubblewrap does not start, `settings` can keep the CLI from the same paths. */
  confinesItself?: boolean;
  /** On Linux, the CLI's own sandbox for commands starts if the programs in `needs` exist and `probe` succeeds. */
  ownSandbox?: { needs: readonly string[]; probe: readonly string[] };
  /** Paths in a repository from which the CLI runs commands at start, whatever its flags say. */
  startupFiles?: readonly string[];
  /** The vendor's own variables, which the child inherits. */
  variables?: RegExp;
  /** Further variables that the child inherits only for the provider that its settings or arguments choose. */
  providerVariables?: (env: NodeJS.ProcessEnv, args: readonly string[]) => RegExp[];
  /** A file below HOME that holds more variables, which the CLI does not read in every folder. */
  variablesFile?: string;
  /** Arguments that print the login status. Without them, the driver's handshake is the check. */
  statusArgs?: readonly string[];
  /** How the CLI reports a missing login and a lost session, in its status or in an error. */
  loggedOut?: RegExp;
  sessionLost?: RegExp;
  /** The handshake succeeds without a login, and so does not prove one. */
  opensLoggedOut?: boolean;
  /** The ACP method of authentication that must be named before a session opens. */
  authenticate?: string;
  /** ACP reply chunks that come from the CLI, not the model: a notice to drop, and an error that ends the turn. */
  notice?: RegExp;
  errorAsReply?: RegExp;
  /** An error worded as no model would end a reply, so that it counts as an error after any text. */
  definiteError?: RegExp;
  /** The notice with which the CLI gives up a stream and asks the model again. */
  retryNotice?: RegExp;
  /** How the CLI reports a request that the provider refused, if it leaves out the status. */
  refusedRequest?: RegExp;
  /** The command lines of processes that the CLI starts for itself and keeps, other than servers on a pipe. */
  helperProcesses?: RegExp;
  /** The CLI's shell runs inside its own process, where a background job cannot be seen. */
  hidesJobs?: boolean;
  /** A prompt that the provider refused stays in the session. */
  keepsFailedPrompt?: boolean;
  /** Cancelling takes the whole turn out of the session, with its finished tool calls. */
  cancelDropsTurn?: boolean;
  /** How an `exec` CLI's output is read. Without a format, its stdout is the reply. */
  format?: 'pi' | 'amp' | 'antigravity' | 'muse' | 'aider';
  throttleLog?: ThrottleLog;
  inputIncludesCached?: boolean;
  /** Thinking is billed as output, but reported apart from it. */
  outputExcludesThoughts?: boolean;
  /** The usage of a prompt is the total of its process. */
  usageIsCumulative?: boolean;
  /** The usage of a prompt is that of its last model call. */
  usageIsLastCall?: boolean;
  /** The usage of each call is read from Gemini's files. */
  usageInFiles?: boolean;
  /** The maker of the CLI and its models, as the price data names it. */
  vendor?: string;
  /** The CLI takes messages into a running turn. This is set by row, not by protocol. */
  steerable?: boolean;
  /** The oldest version that this row is known to hold for. */
  minVersion?: string;
  /** Completes "claude 2.0 …". An older version is then refused. */
  olderVersionRisk?: string;
  install?: string;
  upgrade?: string;
  /** Completes "On the host, …". */
  login?: string;
  /** The arguments for `roomful login`. Empty where the user signs in from the CLI's own screen. */
  loginArgs?: readonly string[];
  /** Variables that make the CLI save its login to a file, as the sandbox has no keyring. */
  loginEnv?: Readonly<Record<string, string>>;
}

export function fromNpm(name: string): Pick<CatalogRow, 'install' | 'upgrade'> {
  return { install: `npm install -g ${name}`, upgrade: `npm install -g ${name}@latest` };
}

/** The variables of a CLI with many vendors. Other keys, such as a cloud account's, go in the agent's `env`. */
export const MODEL_PROVIDERS =
  '^(ANTHROPIC_|OPENAI_|AZURE_OPENAI_|(GEMINI|OPENROUTER|DEEPSEEK|GROQ|CEREBRAS|XAI|MISTRAL|MOONSHOT|MINIMAX|ZAI|FIREWORKS|TOGETHER)_API_KEY$)';
