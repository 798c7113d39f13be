import { basename } from 'node:path';
import type { Config } from '../../config/config.ts';
import type { Platform } from '../../platforms/platform.ts';
import type { Person, Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';

/** Checks access for a message, a command or a click. Resolves to what to tell a person who is denied. */
export async function accessDenial(
  config: Config,
  platform: Platform,
  person: Person,
  place: Place,
  toApprove = false,
): Promise<BotMessage | undefined> {
  if (platform.trusted) return undefined;
  const { id } = person;
  const isIn = async (ids: string[]): Promise<boolean> =>
    ids.includes(id) || ((await platform.inGroup?.(person, place, ids)) ?? false);
  const refuse = (why: string, key: string): BotMessage => ({
    ...notice(`${why} Your id is \`${id}\`. Whoever runs Roomful can add it to this list in ${basename(config.file)}:`),
    code: `${key}: [${id}]`,
  });
  if (config.allow !== 'everyone' && !(await isIn(config.allow)))
    return refuse('You are not allowed to use Roomful yet.', 'allow');
  return toApprove && !(await isIn(config.approvers))
    ? refuse('Only an approver can answer that.', 'approvers')
    : undefined;
}
