import type { Draft } from '../draft.ts';
import { recordFindings } from '../findings/record.ts';
import { addNote } from '../jobs/job.ts';
import type { Call } from '../state.ts';
import { joinWithDots } from '../text/format.ts';
import { postReply } from '../turns/posts.ts';
import { isAskingVerdict, isWrittenFromReply, markerOf, runningFlow } from './flow.ts';
import { isUnclearVerdict, isVerdict, NOT_APPROVED } from './verdict-line.ts';

/** How much of a review's end is kept to remind its author of it. */
const LONGEST_REMINDER = 10_000;

interface StepReply {
  call: Call;
  turn: number;
  text: string;
  footer: string;
}

/** Takes the verdict, the findings and the output from a step's reply. Call it before the reply enters the transcript. */
export function recordStepReply(draft: Draft, seat: string, text: string): void {
  const running = runningFlow(draft.state);
  if (!running) return;
  const { step, progress } = running;
  const { unwritten, blindAt = draft.state.entries } = progress;
  const together = step.seats.length > 1;
  const marker = markerOf(running);
  if (marker !== undefined) {
    const reviews = (progress.unclear?.reviews ?? []).filter((review) => review.seat !== seat);
    if (isUnclearVerdict(text, marker))
      reviews.push({ seat, ...(together && { text: text.slice(-LONGEST_REMINDER) }) });
    draft.changeFlow({ unclear: reviews.length > 0 ? { reviews, asked: false } : undefined });
    recordApproval(draft, seat, isVerdict(text, marker));
  }
  draft.changeFlow({
    ...(together && { blindAt }),
    ...(isWrittenFromReply(step) && {
      unwritten: together ? `${unwritten ?? ''}# ${seat}\n\n${text}\n\n` : `${text}\n`,
    }),
  });
  recordFindings(draft, step, seat, text, marker !== undefined && isVerdict(text, marker));
}

/**
 * Takes a reviewer's answer to the question for its bare verdict, and returns false for any other reply. The answer is
 * posted only if it says more than was asked for, and then as an aside, since it does not replace the review.
 */
export function takeBareVerdict(draft: Draft, { call, turn, text, footer }: StepReply): boolean {
  const running = call.step ? runningFlow(draft.state) : undefined;
  const marker = running && markerOf(running);
  if (!running || marker === undefined || !isAskingVerdict(running.progress)) return false;
  const { seat, place } = call;
  const approves = isVerdict(text, marker);
  const reviews = (running.progress.unclear?.reviews ?? []).filter((review) => review.seat !== seat);
  draft.changeFlow({ unclear: { reviews, asked: true } });
  recordApproval(draft, seat, approves);

  const isBare = text === '' || (!text.includes('\n') && (approves || isVerdict(text, NOT_APPROVED)));
  if (!isBare) {
    draft.addEntry({ at: draft.now, from: 'agent', name: seat, text, turn, aside: true });
    postReply(draft, seat, place, { markdown: text, footer: joinWithDots('asked for the bare verdict', footer) }, turn);
  }
  const outcome = `${seat} was asked for the bare verdict, and ${approves ? 'approved' : 'did not approve'}.`;
  draft.tellAgents(outcome);
  if (!approves) addNote(draft, place, outcome);
  return true;
}

/** A step that is taken again asks its reviewers again, and only the last verdict counts. */
function recordApproval(draft: Draft, seat: string, approves: boolean): void {
  const others = (draft.state.flow?.approvals ?? []).filter((each) => each !== seat);
  draft.changeFlow({ approvals: approves ? [...others, seat] : others });
}
