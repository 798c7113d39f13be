import { type CatalogRow, fromNpm, type Level } from './row.ts';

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

/** The CLIs that are preferred when no config names any. */
export const MAIN_CLIS: Readonly<Record<string, CatalogRow>> = {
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
    loggedOut: /"loggedIn":\s*false/,
    minVersion: '2.1.248',
    ...fromNpm('@anthropic-ai/claude-code'),
    login: 'run `claude auth login`',
  },
  codex: {
    driver: 'codex',
    command: 'codex',
    args: ['app-server'],
    // The driver sets the level for each thread.
    levels: { 'read-only': CODEX_LEVEL, ask: CODEX_LEVEL, edit: CODEX_LEVEL, full: { args: [] } },
    variables: /^(OPENAI_|AZURE_OPENAI_|CODEX_(HOME|API_KEY|CA_CERTIFICATE|SQLITE_HOME)$)/,
    minVersion: '0.177.3',
    ...fromNpm('@openai/codex'),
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
    minVersion: '0.72.0',
    ...fromNpm('@google/gemini-cli'),
    login: 'run `gemini` and sign in',
  },
};
