import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempFolder } from '../../support/folders.ts';
import { BIN } from './install.js';

/**
 * Fills an empty folder with the settings that point each CLI at the mock model,
 * and returns the whole environment to run them in.
 */
export function cliEnvironment(home: string, modelUrl: string): Record<string, string> {
  writeFiles(home, {
    '.codex/config.toml': codexConfig(modelUrl),
    '.gemini/settings.json': JSON.stringify(GEMINI_SETTINGS),
  });
  return {
    PATH: `${BIN}:/usr/bin:/bin`,
    HOME: home,
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: 'dummy-anthropic-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    OPENAI_API_KEY: 'dummy-openai-key',
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_API_KEY: 'dummy-gemini-key',
  };
}

/** Writes each text at its path below `folder`. */
export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  // With no model named, Gemini first asks one which to use.
  model: { name: 'gemini-2.5-flash' },
};

export const CODEX_QUIET = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
`;

function codexConfig(modelUrl: string) {
  return `model = "mock-model"
model_provider = "mock"
${CODEX_QUIET}
[model_providers.mock]
name = "mock"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
`;
}

/**
 * A PATH on which Roomful's sandbox does not start. With `own`, bubblewrap still serves the CLIs' own sandboxes, which
 * stands in for macOS. Without, no sandbox starts, as in a default container.
 */
export function pathWithoutSandbox(own: boolean): string {
  const folder = tempFolder();
  const refuse = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1";
  const text = own ? `case "$1" in --unshare-all) ${refuse};; esac\nexec /usr/bin/bwrap "$@"` : refuse;
  writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  // Codex brings a bubblewrap of its own.
  const codex = `exec /usr/bin/bwrap --dev-bind / / --unshare-user --disable-userns ${BIN}/codex "$@"`;
  if (!own) writeFileSync(join(folder, 'codex'), `#!/bin/sh\n${codex}\n`, { mode: 0o755 });
  return `${folder}:${BIN}:/usr/bin:/bin`;
}
