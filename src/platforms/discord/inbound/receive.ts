import { setImmediate } from 'node:timers/promises';
import { InteractionResponseType, InteractionType } from 'discord.js';
import type { Logger } from 'pino';
import { z } from 'zod';
import { BoundedMap } from '../../../base/bounded-map.ts';
import { type Clock, sleep } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { Lanes } from '../../../base/lanes.ts';
import { channelOf, type Person } from '../../../router/model/chat.ts';
import { notice } from '../../../router/model/views.ts';
import { type ChatRequest, DeliveryError, type Inbox, ShuttingDown } from '../../platform.ts';
import type { DiscordApi } from '../api.ts';
import { type GuildCache, isDirect, placeOf } from '../guild-cache.ts';
import { originChannelOf, type PrivateReplies } from '../outbound/private-replies.ts';
import type { DiscordSender } from '../outbound/send.ts';
import { type DiscordChannel, DiscordMessage, DiscordUser, Id } from '../schemas.ts';
import { PERMISSIONS } from '../setup/token-and-permissions.ts';
import { Interaction, InteractionResponder, sendCallback } from './interaction.ts';
import type { Members } from './members.ts';
import type { DiscordParser } from './parse-message.ts';
import { commandLine, completions } from './slash-commands.ts';

interface Parts {
  api: DiscordApi;
  directory: GuildCache;
  people: Members;
  reader: DiscordParser;
  sender: DiscordSender;
  whispers: PrivateReplies;
  inbox: Inbox;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
}

const Deletion = z.object({ channel_id: Id, id: Id.optional(), ids: z.array(Id).default([]) });
const MOST_INTERACTIONS = 1000;
const ATTEMPTS = 6;

