import type { Paths } from '../model/workspace.ts';
import { remoteBranchOf } from '../pull-requests/goal.ts';
import type { RoomState } from '../state.ts';
import { count } from '../text/format.ts';
import { shortId } from '../text/format-changes.ts';
import { withoutUnseen } from '../text/without-unseen.ts';
import { cleanMessage, cutTo } from './clean-text.ts';
import { LONGEST_TEXT } from './commit-text.ts';

const LONGEST_SUBJECT = 72;
const PATHS_NAMED = 20;

export function mergeSubject(state: RoomState, merges: string[]): string | undefined {
  if (merges.length === 0) return undefined;
  const names = merges.map((id) => state.work.incoming?.find(({ commit }) => commit === id)?.name ?? shortId(id));
  return cleanMessage(`Merge ${names.join(', ')} into ${remoteBranchOf(state)}`);
}

export function publicPath(path: string): string {
  return withoutUnseen(path).replace(/\s+/g, ' ');
}

/** The message of a commit that no agent has described. It says only what git knows. */
export function plainMessage({ files, paths }: Paths): string {
  const names = paths.slice(0, PATHS_NAMED).map(publicPath);
  const named = `Update ${names.join(', ')}`;
  if (files > 0 && names.length === files && named.length <= LONGEST_SUBJECT) return cleanMessage(named);
  const rest = files > names.length ? [`and ${files - names.length} more`] : [];
  const list = [...names, ...rest].map((name) => `- ${name}`).join('\n');
  return cutTo(cleanMessage(`Update ${files > 0 ? count(files, 'file') : 'files'}\n${list}`), LONGEST_TEXT);
}
