import type { types } from '@slack/bolt';

/** `chat` is written by a person or an app, a `notice` by Slack, and a `change` is about another message. */
type Kind = 'chat' | 'notice' | 'change';

// This stops compiling when the SDK gains a subtype.
const SDK_SUBTYPES: Record<NonNullable<types.AllMessageEvents['subtype']>, Kind> = {
  bot_message: 'chat',
  file_share: 'chat',
  me_message: 'chat',
  thread_broadcast: 'chat',
  channel_archive: 'notice',
  channel_join: 'notice',
  channel_leave: 'notice',
  channel_name: 'notice',
  channel_posting_permissions: 'notice',
  channel_purpose: 'notice',
  channel_topic: 'notice',
  channel_unarchive: 'notice',
  ekm_access_denied: 'notice',
  message_changed: 'change',
  message_deleted: 'change',
  message_replied: 'change',
};
const KINDS = new Map(Object.entries(SDK_SUBTYPES));
/** Notices that Slack sends and the SDK does not list. */
const OTHER_NOTICES =
  /^(?:(?:channel|group|bot|sh_room)_\w+|(?:un)?pinned_item|reminder_add|huddle_thread|assistant_app_thread|tombstone)$/;

export function kindOf(subtype: string | undefined): Kind | 'unknown' {
  if (subtype === undefined) return 'chat';
  return KINDS.get(subtype) ?? (OTHER_NOTICES.test(subtype) ? 'notice' : 'unknown');
}
