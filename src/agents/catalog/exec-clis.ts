import { type CatalogRow, fromNpm, MODEL_PROVIDERS } from './row.ts';

const AMP_READS = ['Read', 'Grep', 'glob'];
const AMP_READ_ONLY = {
  'amp.tools.enable': AMP_READS,
  'amp.permissions': [...AMP_READS.map((tool) => ({ tool, action: 'allow' })), { tool: '*', action: 'reject' }],
};

const ANTIGRAVITY_INSTALL = 'curl -fsSL https://antigravity.google/cli/install.sh | bash';
const MUSE_INSTALL = 'curl -fsSL https://dev.meta.ai/install.sh | sh';

/** CLIs that run once for each turn. None can put a question to the room, so none has `ask` or `edit`. */
export const EXEC_CLIS: Readonly<Record<string, CatalogRow>> = {
  pi: {
    driver: 'exec',
    format: 'pi',
    command: 'pi',
    args: ['--mode', 'json'],
    modelFlag: '--model',
    // `--session-id` would silently start again when the session is gone.
    resumeFlag: '--session',
    sessionLost: /No session found|Session found in different project/i,
    levels: {
      'read-only': { args: ['--tools', 'read,grep,find,ls', '--no-mcp', '--no-extensions', '--no-approve'] },
      full: { args: [] },
    },
    variables: new RegExp(`^PI_|${MODEL_PROVIDERS}`),
    statusArgs: ['--list-models'],
    loggedOut: /No models available|No API key found/i,
    keepsFailedPrompt: true,
    minVersion: '1.10.0',
    ...fromNpm('@earendil-works/pi-coding-agent'),
    login: 'run `pi` and sign in with /login',
  },
  amp: {
    driver: 'exec',
    format: 'amp',
    command: 'amp',
    args: ['--execute', '--stream-json', '--visibility', 'private', '--no-archive-after-execute', '--no-ide'],
    env: { AMP_REMOTE_CONTROL_TERMINAL: '0' },
    modelFlag: '--mode',
    resumeCommand: ['threads', 'continue'],
    sessionLost: /thread.{0,60}(not found|does not exist|archived)/i,
    levels: {
      'read-only': {
        args: [],
        file: { flag: '--settings-file', name: 'settings.json', text: JSON.stringify(AMP_READ_ONLY) },
      },
      full: { args: ['--dangerously-allow-all'] },
    },
    startsFrom: ['.amp/plugins', '.amp/settings.json', '.amp/settings.jsonc'],
    variables: /^AMP_(API_KEY|URL|SETTINGS_FILE)$/,
    statusArgs: ['usage'],
    // Logged out, it takes the prompt for a login code.
    loggedOut: /No API key found|Login failed|amp login/i,
    ...fromNpm('@ampcode/cli'),
    login: 'run `amp login`',
  },
  antigravity: {
    driver: 'exec',
    format: 'antigravity',
    command: 'agy',
    // Its own limit on a turn is five minutes.
    args: ['--input-format', 'stream-json', '--output-format', 'stream-json', '--print-timeout', '24h'],
    modelFlag: '--model',
    resumeFlag: '--conversation',
    sessionLost: /conversation.{0,60}not found/i,
    // It is reported to edit files in every mode.
    levels: { full: { args: ['--dangerously-skip-permissions'] } },
    variables: /^(AGY_|ANTIGRAVITY_|GEMINI_API_KEY$|GOOGLE_(APPLICATION_CREDENTIALS$|CLOUD_))/,
    statusArgs: ['models'],
    loggedOut: /not (signed|logged) in|please sign in|authentication required/i,
    minVersion: '1.2.0',
    install: ANTIGRAVITY_INSTALL,
    upgrade: ANTIGRAVITY_INSTALL,
    login: 'run `agy` and sign in',
  },
  muse: {
    driver: 'exec',
    format: 'muse',
    command: 'muse',
    args: ['exec', '--json', '--disable-request-user-input', '--prompt-file', '{prompt_file}'],
    modelFlag: '--model',
    resumeFlag: '--session-id',
    levels: {
      'read-only': { args: ['--approval-mode', 'never', '--disable-write', '--disable-shell'] },
      full: { args: ['--yolo'] },
    },
    variables: /^(MUSE_|META_API_KEY$)/,
    loggedOut: /muse login|login required/i,
    minVersion: '1.4.0',
    install: MUSE_INSTALL,
    upgrade: MUSE_INSTALL,
    login: 'run `muse login`',
  },
  aider: {
    driver: 'exec',
    format: 'aider',
    command: 'aider',
    args: [
      // With no model and no key, it would open a browser to sign up with a provider.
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
      // With git, it would create a repository, and a cache inside it.
      'read-only': {
        args: [
          '--chat-mode',
          'ask',
          '--dry-run',
          '--no-git',
          '--no-suggest-shell-commands',
          // It reads options from a repository's .env, and these three run commands.
          '--load=/dev/null',
          '--test-cmd=',
          '--no-notifications',
        ],
      },
      full: { args: [] },
    },
    startsFrom: ['.aider.conf.yml'],
    variables: new RegExp(`^OLLAMA_API_|${MODEL_PROVIDERS}`),
    loggedOut: /AuthenticationError/,
    countsNoTokens: true,
    minVersion: '0.86.0',
    install: 'uv tool install aider-chat',
    upgrade: 'uv tool upgrade aider-chat',
    login: "put your provider's API key in the .env beside the config",
  },
  ollama: {
    driver: 'exec',
    command: 'ollama',
    args: ['run', '{model}', '--nowordwrap', '--hidethinking'],
    // It has no tools.
    levels: { 'read-only': { args: [] } },
    variables: /^OLLAMA_/,
    statusArgs: ['list'],
    loggedOut: /could not connect|connection refused|server not responding/i,
    countsNoTokens: true,
    minVersion: '0.24.0',
    install: 'curl -fsSL https://ollama.com/install.sh | sh',
    upgrade: 'curl -fsSL https://ollama.com/install.sh | sh',
    login: 'start the server with `ollama serve`',
  },
};
