import { type CatalogRow, fromNpm, MODEL_PROVIDERS } from './row.ts';

const ANTIGRAVITY_INSTALL = 'curl -fsSL https://antigravity.google/cli/install.sh | bash';
const MUSE_INSTALL = 'curl -fsSL https://dev.meta.ai/install.sh | sh';
const OLLAMA_INSTALL = 'curl -fsSL https://ollama.com/install.sh | sh';

/** CLIs that run once for each turn. None can put a question to the room, so none has `ask` or `edit`. */
export const EXEC_CLIS: Readonly<Record<string, CatalogRow>> = {
  pi: {
    driver: 'exec',
    format: 'pi',
    command: 'pi',
    writesOutputFrom: 'auto',
    args: ['--mode', 'json'],
    modelFlag: '--model',
    // `--session-id` would silently start again when the session is gone.
    resumeFlag: '--session',
    sessionLost: /No session found|Session found in different project/i,
    levels: {
      'read-only': { args: ['--tools', 'read,grep,find,ls', '--no-mcp', '--no-extensions', '--no-approve'] },
      auto: { args: ['--no-mcp', '--no-approve'] },
      full: { args: [] },
    },
    folders: [
      {
        path: '.pi/agent',
        variable: 'PI_CODING_AGENT_DIR',
        // `bin` holds the `rg` and `fd` that it has downloaded.
        settings: ['models.json', 'AGENTS.md', 'CLAUDE.md', 'SYSTEM.md', 'APPEND_SYSTEM.md', 'extensions', 'bin'],
        sessions: /^sessions$/,
        login: ['auth.json'],
        loginRunsCommands: true,
      },
    ],
    settings: () => import('../settings/pi.ts'),
    ignoredHosts: ['pi.dev'],
    variables: new RegExp(`^PI_|${MODEL_PROVIDERS}`),
    statusArgs: ['--list-models'],
    loggedOut: /No models available|No API key found/i,
    keepsFailedPrompt: true,
    minVersion: '1.10.0',
    ...fromNpm('@earendil-works/pi-coding-agent'),
    login: 'run `pi` and sign in with /login',
    loginArgs: [],
  },
  amp: {
    driver: 'exec',
    format: 'amp',
    command: 'amp',
    writesOutputFrom: 'auto',
    args: ['--execute', '--stream-json', '--visibility', 'private', '--no-archive-after-execute', '--no-ide'],
    env: { AMP_REMOTE_CONTROL_TERMINAL: '0' },
    modelFlag: '--mode',
    resumeCommand: ['threads', 'continue'],
    sessionLost: /thread.{0,60}(not found|does not exist|archived)/i,
    // `settings/amp.ts` sets the level.
    levels: { 'read-only': { args: [] }, full: { args: [] } },
    startupFiles: ['.amp/plugins', '.amp/settings.json', '.amp/settings.jsonc'],
    folders: [
      { path: '.config/amp', settings: ['AGENTS.md'], login: [] },
      { path: '.local/share/amp', settings: [], sessions: /^(?:threads|device-id\.json)$/, login: ['secrets.json'] },
    ],
    settings: () => import('../settings/amp.ts'),
    ignoredHosts: ['static.ampcode.com'],
    variables: /^AMP_(API_KEY|URL|SETTINGS_FILE)$/,
    statusArgs: ['usage'],
    // Logged out, Amp takes the prompt for a login code.
    loggedOut: /No API key found|Login failed|amp login/i,
    ...fromNpm('@ampcode/cli'),
    login: 'run `amp login`',
    loginArgs: ['login'],
  },
  antigravity: {
    driver: 'exec',
    format: 'antigravity',
    command: 'agy',
    writesOutputFrom: 'auto',
    // Antigravity's own limit on a turn is five minutes.
    args: ['--input-format', 'stream-json', '--output-format', 'stream-json', '--print-timeout', '24h'],
    modelFlag: '--model',
    resumeFlag: '--conversation',
    sessionLost: /conversation.{0,60}not found/i,
    // Antigravity is reported to edit files in every mode.
    levels: { full: { args: ['--dangerously-skip-permissions'] } },
    folders: [
      {
        path: '.gemini/antigravity-cli',
        settings: ['settings.json'],
        sessions: /^(?:conversations|brain|cache)$/,
        login: ['antigravity-oauth-token'],
      },
    ],
    hosts: [
      ...['daily-cloudcode-pa', 'cloudcode-pa', 'generativelanguage', 'oauth2', 'www'].map(
        (name) => `${name}.googleapis.com`,
      ),
      // Antigravity does not start without the account's picture.
      'lh3.googleusercontent.com',
    ],
    ignoredHosts: [
      'play.googleapis.com',
      'antigravity-unleash.goog',
      'antigravity-cli-auto-updater-974169037036.us-central1.run.app',
    ],
    variables: /^(AGY_|ANTIGRAVITY_|GEMINI_API_KEY$|GOOGLE_(APPLICATION_CREDENTIALS$|CLOUD_))/,
    statusArgs: ['models'],
    loggedOut: /not (signed|logged) in|please sign in|authentication required/i,
    minVersion: '1.2.0',
    install: ANTIGRAVITY_INSTALL,
    upgrade: ANTIGRAVITY_INSTALL,
    login: 'run `agy` and sign in',
    loginArgs: [],
    // Antigravity saves its token to a file when it is reached over SSH.
    loginEnv: { SSH_CONNECTION: '127.0.0.1 0 127.0.0.1 22' },
  },
  muse: {
    driver: 'exec',
    format: 'muse',
    command: 'muse',
    writesOutputFrom: 'auto',
    // Muse would also read what other CLIs have saved about the user.
    args: [
      'exec',
      '--json',
      '--disable-request-user-input',
      '--no-foreign-personal-context',
      '--prompt-file',
      '{prompt_file}',
    ],
    env: { MUSE_NO_AUTO_UPDATE: '1' },
    modelFlag: '--model',
    resumeFlag: '--session-id',
    levels: {
      'read-only': { args: ['--approval-mode', 'never', '--disable-write', '--disable-shell'] },
      full: { args: ['--yolo'] },
    },
    folders: [
      { path: '.local/share/muse', settings: [], sessions: /session/, login: [] },
      { path: '.config/muse', settings: ['settings.json', 'AGENTS.md'], login: ['auth.json'] },
    ],
    settings: () => import('../settings/muse.ts'),
    hosts: ['api.meta.ai', 'auth.meta.com'],
    ignoredHosts: ['*.meta.ai', '*.facebook.com'],
    variables: /^(MUSE_|META_API_KEY$)/,
    loggedOut: /muse login|login required/i,
    minVersion: '1.4.0',
    install: MUSE_INSTALL,
    upgrade: MUSE_INSTALL,
    login: 'run `muse login`',
    loginArgs: ['login'],
  },
  aider: {
    driver: 'exec',
    format: 'aider',
    command: 'aider',
    args: [
      // With no model and no key, Aider would open a browser to sign up with a provider.
      '--model',
      '{model}',
      '--message-file',
      '{prompt_file}',
      '--llm-history-file',
      '{output}',
      '--chat-history-file',
      '/dev/null',
      '--input-history-file',
      '/dev/null',
      '--no-restore-chat-history',
      '--yes-always',
      '--no-pretty',
      '--no-fancy-input',
      '--no-detect-urls',
      '--no-analytics',
      '--no-check-update',
      '--no-show-release-notes',
      '--no-show-model-warnings',
      '--no-auto-commits',
      '--no-dirty-commits',
      '--no-gitignore',
    ],
    levels: {
      // With git, Aider would create a repository, and a cache inside it.
      'read-only': {
        args: [
          '--chat-mode',
          'ask',
          '--dry-run',
          '--no-git',
          '--no-suggest-shell-commands',
          // Aider reads options from a repository's .env, and these three run commands.
          '--load=/dev/null',
          '--test-cmd=',
          '--no-notifications',
        ],
      },
      full: { args: [] },
    },
    startupFiles: ['.aider.conf.yml'],
    settings: () => import('../settings/aider.ts'),
    // Aider's lists of prices and of tokens.
    ignoredHosts: ['raw.githubusercontent.com', 'openaipublic.blob.core.windows.net'],
    variables: new RegExp(`^OLLAMA_API_|${MODEL_PROVIDERS}`),
    loggedOut: /AuthenticationError/,
    minVersion: '0.86.0',
    install: 'uv tool install aider-chat',
    upgrade: 'uv tool upgrade aider-chat',
    login: "put your provider's API key in the .env beside the config",
  },
  ollama: {
    driver: 'exec',
    command: 'ollama',
    args: ['run', '{model}', '--nowordwrap', '--hidethinking'],
    // Ollama has no tools.
    levels: { 'read-only': { args: [] } },
    settings: () => import('../settings/ollama.ts'),
    confinesItself: true,
    variables: /^OLLAMA_/,
    statusArgs: ['list'],
    // The sandbox's relay accepts a connection before it knows that the server is down.
    loggedOut: /could not connect|connection (refused|reset)|server not responding|Head ".*": EOF/i,
    minVersion: '0.24.0',
    install: OLLAMA_INSTALL,
    upgrade: OLLAMA_INSTALL,
    login: 'start the server with `ollama serve`',
  },
};
