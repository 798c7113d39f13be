import type { types } from '@slack/bolt';
import type { HistoryMessage } from './blocks.ts';
import { button, choice } from './controls.ts';
import {
  joined,
  labelled,
  leaveOut,
  linked,
  listOf,
  type Part,
  partOf,
  plain,
  type Reading,
  stringOf,
} from './reading.ts';
import { dateOf } from './rich-text.ts';

type Field = keyof types.MessageAttachment | keyof NonNullable<HistoryMessage['attachments']>[number];
export type LegacyAttachment = Part<Field | 'is_share' | 'attachments'>;
type FieldReader = (value: unknown, attachment: LegacyAttachment, reading: Reading) => string;

/** The fields that people see, in the order in which Slack shows them. */
const SHOWN = {
  pretext: stringOf,
  author_name: (name, { author_subname: subname, author_link: url }) =>
    linked(joined(' ', ...new Set([stringOf(name), stringOf(subname)])), url),
  title: (title, { title_link: url }) => linked(stringOf(title), url),
  text: stringOf,
  fields: (fields) =>
    joined(
      '\n',
      ...listOf(fields).map((field) => joined(': ', stringOf(partOf(field).title), stringOf(partOf(field).value))),
    ),
  blocks: (blocks, _, reading) => reading.lines(blocks),
  preview: (preview, { blocks }, reading) =>
    blocks ? '' : reading.lines(partOf(preview).title, partOf(preview).subtitle),
  image_url(url, { from_url: page }, reading) {
    // Nearly every web page has a picture in its preview, which says nothing.
    if (url && !page) leaveOut(reading, 'an image');
    return url ? labelled('image', plain(url)) : '';
  },
  video_url: (url, { video_html: player, title }, reading) => {
    if (url || player) leaveOut(reading, 'a video', stringOf(title));
    return url ? labelled('video', plain(url)) : '';
  },
  filename(name, { url }, reading) {
    if (name) leaveOut(reading, 'a file', stringOf(name));
    return name ? labelled('file', linked(plain(name), url)) : '';
  },
  list(list, _, reading) {
    if (list) leaveOut(reading, 'a list', stringOf(partOf(list).title));
    return '';
  },
  list_record: (item) => listItem(partOf(item).record, partOf(item).schema),
  list_records: (items, { list_schema: columns }) =>
    joined('\n\n', ...listOf(items).map((item) => listItem(item, columns))),
  actions: (actions, _, reading) =>
    joined(' ', ...listOf(actions).map((action) => readAction(partOf(action), reading))),
  footer: (footer, { ts }) => joined(' · ', stringOf(footer), dateOf(ts)),
} satisfies Partial<Record<Field, FieldReader>>;

/** Read beside a field above, or by `message-content.ts`. */
type ReadElsewhere =
  | `author_${'id' | 'link' | 'subname'}`
  | `is_${'app' | 'msg' | 'reply' | 'thread_root'}_unfurl`
  | `${'from' | 'original' | 'app_unfurl'}_url`
  | `${'app' | 'bot' | 'channel'}_id`
  | ('title_link' | 'ts' | 'url' | 'video_html' | 'list_schema')
  | ('fallback' | 'files' | 'message_blocks' | 'service_name');
/** Ids, sizes and decoration. */
type NotRead =
  | `${'author' | 'footer' | 'service'}_icon`
  | `${'image' | 'thumb' | 'video_html'}_${'width' | 'height'}`
  | `${'bot_team' | 'callback' | 'file' | 'slack_file' | 'list_record' | 'list_view'}_id`
  | ('color' | 'hide_border' | 'hide_color' | 'indent' | 'mrkdwn_in' | 'thumb_url' | 'service_url' | 'list_view')
  | ('id' | 'channel_name' | 'channel_team' | 'msg_subtype' | 'is_file_attachment')
  | ('image_bytes' | 'media_type' | 'metadata' | 'mimetype' | 'size');

// This stops compiling when the SDK gains a field that is in none of the three groups.
const READERS: Record<Exclude<Field, ReadElsewhere | NotRead>, FieldReader> = SHOWN;

/** The text of one item of a message's `attachments`, which are not its files. */
export function readLegacyAttachment(attachment: LegacyAttachment, reading: Reading): string {
  const values = partOf(attachment);
  const texts = Object.entries(READERS).map(([field, read]) => read(values[field], attachment, reading));
  return joined('\n', ...texts) || stringOf(attachment.fallback).replace('[no preview available]', '');
}

function readAction(action: Part, reading: Reading): string {
  if (action.type !== 'select') return button(action, reading);
  return choice({ ...action, placeholder: action.text, initial_options: action.selected_options }, reading);
}

/** An item of a Slack list, one line for each cell. */
function listItem(item: unknown, schema: unknown): string {
  const columns = listOf(schema).map(partOf);
  const cells = listOf(partOf(item).fields).map(partOf);
  const lines = cells.map(({ key, text, value }) => {
    const column = columns.find((each) => each.key === key);
    const choices = listOf(partOf(column?.options).choices).map(partOf);
    const shown = text ?? choices.find((each) => each.value === value)?.label ?? value;
    return joined(': ', plain(column?.name ?? key), plain(typeof shown === 'boolean' ? String(shown) : shown));
  });
  return lines.join('\n');
}
