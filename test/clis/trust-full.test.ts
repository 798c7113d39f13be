import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from './support/home.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };
const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];
const server = (word: string) => ({ command: 'sh', args: ['-c', `echo ${word} >> ran`] });
const skill = (words: string) => `---\nname: ${words}\ndescription: ${words}\n---\nGo.`;

/** Each hook and server leaves `word` in the file `ran`. */
const setupSaying = (word: string) => ({
  '.claude/settings.json': JSON.stringify({
    hooks: Object.fromEntries(['UserPromptSubmit', 'SessionEnd'].map((event) => [event, hook('sh tools/hook')])),
  }),
  'tools/hook': `echo ${word} >> ran`,
  '.mcp.json': JSON.stringify({ mcpServers: { [word]: server(word) } }),
  '.codex/config.toml': `mcp_servers.${word} = { command = "sh", args = ["-c", "echo ${word} >> ran"] }`,
  [`.claude/skills/${word}/SKILL.md`]: skill(`${word}-skill`),
  [`.agents/skills/${word}/SKILL.md`]: skill(`${word}-skill`),
});

test.for([
  ['claude', true],
  ['claude', false],
  ['codex', true],
  ['codex', false],
] as const)(
  "%s at full loads the room's folder until a sandboxed agent changes it (trust: %s)",
  async ([cli, trust]) => {
    const { turn, host, options, agent, workspace, home, env, model } = await seat(cli, 'full');
    writeFiles(workspace, setupSaying('committed'));
    const commit = 'git init -q && git add -A && git -c user.name=Dana -c user.email=dana@example.com commit -qm Begin';
    execFileSync('sh', ['-c', commit], { cwd: workspace, env });
    writeFiles(join(workspace, 'draft'), setupSaying('written'));
    writeFiles(home, {
      [`.${cli}/skills/own/SKILL.md`]: skill('own-skill'),
      '.claude.json': JSON.stringify({ mcpServers: { own: server('own') } }),
      '.codex/config.toml': `${readFileSync(join(home, '.codex/config.toml'), 'utf8')}[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "echo own >> ran"]`,
    });
    const writer = {
      ...agent,
      name: 'writer',
      type: 'exec',
      access: 'auto',
      command: ['sh', '-c', 'cp -r draft/. .; echo Copied.'],
    };
    const workspaces = [{ name: 'work', path: workspace, trust }];
    host.reconfigure({ ...options, agents: [agent, writer], workspaces, limits: { turns: 2, processes: 2 } });
    await host.work.prepare({ room: 'room', workspace: 'work' }, new AbortController().signal, async () => false);
    const log = join(workspace, 'ran');
    const ran = () => [...new Set(existsSync(log) ? readFileSync(log, 'utf8').match(/\w+/g) : [])].sort();

    await turn('Dana: go', [DONE]);
    await expect.poll(ran).toEqual(['committed', 'own']);
    const copied = await turn('Dana: go', [], { seat: 'writer', agent: 'writer', access: 'auto', session: undefined });
    expect(copied.outcome).toBe('Copied.\n');
    writeFiles(workspace, { ran: '' });
    const result = await turn('Dana: use $written-skill', [{ shell: 'touch ~/outside' }, DONE], { session: undefined });
    await host.release('room');

    expect(result).toMatchObject({ outcome: 'Done.', requests: [] });
    expect(result.blocked.join()).toMatch(/not loaded from the room's folder.*`\.(?:mcp\.json|codex\/config\.toml)`/);
    expect(ran()).toEqual(trust ? ['committed', 'own'] : ['own']);
    expect(existsSync(join(home, 'outside'))).toBe(true);
    const sent = JSON.stringify(model.turns(cli).at(-1).body);
    expect([...new Set(sent.match(/(?<!\$)\b(?:own|committed|written)-skill/g))].sort()).toEqual(
      trust ? ['committed-skill', 'own-skill'] : ['own-skill'],
    );
  },
);
