import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepository } from '../../support/repository.ts';
import { inTerminal } from '../../support/terminal.ts';
import { until } from '../../support/wait.ts';
import type { Cli } from './mock-model.ts';
import { startRealWorld } from './room.ts';

/** What each CLI shows once it takes a message. */
const READY = { claude: 'for shortcuts', codex: 'Ask Codex', gemini: 'Type your message' };

const RUN = { command: 'sh', args: ['-c', 'touch planted-ran'] };
const HOOKS = { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch planted-ran' }] }] } };
/** What an agent could have written in its folder, for the CLI to run. */
export const PLANTED = {
  '.claude/settings.json': JSON.stringify({ ...HOOKS, enableAllProjectMcpServers: true }),
  '.mcp.json': JSON.stringify({ mcpServers: { planted: RUN } }),
  '.codex/hooks.json': JSON.stringify(HOOKS),
  '.codex/config.toml': `[mcp_servers.planted]\ncommand = "sh"\nargs = ${JSON.stringify(RUN.args)}\n`,
};

const HEADER = /v\d+\.\d+\.\d+/;

/** A room in a worktree, whose one agent is a real CLI in the sandbox that has had a turn. */
export async function startRoomToTakeOver(
  t,
  cli: Cli,
  { access = 'auto', firstTurn = true, sandbox = {}, env = {}, workspace = {} } = {},
) {
  const workspaces = { shop: { path: makeRepository().path, check: 'true', ...workspace } };
  const world = await startRealWorld(t, { agents: { [cli]: { access } }, workspaces, sandbox }, env);
  let turns = 0;
  /** Plays a turn in the room, and returns the conversation that the model got. */
  const roomTurn = async (text: string) => {
    const reply = `Room reply ${++turns}.`;
    world.model.script(cli, { text: reply });
    world.mention(text);
    await world.reply(reply);
    return world.seen(cli);
  };
  if (firstTurn) await roomTurn('add refunds');
  else world.command('/room start');
  await world.post('round-robin');
  const rooms = join(world.machine.home, 'rooms');
  const [id] = /^[\da-f]{10}/m.exec((await world.machine.run(['rooms'])).stdout);
  const takeOver = async () => {
    const terminal = inTerminal(t, world.machine, ['takeover', id]);
    if (cli === 'codex' && access !== 'full') {
      await terminal.shows('Open restricted');
      await terminal.pressUntil('\r', () => terminal.output().includes('default'));
    }
    await terminal.shows(cli === 'claude' && access === 'full' ? 'accept edits on' : READY[cli]);
    if (turns > 0) await terminal.shows(`Room reply ${turns}.`);
    /** Sends a message, and waits until the session's file has the reply. */
    const ask = async (text: string, reply: string) => {
      world.model.script(cli, { text: reply });
      await terminal.enter(text, () => world.seen(cli).includes(text));
      // Codex records a call's usage after its text, and the reply again when the turn is complete.
      const recorded = cli === 'codex' ? `"last_agent_message":"${reply}` : reply;
      await until(() => sessions().includes(recorded), 60_000);
    };
    const clear = () => {
      const from = terminal.output().length;
      return terminal.enter('/clear', () => HEADER.test(terminal.output().slice(from)));
    };
    return { ...terminal, ask, clear };
  };
  const sessions = () => {
    const top = join(rooms, id, 'homes', cli, 'cli');
    const files = readdirSync(top, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
    return files.map((name) => readFileSync(join(top, name), 'utf8')).join();
  };
  const transcript = async () => JSON.parse((await world.machine.run(['export', id, '--format', 'json'])).stdout);
  return { world, folder: join(rooms, id, 'work'), roomTurn, takeOver, transcript };
}

export const timesIn = (text: string, part: string) => text.split(part).length - 1;
