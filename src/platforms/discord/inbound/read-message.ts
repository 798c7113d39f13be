import { RESTJSONErrorCodes as Codes, Routes } from 'discord.js';
import type { Message, MessageRef, Person, Place } from '../../../router/model/chat.ts';
import { DiscordError, ignoreRefusal, isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { channelIdOf, isForum, isPrivateThread, placeOf } from '../guild-cache.ts';
import type { DiscordPeople } from '../people.ts';
import { type DiscordChannel, DiscordMessage, Id } from '../schemas.ts';
import { parseMessage } from './parse-message.ts';

/** One answer whether a channel is hidden or does not exist, so that a link cannot be used to find out. */
const CLOSED = 'it is in a channel that you or I cannot read';

/** Discord's `Platform.readMessage`. */
export async function readMessage(
  deps: DiscordDeps,
  people: DiscordPeople,
  { place, id }: MessageRef,
  reader: { author: Person; place: Place },
): Promise<Message> {
  const where = channelIdOf(place);
  if (![where, id].every((each) => Id.safeParse(each).success)) throw refusal('it is not a message on Discord');
  const channel = await ignoreRefusal(deps.guilds.channel(where));
  const isOpen =
    channel &&
    (where === channelIdOf(reader.place) || (await ignoreRefusal(people.canReadHistory(channel, reader.author.id))));
  if (!isOpen) throw refusal(CLOSED);
  const home = placeOf(channel).thread === id ? await homeOfStarter(deps, channel) : channel;
  try {
    const raw = await deps.api.sendAndParse(DiscordMessage, 'get', Routes.channelMessage(home.id, id));
    return parseMessage(deps, home, raw, { asContext: true });
  } catch (error) {
    if (isRefusal(error, Codes.UnknownMessage, Codes.UnknownChannel)) throw refusal('it has been deleted');
    if (isRefusal(error, Codes.MissingAccess, Codes.MissingPermissions))
      throw refusal('I lack View Channel or Read Message History in its channel');
    throw error;
  }
}

/** A thread has the id of the message that it is under. A forum post holds that message itself. */
async function homeOfStarter({ guilds }: DiscordDeps, thread: DiscordChannel): Promise<DiscordChannel> {
  if (isPrivateThread(thread)) throw refusal('a private thread is under no message');
  const parent = await guilds.channel(placeOf(thread).channel);
  return isForum(parent) ? thread : parent;
}

function refusal(cause: string): DiscordError {
  return new DiscordError('refused', 0, cause);
}
