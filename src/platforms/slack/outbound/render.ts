import type { types } from '@slack/bolt';
import type { Person, Place } from '../../../router/model/chat.ts';
import type { BotMessage, Reply, View } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import { shrinkToFit } from '../../split-message.ts';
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

/** A reply as a message's `text`: without its footer, and whole. */
export function replyText(reply: Reply, nameInBody: boolean): { prose: string; whole: string } {
  const { body, handOff, footer } = piecesOf(reply);
  const prose = lines(nameInBody && `${escapeText(shorten(reply.name, LIMITS.name))}:`, escapeText(body), handOff);
  return { prose, whole: lines(prose, escapeText(footer)) };
}

/** A bot message as a message's `text`. */
export function botMessageText(message: BotMessage): string {
  return `${mentions(message.ping ?? [])} ${escapeText(lines(message.title, bodyOf(message), message.code))}`.trimStart();
}

function piecesOf({ markdown, footer = '', ping = [] }: Reply): { body: string; handOff: string; footer: string } {
  const handOff = ping.length > 0 ? `→ ${mentions(ping)}` : '';
  const [short = ''] = shrinkToFit(
    LIMITS.footer,
    (limit) => [shorten(footer, limit)],
    (text) => escapeText(text).length <= LIMITS.footer,
  );
  return { body: markdown.trim() === '' && !handOff && !short ? '(no text)' : markdown, handOff, footer: short };
}

function bodyOf({ title, text, code }: BotMessage): string {
  return text.trim() === '' && !title && !code ? '…' : text;
}

function fits({ blocks = [] }: SlackPayload): boolean {
  return blocks.length <= LIMITS.blocks && JSON.stringify(blocks).length <= LIMITS.blocksJson;
}

function renderReply(reply: Reply, nameInBody: boolean): SlackPayload[] {
  const { body, handOff, footer } = piecesOf(reply);
  const footerElements: types.ContextBlockElement[] = [];
  if (handOff) footerElements.push({ type: 'mrkdwn', text: handOff, verbatim: true });
  if (footer) footerElements.push(plain(footer));

  const blocks = markdownBlocks(body);
  if (nameInBody)
    blocks.unshift({ type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [bold(reply.name)] }] });
  if (footerElements.length > 0) blocks.push({ type: 'context', elements: footerElements });

  const { prose, whole } = replyText(reply, nameInBody);
  return [{ text: body.trim() === '' ? whole : prose, blocks }, { text: whole }];
}

function renderBotMessage(message: BotMessage, place: Place): SlackPayload[] {
  const { kind, title, code, ping = [] } = message;
  const body = bodyOf(message);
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
  const text = botMessageText(message);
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
