import type { types } from '@slack/bolt';
import type { Person, Place } from '../../../router/model/chat.ts';
import type { BotMessage, Reply, View } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import { LIMITS } from '../limits.ts';
import { escapeText, markdownBlocks, preformatted } from './markdown.ts';

export interface SlackPayload {
  /** What a notification shows, and the whole message if there are no blocks. */
  text: string;
  blocks?: types.KnownBlock[];
  mrkdwn?: boolean;
}

/** A click on a private message does not say which thread it was in, so the buttons carry that in their block's id. */
export const THREAD_BLOCK = 'thread:';

/** Ways to draw one part, best first. `signed` puts an agent's name in the body, for when Slack refuses it as a name. */
export function renderings(part: View, place: Place, signed = false): SlackPayload[] {
  return (part.kind === 'reply' ? drawReply(part, signed) : drawPanel(part, place)).filter(fits);
}

/** A panel as an edit: it names people without mentioning them, and its text fits `chat.update`. */
export function renderEdit({ ping = [], ...panel }: BotMessage, place: Place): SlackPayload[] {
  const text = [...ping.map(({ name }) => `@${name}`), panel.text].join(' ');
  return renderings({ ...panel, text }, place).map((drawing) => ({
    text: shorten(drawing.text, LIMITS.editText),
    // Without this an edit keeps the old blocks.
    blocks: drawing.blocks ?? [],
  }));
}

function fits({ blocks = [] }: SlackPayload): boolean {
  return blocks.length <= LIMITS.blocks && JSON.stringify(blocks).length <= LIMITS.blocksJson;
}

function drawReply({ name, markdown, footer = '', ping = [] }: Reply, signed: boolean): SlackPayload[] {
  const handOff = ping.length > 0 ? `→ ${mentions(ping)}` : '';
  const small = shorten(footer, LIMITS.footer);
  const body = markdown.trim() === '' && !handOff && !small ? '(no text)' : markdown;
  const smallPrint: types.ContextBlockElement[] = [];
  if (handOff) smallPrint.push({ type: 'mrkdwn', text: handOff, verbatim: true });
  if (small) smallPrint.push(plain(small));

  const blocks = markdownBlocks(body);
  if (signed) blocks.unshift({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [bold(name)] }] });
  if (smallPrint.length > 0) blocks.push({ type: 'context', elements: smallPrint });

  const words = lines(signed && `${escapeText(name)}:`, escapeText(body), handOff);
  const whole = lines(words, escapeText(small));
  return [{ text: body.trim() === '' ? whole : words, blocks }, { text: whole }];
}

function drawPanel(panel: BotMessage, place: Place): SlackPayload[] {
  const { kind, title, code, ping = [] } = panel;
  const body = panel.text.trim() === '' && !title && !code ? '…' : panel.text;
  const words: types.RichTextElement[] = [
    ...(title ? [bold(body || ping.length > 0 ? `${title}\n` : title)] : []),
    ...ping.flatMap(({ id }): types.RichTextElement[] => [
      { type: 'user', user_id: id },
      { type: 'text', text: ' ' },
    ]),
    ...withInlineCode(body),
  ];
  const elements: types.RichTextBlock['elements'] = [];
  if (words.length > 0)
    elements.push({ type: kind === 'card' ? 'rich_text_quote' : 'rich_text_section', elements: words });
  if (code) elements.push(preformatted(code));

  const actions = drawButtons(panel, place);
  const literal = lines(title, body, code);
  const text = `${mentions(ping)} ${escapeText(literal)}`.trimStart();
  const people: types.KnownBlock[] =
    ping.length > 0 ? [{ type: 'section', text: { type: 'mrkdwn', text: mentions(ping), verbatim: true } }] : [];
  return [
    { text, blocks: [{ type: 'rich_text', elements }, ...actions] },
    { text, blocks: [...people, { type: 'section', text: plain(shorten(literal, LIMITS.section)) }, ...actions] },
    { text, mrkdwn: false },
  ];
}

function drawButtons({ buttons = [] }: BotMessage, { thread }: Place): types.ActionsBlock[] {
  const elements = buttons.map(
    ({ label, action, style }, index): types.Button => ({
      type: 'button',
      action_id: `button-${index}`,
      text: plain(shorten(label, LIMITS.label)),
      value: action,
      ...(style && { style }),
    }),
  );
  return Array.from({ length: Math.ceil(elements.length / LIMITS.buttons) }, (_, row) => ({
    type: 'actions',
    block_id: `${row}:${THREAD_BLOCK}${thread ?? ''}`,
    elements: elements.slice(row * LIMITS.buttons, (row + 1) * LIMITS.buttons),
  }));
}

function withInlineCode(text: string): types.RichTextText[] {
  return text.split(/`([^`\n]+)`/).flatMap((piece, index): types.RichTextText[] => {
    if (piece === '') return [];
    return [{ type: 'text', text: piece, ...(index % 2 === 1 && { style: { code: true } }) }];
  });
}

function mentions(people: Person[]): string {
  return people.map(({ id }) => `<@${escapeText(id)}>`).join(' ');
}

function bold(text: string): types.RichTextText {
  return { type: 'text', text, style: { bold: true } };
}

function plain(text: string): types.PlainTextElement {
  return { type: 'plain_text', text, emoji: false };
}

function lines(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join('\n');
}
