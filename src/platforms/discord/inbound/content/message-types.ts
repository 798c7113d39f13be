import { MessageType } from 'discord.js';

/**
 * `chat` is what a person, a bot or a webhook wrote, and `answer` an app's answer to a command. Discord writes the rest
 * itself, from the type alone: a `report` is worth having as context, and an `event` only if someone points at it.
 */
type Kind = { kind: 'chat' | 'answer' } | { kind: 'report' | 'event'; says: string };

const report = (says: string): Kind => ({ kind: 'report', says });
const event = (says: string): Kind => ({ kind: 'event', says });

/** In Discord's OpenAPI file, but not in its SDK. */
const HD_STREAMING_UPGRADED = 55;

export const MESSAGE_TYPES: Partial<Record<number, Kind>> = {
  [MessageType.Default]: { kind: 'chat' },
  [MessageType.Reply]: { kind: 'chat' },
  [MessageType.ChatInputCommand]: { kind: 'answer' },
  [MessageType.ContextMenuCommand]: { kind: 'answer' },
  [MessageType.AutoModerationAction]: report('AutoMod flagged a message'),
  [MessageType.PollResult]: report('a poll has closed'),
  [MessageType.GuildIncidentAlertModeEnabled]: report('turned on security actions'),
  [MessageType.GuildIncidentAlertModeDisabled]: report('turned off security actions'),
  [MessageType.GuildIncidentReportRaid]: report('reported a raid'),
  [MessageType.GuildIncidentReportFalseAlarm]: report('reported a false alarm'),
  [MessageType.RecipientAdd]: event('added someone'),
  [MessageType.RecipientRemove]: event('removed someone'),
  [MessageType.Call]: event('started a call'),
  [MessageType.ChannelNameChange]: event('changed the name'),
  [MessageType.ChannelIconChange]: event('changed the icon'),
  [MessageType.ChannelPinnedMessage]: event('pinned a message'),
  [MessageType.UserJoin]: event('joined the server'),
  [MessageType.GuildBoost]: event('boosted the server'),
  [MessageType.GuildBoostTier1]: event('boosted the server to level 1'),
  [MessageType.GuildBoostTier2]: event('boosted the server to level 2'),
  [MessageType.GuildBoostTier3]: event('boosted the server to level 3'),
  [MessageType.ChannelFollowAdd]: event('made this channel follow another'),
  [MessageType.GuildDiscoveryDisqualified]: event('the server was removed from Discovery'),
  [MessageType.GuildDiscoveryRequalified]: event('the server is back in Discovery'),
  [MessageType.GuildDiscoveryGracePeriodInitialWarning]: event('a first warning about Discovery'),
  [MessageType.GuildDiscoveryGracePeriodFinalWarning]: event('a last warning about Discovery'),
  [MessageType.ThreadCreated]: event('started a thread'),
  [MessageType.ThreadStarterMessage]: event('the start of this thread'),
  [MessageType.GuildInviteReminder]: event('a reminder to invite people'),
  [MessageType.RoleSubscriptionPurchase]: event('subscribed to a role'),
  [MessageType.InteractionPremiumUpsell]: event("an offer of an app's paid features"),
  [MessageType.StageStart]: event('started a stage'),
  [MessageType.StageEnd]: event('ended a stage'),
  [MessageType.StageSpeaker]: event('became a speaker'),
  [MessageType.StageRaiseHand]: event('asked to speak'),
  [MessageType.StageTopic]: event("changed the stage's topic"),
  [MessageType.GuildApplicationPremiumSubscription]: event("bought an app's paid features"),
  [MessageType.PurchaseNotification]: event('bought a product'),
  [HD_STREAMING_UPGRADED]: event('turned on HD streaming'),
} satisfies Record<MessageType | typeof HD_STREAMING_UPGRADED, Kind>;
