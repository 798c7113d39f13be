import type { RoomState } from './state.ts';

/**
 * Moves a room's times with the wall clock, so that the waits and durations that they measure stay as they were. A step
 * forward may be a sleep, which people live through: the room then goes idle, but does not close.
 */
export function withClockStep(state: RoomState, ms: number): RoomState {
  const { activeAt, earlierMs, requests, turns, job } = state;
  return {
    ...state,
    activeAt: activeAt + Math.min(ms, 0),
    awakeAt: quietSince(state) + ms,
    earlierMs: earlierMs - ms,
    ...(job && { job: { ...job, since: job.since + ms } }),
    requests: requests.map((request) => ({ ...request, deadline: request.deadline + ms })),
    turns: turns.map(({ notBefore, ...turn }) => ({
      ...turn,
      startedAt: turn.startedAt + ms,
      ...(notBefore !== undefined && { notBefore: notBefore + ms }),
    })),
  };
}

/** From when the time to closing counts. */
export function quietSince({ activeAt, awakeAt = activeAt }: RoomState): number {
  return Math.max(activeAt, awakeAt);
}
