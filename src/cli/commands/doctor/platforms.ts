import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { discordToken, hasAnyToken, slackTokens, whereLooked } from '../../../config/chat-tokens.ts';
import type { Config } from '../../../config/config.ts';
import type { BotSetup } from '../../../config/load.ts';
import { messageIntentOff } from '../../../platforms/discord/setup/token-and-permissions.ts';
import { type Finding, failed, passed, warning } from './findings.ts';

const PLATFORMS = [
  { name: 'Slack', ids: /^[A-Z]/, check: checkSlack },
  { name: 'Discord', ids: /^\d/, check: checkDiscord },
];

/** `allow` is undefined where the config did not load. */
export async function checkPlatforms(
  invocation: Invocation,
  setup: BotSetup,
  clock: Clock,
  allow?: Config['allow'],
): Promise<Finding[]> {
  if (!hasAnyToken(setup)) {
    const fix = `Run ${commandHint(invocation, 'init')}. A room in the terminal needs no token: ${commandHint(invocation, 'chat')}.`;
    return [failed('tokens', `None is set. ${whereLooked(setup)}`, fix)];
  }
  const groups = await Promise.all(
    PLATFORMS.map(async ({ name, ids, check }): Promise<Finding[]> => {
      const label = name.toLowerCase();
      const findings = await check(setup, clock).catch((error: unknown) => [failed(label, messageOf(error))]);
      if (findings.length === 0) return [{ name: label, status: 'off', detail: 'no token is set' }];
      const shutOut = Array.isArray(allow) && allow.length > 0 && !allow.some((id) => ids.test(id));
      return shutOut ? [...findings, warning('allow', `It has no ${name} id, so nobody there is admitted.`)] : findings;
    }),
  );
  const nobody = failed(
    'allow',
    'It is empty, so nobody is admitted.',
    `Add your id to it, or run ${commandHint(invocation, 'init')}.`,
  );
  return [...groups.flat(), ...(allow?.length === 0 ? [nobody] : [])];
}

async function checkSlack(setup: BotSetup): Promise<Finding[]> {
  const tokens = slackTokens(setup);
  if (!tokens) return [];
  const { checkAppToken, checkBotToken } = await import('../../../platforms/slack/setup/check.ts');
  const judge = (name: string, detail: Promise<string>): Promise<Finding> =>
    detail.then(
      (words) => passed(name, words),
      (error: unknown) => failed(name, messageOf(error)),
    );
  return Promise.all([
    judge(
      'slack bot token',
      checkBotToken(tokens.botToken, tokens.apiUrl).then((name) => `@${name}, with every scope`),
    ),
    judge(
      'slack app token',
      checkAppToken(tokens.appToken, tokens.apiUrl).then(() => 'may open a connection'),
    ),
  ]);
}

async function checkDiscord(setup: BotSetup, clock: Clock): Promise<Finding[]> {
  const settings = discordToken(setup);
  if (!settings) return [];
  const { inspectApp } = await import('../../../platforms/discord/setup/check.ts');
  const { name, invite, readsMessages, servers } = await inspectApp(settings.token, settings.apiUrl, clock);
  return [
    passed('discord token', name),
    readsMessages
      ? passed('discord intent', 'Message Content is on')
      : failed('discord intent', messageIntentOff().message),
    ...(servers.length === 0 ? [failed('discord server', 'The bot is in no server.', `Invite it: ${invite}`)] : []),
    ...servers.map((server) =>
      server.lacks.length === 0
        ? passed('discord server', server.name)
        : warning(
            'discord server',
            `In ${server.name} the bot lacks ${server.lacks.join(', ')}, unless a channel grants it.`,
            `Invite it again: ${invite}`,
          ),
    ),
  ];
}
