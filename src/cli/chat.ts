import { join } from 'node:path';
import { systemClock } from '../base/clock.ts';
import { loadSetup, type Setup } from '../config/load.ts';
import type { Roster } from '../config/roster.ts';
import { hasAnyToken } from '../config/tokens.ts';
import { Screen } from '../platforms/local/screen.ts';
import { Terminal } from '../platforms/local/terminal.ts';
import { notice, type Panel } from '../router/views.ts';
import type { BotStatus } from '../web/shapes.ts';
import { agentProblems, connectSteps, exposures } from './advice.ts';
import { Conversation } from './conversation.ts';
import { converse } from './converse.ts';
import { findRoom } from './find-room.ts';
import { type Invocation, suggest } from './invocation.ts';
import { openSession } from './session.ts';

class NothingInstalled extends Error {}

export async function chat(
  invocation: Invocation,
  { orDemo, room }: { orDemo?: boolean; room?: string } = {},
): Promise<void> {
  const { env, configFile } = invocation;
  const setup = loadSetup(env, configFile);
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = new Terminal(screen);
  if (screen.live) screen.print(screen.colors.dim('Looking for agents…'));
  let roster: Roster = { seated: [], passedOver: [] };
  const session = await openSession(invocation, {
    onNews: (text) => terminal.say(notice(text)),
    onRoster: (found) => {
      roster = found;
      if (orDemo && found.seated.every(({ failure }) => failure?.kind === 'not-installed'))
        throw new NothingInstalled();
    },
  }).catch((error: unknown) => {
    if (!(error instanceof NothingInstalled)) throw error;
  });
  if (!session) {
    const { demo } = await import('./demo.ts');
    return demo(invocation, agentProblems([...roster.seated, ...roster.passedOver]).map(setup.mask));
  }

  try {
    const { client, status } = session;
    const folder = process.cwd();
    const conversation = new Conversation({
      client,
      terminal,
      key: `chat:${folder}`,
      choices: status.workspaces.length > 0 || setup.config.cluster ? {} : { folder },
      saveTo: join(setup.home, 'downloads'),
    });
    if (room === undefined) terminal.say(welcome(invocation, setup, status, roster));
    else await conversation.join((await findRoom(invocation, client, room)).id, { history: true });
    await converse({ conversation, screen, terminal, keep: room !== undefined });
  } finally {
    await session.close();
  }
}

function welcome(invocation: Invocation, setup: Setup, status: BotStatus, { seated, passedOver }: Roster): Panel {
  const { workspaces, defaults, kind } = status;
  const here = { name: process.cwd(), path: process.cwd() };
  const local = workspaces.flatMap(({ name, path }) => (path === undefined ? [] : { name, path }));
  const workspace = local.find(({ name }) => name === defaults.workspace) ?? here;
  const loggedOut = passedOver.filter(({ failure }) => failure?.kind !== 'not-installed');
  const { cluster } = setup.config;
  const warnings = cluster
    ? []
    : [
        ...agentProblems([...seated, ...loggedOut]),
        ...exposures(setup, local.length > 0 ? local : [here], systemClock),
      ];
  const toConnect = hasAnyToken(setup)
    ? `For Slack or Discord, run ${suggest(invocation, 'start')}.`
    : connectSteps(invocation);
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
