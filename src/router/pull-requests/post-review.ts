import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { closeReviewQuestion } from '../findings/close-review-question.ts';
import { NO_FINDINGS } from '../findings/finding.ts';
import { findingsOf } from '../findings/view.ts';
import { gapWords } from '../findings/words.ts';
import type { Click } from '../model/buttons.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { recordClosing } from '../questions/record-closing.ts';
import { placeOfPost } from '../state.ts';
import { fingerprint } from '../text/card.ts';
import { count } from '../text/format.ts';
import { shortId } from '../text/format-changes.ts';
import { type ReviewText, reviewToPost, reviewWords } from './review-text.ts';

/**
 * Keeps the Post review question true: closes one that shows another review than would now be posted, and asks wherever
 * people have the list before them. Every decision ends with this.
 */
export function offerReview(draft: Draft): void {
  const { work, flow, open } = draft.state;
  if (!work.findings || !flow || hasTask(draft.state, 'review')) return;
  const review = reviewToPost(draft.state);
  if (review && work.reviewOffer?.seal === fingerprint(review)) return;
  closeReviewQuestion(draft, work.pull?.state === 'open' ? 'the findings have changed since' : 'it is no longer open');
  if (!review || !open || !(flow.gate ?? flow.outcome)) return;
  const { pull, commit, comments } = review;
  const view = findingsOf(draft.state);
  const lines = [
    `Post this review of ${shortId(commit)} on ${work.pull?.url}? It neither approves nor rejects.`,
    ...(comments.length > 0 ? ['A comment on a line outside the diff goes into the body.'] : []),
    ...(view ? gapWords(view) : []),
  ];
  const message = { title: `Review for #${pull}`, text: lines.join('\n'), code: reviewWords(review) };
  const buttons = [draft.button('Post review', 'review', draft.nextPost), draft.button('End', 'end')];
  const post = draft.post(flow.place, { kind: 'question', ...message, buttons }, { keep: true });
  draft.changeWork({ reviewOffer: { post, seal: fingerprint(review) } });
}

export function onPostReviewClick(draft: Draft, { ref, by: asker }: Click): boolean {
  const { work, id } = draft.state;
  const review = reviewToPost(draft.state);
  const offer = work.reviewOffer;
  if (!review || !offer || offer.post !== ref || offer.seal !== fingerprint(review)) return false;
  draft.changeWork({ reviewOffer: null });
  // A try that failed may have arrived, so the same review keeps its key.
  const key = `review-${id}-${offer.seal}`;
  draft.startTask({ op: 'review', post: ref, key, review, asker, place: placeOfPost(draft.state, ref) });
  return true;
}

export function onReviewPosted(draft: Draft, { post, asker, review, url, inBody }: TaskResult<'review'>): void {
  const findings = draft.state.work.findings ?? NO_FINDINGS;
  const list = findings.list.map((each) => (review.findings.includes(each.number) ? { ...each, posted: true } : each));
  draft.changeWork({ findings: { ...findings, list, posted: [...(findings.posted ?? []), url] } });
  draft.settle(post, `${asker.name} posted the review on #${review.pull}: ${placementWords(review, inBody)}. ${url}`);
}

/** The end of the decision asks again. */
export function onReviewFailed(draft: Draft, { post, asker, place }: WorkspaceTask<'review'>, problem: string): void {
  recordClosing(draft, post, { outcome: 'failed', reason: problem });
  draft.settle(post, `${asker.name} asked to post the review · that failed`);
  draft.postNotice(place, `Posting the review failed. ${problem}`, { ping: [asker] });
}

function placementWords({ findings, comments }: ReviewText, outsideDiff: number): string {
  if (findings.length === 0) return 'no findings';
  const onLines = comments.length - outsideDiff;
  const inBody = findings.length - onLines;
  const parts = [
    onLines > 0 && count(onLines, 'line comment'),
    inBody > 0 && `${count(inBody, 'finding')} in its body`,
  ];
  return parts.filter(Boolean).join(', and ');
}
