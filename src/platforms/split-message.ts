import type { BotMessage, Reply, View } from '../router/model/views.ts';
import { escapeFence, type FencedCode, fence, parseSegments } from './code-fences.ts';
import { shorten, shortenMiddle, splitText } from './cut-text.ts';

/** How many characters of a view one message takes, apart from names, titles and small print. */
export interface MessageSizes {
  reply: number;
  botMessage: number;
}

const LONGEST_TITLE = 200;
const LONGEST_INFO = 60;
const SAME_LINE = 'The same line goes on:';
const TABLE_HEAD = /^[^\n]*\n(?=[^\n]*\|)[ \t|:]*-[ \t|:-]*\r?\n/;

export function splitView(view: View, sizes: MessageSizes): View[] {
  if (view.kind === 'reply') return splitReply(view, sizes.reply);
  if (view.kind === 'card' || view.kind === 'progress') return [fitBotMessage(view, sizes.botMessage)];
  return splitPanel(view, sizes.botMessage);
}

/** Cuts a panel down to one message. */
export function fitBotMessage(panel: BotMessage, limit: number): BotMessage {
  const text = shortenMiddle(panel.text, limit - Math.min(panel.code?.length ?? 0, Math.floor(limit / 2)));
  return {
    ...panel,
    text,
    ...(panel.title && { title: shorten(panel.title, LONGEST_TITLE) }),
    ...(panel.code && { code: shortenMiddle(panel.code, limit - text.length) }),
  };
}

/** Parts of at most `limit` characters that each stand alone: code blocks are closed and tables keep their heads. */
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
  for (const stretch of parseSegments(markdown)) {
    if (stretch.kind === 'prose') {
      const paragraphs = stretch.raw.split(/(?<=\n\r?\n)/);
      for (const piece of paragraphs.flatMap((paragraph) => splitParagraph(paragraph, limit))) add(piece);
      continue;
    }
    const pieces = splitFenced(stretch, limit);
    if (pieces.length === 1 && stretch.closed) add(stretch.raw, pieces[0]);
    else for (const piece of pieces) add(piece);
  }
  return [...parts, part].map((text) => text.trimEnd()).filter((text) => text !== '');
}

function splitReply({ footer, ping, ...reply }: Reply, limit: number): Reply[] {
  const parts = splitMarkdown(reply.markdown, limit);
  const last = { ...reply, markdown: parts.pop() ?? '', ...(footer && { footer }), ...(ping && { ping }) };
  return [...parts.map((markdown) => ({ ...reply, markdown })), last];
}

function splitPanel(panel: BotMessage, limit: number): BotMessage[] {
  const { kind, title = '', code, ping, buttons } = panel;
  const titled = title.length <= LONGEST_TITLE;
  const text = titled ? panel.text : `${title}\n${panel.text}`;
  const parts: BotMessage[] = splitText(text, limit).map((piece) => ({ kind, text: piece }));
  if (code) {
    const lead = parts.at(-1)?.text ?? '';
    const beside = lead.length + code.length <= limit || lead.length <= limit / 2;
    if (beside) parts.pop();
    // In a command, a cut inside a line must not look like the end of one.
    const goesOn = kind === 'question' && lead.length + code.length > limit ? SAME_LINE : '';
    const pieces = splitText(code, limit - Math.max(beside ? lead.length : 0, goesOn.length));
    for (const [index, piece] of pieces.entries()) {
      const later = pieces[index - 1]?.endsWith('\n') === false ? goesOn : '';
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

/** The block as one or more blocks at the margin: out of its list, an indented fence would not be one. */
function splitFenced({ prefix, info, code }: FencedCode, limit: number): string[] {
  const marker = /[^\s>]/.test(prefix) ? splitText(`${prefix.trim()}\n`, limit) : [];
  const blocks = info.length > LONGEST_INFO ? fenceAll(`${info}\n${code}`, '', limit) : fenceAll(code, info, limit);
  const joined = [...marker, ...blocks].join('');
  return joined.length <= limit ? [joined] : [...marker, ...blocks];
}

function fenceAll(code: string, info: string, limit: number, room = limit - info.length - 12): string[] {
  return splitText(code, room).flatMap((piece) => {
    const block = fence(piece, info);
    return block.length <= limit ? [block] : fenceAll(piece, info, limit, Math.ceil(room / 2));
  });
}
