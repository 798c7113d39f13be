import { z } from 'zod';
import type { Message, Quote } from '../../../../router/model/chat.ts';
import type { DiscordDeps } from '../../deps.ts';
import { type DiscordChannel, type DiscordMessage, MessageBody } from '../../schemas.ts';
import { readBody, readResponses } from './body.ts';
import { readEmbeds, siteOf } from './embeds.ts';
import { Reading } from './reading.ts';
import { plainText, withoutMarkers } from './tags.ts';

export type Content = Pick<Message, 'text' | 'attachments' | 'leftOut'> & { quotes: Quote[] };

interface Options {
  /** The message's own text, as it is to be passed on. */
  typed: string;
  byPerson: boolean;
  /** Adds reactions and the name of a thread, which would spoil a command in a message that is to be acted on. */
  withResponses?: boolean;
}

export const Snapshot = z.object({ message: MessageBody });

/** All that a message shows. Its forwards and the previews of a person's links are quotes, as others wrote them. */
export function readContent(
  deps: DiscordDeps,
  channel: DiscordChannel,
  raw: DiscordMessage,
  { typed, byPerson, withResponses }: Options,
): Content {
  const reading = new Reading(deps.apiUrl);
  const quotes: Quote[] = [];
  readBody(reading, raw);
  if (byPerson) quotes.push(...raw.embeds.flatMap((embed) => previewOf(deps, channel, embed)));
  else readEmbeds(reading, raw.embeds);

  const { message_id: id, channel_id: origin } = raw.message_reference ?? {};
  const source = id && origin ? { place: deps.guilds.placeById(origin), id } : undefined;
  for (const snapshot of raw.message_snapshots) {
    const forward = forwardOf(deps, channel, snapshot);
    quotes.push({ how: 'forward', ...forward, ...(source && { source }) });
  }
  if (raw.content === '' && quotes.length === 0 && isEmpty(reading))
    reading.leftOut.push('content of a kind that Roomful cannot read');
  if (withResponses) readResponses(reading, raw);
  // Only what a person typed as their message may steer a room.
  const lines = byPerson ? reading.lines.map(withoutMarkers) : reading.lines;
  return { ...finish(deps, channel, reading, [typed, ...lines], raw), quotes };
}

function previewOf(deps: DiscordDeps, channel: DiscordChannel, embed: unknown): Quote[] {
  const reading = new Reading(deps.apiUrl);
  readEmbeds(reading, [embed]);
  const author = siteOf(embed);
  if (isEmpty(reading)) return [];
  return [{ how: 'link', ...(author && { author }), ...finish(deps, channel, reading, reading.lines) }];
}

function forwardOf(deps: DiscordDeps, channel: DiscordChannel, snapshot: unknown): Omit<Content, 'quotes'> {
  const reading = new Reading(deps.apiUrl);
  const body = Snapshot.safeParse(snapshot).data?.message;
  if (body) {
    reading.line(body.content);
    readBody(reading, body);
    readEmbeds(reading, body.embeds);
    for (const nested of body.message_snapshots) reading.unknown(nested, 'the layout of a forward within a forward');
  }
  if (isEmpty(reading)) reading.unknown(snapshot, 'a forwarded message that could not be read in full');
  return finish(deps, channel, reading, reading.lines, body);
}

function isEmpty({ lines, attachments, leftOut }: Reading): boolean {
  return lines.length + attachments.length + leftOut.length === 0;
}

function finish(
  deps: DiscordDeps,
  channel: DiscordChannel,
  { attachments, leftOut }: Reading,
  lines: string[],
  body?: MessageBody,
): Omit<Content, 'quotes'> {
  const users = [
    ...(body?.mentions ?? []),
    ...Object.values(body?.resolved?.users ?? {}),
    ...(body?.interaction ? [body.interaction.user] : []),
  ];
  return {
    text: plainText(deps, lines.filter(Boolean).join('\n'), channel, users, body?.mention_channels),
    ...(attachments.length > 0 && { attachments }),
    ...(leftOut.length > 0 && { leftOut: [...new Set(leftOut)] }),
  };
}
