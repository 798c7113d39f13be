import type { Access } from '../router/agent.ts';
import type { Hidden } from './home-view.ts';
import type { ThrottleLog } from './throttle-log.ts';

/** What puts a CLI at one access level. Requests that it then sends are settled by `ruleOn`. */
export interface Level {
  args: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** A file that is written for the process, and named after `flag`. */
  file?: { flag: string; name: string; text: string };
  hidden?: Hidden;
}

/** How to run one type of agent. A new CLI is a new row; only a new protocol is a new driver. */
export interface CatalogRow {
  driver: 'claude' | 'codex' | 'acp' | 'exec' | 'api';
  /** The executable. A row without one takes it from the agent's `command`. */
  command?: string;
  args: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Absent where the model is chosen over the protocol. */
  modelFlag?: string;
  /** Absent where a session is resumed over the protocol. */
  resumeFlag?: string;
  /** Lets the CLI read one more folder unasked: the room's attachments. Writing there still needs approval. */
  folderFlag?: string;
  /** Absent where access is only declared. */
  levels?: Readonly<Record<Access, Level>>;
  /** The vendor's own variables, which the child inherits. */
  variables?: RegExp;
  /** Further variables that it inherits only when a switch is set, as for a cloud provider. */
  variablesIf?: Readonly<Record<string, RegExp>>;
  /** A file below HOME that holds more of them, which the CLI does not read in every folder. */
  variablesFile?: string;
  /** Arguments that print `{"loggedIn": …}`. Without them, the driver's handshake is the check. */
  statusArgs?: readonly string[];
  throttleLog?: ThrottleLog;
  inputIncludesCached?: boolean;
  /** Thinking is billed as output, but reported apart from it. */
  outputExcludesThoughts?: boolean;
  install?: string;
  /** Completes "On the host, …". */
  login?: string;
}

export const DEFAULT_TIMEOUT_MS = 15 * 60_000;

// Tools are listed, because the default set can ask questions, set timers and message other sessions.
const CLAUDE_READS = ['Read', 'Grep', 'Glob'];
const CLAUDE_ACTS = ['Bash', 'Edit', 'Write', 'NotebookEdit', 'WebFetch', 'WebSearch'];

function claudeLevel(mode: string, tools: string[]): Level {
  // An `ask` rule outranks any `allow` rule in the user's settings, which are kept because they may hold the login.
  const settings = { permissions: { ask: [...CLAUDE_ACTS, 'mcp__*'] }, sandbox: { autoAllowBashIfSandboxed: false } };
  return {
    args: [
      '--permission-mode',
      mode,
      '--tools',
      tools.join(),
      '--settings',
      JSON.stringify(settings),
      // A repository's settings can run commands. Naming the folder again brings back its CLAUDE.md alone.
      '--setting-sources',
      'user',
      '--add-dir',
      '.',
      '--strict-mcp-config',
    ],
    env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' },
  };
}

// A command that was once "always allowed" is saved as a rule, and then runs unasked outside the sandbox.
const CODEX_LEVEL: Level = {
  args: [],
  hidden: { variable: 'CODEX_HOME', folder: '.codex', entry: 'rules', shared: ['sessions'] },
};

const GEMINI_READS = ['glob', 'grep_search', 'list_directory', 'read_file', 'read_many_files', 'update_topic'];

