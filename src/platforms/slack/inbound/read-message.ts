import type { Message, MessageRef, Person, Place } from '../../../router/model/chat.ts';
import { DeliveryError, type People, type Platform } from '../../platform.ts';
import { ignoreRefusal, isRefusal, type SlackApi } from '../api.ts';
import { isDirect } from './ids.ts';
import { SlackMessage, type SlackParser } from './parse-message.ts';

/** The same for a channel that does not exist, so that nobody learns of a private one. */
const NOT_READABLE =
  'it is in a conversation that you or Roomful cannot read. If you can open it, forward the message here';
const HIDDEN = /^(?:channel_not_found|not_in_channel|user_not_found|user_not_visible|access_denied|missing_scope)$/;

/** Makes `Platform.readMessage`. */
export function createMessageReader(
  api: SlackApi,
  people: People,
  getParser: () => Promise<SlackParser>,
): NonNullable<Platform['readMessage']> {
  async function mayRead({ id }: Person, place: Place): Promise<boolean> {
    const { channel } = place;
    const { scopes } = (await getParser()).self;
    const needed = isDirect(channel) ? ['im:write'] : ['channels:read', 'groups:read'];
    const missing = needed.filter((scope) => !scopes.includes(scope));
    if (missing.length > 0) {
      throw refusal(
        `Roomful cannot tell whether you may read it while the Slack app lacks ${missing.join(' and ')}. Forward the message here, or add that under OAuth & Permissions, reinstall the app and restart Roomful`,
      );
    }
    if (isDirect(channel)) return (await people.openDirect(id)).channel === channel;
    const { channel: about } = await api(({ conversations }) => conversations.info({ channel }));
    if (about?.is_private === false && !about.is_mpim && (await isFullMember(id))) return true;
    return (await people.whoCanSee(place, [id]))?.includes(id) ?? false;
  }

  /** Guests, and people of other organisations, see only the channels that they were added to. */
  async function isFullMember(id: string): Promise<boolean> {
    const [{ user }, { team_id: team }] = await Promise.all([
      api(({ users }) => users.info({ user: id })),
      api(({ auth }) => auth.test()),
    ]);
    if (!user || !team || user.is_restricted || user.is_ultra_restricted || user.is_stranger) return false;
    return user.team_id === team || (user.enterprise_user?.teams?.includes(team) ?? false);
  }

  async function fetchMessage({ place: { channel }, id: ts }: MessageRef): Promise<Message> {
    const parser = await getParser();
    // Unlike `conversations.history`, this also finds a reply in a thread.
    const query = { channel, ts, oldest: ts, latest: ts, inclusive: true, include_all_metadata: true };
    const answer = await api(({ conversations }) => conversations.replies(query)).catch((error: unknown) => {
      if (!isRefusal(error, /^not_in_channel$/)) return ignoreRefusal(/^thread_not_found$/)(error);
      throw refusal(
        `Roomful is not in that channel. Type \`/invite @${parser.self.name}\` there, or forward the message here`,
      );
    });
    const raw = SlackMessage.safeParse(answer?.messages?.find((message) => message.ts === ts)).data;
    if (!raw || raw.subtype === 'tombstone') throw refusal('it has been deleted, or Slack no longer shows it');
    return parser.message(channel, raw);
  }

  return async (message, { author, place }) => {
    const isHere = place.platform === message.place.platform && place.channel === message.place.channel;
    if (!isHere && !(await mayRead(author, message.place).catch(ignoreRefusal(HIDDEN)))) throw refusal(NOT_READABLE);
    return fetchMessage(message);
  };
}

function refusal(reason: string): DeliveryError {
  return new DeliveryError('refused', reason);
}
