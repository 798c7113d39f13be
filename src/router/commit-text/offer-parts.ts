import type { Choice } from '../draft.ts';
import type { RoomState } from '../state.ts';
import type { CommitText } from './commit-text.ts';
import { commitMessage } from './credits.ts';

export const EDIT_MESSAGE = ['Edit message', 'message'] satisfies Choice;
export const EDIT_DESCRIPTION = ['Edit description', 'description'] satisfies Choice;

interface OfferParts {
  /** Lines to append to the question's text. */
  words: string;
  code?: string;
  edits: (typeof EDIT_MESSAGE | typeof EDIT_DESCRIPTION)[];
}

/** What a question shows of a commit, of a new pull request, or of both, and the buttons that change their texts. */
export function offerParts(state: RoomState, commit?: CommitText, pull?: string): OfferParts {
  if (!commit) return { words: '', code: pull, edits: pull === undefined ? [] : [EDIT_DESCRIPTION] };
  const message = commitMessage(state, commit.of);
  const because = commit.plain?.because;
  const words = [
    '\nThe commit gets this message, and `Approved-by` with the name of whoever approves.',
    because ? ` It is made from the changed files, as ${because}.` : '',
  ].join('');
  if (pull === undefined) return { words, code: message, edits: [EDIT_MESSAGE] };
  const code = `── Commit ──\n${message}\n\n── Pull request ──\n${pull}`;
  return { words, code, edits: [EDIT_MESSAGE, EDIT_DESCRIPTION] };
}