/** Hands what arrives from the gateway to the inbox, in order for each channel. */
export class DiscordReceiver {
  readonly #parts: Parts;
  readonly #lanes = new Lanes();
  readonly #seen = new BoundedMap<true>(MOST_INTERACTIONS);

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  receive(type: string, data: unknown): void {
    this.#handle(type, data).catch((error: unknown) => {
      if (this.#parts.signal.aborted || error instanceof ShuttingDown) return;
      this.#parts.log.warn({ type }, `Could not handle what Discord sent: ${messageOf(error)}`);
    });
  }

  async #handle(type: string, data: unknown): Promise<void> {
    const { directory, sender, inbox } = this.#parts;
    directory.applyEvent(type, data);
    if (type === 'INTERACTION_CREATE') await this.#interaction(Interaction.parse(data));
    else if (type === 'MESSAGE_CREATE') await this.#message(DiscordMessage.parse(data), false);
    else if (type === 'MESSAGE_UPDATE') {
      // A link preview or a pin is an update too.
      const raw = DiscordMessage.safeParse(data).data;
      if (raw?.edited_timestamp) await this.#message(raw, true);
    } else if (type === 'MESSAGE_DELETE' || type === 'MESSAGE_DELETE_BULK') {
      const { channel_id: where, id, ids } = Deletion.parse(data);
      await this.#inOrder(where, (channel) => {
        const place = channelOf(placeOf(channel));
        const gone = id ? [id] : ids;
        // Discord does not say whose it was, and what an earlier run posted is not known here.
        for (const message of gone) inbox.postDeleted(place, message);
        return Promise.all(gone.flatMap((message) => (sender.isOwnPost(message) ? [] : inbox.amended(place, message))));
      });
    }
  }

  async #message(raw: DiscordMessage, edited: boolean): Promise<void> {
    const { people, reader, inbox } = this.#parts;
    if (!reader.isHuman(raw)) return;
    for (const { id, member } of raw.mentions) people.remember(raw.guild_id, id, member);
    people.remember(raw.guild_id, raw.author.id, raw.member);
    await this.#inOrder(raw.channel_id, (channel) => {
      const message = reader.message(channel, raw);
      return edited ? inbox.amended(channelOf(message.place), message.id, message.text) : inbox.message(message);
    });
  }

  async #interaction(interaction: Interaction): Promise<void> {
    const { api, directory, people, reader, whispers, inbox, log } = this.#parts;
    const { id, guild_id: guild, member, data } = interaction;
    const type: InteractionType = interaction.type;
    if (this.#seen.has(id)) return;
    this.#seen.set(id, true);
    const user = DiscordUser.parse(member?.user ?? interaction.user);
    people.remember(guild, user.id, member);
    directory.addChannel({ ...interaction.channel, guild_id: guild });
    const author = people.person(guild, user);
    if (type === InteractionType.ApplicationCommandAutocomplete) return this.#complete(interaction, author);

    const isCommand = type === InteractionType.ApplicationCommand;
    const answers = new InteractionResponder(api, log, interaction, isCommand);
    const held = whispers.reveal(data.custom_id, author);
    if (held) {
      await answers.respond(held);
      return;
    }
    const about = isDirect(interaction.channel) ? originChannelOf(interaction.message?.content ?? '') : undefined;
    try {
      await this.#inOrder(about ?? interaction.channel.id, (channel) => {
        const place = placeOf(channel);
        const request: ChatRequest = {
          id,
          place,
          author,
          direct: isDirect(channel),
          async respond(panel) {
            if (!(await answers.respond(panel))) await whispers.send(place, author, panel);
          },
        };
        if (!isCommand) return inbox.click(request, data.custom_id);
        const lacking = lackingPermissions(interaction);
        if (lacking) return request.respond(notice(lacking));
        const [subcommand = { name: data.name, options: [] }] = data.options;
        const line = commandLine(subcommand.name, subcommand.options);
        return inbox.command(request, reader.text(line, channel, Object.values(data.resolved?.users ?? {})));
      });
    } finally {
      // An answer that the room has just queued gets the chance to take the place of "thinking…".
      await setImmediate();
      await answers.finish();
    }
  }

  async #complete(interaction: Interaction, author: Person): Promise<void> {
    const { api, inbox, log } = this.#parts;
    const [command] = interaction.data.options;
    const option = command?.options.find(({ focused }) => focused);
    const values = await completions(command?.name ?? '', option?.name ?? '', String(option?.value ?? ''), (kind) =>
      inbox.suggest(author, placeOf(interaction.channel), kind),
    );
    const choices = values.map((value) => ({ name: value, value }));
    const body = { type: InteractionResponseType.ApplicationCommandAutocompleteResult, data: { choices } };
    await sendCallback(api, interaction, body).catch((error: unknown) =>
      log.debug(`No completion: ${messageOf(error)}`),
    );
  }

  /** Each hand-over starts in order, but does not wait for the one before to finish. */
  async #inOrder(id: string, hand: (channel: DiscordChannel) => Promise<unknown>): Promise<void> {
    const { handed } = await this.#lanes.run(id, async () => {
      const channel = await this.#channel(id);
      this.#parts.signal.throwIfAborted();
      return { handed: hand(channel) };
    });
    await handed;
  }

  /** Discord does not send an event again, so a look-up that failed is repeated. */
  async #channel(id: string): Promise<DiscordChannel> {
    const { directory, clock, signal } = this.#parts;
    for (let attempt = 1; ; attempt++) {
      try {
        return await directory.channel(id);
      } catch (error) {
        if (!(error instanceof DeliveryError) || error.kind === 'refused' || attempt === ATTEMPTS) throw error;
        await sleep(clock, Math.max(error.retryAfterMs, 500 * 2 ** attempt), signal);
      }
    }
  }
}

/** Discord offers the commands even where the bot can neither read nor write. */
function lackingPermissions({ guild_id: guild, app_permissions: granted, channel }: Interaction): string | undefined {
  if (!guild || granted === undefined) return undefined;
  const toWrite = placeOf(channel).thread ? 'Send Messages in Threads' : 'Send Messages';
  const needed = ['View Channel', toWrite, 'Read Message History'] as const;
  const lacking = needed.filter((name) => ((BigInt(granted) >> PERMISSIONS[name]) & 1n) === 0n);
  if (lacking.length === 0) return undefined;
  return `I lack these permissions here: ${lacking.join(', ')}. Grant them to my role under Edit Channel > Permissions, then try again.`;
}
