import { fence } from '../../../code-fences.ts';
import { escapeText } from '../../outbound/markdown.ts';
import { permalink } from './permalinks.ts';
import {
  leaveOut,
  linked,
  listOf,
  type Part,
  partOf,
  plain,
  quoted,
  type Readers,
  type Reading,
  stringOf,
} from './reading.ts';

const MAX_INDENT = 8;

/** Bold and italics are dropped. Code and strike-through change what a text means, so they stay. */
export const RICH_TEXT = {
  rich_text: ({ elements }, reading) => reading.lines(elements),
  rich_text_section: inline,
  rich_text_quote: (quote, reading) => quoted(inline(quote, reading)),
  rich_text_preformatted: (code, reading) => fence(inline(code, reading), plain(code.language)).trimEnd(),
  rich_text_list(list, reading) {
    const margin = '  '.repeat(Math.min(count(list.indent), MAX_INDENT));
    const first = count(partOf(list).offset) + 1;
    const mark = (index: number): string => (list.style === 'ordered' ? `${first + index}.` : '-');
    return listOf(list.elements)
      .map((item, index) => `${margin}${mark(index)} ${reading.lines(item)}`)
      .join('\n');
  },

  text({ text, style }) {
    const { code, strike } = partOf(style);
    const mark = code ? '`' : strike ? '~' : '';
    return `${mark}${escapeText(stringOf(text))}${mark}`;
  },
  link: titledLink,
  emoji: ({ name }) => `:${plain(name)}:`,
  color: ({ value }) => plain(value),
  date: ({ timestamp, fallback, url }) => linked(dateOf(timestamp) || plain(fallback), url),

  user: ({ user_id: id }) => mention(id),
  canvas_user_mention: ({ user_id: id }) => mention(id),
  usergroup: ({ usergroup_id: id }) => `@${plain(id)}`,
  team: ({ team_id: id }) => `@${plain(id)}`,
  broadcast: ({ range }) => `@${plain(range)}`,
  channel: ({ channel_id: id }) => `#${plain(id)}`,
  attachment_mention: titledLink,
  work_object_mention: titledLink,
  workflow_mention: titledLink,
  message_mention: ({ text, url, channel_id: channel, message_ts: ts }) =>
    titledLink({ text, url: url ?? permalink(stringOf(channel), stringOf(ts)) }),
  canvas_message_unfurl: ({ root_message_channel: channel, root_message_ts: ts }) =>
    plain(permalink(stringOf(channel), stringOf(ts))),
  canvas({ label, text, url }, reading) {
    leaveOut(reading, 'a canvas', stringOf(label ?? text));
    return titledLink({ text: label ?? text, url });
  },
} satisfies Partial<Readers>;

export function mention(id: unknown): string {
  return /^\w+$/.test(stringOf(id)) ? `<@${stringOf(id)}>` : '';
}

export function dateOf(seconds: unknown): string {
  const date = new Date(Number.parseFloat(stringOf(seconds)) * 1000);
  return Number.isNaN(date.getTime()) ? '' : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

function inline({ elements }: Part<'elements'>, reading: Reading): string {
  const texts = listOf(elements).map((element) => reading.lines(element));
  // The next part starts on a line of its own anyway.
  return texts.join('').replace(/\n$/, '');
}

function titledLink({ text, url }: Part<'text' | 'url'>): string {
  return linked(plain(text), url);
}

function count(value: unknown): number {
  return typeof value === 'number' && value > 0 ? Math.floor(value) : 0;
}
