import type { BotMessage, Reply, View } from '../router/model/views.ts';
import { escapeFence, type FencedCode, fence, parseSegments } from './code-fences.ts';
import { shorten, shortenMiddle, splitText } from './cut-text.ts';

/** How many characters of a view one message takes, apart from names, titles and footers. */
export interface MessageSizes {
  reply: number;
  botMessage: number;
}

const MAX_TITLE_LENGTH = 200;
const MAX_INFO_LENGTH = 60;
const SMALLEST_LIMIT = 200;
const SAME_LINE = 'The same line goes on:';
const TABLE_HEAD = /^[^\n]*\n(?=[^\n]*\|)[ \t|:]*-[ \t|:-]*\r?\n/;

export function splitView(view: View, sizes: MessageSizes): View[] {
  if (view.kind === 'reply') return splitReply(view, sizes.reply);
  if (view.kind === 'card' || view.kind === 'progress') return [fitBotMessage(view, sizes.botMessage)];
  return splitBotMessage(view, sizes.botMessage);
}

/** Cuts with an ever lower limit until every part fits, for text that grows when it is escaped or encoded. */
export function shrinkToFit<Part>(most: number, cut: (limit: number) => Part[], fits: (part: Part) => boolean): Part[] {
  for (let limit = most; ; limit = Math.floor(limit * 0.8)) {
    const parts = cut(limit);
    if (limit < SMALLEST_LIMIT || parts.every(fits)) return parts;
  }
}

/** Cuts a bot message down to one message. */
export function fitBotMessage(message: BotMessage, limit: number): BotMessage {
  const text = shortenMiddle(message.text, limit - Math.min(message.code?.length ?? 0, Math.floor(limit / 2)));
  return {
    ...message,
    text,
    ...(message.title && { title: shorten(message.title, MAX_TITLE_LENGTH) }),
    ...(message.code && { code: shortenMiddle(message.code, limit - text.length) }),
  };
}

/** Splits Markdown into parts of at most `limit` that stand alone: code is fenced, and tables keep their headers. */
export function splitMarkdown(markdown: string, limit: number): string[] {
  const parts: string[] = [];
  let part = '';
  const add = (inPlace: string, alone = inPlace): void => {
    if (part !== '' && part.length + inPlace.length <= limit) {
      part += inPlace;
      return;
    }
    parts.push(part);
    part = alone;
  };
  for (const segment of parseSegments(markdown)) {
    if (segment.kind === 'prose') {
      const paragraphs = segment.raw.split(/(?<=\n\r?\n)/);
      for (const piece of paragraphs.flatMap((paragraph) => splitParagraph(paragraph, limit))) add(piece);
      continue;
    }
    const pieces = splitFenced(segment, limit);
    if (pieces.length === 1 && segment.closed) add(segment.raw, pieces[0]);
    else for (const piece of pieces) add(piece);
  }
  return [...parts, part].map((text) => text.trimEnd()).filter((text) => text !== '');
}

function splitReply({ footer, ping, ...reply }: Reply, limit: number): Reply[] {
  const parts = splitMarkdown(reply.markdown, limit);
  const last = { ...reply, markdown: parts.pop() ?? '', ...(footer && { footer }), ...(ping && { ping }) };
  return [...parts.map((markdown) => ({ ...reply, markdown })), last];
}

function splitBotMessage(message: BotMessage, limit: number): BotMessage[] {
  const { kind, title = '', code, ping, buttons } = message;
  const titled = title.length <= MAX_TITLE_LENGTH;
  const text = titled ? message.text : `${title}\n${message.text}`;
  const parts: BotMessage[] = splitText(text, limit).map((piece) => ({ kind, text: piece }));
  if (code) {
    const lead = parts.at(-1)?.text ?? '';
    const beside = lead.length + code.length <= limit || lead.length <= limit / 2;
    if (beside) parts.pop();
    // In a command, a cut inside a line must not look like the end of one.
    const continuation = kind === 'question' && lead.length + code.length > limit ? SAME_LINE : '';
    const pieces = splitText(code, limit - Math.max(beside ? lead.length : 0, continuation.length));
    for (const [index, piece] of pieces.entries()) {
      const later = pieces[index - 1]?.endsWith('\n') === false ? continuation : '';
      parts.push({ kind, text: beside && index === 0 ? lead : later, code: piece });
    }
  }
  return parts.map((part, index) => ({
    ...part,
    ...(index === 0 && titled && title && { title }),
    ...(index === 0 && ping && { ping }),
    ...(index === parts.length - 1 && buttons && { buttons }),
  }));
}

function splitParagraph(paragraph: string, limit: number): string[] {
  if (paragraph.length <= limit) return [paragraph];
  const head = TABLE_HEAD.exec(paragraph.slice(0, limit / 2))?.[0] ?? '';
  // Two characters are kept for escaping the first and the last line.
  return splitText(paragraph.slice(head.length), limit - head.length - 2).map(
    (piece) => head + piece.split('\n').map(escapeFence).join('\n'),
  );
}

/** Splits a code block into unindented blocks: outside its list, an indented fence would not count as a fence. */
function splitFenced({ prefix, info, code }: FencedCode, limit: number): string[] {
  const marker = /[^\s>]/.test(prefix) ? splitText(`${prefix.trim()}\n`, limit) : [];
  const blocks = info.length > MAX_INFO_LENGTH ? fenceAll(`${info}\n${code}`, '', limit) : fenceAll(code, info, limit);
  const joined = [...marker, ...blocks].join('');
  return joined.length <= limit ? [joined] : [...marker, ...blocks];
}

function fenceAll(code: string, info: string, limit: number, codeLimit = limit - info.length - 12): string[] {
  return splitText(code, codeLimit).flatMap((piece) => {
    const block = fence(piece, info);
    return block.length <= limit ? [block] : fenceAll(piece, info, limit, Math.ceil(codeLimit / 2));
  });
}
