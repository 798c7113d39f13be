import type { Reply } from '../../../router/model/views.ts';
import { shorten } from '../../cut-text.ts';
import { LIMITS } from '../limits.ts';

export type NameAndAvatar = { username: string; icon_emoji: string } | { username: string; icon_url?: string };

/** The default avatar for each tint. They differ in shape as well as colour, and need no image host. */
const AVATARS = [
  ':large_blue_circle:',
  ':black_square_button:',
  ':four_leaf_clover:',
  ':large_orange_diamond:',
  ':small_red_triangle:',
  ':cherry_blossom:',
];

/** Ways to post as an agent, best first. */
export function namesAndAvatars({ name, avatar, tint }: Pick<Reply, 'name' | 'avatar' | 'tint'>): NameAndAvatar[] {
  const username = shorten(name, LIMITS.name);
  const icon = avatar || (tint === undefined ? undefined : AVATARS[tint]);
  if (!icon) return [{ username }];
  return [/^https?:\/\//i.test(icon) ? { username, icon_url: icon } : { username, icon_emoji: icon }, { username }];
}
