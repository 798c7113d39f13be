import { LOCAL } from '../../router/model/chat.ts';
import { count } from '../../router/text/format.ts';
import type { RoomSummary } from '../api-types.ts';

const STATUS: Record<RoomSummary['status'], string> = {
  working: 'Working',
  attention: 'Needs you',
  waiting: 'Waiting for an answer',
  paused: 'Paused',
  resting: 'Your turn',
  ended: 'Ended',
};

export function statusLabel({ status, speaking, race, openQuestions }: RoomSummary): string {
  // The result of a race that is decided asks nothing.
  const question = openQuestions.find(({ kind }) => kind !== 'attempts');
  if (question && (status === 'attention' || status === 'resting')) return question.label;
  if (status === 'working' && race?.stage === 'running') return `Racing ${count(race.attempts.length, 'attempt')}`;
  if (speaking.length > 1) return `${speaking.length} agents speaking`;
  return speaking[0] ? `${speaking[0].agent} is speaking` : STATUS[status];
}

/** The class that colours the room's dot. */
export function statusClass({ status, attention }: RoomSummary): string {
  return attention === 'failed' ? attention : status;
}

export function needsPerson({ status }: RoomSummary): boolean {
  return status === 'attention' || status === 'waiting';
}

export function platformLabel({ place: { platform } }: RoomSummary): string {
  return platform.charAt(0).toUpperCase() + platform.slice(1);
}

export function placeLabel(room: RoomSummary): string {
  const { platform, channel, thread } = room.place;
  return platform === LOCAL ? 'Local room' : `${platformLabel(room)} ${thread ? 'thread in ' : ''}${channel}`;
}

const today = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const earlier = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function timeLabel(at: string): string {
  const date = new Date(at);
  return (date.toDateString() === new Date().toDateString() ? today : earlier).format(date);
}
