import { randomUUID } from 'node:crypto';
import { MessageFlags, Routes } from 'discord.js';
import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Person, Place } from '../../../router/model/chat.ts';
import { type BotMessage, notice } from '../../../router/model/views.ts';
import type { People } from '../../platform.ts';
import { type DiscordApi, isRefusal } from '../api.ts';
import { channelIdOf } from '../guild-cache.ts';
import { type DiscordPayload, render } from './render.ts';
import { splitForDiscord } from './split.ts';

const MAX_PENDING = 200;
const ABOUT = /^-# About <#(\d+)>\n/;
const SHOW = /^show:(\d+):/;

/** Private replies to ordinary messages. In a channel, Discord allows one only after a command or a click. */
export class PrivateReplies {
  readonly #api: DiscordApi;
  readonly #people: People;
  /** Replies that wait for a click on Show, by that button's action. */
  readonly #pending = new BoundedMap<BotMessage>(MAX_PENDING);

  constructor(api: DiscordApi, people: People) {
    this.#api = api;
    this.#people = people;
  }

  /** Sends a direct message. Someone who blocks those gets a button in the place, which shows it to them alone. */
  async send(place: Place, person: Person, reply: BotMessage): Promise<void> {
    const here = channelIdOf(place);
    try {
      const { channel: direct } = await this.#people.openDirect(person.id);
      if (reply.staysInPlace && direct !== here) return await this.#offer(here, person, reply, '');
      const about = direct === here ? '' : `-# About <#${here}>\n`;
      for (const part of splitForDiscord(reply)) {
        const payload = render({ ...part, ping: [] });
        await this.#post(direct, { ...payload, content: about + payload.content });
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      await this.#offer(here, person, reply, ', and cannot send you a direct message');
    }
  }

  /** The reply to a click on Show. Undefined for any other button. */
  reveal(action: string, { id }: Person): BotMessage | undefined {
    const [, owner] = SHOW.exec(action) ?? [];
    if (owner === undefined) return undefined;
    if (owner !== id) return notice('That answer is for someone else.');
    return this.#pending.get(action) ?? notice('That answer is no longer kept. Ask again, or use `/room`.');
  }

  async #offer(channel: string, { id }: Person, reply: BotMessage, why: string): Promise<void> {
    const action = `show:${id}:${randomUUID()}`;
    this.#pending.set(action, reply);
    const content = `<@${id}>, I have a private answer for you${why}.`;
    await this.#post(channel, { ...render(notice('', [{ label: 'Show', action }])), content });
  }

  async #post(channel: string, payload: DiscordPayload): Promise<void> {
    const body = { ...payload, flags: MessageFlags.SuppressEmbeds };
    await this.#api.send('post', Routes.channelMessages(channel), { body });
  }
}

/** The channel or thread that a private reply is about, which is where a click on its buttons counts. */
export function originChannelOf(content: string): string | undefined {
  return ABOUT.exec(content)?.[1];
}
