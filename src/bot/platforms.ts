import type { Logger } from 'pino';
import { type Clock, systemClock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { DISCORD, type PlatformName, SLACK } from '../base/platforms.ts';
import { readTokens } from '../config/chat-tokens.ts';
import type { BotSetup } from '../config/load.ts';
import { messageIntentOff } from '../platforms/discord/setup/token-and-permissions.ts';
import type { Platform } from '../platforms/platform.ts';
import { type Finding, failed, passed, warning } from './doctor-findings.ts';

/** A platform whose tokens are set. Its SDK is imported only when one of the methods is called. */
interface PlatformLoader {
  create(clock: Clock, log: Logger): Promise<Platform>;
  /** Tries the tokens, for `doctor`. */
  check(): Promise<Finding[]>;
}

/** Each row reads its platform's tokens, and gives undefined if there are none. */
export const PLATFORM_LOADERS: Record<PlatformName, (setup: BotSetup) => PlatformLoader | undefined> = {
  slack: slackLoader,
  discord: discordLoader,
};

function slackLoader(setup: BotSetup): PlatformLoader | undefined {
  const tokens = readTokens(setup, SLACK);
  if (!tokens) return undefined;
  const { botToken, appToken, apiUrl } = tokens;
  return {
    create: async (clock, log) =>
      (await import('../platforms/slack/platform.ts')).createSlack({ ...tokens, clock, log }),
    async check() {
      const { checkAppToken, checkBotToken } = await import('../platforms/slack/setup/check.ts');
      return Promise.all([
        toFinding('slack bot token', async () => `@${await checkBotToken(botToken, apiUrl)}, with every scope`),
        toFinding('slack app token', () => checkAppToken(appToken, apiUrl).then(() => 'may open a connection')),
      ]);
    },
  };
}

function discordLoader(setup: BotSetup): PlatformLoader | undefined {
  const tokens = readTokens(setup, DISCORD);
  if (!tokens) return undefined;
  return {
    create: async (clock, log) =>
      (await import('../platforms/discord/platform.ts')).createDiscord({ ...tokens, clock, log }),
    async check() {
      const { inspectApp } = await import('../platforms/discord/setup/check.ts');
      const { name, invite, readsMessages, servers } = await inspectApp(tokens.token, tokens.apiUrl, systemClock);
      return [
        passed('discord token', name),
        readsMessages
          ? passed('discord intent', 'Message Content is on')
          : failed('discord intent', messageIntentOff().message),
        ...(servers.length === 0 ? [failed('discord server', 'The bot is in no server.', `Invite it: ${invite}`)] : []),
        ...servers.map(({ name: server, lacks }) => {
          if (lacks.length === 0) return passed('discord server', server);
          const detail = `In ${server} the bot lacks ${lacks.join(', ')}, unless a channel grants it.`;
          return warning('discord server', detail, `Invite it again: ${invite}`);
        }),
      ];
    },
  };
}

function toFinding(name: string, check: () => Promise<string>): Promise<Finding> {
  return check().then(
    (detail) => passed(name, detail),
    (error: unknown) => failed(name, messageOf(error)),
  );
}
