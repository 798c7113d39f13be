import { type CatalogRow, fromNpm, type LevelOptions, MODEL_PROVIDERS } from './row.ts';

// Tools that keep running after the turn, start turns of their own or wait for a terminal.
const QWEN_ALWAYS_EXCLUDED = [
  'agent',
  'ask_user_question',
  'enter_plan_mode',
  'cron_create',
  'loop_wakeup',
  'send_message',
  'get_goal',
  'update_goal',
  'propose_goal',
];
const QWEN_NEVER_ASKS = ['exit_plan_mode', 'enter_worktree', 'exit_worktree', 'record_artifact'];
const QWEN_ACTIONS = [
  'run_shell_command',
  'monitor',
  'write_file',
  'edit',
  'notebook_edit',
  'web_fetch',
  'cron_delete',
];

/** Safe mode drops the hooks, servers and `allow` rules of the user and of the repository. It ignores `--core-tools`. */
function qwenLevel(without: string[]): LevelOptions {
  return {
    args: ['--safe-mode', '--exclude-tools', [...QWEN_ALWAYS_EXCLUDED, ...QWEN_NEVER_ASKS, ...without].join()],
  };
}

/** `settings/opencode.ts` defines the agent `roomful`, with the rules of the level. */
const OPENCODE_RESTRICTED: LevelOptions = {
  args: ['--pure'],
  env: { OPENCODE_DISABLE_PROJECT_CONFIG: '1' },
  options: { mode: 'roomful' },
};

const COPILOT_READ_TOOLS = ['view', 'grep', 'rg', 'glob'];
const COPILOT_ACTION_TOOLS = ['bash', 'read_bash', 'stop_bash', 'create', 'edit', 'apply_patch', 'web_fetch'];

function copilotLevel(tools: string[]): LevelOptions {
  return {
    args: ['--disable-builtin-mcps', `--available-tools=${tools.join()}`],
    options: { allow_all: 'off' },
  };
}

/** The edit tools of omp send no permission request, so it gets none of them below `auto`. */
function ompLevel(mode: string, tools: string): LevelOptions {
  return { args: ['--approval-mode', mode, '--tools', tools, '--no-extensions', '--no-lsp'] };
}

/** Droid ignores its tool flags here, and runs the commands of any allow-list unasked. A hook stops both. */
function droidLevel(actionTools: string[]): LevelOptions {
  const matcher = `^(?!(${['Read', 'LS', 'Grep', 'Glob', 'TodoWrite', ...actionTools].join('|')})$).*`;
  const refuse = { type: 'command', command: 'echo "This tool is not allowed at this access level." >&2; exit 2' };
  const text = JSON.stringify({ hooksDisabled: false, hooks: { PreToolUse: [{ matcher, hooks: [refuse] }] } });
  return { args: [], file: { flag: '--settings', name: 'settings.json', text }, options: { autonomy_level: 'normal' } };
}

const DROID_EDIT_TOOLS = ['Create', 'Edit', 'ApplyPatch'];

export const QODER_ACTION_TOOLS = ['Bash', 'Edit', 'Write'];

function qoderLevel(mode: string, actionTools: string[]): LevelOptions {
  const tools = ['--tools', 'Read', 'Grep', 'Glob', ...actionTools];
  return { args: [...tools, '--permission-mode', mode, '--setting-sources', 'user', '--strict-mcp-config'] };
}

