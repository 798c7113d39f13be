import { randomUUID } from 'node:crypto';
import { MessageFlags, Routes } from 'discord.js';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Person, Place } from '../../../router/model/chat.ts';
import { type BotMessage, notice } from '../../../router/model/views.ts';
import { type DiscordApi, isRefusal } from '../api.ts';
import { channelIdOf } from '../guild-cache.ts';
import { WithId } from '../schemas.ts';
import { type DiscordPayload, render, splitForDiscord } from './render.ts';

const MOST_PEOPLE = 5000;
const MOST_HELD = 200;
const ABOUT = /^-# About <#(\d+)>\n/;
const SHOW = /^show:(\d+):/;

/** Private answers to ordinary messages. In a channel, Discord shows something privately only after a command or a click. */
export class PrivateReplies {
  readonly #api: DiscordApi;
  readonly #directChannels = new BoundedMap<string>(MOST_PEOPLE);
  /** By their button's action. */
  readonly #held = new BoundedMap<BotMessage>(MOST_HELD);

  constructor(api: DiscordApi) {
    this.#api = api;
  }

  /** As a direct message. Someone who takes none gets a button in the place, which shows it to them alone. */
  async send(place: Place, person: Person, panel: BotMessage): Promise<void> {
    const here = channelIdOf(place);
    try {
      const direct = await this.#directChannel(person);
      const about = direct === here ? '' : `-# About <#${here}>\n`;
      for (const part of splitForDiscord(panel)) {
        const drawing = render({ ...part, ping: [] });
        await this.#post(direct, { ...drawing, content: about + drawing.content });
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const action = `show:${person.id}:${randomUUID()}`;
      this.#held.set(action, panel);
      const content = `<@${person.id}>, I have a private answer for you, and cannot send you a direct message.`;
      await this.#post(here, { ...render(notice('', [{ label: 'Show', action }])), content });
    }
  }

  /** What a click on Show is answered with. Nothing for any other button. */
  reveal(action: string, { id }: Person): BotMessage | undefined {
    const [, owner] = SHOW.exec(action) ?? [];
    if (owner === undefined) return undefined;
    if (owner !== id) return notice('That answer is for someone else.');
    return this.#held.get(action) ?? notice('That answer is no longer kept. Ask again, or use `/room`.');
  }

  async #post(channel: string, drawing: DiscordPayload): Promise<void> {
    const body = { ...drawing, flags: MessageFlags.SuppressEmbeds };
    await this.#api.send('post', Routes.channelMessages(channel), { body });
  }

  async #directChannel({ id }: Person): Promise<string> {
    const channel =
      this.#directChannels.get(id) ??
      (await this.#api.sendAndParse(WithId, 'post', Routes.userChannels(), { body: { recipient_id: id } })).id;
    this.#directChannels.set(id, channel);
    return channel;
  }
}

/** The channel or thread that a whisper is about, which is where a click on it counts. */
export function originChannelOf(content: string): string | undefined {
  return ABOUT.exec(content)?.[1];
}
