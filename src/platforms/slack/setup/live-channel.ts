import { SetupError } from '../../../base/errors.ts';
import { ignoreRefusal, isRefusal, type SlackApi } from '../api.ts';
import { isDirect } from '../inbound/ids.ts';
import type { SlackBotUser } from './tokens.ts';

/** The kinds of conversation that can have a room, as scopes and events spell them. */
export const CHANNEL_KINDS = {
  channels: 'a public channel',
  groups: 'a private channel',
  im: 'a direct message',
  mpim: 'a group message',
};
type ChannelKind = keyof typeof CHANNEL_KINDS;

const LIST_TYPES = { 'channels:read': 'public_channel', 'groups:read': 'private_channel' };
const MAX_PAGES = 10;
const INVITE = 'Type /invite there, and pick the bot.';

/** Looks among the channels that the bot is in. */
export async function findChannels(api: SlackApi, { scopes }: SlackBotUser, name: string): Promise<string[]> {
  const types = Object.entries(LIST_TYPES).flatMap(([scope, type]) => (scopes.includes(scope) ? type : []));
  let cursor: string | undefined;
  for (let page = 0; types.length > 0 && page < MAX_PAGES; page++) {
    const query = { types: types.join(), exclude_archived: true, limit: 200, cursor };
    const answer = await api(({ users }) => users.conversations(query));
    const id = answer.channels?.find((channel) => channel.name === name)?.id;
    if (id) return [id];
    cursor = answer.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  const lacks = Object.keys(LIST_TYPES).filter((scope) => !scopes.includes(scope));
  if (lacks.length > 0) throw new SetupError(`Slack finds a channel by name only with ${lacks.join(' and ')}.`);
  return [];
}

/** What kind a channel is, or the kinds that it may be. Throws a `SetupError` if the bot cannot work there. */
export async function kindsOf(api: SlackApi, { scopes }: SlackBotUser, channel: string): Promise<ChannelKind[]> {
  const unlessScopeMissing = ignoreRefusal(/^missing_scope$/);
  try {
    const answer = isDirect(channel)
      ? undefined
      : await api(({ conversations }) => conversations.info({ channel })).catch(unlessScopeMissing);
    const info = answer?.channel;
    if (info?.is_archived) throw new SetupError('That channel is archived. Give another.');
    if (info?.is_mpim) return ['mpim'];
    if (info?.is_member === false) throw notInChannel();
    if (info) return [info.is_private ? 'groups' : 'channels'];

    const history = await api(({ conversations }) => conversations.history({ channel, limit: 1 })).catch(
      unlessScopeMissing,
    );
    if (isDirect(channel)) return ['im'];
    // Which of the two calls Slack refused narrows it down.
    const kinds: ChannelKind[] = ['channels', 'groups', 'mpim'];
    const fitting = kinds.filter(
      (kind) => !scopes.includes(`${kind}:read`) && scopes.includes(`${kind}:history`) === (history !== undefined),
    );
    return fitting.length > 0 ? fitting : kinds;
  } catch (error) {
    if (isRefusal(error, /^not_in_channel$/)) throw notInChannel();
    if (isRefusal(error, /^channel_not_found$/))
      throw new SetupError(
        `Slack shows the bot no such channel. Check the id. If the channel is private, the bot must be in it. ${INVITE}`,
      );
    throw error;
  }
}

function notInChannel(): SetupError {
  return new SetupError(`The bot is not in that channel. ${INVITE}`);
}
