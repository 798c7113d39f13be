import { join } from 'node:path';
import { systemClock } from '../../base/clock.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import { exposureWarnings } from '../../bot/config-exposure.ts';
import { agentProblems, connectHint } from '../../bot/warnings.ts';
import { hasAnyToken } from '../../config/chat-tokens.ts';
import type { Roster } from '../../config/find-agents.ts';
import { type BotSetup, loadSetup } from '../../config/load.ts';
import { Screen } from '../../platforms/terminal/screen.ts';
import { Terminal } from '../../platforms/terminal/terminal.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { BotStatus } from '../../web/api-types.ts';
import { findRoom } from '../client/find-room.ts';
import { runInputLoop } from '../client/input-loop.ts';
import { RoomClient } from '../client/room-client.ts';
import { openSession } from '../client/session.ts';

class NothingInstalled extends Error {}

export async function chat(
  invocation: Invocation,
  { orDemo, room, branch, pr }: { orDemo?: boolean; room?: string; branch?: string; pr?: string },
): Promise<void> {
  const { env, configFile } = invocation;
  const setup = loadSetup(env, configFile);
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = new Terminal(screen);
  if (screen.canRedraw) screen.print(screen.colors.dim('Looking for agents…'));
  let roster: Roster = { seated: [], skipped: [] };
  const session = await openSession(invocation, {
    onNotice: (text) => terminal.print(notice(text)),
    onRoster: (found) => {
      roster = found;
      if (orDemo && found.seated.every(({ failure }) => failure?.kind === 'not-installed'))
        throw new NothingInstalled();
    },
  }).catch((error: unknown) => {
    if (!(error instanceof NothingInstalled)) throw error;
  });
  if (!session) {
    const { demo } = await import('./demo/terminal.ts');
    return demo(invocation, agentProblems([...roster.seated, ...roster.skipped]).map(setup.mask));
  }

  try {
    const { client, status } = session;
    const folder = process.cwd();
    const roomClient = new RoomClient({
      client,
      terminal,
      key: `chat:${folder}`,
      choices: { branch, pr, ...(status.workspaces.length > 0 || setup.config.cluster ? {} : { folder }) },
      saveTo: join(setup.home, 'downloads'),
    });
    if (room === undefined) terminal.print(welcome(invocation, setup, status, roster));
    else await roomClient.join((await findRoom(invocation, client, room)).id, { history: true });
    await runInputLoop({ roomClient, screen, terminal, keepOpen: room !== undefined });
  } finally {
    await session.close();
  }
}

function welcome(invocation: Invocation, setup: BotSetup, status: BotStatus, { seated, skipped }: Roster): BotMessage {
  const { workspaces, defaults, kind } = status;
  const here = { name: process.cwd(), path: process.cwd() };
  const local = workspaces.flatMap(({ name, path }) => (path === undefined ? [] : { name, path }));
  const workspace = local.find(({ name }) => name === defaults.workspace) ?? here;
  const loggedOut = skipped.filter(({ failure }) => failure?.kind !== 'not-installed');
  const { cluster } = setup.config;
  const folders = local.length > 0 ? local : [here];
  const warnings = cluster
    ? []
    : [...agentProblems([...seated, ...loggedOut]), ...exposureWarnings(setup, folders, systemClock)];
  const toConnect = hasAnyToken(setup)
    ? `For Slack or Discord, run ${commandHint(invocation, 'start')}.`
    : connectHint(invocation);
  const lines = [
    cluster ? `Workspace: ${defaults.workspace ?? 'an empty folder'}, on a worker` : `Folder: ${workspace.path}`,
    `Agents: ${defaults.agents.join(', ') || 'none yet'}`,
    ...warnings.map((line) => `Warning: ${line}`),
    ...(kind === 'service' ? [] : ['', toConnect]),
    '',
    "Write what you need. Start with an agent's name to pick who answers.",
  ];
  return { kind: 'notice', title: 'Roomful', text: setup.mask(lines.join('\n')) };
}
