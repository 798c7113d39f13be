import type { Draft } from '../draft.ts';
import type { Person, Place } from '../model/chat.ts';
import type { Patch } from '../model/workspace.ts';
import type { RoomDiff } from '../model/workspace-state.ts';
import { changeWords, leftOutWords, pathWords, versionWords } from '../text/format-changes.ts';
import { postCopy } from '../turns/posts.ts';
import { requireGit } from './prepare-folder.ts';

export function startDiff(draft: Draft, asker: Person, place: Place): void {
  const { open, work } = draft.state;
  if (!open && work.checkout?.git) return diffEndedRoom(draft, asker, place);
  if (requireGit(draft)) draft.startTask({ op: 'diff', asker, place });
}

function diffEndedRoom(draft: Draft, asker: Person, place: Place): void {
  const { work } = draft.state;
  if (work.away) return draft.replyPrivately(`That room's files are on worker ${work.worker}, which is not answering.`);
  // The worktree of a room that has ended may be gone, and is then made only for this.
  const hasWorktree = work.checkout?.branch !== undefined;
  if (hasWorktree) draft.startTask({ op: 'prepare' });
  draft.startTask({ op: 'diff', asker, place });
  if (hasWorktree) draft.startTask({ op: 'finish' });
}

export function postDiff(draft: Draft, place: Place, { version, patches, leftOut, branch, changes }: RoomDiff): void {
  const unknown = (draft.state.work.checkpoints ?? []).filter(({ kind }) => kind === 'unrecorded');
  const turns = unknown.map(({ turn }) => turn).join(', ');
  // With a worktree, the diff does not rest on checkpoints.
  const unshown = !branch && turns ? `\nNot shown: what turn ${turns} changed, which could not be recorded.` : '';
  const notes = leftOutWords(leftOut) + unshown;
  const committed = branch?.stage === 'committed' || branch?.stage === 'pushed';
  if (patches.length === 0) {
    const none = notes || committed ? 'There is no diff to show.' : 'This room has changed no file.';
    return draft.postNotice(place, `${none}${committed ? " The room's commits cancel out." : ''}${notes}`);
  }
  const headings: Record<Patch['of'], string> = {
    all: committed || branch?.stage === 'clean' ? "This room's changes, all committed" : "This room's changes",
    uncommitted: "This room's changes since its last commit",
    commits: 'Commits on the branch that nobody has approved',
  };
  for (const patch of patches) {
    const { of, body, cut } = patch;
    const text = [
      `${headings[of]}: ${changeWords(patch.changes)}${of === 'commits' ? '' : ` · ${versionWords(version)}`}`,
      of === 'uncommitted'
        ? `\nWith its commits: ${changes ? changeWords(changes) : 'no file differs from the start'}.`
        : '',
      cut ? `\nThe diff is too long to post whole, and leaves out ${pathWords(cut)}.` : '',
      patch === patches.at(-1) ? notes : '',
    ].join('');
    postPatch(draft, place, body, text);
  }
}

export function postPatch(draft: Draft, place: Place, body: Patch['body'], text: string): void {
  if (typeof body !== 'string') postCopy(draft, place, body, text);
  else draft.postNotice(place, text, body === '' ? {} : { code: body.trimEnd() });
}
