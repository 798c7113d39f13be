import { claudeCloudVariables, codexProviderVariables } from './cloud-providers.ts';
import { type CatalogRow, fromNpm, type LevelOptions } from './row.ts';

// Tools are listed, because the default set can set timers and message other sessions.
export const CLAUDE_TODO_TOOL = 'TodoWrite';
export const CLAUDE_QUESTION_TOOL = 'AskUserQuestion';
const CLAUDE_READ_TOOLS = ['Read', 'Grep', 'Glob', CLAUDE_TODO_TOOL, CLAUDE_QUESTION_TOOL];
export const CLAUDE_ACTION_TOOLS = ['Bash', 'Edit', 'Write', 'NotebookEdit', 'WebFetch', 'WebSearch'];
/** A read-only turn has these for the output folder. Roomful refuses any other use. */
export const CLAUDE_OUTPUT_TOOLS = ['Bash', 'Edit', 'Write'];
/** A read-only agent has nothing to carry out, so its plan is its reply. */
const CLAUDE_WORK_TOOLS = [...CLAUDE_READ_TOOLS, ...CLAUDE_ACTION_TOOLS, 'EnterPlanMode', 'ExitPlanMode'];

/** A repository's settings can run commands. Naming the folder again brings back its CLAUDE.md alone. */
export const CLAUDE_WITHOUT_FOLDER = {
  args: ['--setting-sources', 'user', '--add-dir', '.'],
  env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' },
};

/** Roomful refuses the requests of a read-only turn. `dontAsk` would refuse its questions too. */
function claudeLevel(tools: string[]): LevelOptions {
  return {
    args: [
      '--permission-mode',
      'manual',
      '--tools',
      tools.join(),
      ...CLAUDE_WITHOUT_FOLDER.args,
      '--strict-mcp-config',
    ],
    env: CLAUDE_WITHOUT_FOLDER.env,
  };
}

