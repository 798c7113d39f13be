import {
  type APIActionRowComponent,
  type APIAllowedMentions,
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
} from 'discord.js';
import type { Person } from '../../../router/model/chat.ts';
import type { BotMessage, Button, Reply, Upload, View } from '../../../router/model/views.ts';
import { oneLine } from '../../../router/text/format.ts';
import { shorten } from '../../cut-text.ts';
import { LIMITS } from '../limits.ts';
import { codeBlock, escapeMarkdown, escapeOutsideCode } from './markdown.ts';

export interface DiscordPayload {
  content: string;
  allowed_mentions: APIAllowedMentions;
  components?: APIActionRowComponent<APIButtonComponentWithCustomId>[];
}

const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

export function render(part: View): DiscordPayload {
  const allowed_mentions = { parse: [], users: pingIds(part.ping) };
  if (part.kind !== 'reply')
    return { content: botMessageText(part), allowed_mentions, components: buttonRows(part.buttons) };
  return { content: lines(part.markdown.trim() && part.markdown, footerLine(part)) || '(no text)', allowed_mentions };
}

export function renderCaption({ caption }: Upload): DiscordPayload {
  return { content: escapeMarkdown(shorten(caption, LIMITS.content / 3)), allowed_mentions: { parse: [] } };
}

/** Heads an agent's reply that is posted under the bot's name. Bot messages are escaped, so none starts this way. */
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

export function footerLine({ footer = '', ping }: Reply): string {
  const handOff = mentions(ping) && `→ ${mentions(ping)}`;
  const prose = [handOff, escapeMarkdown(shorten(oneLine(footer), LIMITS.footer))].filter(Boolean).join(' · ');
  return prose && `-# ${prose}`;
}

function botMessageText({ kind, title = '', text, code, ping }: BotMessage): string {
  const body = [mentions(ping), escapeOutsideCode(text)].filter(Boolean).join(' ');
  const prose = lines(oneLine(title) && `**${escapeMarkdown(oneLine(title))}**`, body).trimEnd();
  return lines(kind === 'card' && prose ? prose.replace(/^/gm, '> ') : prose, code && codeBlock(code)) || '…';
}

function buttonRows(buttons: Button[] = []): NonNullable<DiscordPayload['components']> {
  // Discord refuses a message in which two buttons do the same.
  const components = [...new Map(buttons.map((button) => [button.action, button])).values()].map(
    ({ label, action, style }): APIButtonComponentWithCustomId => ({
      type: ComponentType.Button,
      style: style ? STYLES[style] : ButtonStyle.Secondary,
      label: shorten(label, LIMITS.label),
      custom_id: action,
    }),
  );
  const { buttonsInRow: each } = LIMITS;
  return Array.from({ length: Math.min(Math.ceil(components.length / each), LIMITS.rows) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: components.slice(row * each, (row + 1) * each),
  }));
}

/** The config's `people` may hold Slack ids too, for which Discord would refuse the whole post. */
function pingIds(people: Person[] = []): string[] {
  return [...new Set(people.map(({ id }) => id))].filter((id) => /^\d{1,20}$/.test(id)).slice(0, LIMITS.pings);
}

function mentions(people: Person[] = []): string {
  const known = pingIds(people);
  return people
    .slice(0, LIMITS.pings)
    .map(({ id, name }) => (known.includes(id) ? `<@${id}>` : `@${escapeMarkdown(shorten(oneLine(name), 16))}`))
    .join(' ');
}

function lines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n');
}
