import type { RoomState } from '../state.ts';

/** All that the check runs, as people and agents are shown it: the repository's pre-commit hook, then the workspace's `check`. */
export function checkCommand(state: RoomState): string | undefined {
  const hook = hasPreCommitHook(state) && 'git hook run pre-commit';
  return [hook, state.settings.check].filter(Boolean).join(' && ') || undefined;
}

export function hasPreCommitHook({ work, race }: RoomState): boolean {
  // A race may be ahead of the room's own folder.
  const checkout = work.checkout ?? race?.attempts.find((attempt) => attempt.checkout)?.checkout;
  return checkout?.hooks?.includes('pre-commit') === true;
}

export function hasMessageHooks({ work }: RoomState): boolean {
  return work.checkout?.hooks?.some((hook) => hook !== 'pre-commit') === true;
}
