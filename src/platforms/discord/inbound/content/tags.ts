import type { DiscordDeps } from '../../deps.ts';
import type { DiscordChannel, DiscordUser } from '../../schemas.ts';

const TAG = /<(@!?|@&|#)(\d+)>|<a?(:\w+:)\d+>|<(\/[\w -]+):\d+>|<t:(-?\d{1,12})(?::[a-zA-Z])?>/g;

/** Replaces mentions and other tags with plain text. `channels` are those of other servers that the message names. */
export function plainText(
  deps: DiscordDeps,
  source: string,
  here: DiscordChannel,
  users: DiscordUser[],
  channels: { id: string; name: string }[] = [],
): string {
  const name = (mark: string, id: string): string => {
    if (mark === '#')
      return `#${deps.guilds.channelName(id, here) ?? channels.find((each) => each.id === id)?.name ?? id}`;
    if (mark === '@&') return `@${deps.guilds.role(id)?.name.replace(/^@/, '') ?? id}`;
    const user = users.find((each) => each.id === id);
    return `@${user ? deps.members.person(here.guild_id, user).name : id}`;
  };
  return source.replace(TAG, (_tag, mark?: string, id = '', emoji?: string, command?: string, seconds?: string) => {
    // Names are chosen by their owners, and must not put a marker into someone else's message.
    if (mark) return withoutMarkers(name(mark, String(id)));
    return emoji ?? command ?? new Date(Number(seconds) * 1000).toISOString();
  });
}

export function withoutMarkers(text: string): string {
  return text.replaceAll('[', '(').replaceAll(']', ')');
}
