import type { Draft } from '../draft.ts';
import { isOutsider, LOCAL, type Person } from '../model/chat.ts';
import type { Job } from '../model/job.ts';
import { hasPassed } from '../model/workspace-state.ts';
import { distinct, finishJob } from './job.ts';

/** Whoever asked is likely to be still there after less than this. */
const LONG_JOB_MS = 30_000;

/** What the post that closes a job says before its own words, and whom it pings. */
interface Closing {
  lead: string;
  ping: Person[];
}

/** Ends the job for a closing post of the caller's, which states the check's result and is for these people. */
export function closeJobFor(draft: Draft, people: Person[]): Closing {
  const { job } = draft.state;
  finishJob(draft);
  const waiting = job && isLong(draft, job) ? job.owners : [];
  return { lead: job?.summary === undefined ? '' : `${job.summary}\n`, ping: distinct([...people, ...waiting]) };
}

/** Ends a job that has nothing to commit or push. It gets a closing post only if there is more to say than the replies. */
export function closeJob(draft: Draft): void {
  const { job, work, floor } = draft.state;
  const checked = hasPassed(work) ? job?.notes.find(({ passed }) => passed)?.text : undefined;
  const lines = [job?.summary, checked].filter((line) => line !== undefined);
  const ping = job?.owners ?? [];
  finishJob(draft);
  if (floor.doneIn) {
    const text = [...lines, 'Finished. Write to go on, or end the room.'].join('\n');
    const question = draft.ask(floor.doneIn, { text, ping }, ['end']);
    return draft.changeFloor({ question, doneIn: null, rest: 'Finished' });
  }
  if (!job) return;
  if (lines.length > 0) return draft.postNotice(job.place, lines.join('\n'), { ping });
  const canPing = job.place.platform !== LOCAL && !ping.every(isOutsider);
  if (!canPing || !isLong(draft, job)) return;
  const post = unsentReply(draft);
  if (post === undefined) draft.postNotice(job.place, 'The agents have finished.', { ping });
  else draft.emit({ type: 'readdressed', post, ping });
}

function isLong({ now }: Draft, { since }: Job): boolean {
  return now - since >= LONG_JOB_MS;
}

/** The last reply, if it cannot be on its way yet: this decision has added it, or ended its wait for a checkpoint. */
function unsentReply({ state, events }: Draft): number | undefined {
  const reply = state.outbox.findLast((item) => item.op === 'post' && item.view.kind === 'reply');
  if (reply?.op !== 'post') return undefined;
  const isUnsent = events.some((event) =>
    event.type === 'owed' ? event.errand.id === reply.id : event.type === 'checkpointed' && event.turn === reply.turn,
  );
  return isUnsent ? reply.id : undefined;
}
