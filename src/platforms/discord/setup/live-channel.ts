import { ChannelType, RESTJSONErrorCodes as Codes, PermissionFlagsBits, Routes } from 'discord.js';
import { z } from 'zod';
import { SetupError } from '../../../base/errors.ts';
import { type DiscordApi, isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { placeOf } from '../guild-cache.ts';
import { withOverwrites } from '../people.ts';
import { DiscordChannel } from '../schemas.ts';
import type { DiscordApp } from './check.ts';
import { applicationIdOf } from './token-and-permissions.ts';

export const GRANT_FIX = "Grant them to the bot's role under Edit Channel > Permissions.";

/** Voice channels and categories often share a text channel's name. */
const NAMED_TYPES = new Set<number>([
  ChannelType.GuildText,
  ChannelType.GuildAnnouncement,
  ChannelType.GuildForum,
  ChannelType.GuildMedia,
]);
const TEXT_TYPES = new Set<number>([ChannelType.GuildText, ChannelType.GuildAnnouncement]);

export async function findChannels(api: DiscordApi, { servers, invite }: DiscordApp, name: string): Promise<string[]> {
  if (servers.length === 0) throw new SetupError(`The Discord bot is in no server. Invite it: ${invite}`);
  const lists = await Promise.all(
    servers.map(({ id }) => api.sendAndParse(z.array(DiscordChannel), 'get', Routes.guildChannels(id))),
  );
  return lists.flat().flatMap((channel) => (channel.name === name && NAMED_TYPES.has(channel.type) ? channel.id : []));
}

/** Finds the bot's permissions in a channel, and tells the cache what the gateway would, so that the rest works without it. */
export async function enterChannel(
  { api, guilds, members }: DiscordDeps,
  app: DiscordApp,
  token: string,
  id: string,
): Promise<{ guild: string; permissions: bigint }> {
  const channel = await readChannel(api, app, id);
  const server = app.servers.find((each) => each.id === channel.guild_id);
  if (!server) throw new SetupError(`The bot is not in that channel's server. Invite it: ${app.invite}`);
  const user = applicationIdOf(token);
  const roles = await api.send('get', Routes.guildRoles(server.id));
  guilds.applyEvent('READY', { user: { id: user }, application: { id: app.id }, guilds: [] });
  guilds.applyEvent('GUILD_CREATE', { id: server.id, roles });
  guilds.addChannel(channel);
  if (server.permissions & PermissionFlagsBits.Administrator) return { guild: server.id, permissions: -1n };
  const member = await members.member(server.id, user);
  const permissions = withOverwrites(server.permissions, channel, [[server.id], member?.roles ?? [], [user]]);
  return { guild: server.id, permissions };
}

async function readChannel(api: DiscordApi, { invite }: DiscordApp, id: string): Promise<DiscordChannel> {
  const channel = await api.sendAndParse(DiscordChannel, 'get', Routes.channel(id)).catch((error: unknown) => {
    if (isRefusal(error, Codes.MissingAccess))
      throw new SetupError(
        `The bot lacks View Channel there. Grant that to its role under Edit Channel > Permissions. If it is not in the server, invite it: ${invite}`,
      );
    if (isRefusal(error, Codes.UnknownChannel, Codes.InvalidFormBodyOrContentType))
      throw new SetupError('Discord has no such channel. Right-click the channel, and choose Copy Link.');
    throw error;
  });
  if (TEXT_TYPES.has(channel.type)) return channel;
  const { channel: parent, thread } = placeOf(channel);
  if (thread)
    throw new SetupError(`That is a thread. Give its channel, ${parent}, where the check opens a thread of its own.`);
  const what = NAMED_TYPES.has(channel.type)
    ? 'That is a forum, which holds only threads'
    : 'That is not a text channel';
  throw new SetupError(`${what}. Give a server's text channel, where every check can run.`);
}
