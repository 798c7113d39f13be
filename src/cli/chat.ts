import { appendFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { systemClock as clock } from '../base/clock.ts';
import { createLog } from '../base/log.ts';
import type { Config } from '../config/config.ts';
import type { Setup } from '../config/load.ts';
import type { Roster } from '../config/roster.ts';
import { hasAnyToken } from '../config/tokens.ts';
import { Terminal } from '../platforms/local/platform.ts';
import { Screen } from '../platforms/local/screen.ts';
import { notice, type Panel } from '../router/views.ts';
import { agentProblems, connectSteps, exposures } from './advice.ts';
import { checkRoster, noAgents, openBot } from './bot.ts';
import { converse } from './conversation.ts';
import { demo } from './demo.ts';
import { type Invocation, suggest, userName } from './invocation.ts';
import { Reloader } from './reload.ts';

export async function chat(invocation: Invocation, { orDemo = false } = {}): Promise<void> {
  const { env, configFile } = invocation;
  const reloader = new Reloader(env, configFile);
  const { setup } = reloader;
  const logFile = new LogFile();
  const log = createLog(logFile, setup.mask, setup.variables);
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  if (screen.live) screen.print(screen.colors.dim('Looking for agent CLIs…'));
  const roster = await checkRoster(setup, clock, log);
  if (orDemo && roster.seated.every(({ failure }) => failure?.kind === 'not-installed')) {
    return demo(invocation, agentProblems([...roster.seated, ...roster.passedOver]).map(setup.mask));
  }
  if (roster.seated.length === 0) throw noAgents(setup, roster);

  const folder = process.cwd();
  const { workspaces } = setup.config;
  reloader.workspaces = [{ name: basename(folder) || folder, path: folder }];
  const config: Config = {
    ...setup.config,
    agents: roster.seated.map(({ agent }) => agent),
    workspaces: workspaces.length > 0 ? workspaces : reloader.workspaces,
  };
  const terminal = new Terminal({ screen, folder, user: userName(env), clock, saveTo: join(setup.home, 'downloads') });
  reloader.onNews = (text) => terminal.say(notice(text));
  const bot = await openBot({ setup, config, reloader, platforms: [terminal], kind: 'terminal', clock, log });
  logFile.open(join(setup.home, 'chat.log'));
  terminal.say(welcome(invocation, setup, config, roster));
  await converse({ bot, screen, terminal });
}

function welcome(invocation: Invocation, setup: Setup, config: Config, { seated, passedOver }: Roster): Panel {
  const { workspaces, room, agents } = config;
  const workspace = workspaces.find(({ name }) => name === room.workspace) ?? workspaces[0];
  const loggedOut = passedOver.filter(({ failure }) => failure?.kind !== 'not-installed');
  const lines = [
    `Folder: ${workspace?.path}`,
    `Agents: ${(room.agents ?? agents.map(({ name }) => name)).join(', ')}`,
    ...[...agentProblems([...seated, ...loggedOut]), ...exposures(setup, workspaces)].map((line) => `Warning: ${line}`),
    '',
    hasAnyToken(setup)
      ? `For Slack or Discord, run ${suggest(invocation, 'start')} instead.`
      : connectSteps(invocation, setup.envFile),
    '',
    "Write what you need. Start with an agent's name to pick who answers.",
  ];
  return { kind: 'notice', title: 'Roomful', text: setup.mask(lines.join('\n')) };
}

/** Keeps the log out of the room. Lines wait until the lock is held, so that a second copy cannot wipe the first's. */
class LogFile {
  #early = '';
  #path?: string;

  open(path: string): void {
    this.#path = path;
    this.#save(() => writeFileSync(path, this.#early, { mode: 0o600 }));
  }

  write(line: string): void {
    const path = this.#path;
    if (path) this.#save(() => appendFileSync(path, line));
    else this.#early += line;
  }

  #save(write: () => void): void {
    try {
      write();
    } catch {
      // A full disk is reported by the store. Failing to log that must not end the room.
    }
  }
}