/** For CLIs whose driver or settings set the level. */
const LEVELS_WITHOUT_ARGS = { 'read-only': { args: [] }, ask: { args: [] }, edit: { args: [] }, full: { args: [] } };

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
      '--permission-prompt-tool',
      'stdio',
    ],
    // By default even a 401 is retried for three minutes, and the rest would call the model between turns.
    env: {
      CLAUDE_CODE_MAX_RETRIES: '2',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      CLAUDE_CODE_DISABLE_CRON: '1',
      CLAUDE_CODE_DISABLE_MCP_TASK_BACKGROUND: '1',
      CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
      // TodoWrite in place of the task tools, whose one list is kept in files and shared with subagents.
      CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
      CLAUDE_CODE_ENABLE_TASKS: '0',
    },
    modelFlag: '--model',
    resumeFlag: '--resume',
    folderFlag: '--add-dir',
    writesOutputFrom: 'read-only',
    levels: {
      'read-only': claudeLevel([...CLAUDE_READ_TOOLS, ...CLAUDE_OUTPUT_TOOLS]),
      ask: claudeLevel(CLAUDE_WORK_TOOLS),
      edit: claudeLevel(CLAUDE_WORK_TOOLS),
      // Root is refused `bypassPermissions`. Allowing every request does the same for any account.
      full: {
        args: ['--permission-mode', 'acceptEdits', '--tools', [...CLAUDE_WORK_TOOLS, 'Task', 'Skill'].join()],
      },
    },
    folders: [
      {
        path: '.claude',
        variable: 'CLAUDE_CONFIG_DIR',
        settings: ['CLAUDE.md', 'rules', 'output-styles'],
        sessions: /^(?:projects|plans)$/,
        history:
          /memory|^(?:history\.jsonl|sessions|session-env|file-history|tasks|todos|paste-cache|shell-snapshots|debug|backups)$/,
        login: ['.credentials.json', '.claude.json'],
      },
    ],
    settings: () => import('../settings/claude.ts'),
    terminal: {
      args: [],
      // Its agent view leaves sessions running in the background, and the rest would install things at each start.
      env: {
        CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
        CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
        DISABLE_AUTOUPDATER: '1',
      },
      cli: () => import('../terminal/claude.ts'),
    },
    ignoredHosts: ['api.anthropic.com', 'statsig.anthropic.com', '*.datadoghq.com', 'downloads.claude.ai'],
    confinesItself: true,
    helperProcesses: /^\S*socat UNIX-LISTEN:/,
    ownSandbox: {
      needs: ['socat'],
      probe: ['bwrap', '--ro-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', 'true'],
    },
    variables:
      /^(ANTHROPIC_|CLAUDE_CONFIG_DIR$|API_TIMEOUT_MS$|CLAUDE_CODE_(OAUTH_(TOKEN|REFRESH_TOKEN|SCOPES)$|(CUSTOM_OAUTH_URL|CERT_STORE|EXTRA_BODY|SUBAGENT_MODEL|\w+_HELPER_TTL_MS)$|AWS_|USE_|SKIP_|DISABLE_|CLIENT_|MAX_OUTPUT_)|DISABLE_(AUTOUPDATER$|TELEMETRY$|ERROR_REPORTING$|PROMPT_CACHING))/,
    providerVariables: claudeCloudVariables,
    statusArgs: ['auth', 'status'],
    loggedOut: /"loggedIn":\s*false/,
    vendor: 'anthropic',
    steerable: true,
    minVersion: '2.1.248',
    olderVersionRisk: 'sends any file that a message names as @/some/file to the model, unasked',
    ...fromNpm('@anthropic-ai/claude-code'),
    login: 'run `claude auth login`',
    loginArgs: ['auth', 'login'],
  },
  codex: {
    driver: 'codex',
    command: 'codex',
    args: ['app-server'],
    writesOutputFrom: 'read-only',
    levels: LEVELS_WITHOUT_ARGS,
    folders: [
      {
        path: '.codex',
        variable: 'CODEX_HOME',
        settings: ['AGENTS.md', 'AGENTS.override.md'],
        sessions: /^(?:sessions|installation_id)$|\.sqlite/,
        history: /memories|^(?:history\.jsonl|session_index\.jsonl|archived_sessions|shell_snapshots|log|\.?tmp)$/,
        login: ['auth.json'],
      },
    ],
    settings: () => import('../settings/codex.ts'),
    terminal: {
      args: ['--no-daemon'],
      resumeCommand: ['resume'],
      modelFlag: '--model',
      // Its screen fetches announcements from there.
      ignoredHosts: ['raw.githubusercontent.com'],
      cli: () => import('../terminal/codex.ts'),
    },
    ignoredHosts: ['chatgpt.com', '*.chatgpt.com', 'api.openai.com'],
    confinesItself: true,
    ownSandbox: { needs: [], probe: ['codex', 'sandbox', '--', 'true'] },
    variables:
      /^(OPENAI_|AZURE_OPENAI_|CODEX_(HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE|OSS_PORT|\w+_BASE_URL|\w+_TOKEN_URL_OVERRIDE)$)/,
    providerVariables: codexProviderVariables,
    vendor: 'openai',
    steerable: true,
    minVersion: '0.177.3',
    ...fromNpm('@openai/codex'),
    login: 'run `codex login`',
    loginArgs: ['login'],
  },
  gemini: {
    driver: 'acp',
    command: 'gemini',
    // With `--skip-trust`, a repository's hooks and servers would run unasked. Without it, only this mode is allowed.
    args: ['--acp', '--approval-mode', 'default'],
    modelFlag: '--model',
    folderFlag: '--include-directories',
    writesOutputFrom: 'read-only',
    levels: LEVELS_WITHOUT_ARGS,
    folders: [
      {
        path: '.gemini',
        variable: 'GEMINI_CLI_HOME',
        variableNamesHome: true,
        settings: ['trustedFolders.json'],
        sessions: /^(?:tmp|projects\.json)$/,
        // Gemini saves what it learns in any conversation to GEMINI.md.
        history: /\.md$|^history$/,
        login: ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'],
      },
    ],
    settings: () => import('../settings/gemini.ts'),
    terminal: {
      args: ['--approval-mode', 'default'],
      resumeFlag: '--resume',
      cli: () => import('../terminal/gemini.ts'),
    },
    ignoredHosts: ['play.googleapis.com'],
    confinesItself: true,
    variables:
      /^(GEMINI_|CODE_ASSIST_|GCLOUD_PROJECT$|CLOUDSDK_CONFIG$|GOOGLE_(API_KEY$|APPLICATION_CREDENTIALS$|CLOUD_|GENAI_|GEMINI_|VERTEX_))/,
    variablesFile: '.gemini/.env',
    throttleLog: { variable: 'GEMINI_DEBUG_LOG_FILE' },
    inputIncludesCached: true,
    outputExcludesThoughts: true,
    usageInFiles: true,
    cancelDropsTurn: true,
    vendor: 'google',
    minVersion: '0.72.0',
    ...fromNpm('@google/gemini-cli'),
    login: 'run `gemini` and sign in',
    loginArgs: [],
  },
};
