import { basename } from 'node:path';
import type { Message } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** Checks access for a message, a command or a click. Resolves to what to tell a person who is denied. */
export async function accessDenial(
  { sender: { platform }, services: { config } }: PlatformDeps,
  { author, place }: Pick<Message, 'author' | 'place'>,
  toApprove = false,
): Promise<BotMessage | undefined> {
  if (platform.trusted) return undefined;
  const { id } = author;
  const isIn = async (ids: string[]): Promise<boolean> =>
    ids.includes(id) || ((await platform.inGroup?.(author, place, ids)) ?? false);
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
