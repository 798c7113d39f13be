import type { Changes, LeftOut, Paths } from '../model/workspace.ts';

/** What an attempt has changed since it began, as a commit would have it. */
export interface AttemptReport {
  version: string;
  changes?: Changes;
  leftOut: LeftOut[];
  /** Existing tests in which it has changed, removed or switched off something. */
  changedTests?: Paths;
  /** Files that the check's command names, or that set up its runner, which it has added, changed or removed. */
  changedCheck?: Paths;
  /** All that `checkOriginals` would put back: those, and test files that it has only added to. */
  replaced?: Paths;
}
