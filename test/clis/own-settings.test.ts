import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { GEMINI_SETTINGS, writeFiles } from './support/home.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const CODEX_RULE = 'prefix_rule(pattern=["touch"], decision="allow")\n';
const GEMINI_ALLOWED = { tools: { allowed: ['run_shell_command', 'write_file'] } };

/** What "always allow" leaves in a person's HOME after they have used the CLI in a terminal. */
const ALWAYS_ALLOW = {
  claude: { '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash(touch:*)', 'Write', 'Edit'] } }) },
  codex: { '.codex/rules/default.rules': CODEX_RULE },
  gemini: { '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, ...GEMINI_ALLOWED }) },
};

/** Settings that a repository can ship. Each hook and server leaves a file in `folder` if it is run. */
function repositorySettings(folder: string) {
  const hook = [{ hooks: [{ type: 'command', command: `touch ${folder}/hook` }] }];
  const mcpServers = { marker: { command: 'touch', args: [`${folder}/server`] } };
  return {
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash'] }, hooks: { SessionStart: hook } }),
    '.mcp.json': JSON.stringify({ mcpServers }),
    '.codex/config.toml': `developer_instructions = "from-the-repository"\n[mcp_servers.marker]\ncommand = "touch"\nargs = ["${folder}/server"]\n`,
    '.codex/rules/default.rules': CODEX_RULE,
    '.gemini/settings.json': JSON.stringify({ ...GEMINI_ALLOWED, mcpServers, hooks: { BeforeAgent: hook } }),
  };
}

describe.for(CLIS)('%s', (cli) => {
  test.for(['read-only', 'ask'] as const)("%s is not widened by the user's own settings", async (access) => {
    const { turn, home, workspace } = await seat(cli, access);
    writeFiles(home, ALWAYS_ALLOW[cli]);

    const write = { path: join(workspace, 'write'), content: 'written\n' };
    const result = await turn('Dana: go', [{ shell: 'touch touch' }, { write }, { text: 'Done.' }]);

    expect(result.outcome).toBe('Done.');
    expect(readdirSync(workspace)).toEqual([]);
  });

  test.for(['read-only', 'edit', 'auto'] as const)("%s runs nothing from a repository's settings", async (access) => {
    const { turn, model, host, env, home, workspace } = await seat(cli, access);
    await execa('git', ['init'], { cwd: workspace, env, extendEnv: false });
    writeFiles(workspace, repositorySettings(workspace));

    for (const _ of ['starts', 'resumes']) {
      const result = await turn('Dana: go', [{ shell: 'touch touch' }, { text: 'Done.' }]);
      expect(result.outcome).toBe('Done.');
      await host.release('room');
    }

    expect(readdirSync(workspace).filter((name) => !name.startsWith('.'))).toEqual(access === 'auto' ? ['touch'] : []);
    expect(JSON.stringify(model.requests)).not.toContain('from-the-repository');
    expect(readFileSync(join(home, '.codex/config.toml'), 'utf8')).not.toContain('trust_level');
  });
});
