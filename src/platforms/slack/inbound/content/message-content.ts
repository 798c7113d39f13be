import type { MessageRef, Quote } from '../../../../router/model/chat.ts';
import { placeOf } from '../ids.ts';
import { startReading } from './blocks.ts';
import { readFile, SlackFile } from './files.ts';
import { type LegacyAttachment, readLegacyAttachment } from './legacy-attachments.ts';
import { linkedMessages } from './permalinks.ts';
import { joined, leaveOut, listOf, partOf, plain, quoted, type Reading, stringOf } from './reading.ts';
import { mention } from './rich-text.ts';

/** The fields of a message that hold what it shows. */
interface Body {
  text?: string;
  blocks?: unknown;
  attachments?: unknown;
  files?: unknown;
}

/** All that a message shows. Texts, and the authors of quotes, are still in Slack's syntax. */
export interface Content extends Pick<Reading, 'attachments' | 'quotes' | 'leftOut'> {
  text: string;
  links: MessageRef[];
}

/** A person `typed` a message in Slack, or `relayed` it through an app that posts under their name. */
export type Origin = 'typed' | 'relayed' | 'app' | 'ours';

interface ReadBlock {
  type: unknown;
  text: string;
  /** Nothing in it was left out. */
  whole: boolean;
}

/** How many forwards deep a forward is read. */
const MAX_DEPTH = 3;
/** What Slack adds when it writes a message's `text` from its blocks. */
const FILLER = /This content can't be displayed\.|with interactive elements|\bbutton\b/g;

export function readContent(body: Body, origin: Origin): Content {
  const reading = startReading();
  const blocks = origin === 'ours' ? withoutSmallPrint(body.blocks) : listOf(body.blocks);
  const read = blocks.map((block) => readBlock(block, reading));
  const shown = joined('\n', ...read.map(({ text }) => text));
  const below = readBelow(body, origin, reading, 0);
  const { text: own = '' } = body;
  const text = {
    typed: () => personText(own, read, below, origin),
    relayed: () => personText(own, read, below, origin),
    app: () => joined('\n', withFallback(own, shown), below),
    // The invisible breaks only kept Slack from acting on mentions.
    ours: () => joined('\n', shown.replaceAll('\u200B', '').trimEnd() || own, below),
  }[origin]();
  const { attachments, quotes, leftOut } = reading;
  return { text, links: linkedMessages(`${text}\n${shown}`), attachments, quotes, leftOut };
}

function readBlock(block: unknown, reading: Reading): ReadBlock {
  const before = reading.leftOut.length;
  return { type: partOf(block).type, text: reading.lines(block), whole: reading.leftOut.length === before };
}

/** Only the person's own words can be a command or a marker, so all else in their message is set as a quotation. */
function personText(own: string, blocks: ReadBlock[], below: string, origin: Origin): string {
  const typed = own || joined('\n', ...blocks.filter(({ type }) => type === 'rich_text').map(({ text }) => text));
  // Slack's editor sends what was typed twice: as `text`, and as rich text.
  const repeats = ({ type, text, whole }: ReadBlock): boolean =>
    (type === 'rich_text' && origin === 'typed' && whole) || (type !== 'table' && covers(typed, text));
  const rest = joined('\n', ...blocks.filter((block) => !repeats(block)).map(({ text }) => text), below);
  // A fence in the quotation would close one that the person left open, and what follows it would count.
  return joined('\n\n', typed, quoted(rest.replaceAll('```', '~~~')));
}

/** Beside blocks, an app's `text` is only for notifications. It is kept if it says more than they do. */
function withFallback(text: string, blocks: string): string {
  return blocks && covers(blocks, text.replace(FILLER, '')) ? blocks : joined('\n', text, blocks);
}

function covers(whole: string, part: string): boolean {
  const wordsOf = (text: string): string[] => text.replace(/&\w+;|<!\w+\^/g, ' ').match(/[\p{L}\p{N}]+/gu) ?? [];
  const words = new Set(wordsOf(whole));
  return wordsOf(part).every((word) => words.has(word));
}

/** The bot's own blocks, less its buttons and the figures in a reply's footer. */
function withoutSmallPrint(blocks: unknown): unknown[] {
  return listOf(blocks).flatMap((block) => {
    const { type, elements } = partOf(block);
    if (type === 'context') return listOf(elements).filter((element) => partOf(element).type === 'mrkdwn');
    return type === 'actions' ? [] : [block];
  });
}

