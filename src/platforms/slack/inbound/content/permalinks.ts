import type { MessageRef } from '../../../../router/model/chat.ts';
import { placeOf } from '../ids.ts';

// One workspace has several hosts in an organisation or a shared channel, so only the channel's id tells whose it is.
const PERMALINK =
  /https:\/\/(?:[\w-]+\.){0,2}slack(?:-gov)?\.com\/archives\/([CDG][A-Z0-9]+)\/p(\d{1,12})(\d{6})\b(\?[\w=&;.%-]*)?/g;

export function permalink(channel: string, ts: string): string {
  return `https://slack.com/archives/${channel}/p${ts.replace('.', '')}`;
}

/** The messages that a text links to, each once. */
export function linkedMessages(text: string): MessageRef[] {
  const links = new Map<string, MessageRef>();
  for (const [, channel = '', seconds, fraction, query = ''] of text.matchAll(PERMALINK)) {
    const id = `${seconds}.${fraction}`;
    const thread = /\bthread_ts=(\d+\.\d+)/.exec(query)?.[1];
    const key = `${channel}/${id}`;
    if (!links.has(key)) links.set(key, { place: placeOf(channel, thread === id ? undefined : thread), id });
  }
  return [...links.values()];
}
