import { createHash } from 'node:crypto';
import { CDN, RESTJSONErrorCodes as Codes, MessageFlags, type RawFile, Routes } from 'discord.js';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Place } from '../../../router/model/chat.ts';
import { type Reply, TINTS, type Upload, type View } from '../../../router/model/views.ts';
import { type DiscordApi, isRefusal } from '../api.ts';
import { channelIdOf, type GuildCache, isDirect } from '../guild-cache.ts';
import type { DiscordHistory } from '../inbound/history.ts';
import { type DiscordMessage, WithId } from '../schemas.ts';
import { type DiscordPayload, nameHeading, render, renderCaption, webhookName } from './render.ts';
import type { Webhooks } from './webhooks.ts';

interface Outgoing {
  drawing: DiscordPayload;
  from?: Pick<Reply, 'name' | 'avatar' | 'tint'>;
  file?: Upload;
}

interface Parts {
  api: DiscordApi;
  directory: GuildCache;
  webhooks: Webhooks;
  history: DiscordHistory;
}

const cdn = new CDN();
/** Discord neither fetches a link nor shows an image for it. */
const INERT = { flags: MessageFlags.SuppressEmbeds };
const MOST_POSTS = 5000;

/** Posts views and files, and finds them again. */
export class DiscordSender {
  readonly #parts: Parts;
  /** Which post each recent message is. Posts are found by their words, and two may have the same. */
  readonly #owners = new BoundedMap<string>(MOST_POSTS);

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async post(place: Place, what: View | Upload, id: string): Promise<string> {
    const { drawing, from, file } = outgoing(what);
    const files: RawFile[] | undefined = file && [{ name: file.fileName, data: file.content }];
    const body = { ...drawing, ...INERT, ...(file && { attachments: [{ id: '0', filename: file.fileName }] }) };
    let message = from && (await this.#asAgent(place, from, body, files));
    if (message === undefined) {
      const content = (from ? nameHeading(from.name) : '') + drawing.content;
      // For a few minutes Discord answers a repeated nonce with the first message. Webhooks have nothing like it.
      const nonce = createHash('sha256').update(id).digest('base64url').slice(0, 25);
      message = await this.#asBot(channelIdOf(place), { ...body, content, nonce, enforce_nonce: true }, files);
    }
    this.#owners.set(message, id);
    // A card opens a room, so the first reply need not wait for the webhook. If this fails, that reply tries again.
    if ('kind' in what && what.kind === 'card') this.#prepare(place).catch(() => {});
    return message;
  }

  isOwnPost(message: string): boolean {
    return this.#owners.has(message);
  }

  async find(place: Place, what: View | Upload, id: string, since: number): Promise<string | undefined> {
    const { drawing, from, file } = outgoing(what);
    const isIt = ({ id: message, webhook_id: webhook, author, content, attachments }: DiscordMessage): boolean =>
      (this.#owners.get(message) ?? id) === id &&
      // Discord rewrites a file's name, and can recompress an image.
      attachments.length === (file ? 1 : 0) &&
      (webhook === undefined
        ? same(content, (from ? nameHeading(from.name) : '') + drawing.content)
        : from !== undefined && same(author.username, webhookName(from.name)) && same(content, drawing.content));
    const found = (await this.#parts.history.posts(place, since)).find(isIt)?.id;
    if (found) this.#owners.set(found, id);
    return found;
  }

  async #prepare({ channel }: Place): Promise<void> {
    const { directory, webhooks } = this.#parts;
    if (!isDirect(await directory.channel(channel))) await webhooks.prepare(channel);
  }

  /** Gives up the avatar, then the name, if Discord refuses them. */
  async #asAgent(
    place: Place,
    { name, avatar = '', tint }: NonNullable<Outgoing['from']>,
    body: object,
    files: RawFile[] | undefined,
  ): Promise<string | undefined> {
    const { directory, webhooks } = this.#parts;
    const channel = await directory.channel(place.channel);
    if (isDirect(channel)) return undefined;
    const emoji = directory.emoji(channel.guild_id, avatar.replaceAll(':', ''));
    const chosen = /^https?:\/\//i.test(avatar) ? avatar : emoji && cdn.emoji(emoji, { extension: 'png' });
    const plain = tint === undefined ? undefined : cdn.defaultAvatar(tint % TINTS);
    for (const url of new Set([chosen ?? plain, plain])) {
      try {
        return await webhooks.post(place, { body: { ...body, username: webhookName(name), avatar_url: url }, files });
      } catch (error) {
        if (!isRefusal(error, Codes.InvalidFormBodyOrContentType)) throw error;
      }
    }
    return undefined;
  }

  async #asBot(channel: string, body: object, files?: RawFile[]): Promise<string> {
    return (await this.#parts.api.sendAndParse(WithId, 'post', Routes.channelMessages(channel), { body, files })).id;
  }
}

function outgoing(what: View | Upload): Outgoing {
  if (!('kind' in what)) return { drawing: renderCaption(what), from: what.from, file: what };
  return { drawing: render(what), ...(what.kind === 'reply' && { from: what }) };
}

/** Discord trims what it stores, and may drop invisible characters. */
function same(stored: string, sent: string): boolean {
  const visible = (text: string): string => text.toWellFormed().replace(/[\s\p{Cf}\p{Cc}]/gu, '');
  return visible(stored) === visible(sent);
}
