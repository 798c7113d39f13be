import { Routes } from 'discord.js';
import { z } from 'zod';
import { notice } from '../../../router/model/views.ts';
import { type Finding, failed, passed } from '../../doctor-findings.ts';
import {
  type Ability,
  ensure,
  type LiveChannel,
  type LiveCheck,
  type LiveProbe,
  NotChecked,
} from '../../live-probe.ts';
import type { Platform } from '../../platform.ts';
import type { DiscordDeps } from '../deps.ts';
import { commandDefinitions } from '../inbound/slash-commands.ts';
import { assembleDiscord, type DiscordOptions } from '../platform.ts';
import { checkSwitches, type DiscordApp, inspectApp, missingPermissions } from './check.ts';
import { enterChannel, findChannels, GRANT_FIX } from './live-channel.ts';
import { listen } from './live-events.ts';
import { createCleanUp, lookAt } from './live-posts.ts';
import { MEMBERS_INTENT_FIX, type PERMISSIONS } from './token-and-permissions.ts';

const PERMISSIONS_FOR: Record<Ability, (keyof typeof PERMISSIONS)[]> = {
  post: ['Send Messages'],
  agent: ['Manage Webhooks'],
  read: ['Read Message History'],
  react: ['Add Reactions', 'Read Message History'],
  thread: ['Create Public Threads', 'Send Messages in Threads'],
  upload: ['Attach Files'],
  download: [],
  people: [],
  groups: [],
  members: [],
};

const Commands = z.array(z.object({ name: z.string(), options: z.array(z.object({ name: z.string() })).nullish() }));

/** `botIsRunning` says that a bot with this token is known to be connected. */
export function createDiscordProbe(options: DiscordOptions, botIsRunning: boolean): LiveProbe {
  const { token, clock } = options;
  const { platform, deps } = assembleDiscord(options);
  let inspecting: Promise<DiscordApp> | undefined;
  const inspect = (): Promise<DiscordApp> => (inspecting ??= inspectApp(token, options, clock));

  async function enter(id: string): Promise<LiveChannel> {
    const app = await inspect();
    const { guild, permissions } = await enterChannel(deps, app, token, id);
    const lacks = missingPermissions(permissions);
    const place = { platform: 'discord', channel: id };
    return {
      place,
      self: deps.guilds.self.user,
      findings: [
        passed('channel', "a server's text channel"),
        lacks.length === 0
          ? passed('permissions', 'all that the invite asks for')
          : failed('permissions', `In this channel the bot lacks ${lacks.join(', ')}.`, GRANT_FIX),
      ],
      fixFor(ability) {
        const needed = PERMISSIONS_FOR[ability].filter((name) => lacks.includes(name));
        return needed.length > 0 ? `It needs these permissions: ${needed.join(', ')}. ${GRANT_FIX}` : undefined;
      },
      listen(onEvent) {
        // Discord would refuse the session, and still count it.
        if (!app.readsMessages) throw new NotChecked('It needs Message Content Intent.');
        return listen(deps, { ...options, guild, onEvent });
      },
      fixForClicks() {
        if (app.hasEndpoint) throw new NotChecked('It needs the check "endpoint".');
        if (botIsRunning)
          throw new NotChecked(
            'Roomful is running, and would get the click too.',
            'Press a button on one of its cards.',
          );
        return 'No setting is known to cause this. Please report it, with this table.';
      },
      look: (message) => lookAt(deps, message),
      ...(await createCleanUp(deps, platform, id, permissions)),
      ownChecks: (post, ids) => [
        {
          name: 'nonce',
          async run() {
            const view = notice('This is sent twice, and should appear once.');
            const nonce = `doctor-${clock.now()}`;
            const [first, second] = [await post(view, nonce), await post(view, nonce)];
            ensure(first.id === second.id, 'A repeated post appeared twice.');
            return 'a repeated post appears once';
          },
        },
        { name: 'roles', run: () => checkRoles(deps, platform, app, guild, ids) },
        { name: 'commands', run: () => checkCommands(deps, botIsRunning) },
      ],
    };
  }

  return {
    platform,
    async checkApp(): Promise<Finding[]> {
      const switches = checkSwitches(await inspect());
      return [
        passed('token', 'belongs to a bot'),
        ...switches.map((each) => ({ ...each, name: each.name.replace('discord ', '') })),
      ];
    },
    findChannels: async (name) => findChannels(deps.api, await inspect(), name),
    enter,
  };
}

/** A server's id is its @everyone role, which the bot has too. */
async function checkRoles(
  { guilds }: DiscordDeps,
  platform: Platform,
  { listsMembers }: DiscordApp,
  guild: string,
  ids: string[],
): ReturnType<LiveCheck['run']> {
  const self = { id: guilds.self.user, name: '' };
  const hasRole = await platform.inGroup?.(self, { platform: 'discord', channel: '' }, [guild]);
  ensure(hasRole, "A member's roles could not be read.");
  if (listsMembers) {
    ensure(
      (await platform.people?.expand([guild]))?.length,
      'Server Members Intent is on, but no members were listed.',
    );
    return "a member's roles are read, and a role's members listed";
  }
  if (!ids.some((id) => guilds.role(id))) return "a member's roles are read";
  const detail = 'Server Members Intent is off, so approvers who have a role can be asked only once they have written.';
  return { status: 'warning', detail, fix: MEMBERS_INTENT_FIX };
}

/** Only reads them, since registering would replace those of a running bot. */
async function checkCommands({ api, guilds }: DiscordDeps, botIsRunning: boolean): ReturnType<LiveCheck['run']> {
  const registered = namesIn(
    await api.sendAndParse(Commands, 'get', Routes.applicationCommands(guilds.self.application)),
  );
  const wanted = Commands.parse(commandDefinitions());
  const missing = wanted.filter((command) => namesIn([command]).some((name) => !registered.includes(name)));
  const list = (commands: typeof wanted): string => commands.map(({ name }) => `"${name}"`).join(', ');
  if (missing.length === 0) return `registered: ${list(wanted)}`;
  if (!botIsRunning && registered.length === 0)
    throw new NotChecked(
      'None is registered yet. The bot registers them when it starts.',
      'Start it, and run this again.',
    );
  const detail = `Not registered, or out of date: ${list(missing)}.`;
  return {
    status: botIsRunning ? 'failed' : 'warning',
    detail,
    fix: 'Start the bot again, and read its log if that does not help.',
  };
}

function namesIn(commands: z.infer<typeof Commands>): string[] {
  return commands.flatMap(({ name, options }) => [name, ...(options ?? []).map((option) => `${name} ${option.name}`)]);
}
