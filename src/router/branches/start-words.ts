import type { RoomState } from '../state.ts';
import { shortId } from '../text/format-changes.ts';
import { FORK_NOT_PUSHED, startPointOf } from './start-point.ts';

/** Where the room's files come from, for its card. A room that started from the host's `HEAD` has no such words. */
export function startWords(state: RoomState): string | undefined {
  const { checkout } = state.work;
  const start = startPointOf(state);
  if (start?.kind === 'branch') return `on ${start.branch}`;
  if (start?.kind === 'commit') return `from ${shortId(start.commit)}`;
  const base = checkout ? checkout.base : start && (start.base ?? 'the default branch');
  return base && `from ${base}`;
}

/** What people should know of a room that starts on code from outside the team. */
export function untrustedWords({ choices: { start, pull } }: RoomState): string | undefined {
  if (!start?.untrusted) return undefined;
  const isFork = start.kind === 'commit' && start.fork;
  const lines = [
    pull && isFork && (pull.role === 'author' ? FORK_NOT_PUSHED : 'This pull request comes from a fork.'),
    pull && !isFork && "This pull request's author is not in the forge's `people`.",
    "This room's code is not trusted: `setup`, the check and hooks run only in the sandbox, `setup` gets no secret files, and agents load none of the repository's set-up.",
  ];
  return lines.filter(Boolean).join(' ');
}