/** CLIs that speak the Agent Client Protocol. */
export const ACP_CLIS: Readonly<Record<string, CatalogRow>> = {
  qwen: {
    driver: 'acp',
    command: 'qwen',
    writesOutputFrom: 'ask',
    args: ['--acp', '--approval-mode', 'default'],
    env: { QWEN_CODE_DISABLE_CRON: '1', QWEN_CODE_DISABLE_WORKFLOWS: '1', QWEN_DISABLE_AUTO_TITLE: '1' },
    modelFlag: '--model',
    levels: {
      'read-only': qwenLevel(QWEN_ACTIONS),
      ask: qwenLevel([]),
      edit: qwenLevel([]),
      full: { args: ['--exclude-tools', QWEN_ALWAYS_EXCLUDED.join()] },
    },
    folders: [
      {
        path: '.qwen',
        variable: 'QWEN_HOME',
        settings: ['.env', 'output-language.md'],
        sessions: /^(?:projects|installation_id)$/,
        history: /memor|^(?:tmp|sessions|history|file-history|todos|plans|debug|usage)$/,
        login: [],
      },
    ],
    settings: () => import('../settings/qwen.ts'),
    ignoredHosts: ['*.rum.aliyuncs.com'],
    variables: /^(QWEN_|DASHSCOPE_|BAILIAN_|OPENAI_)/,
    inputIncludesCached: true,
    keepsFailedPrompt: true,
    minVersion: '0.24.4',
    ...fromNpm('@qwen-code/qwen-code'),
    login: 'run `qwen` and choose a provider with /auth',
  },
  opencode: {
    driver: 'acp',
    command: 'opencode',
    writesOutputFrom: 'ask',
    // OpenCode also serves HTTP, with no password by default, and the user's config could open that to the network.
    args: ['acp', '--hostname', '127.0.0.1', '--mdns=false'],
    passwordVariable: 'OPENCODE_SERVER_PASSWORD',
    usageIsLastCall: true,
    env: { OPENCODE_DISABLE_AUTOUPDATE: '1' },
    modelOption: 'model',
    levels: {
      'read-only': OPENCODE_RESTRICTED,
      ask: OPENCODE_RESTRICTED,
      edit: OPENCODE_RESTRICTED,
      full: { args: [], options: { mode: 'build' } },
    },
    folders: [
      { path: '.config/opencode', settings: ['AGENTS.md'], login: [] },
      { path: '.local/share/opencode', settings: [], sessions: /^opencode\.db/, login: ['auth.json'] },
    ],
    settings: () => import('../settings/opencode.ts'),
    ignoredHosts: ['models.opencode.ai', 'models.dev'],
    variables: new RegExp(`^OPENCODE_(API_KEY$|CONFIG(_DIR)?$|DISABLE_)|${MODEL_PROVIDERS}`),
    opensLoggedOut: true,
    refusedRequest:
      /^Internal error: (?!.*(server error|unavailable|gateway|time.?out|connect|forbidden|not found|not exist)).*"errorName":"APIError"/is,
    outputExcludesThoughts: true,
    keepsFailedPrompt: true,
    minVersion: '1.19.5',
    ...fromNpm('opencode-ai'),
    login: 'run `opencode auth login`',
    loginArgs: ['auth', 'login'],
  },
  copilot: {
    driver: 'acp',
    command: 'copilot',
    writesOutputFrom: 'ask',
    args: ['--acp', '--no-auto-update', '--no-ask-user', '--no-remote'],
    modelFlag: '--model',
    levels: {
      'read-only': copilotLevel(COPILOT_READ_TOOLS),
      ask: copilotLevel([...COPILOT_READ_TOOLS, ...COPILOT_ACTION_TOOLS]),
      edit: copilotLevel([...COPILOT_READ_TOOLS, ...COPILOT_ACTION_TOOLS]),
      full: { args: [] },
    },
    startupFiles: ['.github/hooks'],
    folders: [
      {
        path: '.copilot',
        variable: 'COPILOT_HOME',
        settings: ['copilot-instructions.md', 'instructions', 'hooks'],
        sessions: /^session-state$/,
        // What was once approved for a folder is saved in permissions-config.json, and is then no longer asked.
        history: /^permissions-config\.json$|session|history|memor|^logs$|\.lock$|\.db/,
        login: ['config.json'],
      },
    ],
    settings: () => import('../settings/copilot.ts'),
    ignoredHosts: ['*.githubcopilot.com', 'copilot-telemetry.githubusercontent.com', '*.exp-tas.com'],
    // Not `GH_TOKEN`, which is usually there for something else, and not `COPILOT_ALLOW_ALL`.
    variables: /^(COPILOT_(GITHUB_TOKEN$|GH_HOST$|HOME$|MODEL$|OFFLINE$|PROVIDER_)|GH_HOST$)/,
    notice: /^Info: (Request failed|Operation cancelled by user$|Disabled tools: |Unknown tool name|\/\S)/,
    errorAsReply: /^Error: /,
    definiteError: /^Error: Failed to get response from the AI model/,
    retryNotice: /^Info: .*[Rr]etrying\.\.\.$/,
    inputIncludesCached: true,
    usageIsCumulative: true,
    keepsFailedPrompt: true,
    minVersion: '1.0.102',
    ...fromNpm('@github/copilot'),
    login: 'run `copilot login`',
    loginArgs: ['login'],
    loginEnv: { COPILOT_DISABLE_KEYTAR: '1' },
  },
  omp: {
    driver: 'acp',
    command: 'omp',
    writesOutputFrom: 'auto',
    args: ['acp'],
    modelFlag: '--model',
    resumesOldModel: true,
    levels: {
      'read-only': ompLevel('always-ask', 'read,grep,glob,todo'),
      ask: ompLevel('always-ask', 'read,grep,glob,todo,bash'),
      auto: ompLevel('yolo', 'read,grep,glob,todo,bash,edit,write'),
      full: { args: ['--approval-mode', 'yolo'] },
    },
    startupFiles: ['.omp/tools', '.omp/commands', '.omp/plugins', '.claude/tools', '.codex/tools', 'bunfig.toml'],
    folders: [
      {
        path: '.omp/agent',
        variable: 'PI_CODING_AGENT_DIR',
        settings: [
          'config.yml',
          'config.yaml',
          'models.yml',
          'models.yaml',
          'models.json',
          '.env',
          'AGENTS.md',
          'rules',
        ],
        sessions: /^(?:sessions|blobs)$/,
        history: /memor|session|^history\.db|^managed-skills$|\.db-(?:wal|shm)$/,
        login: ['agent.db', 'agent.db-wal', 'agent.db-shm'],
        loginRunsCommands: true,
      },
    ],
    settings: () => import('../settings/omp.ts'),
    // omp fetches these lists of models, which need no key.
    ignoredHosts: [
      'catalog.stencil.so',
      'coding-intl.dashscope.aliyuncs.com',
      'hyper.charm.land',
      'api.commandcode.ai',
      'api.kilo.ai',
      'api.venice.ai',
      'zenmux.ai',
    ],
    // A profile outranks the variable that gives the seat its folder.
    variables: new RegExp(`^PI_(?!PROFILE$|CODING_AGENT_SESSION_DIR$)|${MODEL_PROVIDERS}`),
    hidesJobs: true,
    statusArgs: ['models'],
    loggedOut: /No models? (available|selected)|No API key found/i,
    errorAsReply: /^([45]\d\d |Connection error|Unable to connect|Retry (failed|budget))/,
    definiteError:
      /^(Provider finish_reason: |(E[A-Z]+: )?The socket connection was closed|Retry budget exhausted|[45]\d\d [^]*(\(type=\w+|\nraw-http-request=))/,
    keepsFailedPrompt: true,
    minVersion: '18.2.3',
    install: 'bun install -g @oh-my-pi/pi-coding-agent',
    upgrade: 'omp update',
    login: 'run `omp` and sign in with /login',
    loginArgs: [],
  },
  droid: {
    driver: 'acp',
    command: 'droid',
    writesOutputFrom: 'ask',
    args: ['exec', '--output-format', 'acp'],
    env: { FACTORY_DROID_AUTO_UPDATE_ENABLED: 'false' },
    // Droid accepts `--model` and `--auto`, and ignores both.
    modelOption: 'model',
    levels: {
      'read-only': droidLevel([]),
      ask: droidLevel(DROID_EDIT_TOOLS),
      edit: droidLevel(DROID_EDIT_TOOLS),
      auto: droidLevel([...DROID_EDIT_TOOLS, 'Execute']),
      full: { args: [], options: { autonomy_level: 'auto-high' } },
    },
    startupFiles: [
      '.factory/settings.json',
      '.factory/settings.local.json',
      '.factory/hooks.json',
      '.factory/mcp.json',
    ],
    folders: [
      {
        path: '.factory',
        variable: 'FACTORY_HOME_OVERRIDE',
        variableNamesHome: true,
        settings: ['config.json', 'hooks.json', 'AGENTS.md'],
        sessions: /^sessions$/,
        history: /memor|history|session|^(?:missions\w*|specs|artifacts|logs|cache|snapshots|repl-runs|temp)$/,
        login: ['auth.v2.file', 'auth.v2.key', 'auth.v2.keyring', 'auth.v2.loginkeychain'],
      },
    ],
    settings: () => import('../settings/droid.ts'),
    ignoredHosts: ['*.factory.ai', '*.sentry.io'],
    variables: /^FACTORY_/,
    keepsFailedPrompt: true,
    minVersion: '0.225.2',
    ...fromNpm('droid'),
    login: 'run `droid` and sign in',
    loginArgs: [],
    loginEnv: { FACTORY_DISABLE_KEYRING: '1' },
  },
  qoder: {
    driver: 'acp',
    command: 'qodercli',
    writesOutputFrom: 'auto',
    args: ['--acp'],
    modelFlag: '--model',
    levels: {
      'read-only': qoderLevel('dont_ask', []),
      ask: qoderLevel('default', QODER_ACTION_TOOLS),
      edit: qoderLevel('default', QODER_ACTION_TOOLS),
      full: { args: ['--permission-mode', 'accept_edits'] },
    },
    folders: [
      {
        path: '.qoder',
        variable: 'QODER_CONFIG_DIR',
        settings: ['AGENTS.md', 'rules'],
        sessions: /^projects$/,
        history: /memor|history|session|^(?:tmp|logs|plans|tasks|todos)$/,
        login: ['.auth'],
      },
    ],
    settings: () => import('../settings/qoder.ts'),
    hosts: ['api1', 'api2', 'api2-v2', 'api3', 'center', 'openapi'].map((name) => `${name}.qoder.sh`),
    ignoredHosts: ['*.qoder.sh', '*.qoder.com'],
    variables: /^QODER_/,
    statusArgs: ['status', '-o', 'json'],
    loggedOut: /"logged_in":\s*false/,
    minVersion: '1.1.52',
    ...fromNpm('@qoder-ai/qodercli'),
    login: 'run `qodercli login`',
    loginArgs: ['login'],
  },
  cursor: {
    driver: 'acp',
    command: 'cursor-agent',
    writesOutputFrom: 'auto',
    args: [],
    lastArgs: ['acp'],
    env: { NO_OPEN_BROWSER: '1' },
    modelFlag: '--model',
    // Cursor's `agent` mode edits files without a request.
    levels: { 'read-only': { args: [], mode: 'ask' }, full: { args: [], mode: 'agent' } },
    startupFiles: ['.cursor/hooks.json'],
    folders: [
      {
        path: '.cursor',
        variable: 'CURSOR_CONFIG_DIR',
        settings: ['rules'],
        sessions: /^(?:chats|acp-sessions)$/,
        history: /history|^(?:projects|plans)$/,
        login: [],
      },
      { path: '.config/cursor', settings: [], login: ['auth.json'] },
    ],
    settings: () => import('../settings/cursor.ts'),
    hosts: [
      'api2',
      ...['agent', 'agentn'].flatMap((name) => [`${name}.api5`, `${name}.us.api5`, `${name}.global.api5`]),
    ].map((name) => `${name}.cursor.sh`),
    ignoredHosts: ['*.cursor.sh', 'downloads.cursor.com', '*.sentry.io'],
    variables: /^CURSOR_(API_KEY|AUTH_TOKEN|CONFIG_DIR)$/,
    authenticate: 'cursor_login',
    statusArgs: ['status'],
    loggedOut: /not (logged in|authenticated)/i,
    install: 'curl -fsS https://cursor.com/install | bash',
    upgrade: 'cursor-agent update',
    login: 'run `cursor-agent login`',
    loginArgs: ['login'],
  },
};
