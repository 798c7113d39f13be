import { createHash } from 'node:crypto';
import { CDN, RESTJSONErrorCodes as Codes, MessageFlags, type RawFile, Routes } from 'discord.js';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Place } from '../../../router/model/chat.ts';
import { TINTS, type Upload, type View } from '../../../router/model/views.ts';
import { isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { channelIdOf, isDirect } from '../guild-cache.ts';
import { readPosts } from '../inbound/history.ts';
import { type DiscordMessage, WithId } from '../schemas.ts';
import { type DiscordPayload, nameHeading, render, renderCaption, webhookName } from './render.ts';
import { Webhooks } from './webhooks.ts';

interface Outgoing {
  payload: DiscordPayload;
  from?: Upload['from'];
  file?: Upload;
}

const cdn = new CDN();
const MAX_POSTS = 5000;

/** Posts views and files, and finds them again. */
export class DiscordSender {
  readonly #deps: DiscordDeps;
  readonly #webhooks: Webhooks;
  /** The post id of each recent message. Posts are found by their text, and two may have the same. */
  readonly #postIds = new BoundedMap<string>(MAX_POSTS);

  constructor(deps: DiscordDeps) {
    this.#deps = deps;
    this.#webhooks = new Webhooks(deps);
  }

  async post(place: Place, item: View | Upload, id: string): Promise<string> {
    const { payload, from, file } = outgoing(item);
    const files: RawFile[] | undefined = file && [{ name: file.fileName, data: file.content }];
    const body = {
      ...payload,
      flags: flagsOf(item),
      ...(file && { attachments: [{ id: '0', filename: file.fileName }] }),
    };
    let message = from && (await this.#postAsAgent(place, from, body, files));
    if (message === undefined) {
      const content = (from ? nameHeading(from.name) : '') + payload.content;
      // For a few minutes Discord answers a repeated nonce with the first message. Webhooks have nothing like it.
      const nonce = createHash('sha256').update(id).digest('base64url').slice(0, 25);
      const data = { body: { ...body, content, nonce, enforce_nonce: true }, files };
      const route = Routes.channelMessages(channelIdOf(place));
      message = (await this.#deps.api.sendAndParse(WithId, 'post', route, data)).id;
    }
    this.#postIds.set(message, id);
    // A card opens a room, so the first reply need not wait for the webhook. If this fails, that reply tries again.
    if ('kind' in item && item.kind === 'card') this.#prepareWebhook(place).catch(() => {});
    return message;
  }

  isOwnPost(message: string): boolean {
    return this.#postIds.has(message);
  }

  async find(place: Place, item: View | Upload, id: string, since: number): Promise<string | undefined> {
    const { payload, from, file } = outgoing(item);
    const matches = ({ id: message, webhook_id: webhook, author, content, attachments }: DiscordMessage): boolean =>
      (this.#postIds.get(message) ?? id) === id &&
      // Discord rewrites a file's name, and can recompress an image.
      attachments.length === (file ? 1 : 0) &&
      (webhook === undefined
        ? sameText(content, (from ? nameHeading(from.name) : '') + payload.content)
        : from !== undefined &&
          sameText(author.username, webhookName(from.name)) &&
          sameText(content, payload.content));
    const found = (await readPosts(this.#deps, place, since)).find(matches)?.id;
    if (found) this.#postIds.set(found, id);
    return found;
  }

  async #prepareWebhook({ channel }: Place): Promise<void> {
    if (!isDirect(await this.#deps.guilds.channel(channel))) await this.#webhooks.prepare(channel);
  }

  /** Posts through the webhook, without the chosen avatar if Discord refuses that. Undefined if that fails too. */
  async #postAsAgent(
    place: Place,
    { name, avatar = '', tint }: NonNullable<Outgoing['from']>,
    body: object,
    files: RawFile[] | undefined,
  ): Promise<string | undefined> {
    const { guilds } = this.#deps;
    const channel = await guilds.channel(place.channel);
    if (isDirect(channel)) return undefined;
    const emoji = guilds.emoji(channel.guild_id, avatar.replaceAll(':', ''));
    const chosen = /^https?:\/\//i.test(avatar) ? avatar : emoji && cdn.emoji(emoji, { extension: 'png' });
    const plain = tint === undefined ? undefined : cdn.defaultAvatar(tint % TINTS);
    const username = webhookName(name);
    for (const url of new Set([chosen ?? plain, plain])) {
      try {
        return await this.#webhooks.post(place, { body: { ...body, username, avatar_url: url }, files });
      } catch (error) {
        if (!isRefusal(error, Codes.InvalidFormBodyOrContentType)) throw error;
      }
    }
    return undefined;
  }
}

/** Discord fetches no link and shows no image for one. Progress also makes no sound and sends no push notification. */
function flagsOf(item: View | Upload): number {
  const isSilent = 'kind' in item && item.kind === 'progress';
  return MessageFlags.SuppressEmbeds | (isSilent ? MessageFlags.SuppressNotifications : 0);
}

function outgoing(item: View | Upload): Outgoing {
  if (!('kind' in item)) return { payload: renderCaption(item), from: item.from, file: item };
  return { payload: render(item), ...(item.kind === 'reply' && { from: item }) };
}

/** Discord trims what it stores, and may drop invisible characters. */
function sameText(stored: string, sent: string): boolean {
  const visible = (text: string): string => text.toWellFormed().replace(/[\s\p{Cf}\p{Cc}]/gu, '');
  return visible(stored) === visible(sent);
}