/** An admin policy outranks the tools that the user's or a repository's settings allow. */
function geminiLevel(otherwise: 'deny' | 'ask_user'): Level {
  const rule = (tools: string | string[], decision: string, priority: number): string =>
    `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;
  const text = [
    rule(['ask_user', 'enter_plan_mode', 'exit_plan_mode'], 'deny', 3),
    rule(GEMINI_READS, 'allow', 2),
    rule('*', otherwise, 1),
  ].join('\n');
  return {
    args: [],
    file: { flag: '--admin-policy', name: 'policy.toml', text },
  };
}

const CATALOG: Readonly<Record<string, CatalogRow>> = {
  claude: {
    driver: 'claude',
    command: 'claude',
    args: [
      '-p',
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      '--verbose',
      '--include-partial-messages',
      '--replay-user-messages',
      '--permission-prompt-tool',
      'stdio',
    ],
    // By default even a 401 is retried for three minutes, and a background task starts a turn of its own.
    env: { CLAUDE_CODE_MAX_RETRIES: '2', CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
    modelFlag: '--model',
    resumeFlag: '--resume',
    folderFlag: '--add-dir',
    levels: {
      'read-only': claudeLevel('dontAsk', CLAUDE_READS),
      ask: claudeLevel('manual', [...CLAUDE_READS, ...CLAUDE_ACTS]),
      edit: claudeLevel('manual', [...CLAUDE_READS, ...CLAUDE_ACTS]),
      // Root is refused `bypassPermissions`. Allowing every request does the same for any account.
      full: {
        args: [
          '--permission-mode',
          'acceptEdits',
          '--tools',
          [...CLAUDE_READS, ...CLAUDE_ACTS, 'Task', 'Skill'].join(),
        ],
      },
    },
    variables:
      /^(ANTHROPIC_|CLAUDE_CONFIG_DIR$|CLAUDE_CODE_(OAUTH_TOKEN$|USE_|SKIP_|DISABLE_|CLIENT_|MAX_OUTPUT_)|DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING)$)/,
    variablesIf: {
      CLAUDE_CODE_USE_BEDROCK: /^AWS_/,
      CLAUDE_CODE_USE_VERTEX: /^(CLOUD_ML_REGION$|VERTEX_REGION_|GOOGLE_APPLICATION_CREDENTIALS$)/,
    },
    statusArgs: ['auth', 'status'],
    install: 'npm install -g @anthropic-ai/claude-code',
    login: 'run `claude auth login`',
  },
  codex: {
    driver: 'codex',
    command: 'codex',
    args: ['app-server'],
    // The driver sets the level for each thread.
    levels: { 'read-only': CODEX_LEVEL, ask: CODEX_LEVEL, edit: CODEX_LEVEL, full: { args: [] } },
    variables: /^(OPENAI_|AZURE_OPENAI_|CODEX_(HOME|API_KEY|CA_CERTIFICATE|SQLITE_HOME)$)/,
    install: 'npm install -g @openai/codex',
    login: 'run `codex login`',
  },
  gemini: {
    driver: 'acp',
    command: 'gemini',
    // With `--skip-trust`, a repository's hooks and servers would run unasked. Without it, only this mode is allowed.
    args: ['--acp', '--approval-mode', 'default'],
    modelFlag: '--model',
    folderFlag: '--include-directories',
    levels: {
      'read-only': geminiLevel('deny'),
      ask: geminiLevel('ask_user'),
      edit: geminiLevel('ask_user'),
      full: geminiLevel('ask_user'),
    },
    variables: /^(GEMINI_|GOOGLE_(API_KEY$|APPLICATION_CREDENTIALS$|CLOUD_|GENAI_|GEMINI_|VERTEX_))/,
    variablesFile: '.gemini/.env',
    // One retry is left to Gemini, because ending a long turn halfway costs more than a few seconds.
    throttleLog: {
      variable: 'GEMINI_DEBUG_LOG_FILE',
      notice: /(?<=\[WARN\] )Attempt [2-9] failed(?: with (?:status )?429|: .*Retrying after).*(?=\n)/,
    },
    inputIncludesCached: true,
    outputExcludesThoughts: true,
    install: 'npm install -g @google/gemini-cli',
    login: 'run `gemini` and sign in',
  },
  acp: { driver: 'acp', args: [] },
  exec: { driver: 'exec', args: [] },
  api: { driver: 'api', args: [] },
};

/** Every valid `type`. */
export const AGENT_TYPES: readonly string[] = Object.keys(CATALOG);

/** The types that name a CLI, in order of preference. */
export const CLI_TYPES: readonly string[] = AGENT_TYPES.filter((type) => CATALOG[type]?.command);

export function rowOf(type: string): CatalogRow {
  const row = CATALOG[type];
  if (!row) throw new Error(`There is no agent type "${type}". Use one of: ${AGENT_TYPES.join(', ')}.`);
  return row;
}
