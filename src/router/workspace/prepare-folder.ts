import { hasTask } from '../activity.ts';
import { untrustedWords } from '../branches/start-words.ts';
import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import type { TaskResult } from '../model/workspace-state.ts';

/** Starts the task that prepares the room's folder, unless that is ready. Returns whether there is anything to wait for. */
export function prepareFolder(draft: Draft): boolean {
  const { settings, work } = draft.state;
  if (work.prepared || (settings.workspace ?? settings.folder) === undefined) return false;
  if (!hasTask(draft.state, 'prepare')) draft.startTask({ op: 'prepare' });
  return true;
}

/** Starts the task that makes a missing worktree again. Returns false if that has been tried, and failed. */
export function remakeFolder(draft: Draft): boolean {
  const { open, work } = draft.state;
  if (!open || !(work.prepared || hasTask(draft.state, 'prepare'))) return false;
  draft.changeWork({ prepared: null });
  return prepareFolder(draft);
}

export function onPrepared(draft: Draft, { checkout, notes }: TaskResult<'prepare'>): void {
  const { settings, work, place } = draft.state;
  if (settings.worktree === true && !checkout.git && !work.checkout)
    addNote(
      draft,
      place,
      `Workspace ${settings.workspace} is not a git repository, so this room works in it directly, with no branch, diff or undo.`,
    );
  if (settings.worktree === 'auto' && checkout.git && checkout.branch === undefined && !work.checkout)
    addNote(
      draft,
      place,
      `Nothing in workspace ${settings.workspace} is committed yet, so this room works in it directly, with no branch.`,
    );
  const untrusted = !work.checkout && untrustedWords(draft.state);
  for (const note of untrusted ? [untrusted, ...notes] : notes) {
    addNote(draft, place, note);
    draft.tellAgents(note);
  }
  draft.changeWork({ checkout, prepared: draft.state.open || null });
}

export function onFolderShared(draft: Draft): void {
  const { work, settings, place } = draft.state;
  if (work.shared) return;
  draft.changeWork({ shared: true });
  const text = 'Another open room works in this same folder, so their changes can collide.';
  const fix = settings.worktree === false ? ' Without `worktree: false` in the config, each room gets its own.' : '';
  addNote(draft, place, work.checkout?.git ? `${text} One turn writes at a time.${fix}` : text);
  draft.tellAgents(`${text} Read a file again before you change it, and leave changes that are not yours.`);
}

/** Returns false, after saying why in private, if the room's changes are not tracked. */
export function requireGit(draft: Draft): boolean {
  const { work, settings } = draft.state;
  if (work.checkout?.git) {
    prepareFolder(draft);
    return true;
  }
  const untouched = !work.checkout && (settings.workspace ?? settings.folder) !== undefined;
  draft.replyPrivately(
    untouched
      ? 'No agent has had a turn yet, so nothing has changed.'
      : "This room's folder is not a git repository, or git cannot be used there, so its changes are not tracked.",
  );
  return false;
}
