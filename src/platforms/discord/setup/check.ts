import { ApplicationFlags, PermissionFlagsBits, Routes } from 'discord.js';
import { z } from 'zod';
import type { Clock } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import type { Network } from '../../../base/network/network.ts';
import type { Person } from '../../../router/model/chat.ts';
import { type Finding, failed, passed } from '../../doctor-findings.ts';
import { API_URL, DiscordApi } from '../api.ts';
import { Id, Permissions } from '../schemas.ts';
import {
  applicationIdOf,
  DEVELOPER_PORTAL,
  inviteLink,
  messageIntentOff,
  PERMISSIONS,
  tokenRejected,
} from './token-and-permissions.ts';

export interface DiscordApp {
  id: string;
  name: string;
  invite: string;
  /** Whether Message Content Intent is on. */
  readsMessages: boolean;
  /** Whether Server Members Intent is on. */
  listsMembers: boolean;
  /** Whether Discord sends commands and clicks to a web address, and so not to the bot. */
  hasEndpoint: boolean;
  /** The roles among `approvers` whose holders cannot be listed, as Server Members Intent is off. */
  unlistedRoles: string[];
  /** The app's owner, or the members of the team that owns it. */
  owners: Person[];
  /** `lacks` is for the server as a whole. A channel's own settings may take away more. */
  servers: { id: string; name: string; permissions: bigint; lacks: string[] }[];
}

const User = z.object({ id: z.string(), username: z.string() });
const Application = z.object({
  id: Id,
  interactions_endpoint_url: z.string().nullish(),
  name: z.string(),
  flags: z.number().default(0),
  owner: User.optional(),
  team: z.object({ members: z.array(z.object({ user: User })) }).nullish(),
});
const Servers = z.array(z.object({ id: Id, name: z.string(), permissions: Permissions }));
const Roles = z.array(z.object({ id: Id, name: z.string() }));
const LISTS_MEMBERS = ApplicationFlags.GatewayGuildMembers | ApplicationFlags.GatewayGuildMembersLimited;
const READS_MESSAGES = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

/** Looks the app up over HTTP, which leaves a running bot's connection alone. A wrong token is a `SetupError`. */
export async function inspectApp(
  token: string,
  { apiUrl = API_URL, network }: { apiUrl?: string; network: Network },
  clock: Clock,
  approvers: string[] = [],
): Promise<DiscordApp> {
  const invite = inviteLink(applicationIdOf(token));
  network.checkProxy(apiUrl);
  const done = new AbortController();
  const onTokenRejected = (): void => done.abort();
  const api = new DiscordApi({ token, apiUrl, network, clock, signal: done.signal, onTokenRejected });
  try {
    const app = await api.sendAndParse(Application, 'get', Routes.currentApplication());
    const { flags, owner, team } = app;
    const listsMembers = (flags & LISTS_MEMBERS) !== 0;
    const servers = await api.sendAndParse(Servers, 'get', Routes.userGuilds());
    const roles: z.infer<typeof Roles> = [];
    if (approvers.length > 0 && !listsMembers)
      for (const { id } of servers) roles.push(...(await api.sendAndParse(Roles, 'get', Routes.guildRoles(id))));
    // A team's application is owned by a made-up user.
    const owners = team?.members.map(({ user }) => user) ?? (owner ? [owner] : []);
    return {
      id: app.id,
      name: app.name,
      invite,
      listsMembers,
      hasEndpoint: Boolean(app.interactions_endpoint_url),
      readsMessages: (flags & READS_MESSAGES) !== 0,
      unlistedRoles: roles.filter(({ id }) => approvers.includes(id)).map((role) => role.name),
      owners: owners.map(({ id, username }) => ({ id, name: username })),
      servers: servers.map((server) => ({ ...server, lacks: missingPermissions(server.permissions) })),
    };
  } catch (error) {
    if (done.signal.aborted) throw tokenRejected();
    throw new SetupError(`The token could not be checked: ${messageOf(error)}. Check the network, then try again.`);
  } finally {
    done.abort();
  }
}

/** Checks the switches in the application's settings that the bot cannot work without. */
export function checkSwitches({ readsMessages, hasEndpoint }: DiscordApp): Finding[] {
  const endpoint = failed(
    'discord endpoint',
    'Discord sends commands and clicks to a web address, so the bot gets none.',
    `Clear Interactions Endpoint URL under General Information at ${DEVELOPER_PORTAL}.`,
  );
  return [
    readsMessages
      ? passed('discord intent', 'Message Content is on')
      : failed('discord intent', messageIntentOff().message),
    ...(hasEndpoint ? [endpoint] : []),
  ];
}

export function missingPermissions(granted: bigint): string[] {
  if (granted & PermissionFlagsBits.Administrator) return [];
  return Object.entries(PERMISSIONS).flatMap(([name, bit]) => (granted & (1n << bit) ? [] : name));
}
