import type { Draft } from '../draft.ts';
import { beginJobWithoutOwner } from '../jobs/job.ts';
import type { Branch, HookedMessage } from '../model/workspace.ts';
import type { WorkspaceTask } from '../model/workspace-state.ts';
import { hasMessageHooks } from '../workspace/check-command.ts';
import type { GitStatusResult } from '../workspace/offer-posts.ts';
import { cleanMessage } from './clean-text.ts';
import { hookResult, messageForHooks, withoutOwnTrailers } from './credits.ts';
import { describeAgain } from './describing-turn.ts';

/**
 * Has the repository's hooks read a draft's message, and gives one that they refuse back to its author. Returns whether
 * the offer must wait, in which case git's status is read again later.
 */
export function awaitsMessageHooks(
  draft: Draft,
  found: GitStatusResult,
  branch: Branch & { stage: 'changed' },
): boolean {
  const { state } = draft;
  if (!hasMessageHooks(state)) return false;
  const result = hookResult(state, branch.draft);
  if (result) return result.outcome === 'refused' && describeAgain(draft, found, branch, result.output);
  const { guarded, checked, version } = state.work;
  // Without a sandbox, whoever allowed the check on these files has allowed the hooks.
  const isAllowed = !guarded || (checked !== undefined && checked.version === version);
  if (!state.settings.sandboxed && !isAllowed) return false;
  const { asker, place } = found;
  const message = { text: messageForHooks(state, branch.draft), ping: found.op === 'offer' && found.ping === true };
  beginJobWithoutOwner(draft, found);
  draft.startTask({ op: 'check', asker, place, message, ...(state.settings.sandboxed && { unasked: true }) });
  return true;
}

export function onMessageHooked(draft: Draft, task: WorkspaceTask<'check'>, result: HookedMessage): void {
  const { message, asker, place } = task;
  if (!message) return;
  const { text, ping } = message;
  const kept = result.outcome === 'accepted' ? { message: cleanMessage(withoutOwnTrailers(result.message)) } : {};
  draft.changeWork({ hookedMessage: { text, result: { ...result, ...kept } } });
  // Otherwise agents are at work again, and their offer follows.
  if (!draft.state.work.due) draft.startTask({ op: 'offer', asker, place, ...(ping && { ping }) });
}
