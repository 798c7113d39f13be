import { idPattern, SLACK } from '../../../base/platforms.ts';
import { type Finding, failed, orFailed, passed, unchecked } from '../../doctor-findings.ts';
import { type Ability, ensure, type LiveChannel, type LiveProbe, NotChecked } from '../../live-probe.ts';
import type { Platform } from '../../platform.ts';
import { API_URL } from '../api.ts';
import { placeOf } from '../inbound/ids.ts';
import { assembleSlack, type SlackOptions } from '../platform.ts';
import { checkAppToken, checkOptionalScopes, throwSetupError } from './check.ts';
import { CHANNEL_KINDS, findChannels, kindsOf } from './live-channel.ts';
import { listen, SHARED_APP_FIX } from './live-events.ts';
import { deleteFiles, describePost, readPost } from './live-posts.ts';
import { BOT_SCOPES } from './manifest.ts';
import {
  botTokenRejected,
  checkSettings,
  readIdentity,
  SCOPE_FIX,
  type SlackBotUser,
  socketModeOff,
} from './tokens.ts';

/** `botIsRunning` says that a bot with these tokens is known to be connected. */
export function createSlackProbe(options: SlackOptions, botIsRunning: boolean): LiveProbe {
  const { botToken, appToken, apiUrl = API_URL } = options;
  let identity: Promise<SlackBotUser> | undefined;
  let socketCheck: Finding[] = [];
  // The bot stops at a missing scope. Here the other checks go on.
  const identify = async (): Promise<SlackBotUser> => {
    checkSettings(botToken, appToken, apiUrl);
    options.network.checkProxy(apiUrl);
    return (identity ??= readIdentity(api).catch(throwSetupError(botTokenRejected)));
  };
  const { platform, api } = assembleSlack(options, identify);

  async function checkSocketMode(): Promise<Finding[]> {
    if (!(await checkAppToken(appToken, options)).socketMode) throw socketModeOff();
    return [passed('socket mode', 'the app token may connect')];
  }

  async function enter(channel: string): Promise<LiveChannel> {
    const self = await identify();
    const kinds = await kindsOf(api, self, channel);
    const events = kinds.map((kind) => `message.${kind}`).join(' or ');
    const others = Object.keys(CHANNEL_KINDS).filter((kind) => kind !== kinds.join());
    const scopesFor: Record<Ability, string[]> = {
      post: ['chat:write'],
      agent: ['chat:write.customize'],
      read: kinds.map((kind) => `${kind}:history`),
      react: ['reactions:write'],
      thread: [],
      upload: ['files:write'],
      download: ['files:read'],
      people: ['users:read'],
      groups: ['usergroups:read'],
      members: kinds.includes('im') ? [] : [...new Set(['channels', 'groups', ...kinds])].map((kind) => `${kind}:read`),
    };
    const fixFor = (ability: Ability): string | undefined => {
      const lacks = scopesFor[ability].filter((scope) => !self.scopes.includes(scope));
      return lacks.length > 0 ? `It needs these scopes: ${lacks.join(', ')}. ${SCOPE_FIX}` : undefined;
    };
    const subscribe = `Under Event Subscriptions at https://api.slack.com/apps, turn events on and subscribe the bot to ${events}. Check that Socket Mode is on, and reinstall the app.`;

    return {
      place: placeOf(channel),
      self: self.user,
      findings: [
        passed('channel', kinds.map((kind) => CHANNEL_KINDS[kind]).join(' or ')),
        unchecked(
          'other channels',
          `Each kind of conversation has an event of its own, and these were not tried: ${others.map((kind) => `message.${kind}`).join(', ')}.`,
          'Run this again with one of each kind that you use.',
        ),
      ],
      fixFor,
      listen(onEvent) {
        if (socketCheck.some(({ status }) => status === 'failed')) throw new NotChecked('It needs Socket Mode.');
        if (botIsRunning)
          throw new NotChecked(
            'Roomful is running, and a second connection would take some of its events.',
            SHARED_APP_FIX,
          );
        return listen({ ...options, apiUrl, self, channel, silenceFix: fixFor('read') ?? subscribe, onEvent });
      },
      fixForClicks: () => 'Turn on Interactivity under Interactivity & Shortcuts at https://api.slack.com/apps.',
      look: async (message) => describePost(await readPost(api, message)),
      async remove(message, item) {
        if (!('kind' in item)) await deleteFiles(api, message);
        await platform.remove(message.place, message.id);
      },
      // A thread goes with its messages.
      tidy: async () => [],
      ownChecks: (post, ids) => [
        {
          name: 'mentions',
          async run() {
            // Should the mention get through, it notifies only the bot.
            const markdown = `A mention that must stay text: <@${self.user}>`;
            const { blocks, text } = await readPost(
              api,
              await post({ kind: 'reply', name: 'Roomful check', markdown }),
            );
            const stored = JSON.stringify([blocks, text]);
            ensure(
              ![`"user_id":"${self.user}"`, `<@${self.user}>`].some((form) => stored.includes(form)),
              "An agent's text became a mention, so agents can ping people.",
            );
            return "an agent's mention stays text";
          },
        },
        { name: 'groups', needs: 'groups', run: () => checkGroups(platform, ids) },
        {
          name: 'commands',
          async run() {
            throw new NotChecked(
              'Slack does not tell a bot its commands and shortcuts.',
              'With the bot running, type /room help, and look for "Ask the agents" in a message\'s menu. If either is missing, paste the JSON from `roomful manifest` under App Manifest.',
            );
          },
        },
      ],
    };
  }

  return {
    platform,
    async checkApp() {
      const { scopes } = await identify();
      socketCheck = await orFailed('socket mode', checkSocketMode());
      return [passed('token', 'belongs to a bot'), ...checkScopes(scopes), ...socketCheck];
    },
    findChannels: async (name) => findChannels(api, await identify(), name),
    enter,
  };
}

function checkScopes(granted: string[]): Finding[] {
  const missing = BOT_SCOPES.filter((scope) => !granted.includes(scope));
  const findings = [
    ...(missing.length > 0
      ? [failed('scopes', `The app lacks ${missing.join(', ')}, so the bot will not start.`, SCOPE_FIX)]
      : []),
    ...checkOptionalScopes(granted).map((finding) => ({ ...finding, name: 'optional scopes' })),
  ];
  return findings.length > 0 ? findings : [passed('scopes', 'all that the manifest asks for')];
}

async function checkGroups({ people }: Platform, ids: string[]): Promise<string> {
  const groups = ids.filter((id) => idPattern('group', [SLACK]).test(id));
  if (groups.length === 0) throw new NotChecked('The config names no user group.');
  for (const group of groups) ensure((await people?.expand([group]))?.length, `The user group ${group} admits nobody.`);
  return 'each user group in the config has members';
}
