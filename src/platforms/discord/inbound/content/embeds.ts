import type {
  APIEmbed,
  APIEmbedAudio,
  APIEmbedAuthor,
  APIEmbedField,
  APIEmbedFooter,
  APIEmbedImage,
  APIEmbedProvider,
  APIEmbedVideo,
  EmbedType,
} from 'discord.js';
import { z } from 'zod';
import { type EveryField, notRead, Parts } from '../../schemas.ts';
import { readComponents } from './components.ts';
import { inBrackets, type Reading, Text } from './reading.ts';

const ICON = notRead('icon_url', 'proxy_icon_url');

export const EmbedMedia = z.object({
  url: Text,
  content_type: Text,
  description: Text,
  ...notRead('proxy_url', 'width', 'height', 'placeholder', 'placeholder_version', 'flags'),
} satisfies EveryField<APIEmbedImage | APIEmbedVideo | APIEmbedAudio>);

export const EmbedSource = z.object({ name: Text, url: Text, ...ICON } satisfies EveryField<
  APIEmbedAuthor | APIEmbedProvider
>);
export const EmbedFooter = z.object({ text: Text, ...ICON } satisfies EveryField<APIEmbedFooter>);
export const EmbedField = z.object({
  name: Text,
  value: Text,
  ...notRead('inline'),
} satisfies EveryField<APIEmbedField>);

export const Embed = z.object({
  type: Text,
  provider: EmbedSource.nullish(),
  author: EmbedSource.nullish(),
  title: Text,
  url: Text,
  description: Text,
  fields: Parts,
  components: Parts,
  image: EmbedMedia.nullish(),
  thumbnail: EmbedMedia.nullish(),
  video: EmbedMedia.nullish(),
  audio: EmbedMedia.nullish(),
  footer: EmbedFooter.nullish(),
  timestamp: Text,
  ...notRead('color', 'flags'),
} satisfies EveryField<APIEmbed>);
type Embed = z.infer<typeof Embed>;

/** Whether the thumbnail is what the embed is there to show. Otherwise it is a logo, a cover or a video's still. */
const SHOWS_THUMBNAIL: Partial<Record<string, boolean>> = {
  rich: false,
  image: true,
  video: false,
  audio: false,
  gifv: false,
  article: false,
  link: false,
  auto_moderation_message: false,
  poll_result: false,
  components: false,
} satisfies Record<`${EmbedType}`, boolean>;

export function readEmbeds(reading: Reading, parts: unknown[]): void {
  reading.each(parts, Embed, 'an embed', (embed) => readEmbed(reading, embed));
}

/** The site that a link's preview came from. Its address says so, since a page can give itself any name. */
export function siteOf(part: unknown): string | undefined {
  const url = z.object({ url: z.string() }).safeParse(part).data?.url;
  return url && URL.canParse(url) ? new URL(url).hostname : undefined;
}

function readEmbed(reading: Reading, embed: Embed): void {
  const { provider, author, title, url, thumbnail, footer, timestamp } = embed;
  const type = embed.type ?? 'rich';
  if (!Object.hasOwn(SHOWS_THUMBNAIL, type))
    reading.leftOut.push(`the layout of an embed of an unknown type (${type})`);
  for (const source of [provider, author]) reading.line(source?.name, inBrackets(source?.url));
  reading.line(title, title ? inBrackets(url) : url);
  reading.line(embed.description);
  reading.each(embed.fields, EmbedField, "an embed's field", ({ name, value }) =>
    reading.line(name && `${name}:`, value),
  );
  readComponents(reading, embed.components);
  if (embed.image) reading.media('an image', embed.image);
  if (embed.video) reading.media('a video', embed.video);
  if (embed.audio) reading.media('a sound', embed.audio);
  if (thumbnail && SHOWS_THUMBNAIL[type] === true) reading.media('an image', thumbnail);
  else if (thumbnail) reading.line('Thumbnail:', thumbnail.description, thumbnail.url);
  reading.line([footer?.text, timestamp].filter(Boolean).join(' · '));
}
