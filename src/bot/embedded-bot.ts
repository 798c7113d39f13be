import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemClock as clock } from '../base/clock.ts';
import type { Invocation } from '../base/invocation.ts';
import { createLog } from '../base/log.ts';
import type { Roster } from '../config/find-agents.ts';
import { HomeInUse } from '../store/home-lock.ts';
import { type Bot, connectBot, openBot } from './bot.ts';
import { checkRoster, noAgentsError } from './choose-agents.ts';
import { ConfigReloader } from './config-reloader.ts';

export interface EmbeddedBotOptions {
  /** Called with the agents that were found. It can throw to cancel the start. */
  onRoster?: (roster: Roster) => void;
  /** Start even if no agent CLI is ready. */
  allowNoAgents?: boolean;
  /** Called with each message about a reload of the config. */
  onNotice?: (text: string) => void;
}

/** Starts a bot in this process, with no chat platform. Undefined if another bot has taken the home folder meanwhile. */
export async function startEmbeddedBot(
  { env, configFile }: Invocation,
  kind: 'terminal' | 'background',
  { onRoster, onNotice, allowNoAgents }: EmbeddedBotOptions = {},
): Promise<Bot | undefined> {
  const reloader = new ConfigReloader(env, configFile);
  const { setup } = reloader;
  const logFile = new LogFile();
  const log = createLog(logFile, setup.mask, setup.variables);
  const roster = await checkRoster(setup, { clock, log });
  onRoster?.(roster);
  if (roster.seated.length === 0 && !allowNoAgents && !setup.config.cluster) throw noAgentsError(setup, roster);
  if (onNotice) reloader.onNotice = onNotice;
  const config = { ...setup.config, agents: roster.seated.map(({ agent }) => agent) };
  try {
    const bot = await openBot({ config, reloader, platforms: [], kind, clock, log });
    logFile.open(join(setup.home, kind === 'terminal' ? 'chat.log' : 'background.log'));
    await connectBot(bot);
    return bot;
  } catch (error) {
    if (error instanceof HomeInUse) return undefined;
    throw error;
  }
}

/** Keeps the log off the terminal. Lines are buffered until the lock is held, so that a second bot cannot wipe the first's. */
class LogFile {
  #buffer = '';
  #path?: string;

  open(path: string): void {
    this.#path = path;
    this.write(this.#buffer, 'w');
  }

  write(text: string, flag: 'a' | 'w' = 'a'): void {
    try {
      if (this.#path) writeFileSync(this.#path, text, { flag, mode: 0o600 });
      else this.#buffer += text;
    } catch {
      // A full disk is reported by the store. Failing to log that must not end the room.
    }
  }
}
