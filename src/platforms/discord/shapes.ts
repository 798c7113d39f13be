import { z } from 'zod';

/** Ids become parts of addresses, so nothing else may pass for one. */
export const Id = z.string().regex(/^\d{1,20}$/);
export const WithId = z.object({ id: Id });

const words = z.string().optional().catch(undefined);

export const User = z.object({
  id: Id,
  username: z.string(),
  global_name: words,
  bot: z.boolean().optional(),
});
export type User = z.infer<typeof User>;

export const Member = z.object({ nick: words, roles: z.array(Id) });
export type Member = z.infer<typeof Member>;

export const Channel = z.object({
  id: Id,
  type: z.number(),
  name: words,
  guild_id: Id.optional(),
  parent_id: Id.nullish(),
  last_message_id: Id.nullish(),
});
export type Channel = z.infer<typeof Channel>;

const Embed = z.object({
  title: words,
  description: words,
  fields: z.array(z.object({ name: words, value: words })).default([]),
});

/** A message as events and history give it. */
export const DiscordMessage = z.object({
  id: Id,
  channel_id: Id,
  guild_id: Id.optional(),
  type: z.number(),
  author: User,
  member: Member.optional(),
  webhook_id: Id.optional(),
  content: z.string(),
  edited_timestamp: words,
  mentions: z.array(User.extend({ member: Member.optional() })).default([]),
  attachments: z
    .array(z.object({ filename: z.string(), size: z.number(), url: z.string(), content_type: words }))
    .default([]),
  embeds: z.array(Embed).default([]),
  sticker_items: z.array(z.object({ name: z.string() })).default([]),
  message_reference: z.object({ type: z.number().default(0), message_id: Id.optional() }).nullish(),
  referenced_message: z.object({ author: User }).optional().catch(undefined),
});
export type DiscordMessage = z.infer<typeof DiscordMessage>;

const EPOCH = 1_420_070_400_000;

/** An id holds the moment it was made. */
export function timeOf(id: string): number {
  return Number(BigInt(id) >> 22n) + EPOCH;
}

export function byAge(a: { id: string }, b: { id: string }): number {
  return Number(BigInt(a.id) - BigInt(b.id));
}
