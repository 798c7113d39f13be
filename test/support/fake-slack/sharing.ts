import type { Workspace } from './workspace.ts';

export const TEAM = { id: 'T0TEAM', domain: 'acme', url: 'https://acme.slack.com/' };

export function permalink(channel: string, { ts, thread_ts }) {
  const inThread = thread_ts && thread_ts !== ts ? `?thread_ts=${thread_ts}&cid=${channel}` : '';
  return `${TEAM.url}archives/${channel}/p${ts.replace('.', '')}${inThread}`;
}

/** The attachment in which Slack shows another message. It does not hold that message's own attachments. */
export function unfurl(slack: Workspace, { channel, raw }) {
  const name = raw.username ?? slack.personOf(raw.user)?.name;
  const { ts, text, blocks, files } = raw;
  return {
    id: 1,
    is_msg_unfurl: true,
    ...(raw.thread_ts && raw.thread_ts !== ts && { is_reply_unfurl: true }),
    ...(raw.bot_id ? { author_subname: name } : { author_id: raw.user, author_name: name, author_subname: name }),
    from_url: permalink(channel, raw),
    channel_id: channel,
    channel_team: TEAM.id,
    ts,
    text,
    fallback: `[December 1st, 2026 9:00 AM] ${name}: ${text}`,
    ...(blocks && { message_blocks: [{ team: TEAM.id, channel, ts, message: { blocks } }] }),
    ...(files && { files }),
    footer: 'Slack Conversation',
    mrkdwn_in: ['text'],
  };
}
