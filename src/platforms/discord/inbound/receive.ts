import { setImmediate } from 'node:timers/promises';
import { InteractionResponseType, InteractionType } from 'discord.js';
import { z } from 'zod';
import { backoff } from '../../../base/async.ts';
import { BoundedMap } from '../../../base/bounded-map.ts';
import { sleep } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { Lanes } from '../../../base/lanes.ts';
import { clickText } from '../../../router/model/buttons.ts';
import { channelOf, type Person } from '../../../router/model/chat.ts';
import { notice } from '../../../router/model/views.ts';
import { type ChatRequest, DeliveryError, type Inbox, ShuttingDown } from '../../platform.ts';
import type { DiscordDeps } from '../deps.ts';
import { isDirect, placeOf } from '../guild-cache.ts';
import { originChannelOf, type PrivateReplies } from '../outbound/private-replies.ts';
import { type DiscordChannel, DiscordMessage, DiscordUser, Id } from '../schemas.ts';
import { PERMISSIONS } from '../setup/token-and-permissions.ts';
import { Changes } from './changes.ts';
import { plainText } from './content/tags.ts';
import { WaitingForwards } from './forwards.ts';
import { withAnswered } from './history.ts';
import { acknowledge, Interaction, sendCallback } from './interaction.ts';
import { isHuman, linksIn, parseMessage } from './parse-message.ts';
import { commandLine, completions } from './slash-commands.ts';

const Deletion = z.object({ channel_id: Id, id: Id.optional(), ids: z.array(Id).default([]) });
const MAX_INTERACTIONS = 1000;
const ATTEMPTS = 6;

