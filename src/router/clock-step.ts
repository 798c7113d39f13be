import type { OpenInquiry } from './model/open-inquiry.ts';
import type { RoomState } from './state.ts';

/**
 * Moves a room's times with the wall clock, so that the waits and durations that they measure stay as they were. A step
 * forward may be a sleep, which people live through: the room then goes idle, but does not close.
 */
export function withClockStep(state: RoomState, ms: number): RoomState {
  const { activeAt, earlierMs, requests, inquiries, turns, job } = state;
  return {
    ...state,
    activeAt: activeAt + Math.min(ms, 0),
    awakeAt: quietSince(state) + ms,
    earlierMs: earlierMs - ms,
    ...(job && { job: { ...job, since: job.since + ms } }),
    requests: requests.map((request) => ({ ...request, deadline: request.deadline + ms })),
    ...(inquiries && { inquiries: inquiries.map((open) => withStep(open, ms)) }),
    turns: turns.map(({ notBefore, ...turn }) => ({
      ...turn,
      startedAt: turn.startedAt + ms,
      ...(notBefore !== undefined && { notBefore: notBefore + ms }),
    })),
  };
}

function withStep({ stage, askedAt, shownAt, ...open }: OpenInquiry, ms: number): OpenInquiry {
  // After a sleep, a message is older than the clock's step, and still answers.
  const back = Math.min(ms, 0);
  return {
    ...open,
    stage: stage.kind === 'waiting' ? { ...stage, deadline: stage.deadline + ms } : stage,
    askedAt: askedAt + back,
    ...(shownAt !== undefined && { shownAt: shownAt + back }),
  };
}

/** From when the time to closing counts. */
export function quietSince({ activeAt, awakeAt = activeAt }: RoomState): number {
  return Math.max(activeAt, awakeAt);
}
