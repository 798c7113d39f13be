import {
  type APIActionRowComponent,
  type APIAllowedMentions,
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
} from 'discord.js';
import type { Person } from '../../../router/model/chat.ts';
import type { BotMessage, Button, Reply, Upload, View } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import { fitBotMessage, splitView } from '../../split-message.ts';
import { LIMITS } from '../limits.ts';
import { codeBlock, escapeMarkdown, escapeOutsideCode, toDiscord } from './markdown.ts';

export interface DiscordPayload {
  content: string;
  allowed_mentions: APIAllowedMentions;
  components?: APIActionRowComponent<APIButtonComponentWithCustomId>[];
}

/** Kept free in every part, for the line that heads a whisper and for what the outbox adds to a footer. */
const SPARE = 60;
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

/** A reply's parts are in Discord's dialect already, because tables and escapes change its length. */
export function splitForDiscord(view: View): View[] {
  if (view.kind !== 'reply') return fitted((limit) => splitView(view, { reply: limit, botMessage: limit }));
  const limit = LIMITS.content - SPARE - nameHeading(view.name).length - smallPrint(view).length;
  return splitView({ ...view, markdown: toDiscord(view.markdown) }, { reply: limit, botMessage: limit });
}

export function render(part: View): DiscordPayload {
  const allowed_mentions = { parse: [], users: pinged(part.ping) };
  if (part.kind !== 'reply') return { content: panelText(part), allowed_mentions, components: rows(part.buttons) };
  return { content: lines(part.markdown.trim() && part.markdown, smallPrint(part)) || '(no text)', allowed_mentions };
}

/** A panel as an edit: it names people without mentioning them. */
export function renderEdit({ ping = [], ...panel }: BotMessage): DiscordPayload {
  const text = [...ping.map(({ name }) => `@${name}`), panel.text].join(' ');
  const [part = panel] = fitted((limit) => [fitBotMessage({ ...panel, text }, limit)]);
  return render(part);
}

export function renderCaption({ caption }: Upload): DiscordPayload {
  return { content: escapeMarkdown(shorten(caption, LIMITS.content / 3)), allowed_mentions: { parse: [] } };
}

/** Heads an agent's words where they are posted under the bot's name. No panel starts so, since its text is escaped. */
export function nameHeading(name: string): string {
  return `### ${escapeMarkdown(webhookName(name))}\n`;
}

export function parseNameHeading(content: string): { name: string; rest: string } | undefined {
  const [line, name] = /^### (.+)\n?/.exec(content) ?? [];
  return line && name ? { name: name.replace(/\\(.)/g, '$1'), rest: content.slice(line.length) } : undefined;
}

export function webhookName(name: string): string {
  return shorten(oneLine(name), LIMITS.name);
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Escaping can triple a panel's text, so the limit shrinks until every part fits. */
function fitted(cut: (limit: number) => View[]): View[] {
  for (let limit = LIMITS.content - 2 * SPARE; ; limit = Math.floor(limit * 0.8)) {
    const parts = cut(limit);
    if (limit < 200 || parts.every((part) => render(part).content.length <= LIMITS.content - SPARE)) return parts;
  }
}

function smallPrint({ footer = '', ping }: Reply): string {
  const handOff = mentions(ping) && `→ ${mentions(ping)}`;
  const words = [handOff, escapeMarkdown(shorten(oneLine(footer), LIMITS.footer))].filter(Boolean).join(' · ');
  return words && `-# ${words}`;
}

function panelText({ kind, title = '', text, code, ping }: BotMessage): string {
  const body = [mentions(ping), escapeOutsideCode(text)].filter(Boolean).join(' ');
  const words = lines(oneLine(title) && `**${escapeMarkdown(oneLine(title))}**`, body).trimEnd();
  return lines(kind === 'card' && words ? words.replace(/^/gm, '> ') : words, code && codeBlock(code)) || '…';
}

function rows(buttons: Button[] = []): NonNullable<DiscordPayload['components']> {
  // Discord refuses a message in which two buttons do the same.
  const drawn = [...new Map(buttons.map((button) => [button.action, button])).values()].map(
    ({ label, action, style }): APIButtonComponentWithCustomId => ({
      type: ComponentType.Button,
      style: style ? STYLES[style] : ButtonStyle.Secondary,
      label: shorten(label, LIMITS.label),
      custom_id: action,
    }),
  );
  const { buttonsInRow: each } = LIMITS;
  return Array.from({ length: Math.min(Math.ceil(drawn.length / each), LIMITS.rows) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: drawn.slice(row * each, (row + 1) * each),
  }));
}

/** The config's `people` may hold Slack ids too, for which Discord would refuse the whole post. */
function pinged(people: Person[] = []): string[] {
  return [...new Set(people.map(({ id }) => id))].filter((id) => /^\d{1,20}$/.test(id)).slice(0, LIMITS.pings);
}

function mentions(people: Person[] = []): string {
  const known = pinged(people);
  return people
    .slice(0, LIMITS.pings)
    .map(({ id, name }) => (known.includes(id) ? `<@${id}>` : `@${escapeMarkdown(shorten(oneLine(name), 16))}`))
    .join(' ');
}

function lines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n');
}