/** Makes the handler that passes gateway events to the inbox, in order for each channel. */
export function createReceiver(
  deps: DiscordDeps,
  inbox: Inbox,
  privateReplies: PrivateReplies,
  isOwnPost: (message: string) => boolean,
): (type: string, data: unknown) => void {
  const { api, guilds, members, clock, log, signal } = deps;
  const lanes = new Lanes();
  const changes = new Changes();
  const forwards = new WaitingForwards(clock);
  signal.addEventListener('abort', () => forwards.dropAll());
  const seen = new BoundedMap<true>(MAX_INTERACTIONS);

  async function handle(type: string, data: unknown): Promise<void> {
    guilds.applyEvent(type, data);
    if (type === 'INTERACTION_CREATE') await onInteraction(Interaction.parse(data));
    else if (type === 'MESSAGE_CREATE') await onMessage(DiscordMessage.parse(data), false);
    else if (type === 'MESSAGE_UPDATE') {
      const raw = DiscordMessage.safeParse(data).data;
      if (raw) await onMessage(raw, true);
    } else if (type === 'MESSAGE_DELETE' || type === 'MESSAGE_DELETE_BULK') {
      const { channel_id: where, id, ids } = Deletion.parse(data);
      await inOrder(where, (channel) => {
        const place = channelOf(placeOf(channel));
        forwards.flush(where);
        const gone = id ? [id] : ids;
        // Discord does not say who wrote a deleted message, and posts from before a restart are not known here.
        for (const message of gone) inbox.postDeleted(place, message);
        return Promise.all(gone.flatMap((message) => (isOwnPost(message) ? [] : inbox.deleted(place, message))));
      });
    }
  }

  async function onMessage(raw: DiscordMessage, updated: boolean): Promise<void> {
    if (!isHuman(guilds, raw)) return;
    for (const { id, member } of raw.mentions) members.remember(raw.guild_id, id, member);
    members.remember(raw.guild_id, raw.author.id, raw.member);
    let whole = raw;
    const complete = async (): Promise<void> => {
      whole = await withAnswered(deps, raw);
    };
    const deliver = async (channel: DiscordChannel): Promise<void> => {
      const message = parseMessage(deps, channel, whole);
      if (updated) return changes.isChanged(message) ? inbox.edited(message) : undefined;
      changes.remember(message);
      return forwards.deliver(channel.id, message, (joined) => inbox.message(joined));
    };
    await inOrder(raw.channel_id, deliver, complete);
  }

  async function onInteraction(interaction: Interaction): Promise<void> {
    const { id, guild_id: guild, member, data } = interaction;
    const type: InteractionType = interaction.type;
    if (seen.has(id)) return;
    seen.set(id, true);
    const user = DiscordUser.parse(member?.user ?? interaction.user);
    members.remember(guild, user.id, member);
    guilds.addChannel({ ...interaction.channel, guild_id: guild });
    const author = members.person(guild, user);
    if (type === InteractionType.ApplicationCommandAutocomplete) return onAutocomplete(interaction, author);

    const isCommand = type === InteractionType.ApplicationCommand;
    const responder = acknowledge(deps, interaction, isCommand);
    const revealed = privateReplies.reveal(data.custom_id, author);
    if (revealed) {
      await responder.respond(revealed);
      return;
    }
    const origin = isDirect(interaction.channel) ? originChannelOf(interaction.message?.content ?? '') : undefined;
    try {
      await inOrder(origin ?? interaction.channel.id, (channel) => {
        forwards.flush(channel.id);
        const place = placeOf(channel);
        const request: ChatRequest = {
          id,
          place,
          author,
          direct: isDirect(channel),
          async respond(reply) {
            if (!(await responder.respond(reply))) await privateReplies.send(place, author, reply);
          },
        };
        if (!isCommand) return inbox.click(request, clickText(data.custom_id, data.components));
        const missing = missingPermissionsText(interaction);
        if (missing) return request.respond(notice(missing));
        if (data.target_id !== undefined) return askAbout(request, data.resolved?.messages?.[data.target_id]);
        const [subcommand = { name: data.name, options: [] }] = data.options;
        const line = commandLine(subcommand.name, subcommand.options);
        const links = linksIn(guilds, line);
        return inbox.command(
          { ...request, ...(links.length > 0 && { links }) },
          plainText(deps, line, channel, Object.values(data.resolved?.users ?? {})),
        );
      });
    } finally {
      // Gives a reply that the room has just queued the chance to replace "thinking…", or to open its form.
      await setImmediate();
      await responder.finish();
    }
  }

  async function askAbout(request: ChatRequest, target: unknown): Promise<void> {
    const raw = DiscordMessage.safeParse(target).data;
    // The message at the top of a thread is in the thread's channel.
    const channel = raw && (await guilds.channel(raw.channel_id).catch(() => undefined));
    if (!channel) return request.respond(notice('I could not read that message. Reply to it and mention me instead.'));
    return inbox.askAbout(request, parseMessage(deps, channel, raw, { asContext: true }));
  }

  async function onAutocomplete(interaction: Interaction, author: Person): Promise<void> {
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

  /** Starts each delivery in order, without waiting for the one before to finish. `prepare` is waited for. */
  async function inOrder(
    id: string,
    deliver: (channel: DiscordChannel) => Promise<unknown>,
    prepare?: () => Promise<void>,
  ): Promise<void> {
    const { delivered } = await lanes.run(id, async () => {
      const channel = await lookUpChannel(id);
      await prepare?.();
      signal.throwIfAborted();
      return { delivered: deliver(channel) };
    });
    await delivered;
  }

  /** Discord does not send an event again, so a look-up that failed is repeated. */
  async function lookUpChannel(id: string): Promise<DiscordChannel> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await guilds.channel(id);
      } catch (error) {
        if (!(error instanceof DeliveryError) || error.kind === 'refused' || attempt === ATTEMPTS) throw error;
        await sleep(clock, Math.max(error.retryAfterMs, backoff(attempt, 500)), signal);
      }
    }
  }

  return (type, data) => {
    handle(type, data).catch((error: unknown) => {
      if (signal.aborted || error instanceof ShuttingDown) return;
      log.warn({ type }, `Could not handle what Discord sent: ${messageOf(error)}`);
    });
  };
}

/** Discord shows the commands even where the bot can neither read nor write. */
function missingPermissionsText(interaction: Interaction): string | undefined {
  const { guild_id: guild, app_permissions: granted, channel } = interaction;
  if (!guild || granted === undefined) return undefined;
  const toWrite = placeOf(channel).thread ? 'Send Messages in Threads' : 'Send Messages';
  const needed = ['View Channel', toWrite, 'Read Message History'] as const;
  const missing = needed.filter((name) => ((BigInt(granted) >> PERMISSIONS[name]) & 1n) === 0n);
  if (missing.length === 0) return undefined;
  return `I lack these permissions here: ${missing.join(', ')}. Grant them to my role under Edit Channel > Permissions, then try again.`;
}
