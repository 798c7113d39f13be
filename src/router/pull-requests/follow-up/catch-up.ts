import type { Draft } from '../../draft.ts';
import { shortId } from '../../text/format-changes.ts';
import { changeFollowUp, type FollowedPull } from './state.ts';

/** Keeps the agents off files that lack what someone else has pushed. Returns whether the findings must wait. */
export function catchUp(draft: Draft, { number, followUp }: FollowedPull): boolean {
  const { head, commit, fetched, asker } = followUp;
  if (!head || head.commit === commit) return false;
  if (head.commit === fetched) return true;
  changeFollowUp(draft, { fetched: head.commit });
  const text = `Someone else has pushed ${shortId(head.commit)} to #${number}, so its follow-up waits. \`/room sync\` brings that in.`;
  draft.postNotice(draft.state.place, text, { ping: [asker] });
  return true;
}
