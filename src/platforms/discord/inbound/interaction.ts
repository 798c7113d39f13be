import {
  RESTJSONErrorCodes as Codes,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  Routes,
} from 'discord.js';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import type { BotMessage } from '../../../router/model/views.ts';
import { asksForReason } from '../../../router/questions/button-handlers.ts';
import { type DiscordApi, isRefusal } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { render } from '../outbound/render.ts';
import { splitForDiscord } from '../outbound/split.ts';
import { DiscordChannel, DiscordMember, DiscordUser, Id } from '../schemas.ts';
import { modalOf, SubmittedText } from './forms.ts';

const Option = z.object({
  name: z.string(),
  value: z.union([z.string(), z.number(), z.boolean()]).optional(),
  focused: z.boolean().optional(),
});

/** A command, a click, a submitted modal, or a request to complete an option. */
export const Interaction = z.object({
  id: Id,
  application_id: Id,
  token: z.string(),
  type: z.number(),
  guild_id: Id.optional(),
  channel: DiscordChannel,
  member: DiscordMember.extend({ user: DiscordUser }).optional(),
  user: DiscordUser.optional(),
  app_permissions: z.string().regex(/^\d+$/).optional(),
  message: z.object({ content: z.string().default('') }).optional(),
  data: z.object({
    name: z.string().default(''),
    custom_id: z.string().default(''),
    options: z.array(Option.extend({ options: z.array(Option).default([]) })).default([]),
    components: SubmittedText.optional(),
    /** The message on which a command in its menu was used. */
    target_id: Id.optional(),
    resolved: z
      .object({
        users: z.record(z.string(), DiscordUser).optional(),
        messages: z.record(z.string(), z.unknown()).optional(),
      })
      .optional(),
  }),
});
export type Interaction = z.infer<typeof Interaction>;

interface Responder {
  /** Replies privately. Resolves to false if the interaction takes no more replies, as after 15 minutes. */
  respond(message: BotMessage): Promise<boolean>;
  /** Acknowledges a click that needed no form, and removes "thinking…" from a command that needed no private reply. */
  finish(): Promise<void>;
}

const PRIVATE = MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds;
/** In real time, as Discord's three seconds are. The rest of them is for the response to get there. */
const FORM_WAIT_MS = 1500;

/**
 * Acknowledges a command or a click at once, since Discord allows three seconds. A modal can only be the first response,
 * so a button that may need one waits a little for the room's reply.
 */
export function acknowledge({ api, log }: DiscordDeps, interaction: Interaction, isCommand: boolean): Responder {
  const { application_id: application, token } = interaction;
  /** A command shows "thinking…" until that is replaced or removed. */
  let thinking = isCommand;
  let removed: Promise<unknown> | undefined;
  const deferral = isCommand
    ? { type: InteractionResponseType.DeferredChannelMessageWithSource, data: { flags: MessageFlags.Ephemeral } }
    : { type: InteractionResponseType.DeferredMessageUpdate };
  const onFailure = (error: unknown): false => {
    log.warn(
      isRefusal(error, Codes.InteractionHasAlreadyBeenAcknowledged)
        ? 'Another program answers for this Discord bot. Stop any other that uses this DISCORD_TOKEN.'
        : `Could not acknowledge a command or click: ${messageOf(error)}`,
    );
    return false;
  };
  const send = (body: object): Promise<boolean> => sendCallback(api, interaction, body).then(() => true, onFailure);
  let first: Promise<boolean> | undefined;
  const acknowledged = (): Promise<boolean> => (first ??= send(deferral));
  const type: InteractionType = interaction.type;
  if (type === InteractionType.MessageComponent && asksForReason(interaction.data.custom_id))
    setTimeout(() => void acknowledged(), FORM_WAIT_MS).unref();
  else void acknowledged();

  async function respond(message: BotMessage): Promise<boolean> {
    if (message.form && !first) {
      const opened = send(modalOf(message.form));
      first = opened.then((isOpen) => isOpen || send(deferral));
      if (await opened) return true;
    }
    let replace = thinking;
    thinking = false;
    await removed;
    if (!(await acknowledged())) return false;
    try {
      for (const part of splitForDiscord(message)) {
        const payload = render({ ...part, ping: [] });
        const body = { ...payload, flags: replace ? MessageFlags.SuppressEmbeds : PRIVATE };
        if (replace) await api.send('patch', Routes.webhookMessage(application, token), { body, auth: false });
        else await api.send('post', Routes.webhook(application, token), { body, auth: false });
        replace = false;
      }
      return true;
    } catch (error) {
      thinking = replace;
      if (isRefusal(error)) return false;
      throw error;
    }
  }

  async function finish(): Promise<void> {
    if (!(await acknowledged()) || !thinking) return;
    thinking = false;
    // If this fails, Discord removes the line after 15 minutes.
    removed = api.send('delete', Routes.webhookMessage(application, token), { auth: false }).catch(() => {});
    await removed;
  }

  return { respond, finish };
}

export function sendCallback(api: DiscordApi, { id, token }: Interaction, body: object): Promise<unknown> {
  return api.send('post', Routes.interactionCallback(id, token), { body, auth: false });
}
