import { type APIMessage, MessageType } from 'discord.js';
import { z } from 'zod';

/** Ids become parts of addresses, so nothing else may pass for one. */
export const Id = z.string().regex(/^\d{1,20}$/);
export const WithId = z.object({ id: Id });

export const Permissions = z.string().regex(/^\d+$/).transform(BigInt);

const optionalText = z.string().optional().catch(undefined);

export const DiscordUser = z.object({
  id: Id,
  username: z.string(),
  global_name: optionalText,
  bot: z.boolean().optional(),
});
export type DiscordUser = z.infer<typeof DiscordUser>;

export const DiscordMember = z.object({ nick: optionalText, roles: z.array(Id) });
export type DiscordMember = z.infer<typeof DiscordMember>;

export const DiscordChannel = z.object({
  id: Id,
  type: z.number(),
  name: optionalText,
  guild_id: Id.optional(),
  parent_id: Id.nullish(),
  last_message_id: Id.nullish(),
  recipients: z.array(WithId).optional(),
  permission_overwrites: z.array(z.object({ id: Id, allow: Permissions, deny: Permissions })).optional(),
});
export type DiscordChannel = z.infer<typeof DiscordChannel>;

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
/** A shape that satisfies this names every field of Discord's type, so a field that Discord adds fails the type check. */
export type EveryField<Api> = Record<KeysOf<Api>, z.ZodType> & Record<string, z.ZodType>;

/** Fields that hold nothing for a person to read, or only what another field holds too. */
export function notRead<Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  return Object.fromEntries(names.map((name) => [name, z.unknown().optional()])) as ReturnType<typeof notRead<Name>>;
}

/** Each part is checked when it is read, so that a malformed one costs only itself. */
export const Part = z.unknown().optional();
export const Parts = Part.transform((value): unknown[] => [value ?? []].flat());

const Mention = DiscordUser.extend({ member: DiscordMember.optional().catch(undefined) });

function validOnes<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return Parts.transform((list) => list.flatMap((each) => item.safeParse(each).data ?? []));
}

/** What a message shows. A forward's copy of a message has no more than this. */
export const MessageBody = z.object({
  type: z.number().catch(MessageType.Default),
  content: z.string().catch(''),
  mentions: validOnes(Mention),
  mention_channels: validOnes(z.object({ id: Id, name: z.string() })),
  resolved: z
    .object({ users: z.record(z.string(), DiscordUser).nullish() })
    .optional()
    .catch(undefined),
  attachments: Parts,
  embeds: Parts,
  components: Parts,
  sticker_items: Parts,
  stickers: Parts,
  message_snapshots: Parts,
  poll: Part,
  activity: Part,
  application: z.object({ name: optionalText }).optional().catch(undefined),
  shared_client_theme: Part,
  role_subscription_data: Part,
  purchase_notification: Part,
  interaction: z.object({ name: z.string(), user: DiscordUser }).optional().catch(undefined),
});
export type MessageBody = z.infer<typeof MessageBody>;

/** A message as events and history give it. */
export const DiscordMessage = z.object({
  ...MessageBody.shape,
  id: Id,
  channel_id: Id,
  guild_id: Id.optional().catch(undefined),
  type: z.number(),
  author: DiscordUser,
  member: DiscordMember.optional().catch(undefined),
  webhook_id: Id.nullish().transform((id) => id ?? undefined),
  application_id: Id.optional().catch(undefined),
  edited_timestamp: optionalText,
  message_reference: z
    .object({ type: z.number().default(0), message_id: Id.optional(), channel_id: Id.optional() })
    .optional()
    .catch(undefined),
  /** Null if that message has been deleted, and absent if Discord did not look it up. */
  referenced_message: Part,
  reactions: Parts,
  thread: z.object({ name: z.string() }).optional().catch(undefined),
  ...notRead('timestamp', 'tts', 'mention_everyone', 'mention_roles', 'nonce', 'pinned', 'position'),
  ...notRead('flags', 'call', 'interaction_metadata', 'lobby_member'),
} satisfies EveryField<APIMessage>);
export type DiscordMessage = z.infer<typeof DiscordMessage>;

const EPOCH = 1_420_070_400_000;

/** Reads the creation time out of an id. */
export function timeOf(id: string): number {
  return Number(BigInt(id) >> 22n) + EPOCH;
}

export function byAge(a: { id: string }, b: { id: string }): number {
  return Number(BigInt(a.id) - BigInt(b.id));
}
