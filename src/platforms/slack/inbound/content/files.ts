import type { types } from '@slack/bolt';
import { z } from 'zod';
import type { SlackApi } from '../../api.ts';
import { escapeText } from '../../outbound/markdown.ts';
import { startReading } from './blocks.ts';
import { joined, labelled, leaveOut, linked, type Reading } from './reading.ts';

export const optionalText = z.string().optional().catch(undefined);

const Addresses = z.array(z.object({ name: optionalText, address: optionalText })).catch([]);
const KnownFile = z.object({
  id: optionalText,
  name: optionalText,
  title: optionalText,
  mimetype: optionalText,
  size: z.number().catch(0),
  mode: optionalText,
  file_access: optionalText,
  url_private: optionalText,
  url_private_download: optionalText,
  external_url: optionalText,
  alt_txt: optionalText,
  preview: optionalText,
  transcription: z
    .object({ status: optionalText, preview: z.object({ content: z.string(), has_more: z.unknown() }).nullish() })
    .optional()
    .catch(undefined),
  subject: optionalText,
  from: Addresses,
  to: Addresses,
  cc: Addresses,
  plain_text: optionalText,
  attachments: z.array(z.object({ filename: optionalText })).catch([]),
});
export const SlackFile = KnownFile.catch(() => KnownFile.parse({}));
type SlackFile = z.infer<typeof SlackFile>;

type FileReader = (file: SlackFile, reading: Reading) => string;
type SdkMode = NonNullable<types.FileShareMessageEvent['files']>[number]['mode'];

/** Every uploaded text file is a snippet too. Only one that nobody named is taken for a paste. */
const UNNAMED = /^(?:Untitled|-)(?:\.\w+)?$/;

// This stops compiling when the SDK gains a mode. It lists only the first four.
const SDK_MODES: Record<SdkMode, FileReader> = { hosted: upload, snippet: upload, external, post: named('a post') };
const MODES = new Map<string, FileReader>(
  Object.entries({
    ...SDK_MODES,
    email,
    space: named('a post'),
    docs: named('a post'),
    quip: named('a canvas'),
    canvas: named('a canvas'),
    list: named('a list'),
    tombstone: named('a deleted file'),
    hidden_by_limit: named("a file that the workspace's plan hides"),
  }),
);

/** Adds a file to the reading, and returns the text that Slack shows with it. */
export function readFile(file: SlackFile, reading: Reading): string {
  const { mode = 'hosted', file_access: access = 'visible' } = file;
  if (access === 'check_file_info') return named('a file in a shared channel')(file, reading);
  if (access !== 'visible') return named('a file that Roomful may not open')(file, reading);
  return (MODES.get(mode) ?? named('a file of a kind that Roomful does not know'))(file, reading);
}

/** In a channel shared with another organisation, a message gives only a file's id. */
export async function lookUpFile(api: SlackApi, listed: SlackFile): Promise<SlackFile> {
  if (listed.file_access !== 'check_file_info') return listed;
  return api(({ files }) => files.info({ file: listed.id ?? '' }))
    .then(({ file }) => SlackFile.parse(file))
    .catch(() => listed);
}

function upload(file: SlackFile, reading: Reading): string {
  const name = file.name ?? file.title ?? 'unnamed';
  // A file that nobody gave a title has its name for one, perhaps without the extension.
  const description = joined(' - ', name.startsWith(file.title ?? '') ? '' : (file.title ?? ''), file.alt_txt ?? '');
  reading.attachments.push({
    name,
    bytes: file.size,
    url: file.url_private_download ?? file.url_private ?? '',
    ...(description && { description }),
    ...(file.mimetype && { mediaType: file.mimetype }),
    ...(file.mode === 'snippet' && UNNAMED.test(name) && { paste: true }),
  });
  const { status, preview } = file.transcription ?? {};
  if (status === 'processing') leaveOut(reading, 'a transcript that Slack is still writing', name);
  if (preview?.has_more) leaveOut(reading, 'the rest of a transcript', name);
  return caption('transcript', name, preview?.content);
}

function external(file: SlackFile, reading: Reading): string {
  const name = file.title ?? file.name ?? '';
  leaveOut(reading, 'a file that is stored outside Slack', name);
  return labelled('file', linked(escapeText(name), file.external_url ?? file.url_private));
}

/** Someone else wrote an email, so it is a quote. */
function email(file: SlackFile, reading: Reading): string {
  if (file.plain_text === undefined) return upload(file, reading);
  const list = (people: SlackFile['to']): string =>
    people.map(({ name = '', address }) => joined(' ', name, address ? `<${address}>` : '')).join(', ');
  const headers = Object.entries({ Subject: file.subject, To: list(file.to), Cc: list(file.cc) });
  const text = joined('\n', ...headers.map(([name, value]) => (value ? `${name}: ${value}` : '')), file.plain_text);
  const inside = startReading();
  for (const { filename } of file.attachments) leaveOut(inside, "an email's attachment", filename);
  reading.quotes.push({
    how: 'forward',
    author: escapeText(list(file.from)),
    text: escapeText(text),
    leftOut: inside.leftOut,
  });
  return '';
}

/** Makes the reader of a file that cannot be fetched. The opening that Slack shows of it is kept. */
function named(what: string): FileReader {
  return ({ title, name, preview }, reading) => {
    leaveOut(reading, what, title ?? name);
    return caption('preview', title ?? name ?? what, preview);
  };
}

function caption(kind: string, name: string, text: string | undefined): string {
  return text ? escapeText(`[${kind} of ${name}] ${text}`) : '';
}
