import { basename } from 'node:path';
import type { Config } from '../config/config.ts';
import type { Platform } from '../platforms/platform.ts';
import type { Person } from '../router/chat.ts';
import { notice, type Panel } from '../router/views.ts';

/** The one check for messages, commands and buttons. Returns what to tell someone who does not pass it. */
export function denial(config: Config, platform: Platform, { id }: Person, toApprove = false): Panel | undefined {
  if (platform.trusted) return undefined;
  const refuse = (why: string, key: string): Panel => ({
    ...notice(
      `${why} Your id is \`${id}\`. Whoever runs Roomful can add it to this list in ${basename(config.file)} and restart it:`,
    ),
    code: `${key}: [${id}]`,
  });
  if (config.allow !== 'everyone' && !config.allow.includes(id))
    return refuse('You are not allowed to use Roomful yet.', 'allow');
  return toApprove && !config.approvers.includes(id)
    ? refuse('Only an approver can answer that.', 'approvers')
    : undefined;
}