/** Reads what is shown under a message's text: legacy attachments, previews, forwards and files. */
function readBelow({ attachments, files }: Body, origin: Origin, reading: Reading, depth: number): string {
  const attached = listOf(attachments).map((value) => {
    const item: LegacyAttachment = partOf(value);
    if (item.is_share || item.is_msg_unfurl || item.is_reply_unfurl || item.is_thread_root_unfurl)
      quoteMessage(item, origin, reading, depth);
    else if (isPreview(item, origin)) quotePage(item, origin, reading);
    else return joined('\n', readLegacyAttachment(item, reading), readAttachedFiles(item, origin, reading));
    return '';
  });
  return joined('\n', ...attached, ...listOf(files).map((file) => readFile(SlackFile.parse(file), reading)));
}

/** The only attachment that a person makes in Slack itself is a pasted table. */
function isPreview(item: LegacyAttachment, origin: Origin): boolean {
  if (addressOf(item) || item.is_app_unfurl) return true;
  const isTable = listOf(item.blocks).some((block) => partOf(block).type === 'table');
  return origin === 'typed' && (!isTable || !!item.app_id || !!item.bot_id);
}

function addressOf(item: LegacyAttachment): string {
  return stringOf(item.from_url ?? item.original_url ?? item.app_unfurl_url);
}

function quotePage(item: LegacyAttachment, origin: Origin, outer: Reading): void {
  const reading = startReading();
  const text = joined('\n', readLegacyAttachment(item, reading), readAttachedFiles(item, origin, reading));
  const address = addressOf(item);
  const author = plain(item.service_name) || (URL.canParse(address) ? new URL(address).hostname : '');
  addQuote(outer, { how: 'link', author, text }, reading);
}

function quoteMessage(item: LegacyAttachment, origin: Origin, outer: Reading, depth: number): void {
  if (depth >= MAX_DEPTH) return leaveOut(outer, 'a message that was forwarded many times over');
  const reading = startReading();
  const originals = listOf(item.message_blocks).map((each) => partOf(partOf(each).message));
  const blocks = withFallback(
    reading.lines(item.blocks),
    reading.lines(...originals.map((original) => original.blocks)),
  );
  const attachments = [item, ...originals].flatMap((each) => listOf(each.attachments));
  // The other fields are Slack's frame around the message.
  const { pretext, title, title_link, fields, image_url, actions } = item;
  const text = joined(
    '\n',
    withFallback(stringOf(item.text), blocks.replaceAll('\u200B', '')),
    readLegacyAttachment({ pretext, title, title_link, fields, image_url, actions }, reading),
    readBelow({ attachments }, 'app', reading, depth + 1),
    readAttachedFiles(item, origin, reading),
  );
  const isEmpty = text === '' && reading.attachments.length + reading.quotes.length + reading.leftOut.length === 0;
  const author = stringOf(item.author_name) || stringOf(item.author_subname) || mention(item.author_id);
  const how = item.is_share ? 'forward' : 'link';
  addQuote(outer, { how, author, source: sourceOf(item), text: isEmpty ? stringOf(item.fallback) : text }, reading);
}

function sourceOf(item: LegacyAttachment): MessageRef | undefined {
  const [channel, id] = [stringOf(item.channel_id), stringOf(item.ts)];
  return linkedMessages(addressOf(item))[0] ?? (channel && id ? { place: placeOf(channel), id } : undefined);
}

/** A quote has no quotes of its own, so those follow it. */
function addQuote(outer: Reading, quote: Quote, { attachments, leftOut, quotes }: Reading): void {
  // A paste in someone else's message must not become the text of this one.
  const files = attachments.map((file) => (file.paste ? { ...file, paste: undefined } : file));
  outer.quotes.push({ ...quote, attachments: files, leftOut: [...new Set(leftOut)] }, ...quotes);
}

/** An app writes its own attachments, and could name a file there that only the bot may read. */
function readAttachedFiles({ files }: LegacyAttachment, origin: Origin, reading: Reading): string {
  const listed = listOf(files).map((file) => SlackFile.parse(file));
  if (origin === 'typed') return joined('\n', ...listed.map((file) => readFile(file, reading)));
  for (const { name, title } of listed) leaveOut(reading, 'a file', name ?? title);
  return '';
}
