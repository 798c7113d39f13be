import { SetupError } from '../../../../base/errors.ts';
import type { PlatformName } from '../../../../base/platforms.ts';

export type ChannelChoice = { platform: PlatformName; id: string } | { name: string };

/** An id, bare or as a mention, and a link to a channel or to a message in it. */
const FORMS: Record<PlatformName, RegExp[]> = {
  slack: [
    /^#?([CGD][A-Z0-9]{6,})(?:\|.*)?$/,
    /^https:\/\/(?:[\w-]+\.)+slack\.com\/(?:archives|messages|client\/\w+)\/([CGD][A-Z0-9]+)(?:[/?#]|$)/,
  ],
  discord: [
    /^#?(\d{17,20})$/,
    /^https:\/\/(?:\w+\.)?discord(?:app)?\.com\/channels\/(?:\d+|@me)\/(\d{17,20})(?:[/?#]|$)/,
  ],
};
const SLACK_THREAD = /[?&]thread_ts=|\/thread\//;

/** Reads a channel as people paste it. Errors do not repeat the text, which may be a token pasted by mistake. */
export function parseChannel(typed: string): ChannelChoice {
  const text = typed.trim().replace(/^<(.*)>$/, '$1');
  for (const [platform, forms] of Object.entries(FORMS) as [PlatformName, RegExp[]][]) {
    const id = forms.map((form) => form.exec(text)?.[1]).find(Boolean);
    if (id === undefined) continue;
    if (platform === 'slack' && SLACK_THREAD.test(text))
      throw new SetupError(
        `That link leads to a thread. Give its channel, ${id}, where the check opens a thread of its own.`,
      );
    return { platform, id };
  }
  const name = /^#?([^\s/#@]{1,100})$/u.exec(text)?.[1];
  if (name === undefined)
    throw new SetupError("--live takes a Slack or Discord channel's link, its id, or its name, such as '#general'.");
  return { name: name.toLowerCase() };
}
