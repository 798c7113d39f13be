import type { Attachment, Message, Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { messageCause } from '../../store/store.ts';
import { checkLength } from '../inbound/input-limits.ts';
import { runMessageMiddleware } from '../inbound/middleware.ts';
import { parseText } from '../inbound/parse-input.ts';
import { inlinePastes } from '../inbound/pastes.ts';
import { concernsKeys, requestOf } from '../opening/message-keys.ts';
import type { StartRequest } from '../opening/room-opener.ts';
import { Refusal, refusalNotice } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { closePendingStart, offerButtons, showOffer } from './offer-posts.ts';
import { addPendingStart, type PendingStart, pendingStartsIn, savePendingStart } from './pending-starts.ts';

// The messages of pending starts, from when they are kept until a room has them.

const MAX_KEPT_MESSAGES = 20;

/** Keeps a message, and offers Continue or New room. With `offer`, the message joins the one that its author has. */
export async function keepMessage(
  deps: InboundDeps,
  { message: given, ...asked }: StartRequest,
  room: string,
  offer?: PendingStart,
): Promise<BotMessage | undefined> {
  const { services } = deps;
  const earlier = offer?.requests.filter(({ message }) => message.id !== given.id) ?? [];
  if (earlier.length >= MAX_KEPT_MESSAGES)
    throw new Refusal(
      `${MAX_KEPT_MESSAGES} of your messages are kept already, so that one was not. Press Continue or New room, and send it again.`,
    );
  const request = { ...asked, message: await runMessageMiddleware(services, given) };
  if (offer) await savePendingStart(deps, { ...offer, requests: [...earlier, request] });
  else showOffer(deps, await addPendingStart(deps, request, { room, isOffer: true }));
  // Before an edit, it may have been an aside in a room. From now on, a trace to a room means that it has run.
  await services.store.setTrace(messageCause(given.place, given.id), {});
  if (!offer || earlier.length === 0) return undefined;
  return notice(
    `That is kept too. Your ${earlier.length + 1} messages go to the room that you pick.`,
    offerButtons(offer),
  );
}

/** Gives a kept message its new text and previews. Resolves to false if the edit is to be handled like any other. */
export async function editKeptMessage(deps: InboundDeps, edit: Message): Promise<boolean> {
  const pending = await holderOf(deps, edit.place, edit.id);
  if (!pending) return false;
  // A command or keys have to be read again.
  const input = parseText('message', edit);
  if (!pending.isOffer || (input.kind === 'message' && input.parsed) || concernsKeys(edit)) {
    if (edit.editedAt === undefined) return true;
    await drop(deps, pending, edit.id, 'That message was edited.');
    return false;
  }
  try {
    const requests = pending.requests.map(async (each) =>
      each.message.id === edit.id ? await withEdit(deps, each.message, edit) : each,
    );
    await savePendingStart(deps, { ...pending, requests: await Promise.all(requests) });
  } catch (error) {
    const { text } = refusalNotice(error);
    deps.sender.postPrivately(edit.place, edit.author, notice(`The text from before your edit is kept. ${text}`));
  }
  return true;
}

export async function dropKeptMessage(deps: InboundDeps, channel: Place, id: string): Promise<void> {
  const pending = await holderOf(deps, channel, id);
  if (!pending) return;
  await drop(deps, pending, id, 'That message was deleted.');
  deps.services.store.purge();
}

/** Reads a kept message again, since Discord's links to files expire, and an edit during an outage is never reported. */
export async function refreshed(
  deps: InboundDeps,
  request: StartRequest,
  followsEdits: boolean,
): Promise<StartRequest> {
  const { message: kept, visible } = request;
  const latest = visible && (await deps.sender.platform.readMessage?.(kept, kept).catch(() => undefined));
  if (!latest) return request;
  if (followsEdits && (latest.editedAt ?? 0) > (kept.editedAt ?? 0)) return withEdit(deps, kept, latest);
  const pathOf = ({ url }: Attachment): string | undefined => url.split('?')[0];
  const attachments = kept.attachments?.map(
    (file) => latest.attachments?.find((each) => pathOf(each) === pathOf(file)) ?? file,
  );
  return { ...request, message: { ...kept, attachments, quotes: latestQuotes(kept, latest) } };
}

async function withEdit({ sender, services }: InboundDeps, kept: Message, edit: Message): Promise<StartRequest> {
  const { message: whole, ...asked } = requestOf(await inlinePastes(sender, edit));
  checkLength(whole.text);
  const { text, pasted, attachments, links, editedAt, opensWithMention } = await runMessageMiddleware(services, whole);
  const quotes = latestQuotes(kept, edit);
  return { ...asked, message: { ...kept, text, pasted, attachments, links, editedAt, opensWithMention, quotes } };
}

/** On Discord a forward is a message of its own, which its comment lacks when that is read alone. */
function latestQuotes(kept: Message, latest: Message): Message['quotes'] {
  return latest.quotes?.length ? latest.quotes : kept.quotes;
}

async function holderOf(deps: InboundDeps, place: Place, id: string): Promise<PendingStart | undefined> {
  return (await pendingStartsIn(deps, place)).find(({ requests }) => requests.some(({ message }) => message.id === id));
}

async function drop(deps: InboundDeps, pending: PendingStart, id: string, outcome: string): Promise<void> {
  const requests = pending.requests.filter(({ message }) => message.id !== id);
  if (requests.length > 0) await savePendingStart(deps, { ...pending, requests });
  else await closePendingStart(deps, pending, outcome);
}
