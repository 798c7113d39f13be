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

/** Ways to render one part, best first. `nameInBody` is for when Slack refuses an agent's name as the sender. */
export function renderings(part: View, place: Place, nameInBody = false): SlackPayload[] {
  return (part.kind === 'reply' ? renderReply(part, nameInBody) : renderBotMessage(part, place)).filter(fits);
}

/** Renders a bot message as an edit: it names people without mentioning them, and its text fits `chat.update`. */
export function renderEdit({ ping = [], ...message }: BotMessage, place: Place): SlackPayload[] {
  const text = [...ping.map(({ name }) => `@${name}`), message.text].join(' ');
  return renderings({ ...message, text }, place).map((payload) => ({
    text: shorten(payload.text, LIMITS.editText),
    // Without this an edit keeps the old blocks.
    blocks: payload.blocks ?? [],
  }));
}

function fits({ blocks = [] }: SlackPayload): boolean {
  return blocks.length <= LIMITS.blocks && JSON.stringify(blocks).length <= LIMITS.blocksJson;
}

function renderReply({ name, markdown, footer = '', ping = [] }: Reply, nameInBody: boolean): SlackPayload[] {
  const handOff = ping.length > 0 ? `→ ${mentions(ping)}` : '';
  const shortFooter = shorten(footer, LIMITS.footer);
  const body = markdown.trim() === '' && !handOff && !shortFooter ? '(no text)' : markdown;
  const footerElements: types.ContextBlockElement[] = [];
  if (handOff) footerElements.push({ type: 'mrkdwn', text: handOff, verbatim: true });
  if (shortFooter) footerElements.push(plain(shortFooter));

  const blocks = markdownBlocks(body);
  if (nameInBody)
    blocks.unshift({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [bold(name)] }] });
  if (footerElements.length > 0) blocks.push({ type: 'context', elements: footerElements });

  const prose = lines(nameInBody && `${escapeText(name)}:`, escapeText(body), handOff);
  const whole = lines(prose, escapeText(shortFooter));
  return [{ text: body.trim() === '' ? whole : prose, blocks }, { text: whole }];
}

function renderBotMessage(message: BotMessage, place: Place): SlackPayload[] {
  const { kind, title, code, ping = [] } = message;
  const body = message.text.trim() === '' && !title && !code ? '…' : message.text;
  const prose: types.RichTextElement[] = [
    ...(title ? [bold(body || ping.length > 0 ? `${title}\n` : title)] : []),
    ...ping.flatMap(({ id }): types.RichTextElement[] => [
      { type: 'user', user_id: id },
      { type: 'text', text: ' ' },
    ]),
    ...withInlineCode(body),
  ];
  const elements: types.RichTextBlock['elements'] = [];
  if (prose.length > 0)
    elements.push({ type: kind === 'card' ? 'rich_text_quote' : 'rich_text_section', elements: prose });
  if (code) elements.push(preformatted(code));

  const actions = renderButtons(message, place);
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

function renderButtons({ buttons = [] }: BotMessage, { thread }: Place): types.ActionsBlock[] {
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
