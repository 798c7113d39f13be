import { RESTJSONErrorCodes as Codes, InteractionResponseType, MessageFlags, Routes } from 'discord.js';
import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import type { Panel } from '../../router/views.ts';
import { type Api, isRefusal } from './api.ts';
import { draw, split } from './draw.ts';
import { Channel, Id, Member, User } from './shapes.ts';

const Option = z.object({
  name: z.string(),
  value: z.union([z.string(), z.number(), z.boolean()]).optional(),
  focused: z.boolean().optional(),
});

/** A slash command, a click, or a request to complete an option. */
export const Interaction = z.object({
  id: Id,
  application_id: Id,
  token: z.string(),
  type: z.number(),
  guild_id: Id.optional(),
  channel: Channel,
  member: Member.extend({ user: User }).optional(),
  user: User.optional(),
  app_permissions: z.string().regex(/^\d+$/).optional(),
  message: z.object({ content: z.string().default('') }).optional(),
  data: z.object({
    name: z.string().default(''),
    custom_id: z.string().default(''),
    options: z.array(Option.extend({ options: z.array(Option).default([]) })).default([]),
    resolved: z.object({ users: z.record(z.string(), User).optional() }).optional(),
  }),
});
export type Interaction = z.infer<typeof Interaction>;

const PRIVATE = MessageFlags.Ephemeral | MessageFlags.SuppressEmbeds;

/** Acknowledges a command or a click at once, since Discord allows three seconds, and carries its private answers. */
export class Answers {
  readonly #api: Api;
  readonly #interaction: Interaction;
  readonly #acknowledged: Promise<boolean>;
  /** A command shows "thinking…" until that is replaced or removed. */
  #thinking: boolean;
  #removed: Promise<unknown> | undefined;

  constructor(api: Api, log: Logger, interaction: Interaction, isCommand: boolean) {
    this.#api = api;
    this.#interaction = interaction;
    this.#thinking = isCommand;
    const body = isCommand
      ? { type: InteractionResponseType.DeferredChannelMessageWithSource, data: { flags: MessageFlags.Ephemeral } }
      : { type: InteractionResponseType.DeferredMessageUpdate };
    this.#acknowledged = callBack(api, interaction, body).then(
      () => true,
      (error: unknown) => {
        log.warn(
          isRefusal(error, Codes.InteractionHasAlreadyBeenAcknowledged)
            ? 'Another program answers for this Discord bot. Stop any other that uses this DISCORD_TOKEN.'
            : `Could not acknowledge a command or click: ${messageOf(error)}`,
        );
        return false;
      },
    );
  }

  /** Resolves to false if Discord takes no answer this way, as after 15 minutes. */
  async give(panel: Panel): Promise<boolean> {
    const { application_id: application, token } = this.#interaction;
    let replace = this.#thinking;
    this.#thinking = false;
    await this.#removed;
    if (!(await this.#acknowledged)) return false;
    try {
      for (const part of split(panel)) {
        const drawing = draw({ ...part, ping: [] });
        const body = { ...drawing, flags: replace ? MessageFlags.SuppressEmbeds : PRIVATE };
        if (replace) await this.#api.send('patch', Routes.webhookMessage(application, token), { body, auth: false });
        else await this.#api.send('post', Routes.webhook(application, token), { body, auth: false });
        replace = false;
      }
      return true;
    } catch (error) {
      this.#thinking = replace;
      if (isRefusal(error)) return false;
      throw error;
    }
  }

  /** Takes "thinking…" away from a command that needed no private answer. */
  async finish(): Promise<void> {
    if (!(await this.#acknowledged) || !this.#thinking) return;
    this.#thinking = false;
    const { application_id: application, token } = this.#interaction;
    // If this fails, Discord removes it after 15 minutes.
    this.#removed = this.#api
      .send('delete', Routes.webhookMessage(application, token), { auth: false })
      .catch(() => {});
    await this.#removed;
  }
}

export function callBack(api: Api, { id, token }: Interaction, body: object): Promise<unknown> {
  return api.send('post', Routes.interactionCallback(id, token), { body, auth: false });
}
