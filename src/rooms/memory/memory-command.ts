import { asNoteText, type ChannelNote } from '../../router/memory/channel-note.ts';
import {
  addedWords,
  DAMAGED_NOTES,
  FULL,
  listOf,
  removedWords,
  tooLongWords,
  withNote,
} from '../../router/memory/words.ts';
import { isOutsider, LOCAL, type Message } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { withoutUnseen } from '../../router/text/without-unseen.ts';
import { DAMAGED } from '../../store/records.ts';
import { mayUse } from '../inbound/access.ts';
import { runMessageMiddleware } from '../inbound/middleware.ts';
import { startedLater } from '../inbound/stored-messages.ts';
import { refusalNotice } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import { postAnnouncements } from './announcements.ts';
import { leftOutOf, privateThreadOf } from './room-notes.ts';

const USAGE = 'Type it as `/room memory`, `/room memory add TEXT` or `/room memory remove N`, for one note at a time.';
const NOT_FROM_A_MESSAGE =
  'A message from a script or another program cannot change the memory, so nothing changed. Type the command in `roomful chat` or on the page.';
/** A longer text would take more private replies than Slack gives to one command. */
const LONGEST_GIVEN_BACK = 10_000;

interface MemoryRequest {
  message: Message;
  /** The command came as the text of a message. */
  visible: boolean;
  cause: string;
}

/** A private reply, or a change that has been stored, in the words that announce it. */
type Outcome = { reply: BotMessage } | { words: string; note: ChannelNote };

/** Carries out `/room memory`, with or without an open room. Resolves to the private reply, if any. */
export async function memoryCommand(
  deps: InboundDeps,
  argument: string,
  request: MemoryRequest,
): Promise<BotMessage | undefined> {
  const outcome = await run(deps, argument, request);
  const reply = 'reply' in outcome ? outcome.reply : await announce(deps, outcome, request);
  return reply && { ...reply, staysInPlace: true };
}

async function run(deps: InboundDeps, argument: string, request: MemoryRequest): Promise<Outcome> {
  const { message, visible } = request;
  if (argument === '' || /^list$/i.test(argument)) return { reply: await list(deps, message) };
  const [, text] = /^add[:\s]\s*(.+)$/is.exec(argument) ?? [];
  const [, n] = /^(?:remove|delete)\s+(?:note\s+)?#?(\d{1,9})\.?$/i.exec(argument) ?? [];
  if (text === undefined && n === undefined) return { reply: refusal(USAGE, /\s/.test(argument) ? argument : '') };
  // Such a message may be anyone's text, as when `roomful run` is given an issue.
  if (visible && isOutsider(message.author)) return { reply: notice(NOT_FROM_A_MESSAGE) };
  return text === undefined ? remove(deps, Number(n), request) : add(deps, text, request);
}

async function list(deps: InboundDeps, message: Message): Promise<BotMessage> {
  const { place } = message;
  const notes = await deps.services.store.channelNotes.at(place);
  if (notes === DAMAGED) return notice(DAMAGED_NOTES);
  const state = (await deps.registry.openAt(place))?.state;
  const leftOut = state && (await mayUse(deps, message, state.settings)) ? await leftOutOf(deps, state, notes) : [];
  return listOf(place, notes, leftOut);
}

async function add(deps: InboundDeps, typed: string, { message, cause }: MemoryRequest): Promise<Outcome> {
  const { registry, services } = deps;
  const { place, author: by } = message;
  const room = await registry.openAt(place);
  let passed: Message;
  try {
    passed = await runMessageMiddleware(services, { ...message, text: withoutUnseen(typed) }, room?.state.id);
  } catch (error) {
    return { reply: refusal(refusalNotice(error).text, typed) };
  }
  // Masked on both sides, as making one line can break a secret up, or join one.
  const text = services.mask(asNoteText(services.mask(passed.text)));
  if (text === '') return { reply: notice('Nothing that can be read is left of that note, so it was not added.') };
  const tooLong = tooLongWords(text);
  if (tooLong) return { reply: refusal(`That note was not added. ${tooLong} Shorten it, or split it.`, text) };

  const change = { place, thread: await privateThreadOf(deps, place), at: services.clock.now() };
  const result = await services.store.channelNotes.add(
    { text, by, cause },
    { ...change, ...(place.platform !== LOCAL && { announce: (added) => `${addedWords(place, added)}:` }) },
  );
  if (result.kind === 'full') return { reply: refusal(`That note was not added. ${FULL}`, text) };
  if (result.kind === 'duplicate')
    return { reply: notice(`That is note ${result.note.n} already, so nothing changed.`) };
  return { words: `${addedWords(place, result)}:`, note: result.note };
}

async function remove(deps: InboundDeps, n: number, { message }: MemoryRequest): Promise<Outcome> {
  const { store, clock } = deps.services;
  const { place, author: by } = message;
  const words = ({ note }: { note: ChannelNote }): string => `${removedWords(by, note)}:`;
  const change = { place, thread: await privateThreadOf(deps, place), at: clock.now() };
  const result = await store.channelNotes.remove(n, {
    ...change,
    ...(place.platform !== LOCAL && { announce: words }),
  });
  switch (result.kind) {
    case 'removed':
      return { words: words(result), note: result.note };
    case 'outside':
      return { reply: notice(`Note ${n} is the whole channel's. Remove it there, where everyone can see that.`) };
    case 'missing':
      return { reply: notice(`There is no note ${n} here, so nothing changed. \`/room memory\` lists the notes.`) };
    case 'damaged':
      return { reply: notice(DAMAGED_NOTES) };
  }
}

/** Tells the place of a change. Resolves to a private reply for someone who would not see that. */
async function announce(
  deps: InboundDeps,
  { words, note }: { words: string; note: ChannelNote },
  { message: { place, author }, visible, cause }: MemoryRequest,
): Promise<BotMessage | undefined> {
  const view = withNote(words, note.text);
  if (place.platform === LOCAL) {
    const room = await deps.registry.openAt(place);
    return room ? room.submit({ type: 'memory-changed', view }, cause) : view;
  }
  postAnnouncements(deps, place);
  // Keeps an edit of the message from running it again.
  if (visible) await deps.services.store.setTrace(startedLater(cause), {});
  return isOutsider(author) ? view : undefined;
}

/** A slash command's text is gone from the screen, so a refusal gives it back. */
function refusal(words: string, text: string): BotMessage {
  if (text === '') return notice(words);
  if (text.length <= LONGEST_GIVEN_BACK) return withNote(`${words} Here is your text:`, text);
  return notice(`${words} Your text is too long to show here.`);
}
