import type { Draft } from '../draft.ts';
import { findLiterals } from '../text/code-and-quotes.ts';
import { isWrittenFromReply, runningFlow } from './flow.ts';

/** Takes the verdict and the output from a step's reply. Call it before the reply enters the transcript. */
export function recordStepReply(draft: Draft, seat: string, text: string): void {
  const running = runningFlow(draft.state);
  if (!running) return;
  const { step, progress, loop } = running;
  const { approvals = [], unwritten, blindAt = draft.state.entries } = progress;
  const together = step.seats.length > 1;
  const marker = loop?.until?.step === progress.step ? loop.until.marker : undefined;
  // A step that is taken again asks its reviewers again, and only the last verdict counts.
  const others = approvals.filter((each) => each !== seat);
  draft.changeFlow({
    ...(marker !== undefined && { approvals: isVerdict(text, marker) ? [...others, seat] : others }),
    ...(together && { blindAt }),
    ...(isWrittenFromReply(step) && {
      unwritten: together ? `${unwritten ?? ''}# ${seat}\n\n${text}\n\n` : `${text}\n`,
    }),
  });
}

/** A verdict counts only as the whole of the last line, and like a marker not in a code block or a quote. */
export function isVerdict(reply: string, marker: string): boolean {
  const text = reply.trimEnd();
  const start = text.lastIndexOf('\n') + 1;
  if (text.length - start > marker.length * 2 + 40 || plain(text.slice(start)) !== plain(marker)) return false;
  return !findLiterals(text, 'markdown').some(
    (literal) => literal.end > start && (!literal.inline || literal.start < start),
  );
}

function plain(line: string): string {
  return line
    .replace(/^ {0,3}#+ |[\s*_`\\]/g, '')
    .replace(/[.!]+$/, '')
    .toLowerCase();
}
