import type { Choice } from '../draft.ts';
import type { RoomState } from '../state.ts';
import { hasMessageHooks } from '../workspace/check-command.ts';
import type { CommitText } from './commit-text.ts';
import { commitMessage, hookResult } from './credits.ts';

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
  const message = commitMessage(state, commit.of, { name: '(whoever approves)' });
  const because = commit.plain?.because;
  const result = hookResult(state, commit.of);
  const refusal = result?.outcome === 'refused' ? result : undefined;
  const words = [
    because ? `\nThe commit message is made from the changed files, as ${because}.` : '',
    refusal
      ? `\nThe repository's ${refusal.hook} hook REFUSED the message: it ${refusal.how}. Edit it, or go on regardless.`
      : '',
    result?.outcome === 'failed' ? `\nThe repository's hooks could not read the message. ${result.problem}` : '',
    !result && hasMessageHooks(state)
      ? "\nThe repository's hooks have not read the message, as this host has no sandbox."
      : '',
  ].join('');
  const parts = Object.entries({ Commit: message, Hook: refusal?.output, 'Pull request': pull }).filter(
    ([, text]) => text,
  );
  const code = parts.length > 1 ? parts.map(([name, text]) => `── ${name} ──\n${text}`).join('\n\n') : message;
  return { words, code, edits: pull === undefined ? [EDIT_MESSAGE] : [EDIT_MESSAGE, EDIT_DESCRIPTION] };
}
