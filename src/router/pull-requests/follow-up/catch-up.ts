import { startCatchUp } from '../../branches/sync.ts';
import type { Draft } from '../../draft.ts';
import { addNote } from '../../jobs/job.ts';
import { shortId } from '../../text/format-changes.ts';
import { changeFollowUp, type FollowedPull } from './state.ts';

/**
 * Keeps the agents off files that lack what someone else has pushed. Returns whether the findings must wait. It tries
 * once for each commit: a sync that fails says so, and `/room sync` tries again.
 */
export function catchUp(draft: Draft, { number, followUp }: FollowedPull): boolean {
  const { head, commit, fetched, asker } = followUp;
  const { place, work } = draft.state;
  if (!head || head.commit === commit) return false;
  if (head.commit === work.remoteHead) {
    changeFollowUp(draft, { commit: head.commit });
    return false;
  }
  if (head.commit === fetched) return true;
  changeFollowUp(draft, { fetched: head.commit });
  if (startCatchUp(draft, { asker, place })) return true;
  const why = `Someone else has pushed ${shortId(head.commit)} to #${number}, and this room cannot bring that in.`;
  addNote(draft, place, `${why} Its follow-up waits. \`/room sync\` says why.`);
  return true;
}
