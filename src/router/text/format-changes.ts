import { type Changes, hasChanges, type LeftOut, type Paths } from '../model/workspace.ts';
import type { WorkspaceState } from '../model/workspace-state.ts';
import { knownPullState } from '../pull-requests/follow-up/state.ts';
import type { RoomState } from '../state.ts';
import { count, joinWithDots } from './format.ts';

/** So that a footer or a notice stays readable. */
const NAMES_IN_BRIEF = 5;
export const NO_CHANGE = 'no file changed';

export function changeWords({ files, added, removed, unheld, moved, deleted }: Changes): string {
  return joinWithDots(
    (files > 0 || !(unheld || moved || deleted)) && `${count(files, 'file')} +${added} −${removed}`,
    moved && `moved ignored files to ${pathWords(moved, 2)}`,
    deleted && `deleted the ignored ${pathWords(deleted, 2)}, which undo cannot put back`,
    unheld && `changed ${pathWords(unheld, 2)}, which undo cannot put back`,
  );
}

/** The room's own changes in a commit or a push. A merge may have none, and "0 files" would say that it brings nothing. */
export function ownChangeWords(changes: Changes): string | false {
  return hasChanges(changes) && changeWords(changes);
}

/** What a turn changed, for its footer. */
export function turnWords(changes: Changes | undefined): string {
  if (!changes) return 'its changes are not known';
  return hasChanges(changes) ? changeWords(changes) : NO_CHANGE;
}

export function pathWords({ files, paths }: Paths, most = paths.length): string {
  const shown = paths.slice(0, most);
  const more = files > shown.length ? ` and ${files - shown.length} more` : '';
  return `${shown.map((path) => JSON.stringify(path)).join(', ')}${more}`;
}

export function changedFileWords(changes: Changes): string {
  return [changes, changes.unheld].flatMap((paths) => (paths?.files ? pathWords(paths) : [])).join(', ');
}

const WHY_LEFT_OUT: Record<LeftOut['why'], string> = {
  large: 'Left out, as too large',
  unreadable: 'Left out, as git cannot read or hold it',
  repository: 'Left out, as a submodule or a repository of its own',
  many: 'Left out, as too many new files at once, unless `git add` stages them',
  ignored: 'Left out, as git ignored it before, unless `git add` stages it',
  setup: 'Left out, as it would carry what `setup` wrote, unless someone commits and pushes it by hand',
  hidden: 'Not shown, as git ignores it or what was moved there',
  flagged: "Left out, as git's index marks it skip-worktree or assume-unchanged",
  unsure: 'Left out, as it may have been changed while no agent ran',
  edited: 'Changed since by someone else, whose lines are not shown',
};

/** A line for each reason, each with a line break before it. */
export function leftOutWords(leftOut: LeftOut[]): string {
  return leftOut.map((paths) => `\n${WHY_LEFT_OUT[paths.why]}: ${pathWords(paths, NAMES_IN_BRIEF)}.`).join('');
}

export function versionWords(version: string | undefined): string {
  if (version === undefined) return 'the files as they were';
  return isVersionId(version) ? `version ${shortId(version)}` : version;
}

/** Files that could not be read have a few words for a version. */
export function isVersionId(version: string): boolean {
  return /^[0-9a-f]+$/.test(version);
}

export function shortId(id: string): string {
  return id.slice(0, 7);
}

/** The check's last result, and whether it is still about the current files. */
export function checkWords(work: WorkspaceState, check: string | undefined): string | false {
  const { checked, version, author, ownEdits, checkout } = work;
  const hookOnly = check === undefined && checkout?.hooks?.includes('pre-commit') === true;
  if (!checked) return (hookOnly || check !== undefined) && (author ?? ownEdits) !== undefined && 'not checked';
  const result = `${hookOnly ? 'pre-commit hook' : 'check'} ${checked.passed ? 'passed' : 'FAILED'} on ${versionWords(checked.version)}`;
  return checked.version === version ? result : `${result}, files changed since`;
}

export function pullWords(state: RoomState): string | false {
  const { pull, sending } = state.work;
  if (sending) return sending.plan.kind === 'open' ? 'opening a pull request' : `pushing to #${sending.plan.number}`;
  if (!pull) return false;
  const known = knownPullState(state);
  if (known === undefined) return `pull request #${pull.number}: ${pull.url}`;
  return `#${pull.number} ${known === 'open' ? 'is' : 'was'} ${known}: ${pull.url}`;
}

/** With no `check`, only the hook runs, and people must not take that for their tests. */
export function checkName(check: string | undefined): string {
  return check === undefined ? 'The pre-commit hook' : 'The check';
}

export function deliveryWords({ delivery }: WorkspaceState): string | false {
  return delivery !== undefined && delivery.stage !== 'changed' && `${delivery.stage} ${shortId(delivery.commit)}`;
}
