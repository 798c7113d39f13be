import type { webApi } from '@slack/bolt';
import { parseSegments } from '../../../code-fences.ts';
import { escapeText } from '../../outbound/markdown.ts';
import { CONTROLS } from './controls.ts';
import {
  decode,
  joined,
  labelled,
  leaveOut,
  linked,
  listOf,
  type Part,
  partOf,
  plain,
  type Readers,
  type Reading,
  stringOf,
} from './reading.ts';
import { RICH_TEXT } from './rich-text.ts';
import { TABLES } from './tables.ts';

type Reader = (part: Part, reading: Reading) => string;
export type HistoryMessage = NonNullable<webApi.ConversationsHistoryResponse['messages']>[number];
type HistoryBlockType = `${NonNullable<NonNullable<HistoryMessage['blocks']>[number]['type']>}`;

/** Far deeper than Block Kit nests. */
const MAX_DEPTH = 30;
/** The fields that hold words for people, in the kinds that Slack has so far. */
const WORDS = /^(?:text|title|subtitle|label|name|description|caption|body|alt_text|fallback|url|title_url)$/;

const BLOCKS = {
  plain_text: ({ text }) => plain(text),
  mrkdwn: ({ text }, reading) => (typeof text === 'string' ? text : reading.lines(text)),
  markdown: ({ text }) =>
    parseSegments(stringOf(text))
      .map(({ kind, raw }) => (kind === 'prose' ? plain(raw) : escapeText(raw)))
      .join(''),
  url: ({ text, url }) => linked(plain(text), url),
  icon: () => '',
  divider: () => '',

  header: ({ text }, reading) => reading.lines(text),
  section: ({ text, fields, accessory }, reading) => reading.lines(text, fields, accessory),
  alert: ({ level, text }, reading) => joined(': ', level === 'default' ? '' : plain(level), reading.lines(text)),
  context: row,
  actions: row,
  context_actions: row,
  input: ({ label, element, hint }, reading) => reading.lines(label, element, hint),
  card: ({ title, subtitle, hero_image: image, body, actions }, reading) =>
    reading.lines(title, subtitle, image, body, actions),
  carousel: ({ elements }, reading) => reading.lines(elements),
  container: ({ title, rich_text_title: richTitle, subtitle, child_blocks: children }, reading) =>
    reading.lines(richTitle ?? title, subtitle, children),
  layout({ label, rows, fallback }, reading) {
    const items = listOf(rows).flatMap((each) => listOf(partOf(each).items));
    return reading.lines(label, items.length > 0 ? items.map((item) => partOf(item).block) : fallback);
  },
  plan: ({ title, tasks }, reading) =>
    reading.lines(
      title,
      listOf(tasks).map((task) => ({ type: 'task_card', ...partOf(task) })),
    ),
  task_card: ({ title, status, details, output, sources }, reading) =>
    joined('\n', labelled(joined(', ', 'task', plain(status)), plain(title)), reading.lines(details, output, sources)),
  auth_provider: (block, reading) =>
    joined(
      '\n',
      labelled(block.is_connected ? 'connected' : 'not connected', reading.lines(block.name)),
      reading.lines(block.description, block.connected_identity, block.connected_context, block.accessory),
    ),

  image({ title, alt_text: alt, image_url: url, slack_file: file }, reading) {
    const caption = joined(' - ', ...new Set([reading.lines(title), plain(alt)]));
    leaveOut(reading, 'an image', decode(caption));
    return labelled('image', linked(caption, url ?? partOf(file).url));
  },
  video(video, reading) {
    const title = reading.lines(video.title) || plain(video.alt_text);
    leaveOut(reading, 'a video', decode(title));
    const about = reading.lines(video.description, video.author_name, video.provider_name);
    return joined('\n', labelled('video', linked(title, video.title_url ?? video.video_url)), about);
  },
  file(block, reading) {
    const { title, name, external_url: url } = partOf(partOf(block).file);
    leaveOut(reading, 'a file that is stored outside Slack', stringOf(title ?? name ?? block.external_id));
    return url ? labelled('file', linked(plain(title ?? name), url)) : '';
  },
} satisfies Partial<Readers>;

/** Blocks that only Slack itself posts. */
const SLACK_BLOCKS = {
  share_shortcut: ({ title, description, url }, reading) =>
    joined('\n', labelled('workflow', linked(reading.lines(title), url)), reading.lines(description)),
  call({ call }, reading) {
    const { name, join_url: url } = partOf(partOf(call).v1);
    leaveOut(reading, 'a call', stringOf(name));
    return labelled('call', linked(plain(name), url));
  },
} satisfies Record<string, Reader>;

// This stops compiling when the SDK gains a kind of block, element or text object that has no reader.
const ALL = { ...BLOCKS, ...SLACK_BLOCKS, ...RICH_TEXT, ...CONTROLS, ...TABLES } satisfies Readers &
  Record<HistoryBlockType | 'call', unknown>;
const READERS = new Map<unknown, Reader>(Object.entries(ALL));

export function startReading(): Reading {
  let depth = 0;
  const reading: Reading = {
    attachments: [],
    quotes: [],
    leftOut: [],
    lines(...values) {
      if (depth >= MAX_DEPTH) {
        leaveOut(reading, 'blocks that are nested too deeply');
        return '';
      }
      depth++;
      const texts = values.flat().map((value) => readValue(value, reading));
      depth--;
      return texts.filter(Boolean).join('\n');
    },
  };
  return reading;
}

function readValue(value: unknown, reading: Reading): string {
  if (typeof value !== 'object' || value === null) return plain(value);
  const part = partOf(value);
  const reader = READERS.get(part.type);
  if (reader) return reader(part, reading);
  if (part.type !== undefined) leaveOut(reading, 'content of a kind that Roomful does not know', stringOf(part.type));
  const readable = Object.entries(part).filter(([field, inner]) => typeof inner === 'object' || WORDS.test(field));
  return reading.lines(readable.map(([, inner]) => inner));
}

/** Elements side by side. An image among them is only an icon. */
function row({ elements }: Part<'elements'>, reading: Reading): string {
  const read = (element: unknown): string =>
    partOf(element).type === 'image' ? plain(partOf(element).alt_text) : reading.lines(element);
  return joined(' ', ...listOf(elements).map(read));
}
