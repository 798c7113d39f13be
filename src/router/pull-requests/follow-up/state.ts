import type { Draft } from '../../draft.ts';
import type { FollowUp, FollowUpRound, RoomPullRequest } from '../../model/pull-request.ts';
import type { RoomState } from '../../state.ts';

export type FollowedPull = RoomPullRequest & { followUp: FollowUp };

/** The pull request that the room follows. A closed one is followed while the room is open, as it may be reopened. */
export function followedPull({ open, work: { pull } }: RoomState): FollowedPull | undefined {
  if (!open || !pull?.followUp || pull.state === 'merged') return undefined;
  return { ...pull, followUp: pull.followUp };
}

export function followUpOf({ work }: RoomState): FollowUp | undefined {
  return work.pull?.followUp;
}

/** A room that has ended, or only reviews, does not poll. So it cannot know that its pull request is still open. */
export function knownPullState({ open, work: { pull } }: RoomState): RoomPullRequest['state'] | undefined {
  return pull?.state === 'open' && (!open || pull.role === 'reviewer') ? undefined : pull?.state;
}

/** Whether the room must stay open for its pull request. */
export function awaitsMerge(state: RoomState): boolean {
  const pull = followedPull(state);
  return pull?.state === 'open' && pull.followUp.trouble !== 'config';
}

/** Whether the room has work that the remote lacks. */
export function hasUnpushedWork({ work: { delivery } }: RoomState): boolean {
  return delivery !== undefined && delivery.stage !== 'pushed';
}

/** `undefined` clears a field. */
export function changeFollowUp(draft: Draft, change: Partial<FollowUp>): void {
  const { pull } = draft.state.work;
  if (pull?.followUp) draft.changeWork({ pull: { ...pull, followUp: asStored({ ...pull.followUp, ...change }) } });
}

export function changeRound(draft: Draft, change: Partial<FollowUpRound>): void {
  const round = followUpOf(draft.state)?.round;
  if (round) changeFollowUp(draft, { round: { ...round, ...change } });
}

/** Without the cleared fields, so that the state in memory equals a replay of the log. */
function asStored(followUp: FollowUp): FollowUp {
  return JSON.parse(JSON.stringify(followUp)) as FollowUp;
}
