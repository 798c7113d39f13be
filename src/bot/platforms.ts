import type { Logger } from 'pino';
import { type Clock, systemClock } from '../base/clock.ts';
import { Network } from '../base/network/network.ts';
import { DISCORD, type PlatformName, SLACK } from '../base/platforms.ts';
import { readTokens } from '../config/chat-tokens.ts';
import type { BotSetup } from '../config/load.ts';
import { MEMBERS_INTENT_FIX } from '../platforms/discord/setup/token-and-permissions.ts';
import { type Finding, failed, orFailed, passed, warning } from '../platforms/doctor-findings.ts';
import type { LiveProbe } from '../platforms/live-probe.ts';
import type { Platform } from '../platforms/platform.ts';

/** A platform whose tokens are set. Its SDK is imported only when one of the methods is called. */
interface PlatformLoader {
  create(clock: Clock, log: Logger): Promise<Platform>;
  /** Tries the tokens, for `doctor`. */
  check(): Promise<Finding[]>;
  /** For `doctor --live`. */
  probe(clock: Clock, log: Logger, botIsRunning: boolean): Promise<LiveProbe>;
}

/** Each row reads its platform's tokens, and gives undefined if there are none. */
export const PLATFORM_LOADERS: Record<PlatformName, (setup: BotSetup) => PlatformLoader | undefined> = {
  slack: slackLoader,
  discord: discordLoader,
};

function slackLoader(setup: BotSetup): PlatformLoader | undefined {
  const tokens = readTokens(setup, SLACK);
  if (!tokens) return undefined;
  const options = { ...tokens, network: new Network(setup.variables) };
  return {
    create: async (clock, log) =>
      (await import('../platforms/slack/platform.ts')).createSlack({ ...options, clock, log }),
    async probe(clock, log, botIsRunning) {
      const { createSlackProbe } = await import('../platforms/slack/setup/live-probe.ts');
      return createSlackProbe({ ...options, clock, log }, botIsRunning);
    },
    async check() {
      const { checkAppToken, checkBotToken, checkOptionalScopes } = await import('../platforms/slack/setup/check.ts');
      const { socketModeOff } = await import('../platforms/slack/setup/tokens.ts');
      const bot = checkBotToken(tokens.botToken, options).then(({ name, scopes }) => {
        const lacks = checkOptionalScopes(scopes);
        return [passed('slack bot token', lacks.length === 0 ? `@${name}, with every scope` : `@${name}`), ...lacks];
      });
      const app = checkAppToken(tokens.appToken, options).then(({ socketMode }) => [
        socketMode
          ? passed('slack app token', 'may open a connection')
          : failed('slack app token', socketModeOff().message),
      ]);
      return (await Promise.all([orFailed('slack bot token', bot), orFailed('slack app token', app)])).flat();
    },
  };
}

function discordLoader(setup: BotSetup): PlatformLoader | undefined {
  const tokens = readTokens(setup, DISCORD);
  if (!tokens) return undefined;
  const options = { ...tokens, network: new Network(setup.variables) };
  return {
    create: async (clock, log) =>
      (await import('../platforms/discord/platform.ts')).createDiscord({ ...options, clock, log }),
    async probe(clock, log, botIsRunning) {
      const { createDiscordProbe } = await import('../platforms/discord/setup/live-probe.ts');
      return createDiscordProbe({ ...options, clock, log }, botIsRunning);
    },
    async check() {
      const { checkSwitches, inspectApp } = await import('../platforms/discord/setup/check.ts');
      const app = await inspectApp(tokens.token, options, systemClock, setup.config.approvers);
      const { name, invite, unlistedRoles, servers } = app;
      return [
        passed('discord token', name),
        ...checkSwitches(app),
        ...unlistedRoles.map((role) =>
          warning(
            'discord approvers',
            `Of the approvers with the role ${role}, only those who have written since Roomful started can be asked.`,
            MEMBERS_INTENT_FIX,
          ),
        ),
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
