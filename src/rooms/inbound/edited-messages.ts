import { findCommand } from '../../router/commands/parser.ts';
import { channelOf, type Message, type Place } from '../../router/model/chat.ts';
import { readMarkers } from '../../router/text/markers.ts';
import { messageCause } from '../../store/store.ts';
import type { Room } from '../loop/room.ts';
import { concernsKeys, hasOtherKeys, requestOf } from '../opening/message-keys.ts';
import { refusalNotice } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { asksNothing } from '../resuming/ended-rooms.ts';
import { mayUse } from './access.ts';
import { contextForEdit } from './context.ts';
import { runEditMiddleware } from './middleware.ts';
import { findStoredMessage, startedLater } from './stored-messages.ts';

/** Gives a chat message's new text and previews to the room that stored it. Call it in the channel's lane. */
export async function editMessage(deps: InboundDeps, message: Message): Promise<void> {
  const { registry, sender, services } = deps;
  const { id, place, author, text, editedAt, quotes = [], links = [] } = message;
  const stored = await findStoredMessage(services.store, channelOf(place), id);
  const isEdit = editedAt !== undefined;
  const room = registry.openById(stored?.room) ?? (isEdit ? await endedRoom(deps, place, stored?.room) : undefined);
  const entry = stored && (await room?.entry(stored.entry));
  if (!room || !entry || !(await mayUse(deps, message, room.state.settings))) return;
  try {
    if (isEdit || quotes.length === 0) {
      const typed = text && (await runEditMiddleware(services, room.state, entry, requestOf(message).message.text));
      await room.submit({ type: 'edited', entry, typed });
    }
    if (quotes.length + links.length === 0 || !room.state.open) return;
    const { warning, ...gained } = await contextForEdit(deps, message, entry, room);
    await room.submit({ type: 'previewed', entry, ...gained });
    if (warning) sender.postPrivately(place, author, warning);
  } catch (error) {
    sender.postPrivately(place, author, refusalNotice(error));
  }
}

/** A search shows an ended room's messages too. One that is removed or damaged is in no search. */
async function endedRoom({ registry }: InboundDeps, place: Place, id: string | undefined): Promise<Room | undefined> {
  if (id === undefined) return undefined;
  return registry.loadEnded(place, { id }).catch((error: unknown) => void refusalNotice(error));
}

/**
 * Whether an edit addresses the bot with a message that has had no effect so far, or gives it other keys. If a room has
 * its earlier text, that is recorded, as the message's trace is about to lead elsewhere.
 */
export async function asksAnew({ services: { store } }: InboundDeps, message: Message): Promise<boolean> {
  const { id, place, text, mentionsBot, editedAt } = message;
  if (editedAt === undefined || !(mentionsBot || concernsKeys(message))) return false;
  const cause = messageCause(place, id);
  if (await store.handled(startedLater(cause))) return false;
  if ((await store.trace(cause))?.room === undefined) return true;
  const stored = await findStoredMessage(store, place, id);
  // It was a command, which must not run twice.
  if (!stored) return findCommand(text, true) === undefined;
  // A message that ended its room is stored as an aside too.
  const hadEffect = !stored.aside || asksNothing(message) || readMarkers(text, 'chat').done;
  if (hadEffect && !(await hasOtherKeys(store, message, stored.room))) return false;
  await store.addCopy(place, id, stored.room);
  return true;
}
