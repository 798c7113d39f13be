// What the error codes mean that Slack documents for the methods that the bot calls. Any other code is a refusal.

export const BAD_TOKEN =
  /^(?:not_authed|invalid_auth|account_inactive|token_revoked|token_expired|not_allowed_token_type|team_disabled|user_removed_from_team)$/;

/** Slack failed on its side, perhaps after it had done the work. */
export const MAY_HAVE_WORKED =
  /^(?:internal_error|fatal_error|service_unavailable|request_timeout|(?:file_)?update_failed|fetch_members_failed|list_record_comment_fetch_failed)$/;

/** The place takes nothing from the bot until someone changes that. */
export const PLACE_CLOSED =
  /^(?:not_in_channel|channel_not_found|channel_is_limited_access|is_archived|is_inactive|restricted_action\w*|(?:ekm_)?access_denied|no_permission|cannot_reply_to_message|messages_tab_disabled|app_access_restricted)$/;

/** Refusals about the place, for which no other rendering of the message would help. */
export const PLACE_ERRORS = new RegExp(
  `${PLACE_CLOSED.source}|channel|thread|message_not_found|cant_update|edit_window|user_not|team_not_found`,
);

interface Hold {
  reason: string;
  waitMs: number;
  /** Other channels are not affected. */
  onlyHere?: boolean;
}

const MIGRATING = {
  reason: 'The workspace is moving into an Enterprise organization, which ends by itself',
  waitMs: 10_000,
};

/** Nothing was done, and the same call will work once time has passed or an admin has acted. */
export const HOLDS = new Map<string, Hold>([
  ['team_added_to_org', MIGRATING],
  ['org_login_required', MIGRATING],
  [
    'external_channel_migrating',
    { reason: 'The shared channel is being moved, which ends by itself', waitMs: 10_000, onlyHere: true },
  ],
  [
    'message_limit_exceeded',
    { reason: 'The workspace has sent more messages than its plan allows. Wait, or change the plan', waitMs: 60_000 },
  ],
  [
    'accesslimited',
    {
      reason:
        "Slack takes no calls from this network. Add the bot's address, or its proxy's, to the app's allowed IP ranges",
      waitMs: 60_000,
    },
  ],
  [
    'two_factor_setup_required',
    {
      reason: 'The workspace requires two-factor authentication. Have whoever installed the app set it up',
      waitMs: 60_000,
    },
  ],
]);

/** Slack hands out a socket's address even while Socket Mode is off. It is reported to add this warning then. */
export function saysSocketModeIsOff(answer: { response_metadata?: { messages?: string[] } }): boolean {
  return answer.response_metadata?.messages?.some((line) => /Socket Mode is not turned on/i.test(line)) ?? false;
}
