import type { CliFolder } from '../launch/cli-folder.ts';

const NONE = /(?!)/;

/** Where the CLIs beyond the main three keep their settings, sessions and logins. */
export const OTHER_CLI_FOLDERS = {
  qwen: [
    {
      path: '.qwen',
      variable: 'QWEN_HOME',
      settings: ['.env', 'output-language.md'],
      sessions: /^(?:projects|installation_id)$/,
      history: /memor|^(?:tmp|sessions|history|file-history|todos|plans|debug|usage)$/,
      login: [],
    },
  ],
  opencode: [
    { path: '.config/opencode', settings: ['AGENTS.md'], sessions: NONE, login: [] },
    { path: '.local/share/opencode', settings: [], sessions: /^opencode\.db/, login: ['auth.json'] },
  ],
  copilot: [
    {
      path: '.copilot',
      variable: 'COPILOT_HOME',
      settings: ['copilot-instructions.md', 'instructions', 'hooks'],
      sessions: /^session-state$/,
      // What was once approved for a folder is saved in the first, and is then no longer asked.
      history: /^permissions-config\.json$|session|history|memor|^logs$|\.lock$|\.db/,
      login: ['config.json'],
    },
  ],
  omp: [
    {
      path: '.omp/agent',
      variable: 'PI_CODING_AGENT_DIR',
      settings: ['config.yml', 'config.yaml', 'models.yml', 'models.yaml', 'models.json', '.env', 'AGENTS.md', 'rules'],
      sessions: /^(?:sessions|blobs)$/,
      history: /memor|session|^history\.db|^managed-skills$|\.db-(?:wal|shm)$/,
      login: ['agent.db', 'agent.db-wal', 'agent.db-shm'],
      loginRunsCommands: true,
    },
  ],
  droid: [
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
  qoder: [
    {
      path: '.qoder',
      variable: 'QODER_CONFIG_DIR',
      settings: ['AGENTS.md', 'rules'],
      sessions: /^projects$/,
      history: /memor|history|session|^(?:tmp|logs|plans|tasks|todos)$/,
      login: ['.auth'],
    },
  ],
  cursor: [
    {
      path: '.cursor',
      variable: 'CURSOR_CONFIG_DIR',
      settings: ['rules'],
      sessions: /^(?:chats|acp-sessions)$/,
      history: /history|^(?:projects|plans)$/,
      login: [],
    },
    { path: '.config/cursor', settings: [], sessions: NONE, login: ['auth.json'] },
  ],
  pi: [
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
  amp: [
    { path: '.config/amp', settings: ['AGENTS.md'], sessions: NONE, login: [] },
    { path: '.local/share/amp', settings: [], sessions: /^(?:threads|device-id\.json)$/, login: ['secrets.json'] },
  ],
  antigravity: [
    {
      path: '.gemini/antigravity-cli',
      settings: ['settings.json'],
      sessions: /^(?:conversations|brain|cache)$/,
      login: ['antigravity-oauth-token'],
    },
  ],
  muse: [
    { path: '.local/share/muse', settings: [], sessions: /session/, login: [] },
    { path: '.config/muse', settings: ['settings.json', 'AGENTS.md'], sessions: NONE, login: ['auth.json'] },
  ],
} satisfies Record<string, CliFolder[]>;
