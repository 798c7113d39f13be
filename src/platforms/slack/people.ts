import { BoundedMap } from '../../base/bounded-map.ts';
import type { People } from '../platform.ts';
import { type SlackApi, SlackError } from './api.ts';
import { isDirect, placeOf } from './inbound/ids.ts';
import type { SlackParser } from './inbound/parse-message.ts';
import type { UserGroups } from './inbound/user-groups.ts';

const USER_ID = /^[UW][A-Z0-9_]+$/;
const PAGE_SIZE = 1000;
const MAX_PAGES = 10;
const MAX_DIRECT_CHANNELS = 5000;

/** Makes `Platform.people`. Each part also works for an app that lacks the optional scopes. */
export function createPeople(api: SlackApi, groups: UserGroups, getParser: () => Promise<SlackParser>): People {
  const directChannels = new BoundedMap<string>(MAX_DIRECT_CHANNELS);
  const hasScope = async (scope: string): Promise<boolean> => (await getParser()).self.scopes.includes(scope);

  return {
    async expand(ids) {
      return [...new Set([...ids.filter((id) => USER_ID.test(id)), ...(await groups.membersOf(ids))])];
    },

    byId: async (id) => (await getParser()).person(id),

    // Anyone may open a public channel, but a mention there notifies only its members.
    async whoCanSee({ channel }, ids) {
      // An id does not tell whether its channel is private, so both scopes are needed.
      if (isDirect(channel) || !(await hasScope('channels:read')) || !(await hasScope('groups:read'))) return undefined;
      const members = new Set<string>();
      let cursor: string | undefined;
      for (let page = 0; page < MAX_PAGES; page++) {
        const answer = await api(({ conversations }) => conversations.members({ channel, cursor, limit: PAGE_SIZE }));
        for (const member of answer.members ?? []) members.add(member);
        cursor = answer.response_metadata?.next_cursor;
        if (!cursor || ids.every((id) => members.has(id))) return ids.filter((id) => members.has(id));
      }
      return undefined;
    },

    async openDirect(id) {
      const open = (await hasScope('im:write')) ? openConversation : openByPosting;
      const channel = directChannels.get(id) ?? (await open(api, id));
      if (!channel) throw new SlackError('refused', '', 'Slack did not say which conversation it opened');
      directChannels.set(id, channel);
      return placeOf(channel);
    },
  };
}

async function openConversation(api: SlackApi, user: string): Promise<string | undefined> {
  return (await api(({ conversations }) => conversations.open({ users: user }))).channel?.id;
}

/** A post to a user's id opens the conversation too. Its id is needed first, to look for a post whose answer was lost. */
async function openByPosting(api: SlackApi, user: string): Promise<string | undefined> {
  const text = 'Roomful has a message for you.';
  const { channel, ts } = await api(({ chat }) => chat.postMessage({ channel: user, text }));
  // If this fails the line stays, and is still true.
  if (channel && ts) await api(({ chat }) => chat.delete({ channel, ts })).catch(() => {});
  return channel;
}
