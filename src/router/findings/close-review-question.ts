import type { Draft } from '../draft.ts';

/** Closes the Post review question unanswered. */
export function closeReviewQuestion(draft: Draft, reason: string): void {
  const { reviewOffer, pull } = draft.state.work;
  if (!reviewOffer) return;
  draft.settle(reviewOffer.post, `Offered to post a review on #${pull?.number} · ${reason}`);
  draft.changeWork({ reviewOffer: null });
}
