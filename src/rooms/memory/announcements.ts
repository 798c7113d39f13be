import { withNote } from '../../router/memory/words.ts';
import type { Place } from '../../router/model/chat.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** A channel that takes no posts is owed only its latest announcements. */
const MOST_OWED = 20;

/**
 * Posts what a channel has yet to be told about its notes. No room's outbox can do that, since there may be no room. What a
 * closed place refuses is tried again at the next change or start.
 */
export function postAnnouncements({ sender, background, services }: PlatformDeps, channel: Place): void {
  const { channelNotes } = services.store;
  const postAll = async (): Promise<void> => {
    const owed = await channelNotes.unposted(channel);
    for (const [index, announcement] of owed.entries()) {
      const { id, place, at, words, text, tried } = announcement;
      if (!tried) await channelNotes.changeAnnouncement(announcement, 'tried');
      const options = { place, id, since: at, maybePosted: tried };
      const { refusal, placeClosed } = await sender.poster.post(options, withNote(words, text));
      if (refusal !== undefined)
        services.log.warn({ channel: place.channel }, `A change to the memory could not be announced: ${refusal}`);
      if (!placeClosed || owed.length - index > MOST_OWED) await channelNotes.changeAnnouncement(announcement, 'over');
    }
  };
  background.add(sender.placeLanes.run(`memory/${channel.channel}`, postAll));
}

/** Posts the announcements that a crash or a shutdown has left. Call it once the platform is connected. */
export async function postLeftAnnouncements(deps: PlatformDeps): Promise<void> {
  for (const channel of await deps.services.store.channelNotes.channels())
    if (channel.platform === deps.sender.platform.name) postAnnouncements(deps, channel);
}
