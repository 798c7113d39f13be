// What the error codes mean that Discord documents for the routes that the bot calls. Any other code is a refusal.
import { RESTJSONErrorCodes as Codes } from 'discord.js';

/** The place takes nothing from the bot until someone changes that. */
export const PLACE_CLOSED: number[] = [
  Codes.UnknownChannel,
  Codes.UnknownGuild,
  Codes.MissingAccess,
  Codes.MissingPermissions,
  Codes.ChannelVerificationLevelTooHighForYouToGainAccess,
  Codes.TwoFactorAuthenticationIsRequired,
  Codes.VerifyYourAccount,
  Codes.CloudflareIsBlockingYourRequest,
  Codes.InvalidActionOnArchivedThread,
  Codes.ThreadLocked,
  // A post reopens an archived thread, which this prevents.
  Codes.MaximumActiveThreads,
  Codes.MaximumActiveAnnouncementThreads,
];

/** Limits that pass, and how long to wait when one comes without HTTP 429, which would say that itself. */
export const WAIT_MS = new Map<number, number>([
  [Codes.MaximumNumberOfEditsToMessagesOlderThanOneHourReached, 20_000],
  [Codes.ActionCannotBePerformedDueToSlowmodeRateLimit, 5000],
  [Codes.AnnouncementEditLimitExceeded, 60_000],
  [Codes.ChannelWriteRateLimit, 5000],
  [Codes.ServerWriteRateLimit, 5000],
  [Codes.OpeningDirectMessagesTooFast, 5000],
  [Codes.SendMessagesHasBeenTemporarilyDisabled, 60_000],
  [Codes.ServiceResourceIsBeingRateLimited, 5000],
  [Codes.ApplicationNotYetAvailable, 5000],
  [Codes.APIResourceOverloaded, 5000],
]);

/** The fix, where Discord's own words leave it out. */
export const FIXES = new Map<number, string>([
  [
    Codes.TwoFactorAuthenticationIsRequired,
    "This server requires 2FA for moderation. Turn it on for the Discord account that owns the bot's application",
  ],
  [Codes.VerifyYourAccount, "Verify the Discord account that owns the bot's application"],
  [Codes.ChannelVerificationLevelTooHighForYouToGainAccess, 'Give the bot a role in this server'],
  [Codes.CloudflareIsBlockingYourRequest, "Check that no proxy changes the bot's User-Agent header"],
  [Codes.MaximumNumberOfWebhooksReached, "Delete one of the channel's webhooks"],
  [Codes.MaximumNumberOfWebhooksPerGuildReached, "Delete one of the server's webhooks"],
  [Codes.MaximumActiveThreads, "Close some of the server's threads"],
  [Codes.MaximumActiveAnnouncementThreads, "Close some of the server's threads"],
  [Codes.MessageWasBlockedByAutomaticModeration, "Exempt this channel from the server's AutoMod rule"],
  [Codes.TitleWasBlockedByAutomaticModeration, "Exempt this channel from the server's AutoMod rule"],
]);
