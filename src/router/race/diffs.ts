import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { TaskResult } from '../model/workspace-state.ts';
import type { Origin } from '../state.ts';
import { joinWithDots } from '../text/format.ts';
import { changeWords, leftOutWords, pathWords } from '../text/format-changes.ts';
import { postReply } from '../turns/posts.ts';
import { postPatch } from '../workspace/diff.ts';
import { attemptOf, inOrder, isUnderWay } from './state.ts';
import { flagWords, reasonOf, stageWords } from './words.ts';

export function startDiffs(draft: Draft, origin: Origin): void {
  const { race } = draft.state;
  const ready = race ? inOrder(race).filter((each) => !isUnderWay(each) && (each.report?.changes ?? each.reply)) : [];
  if (ready.length === 0) return draft.replyPrivately('No attempt has anything to show yet.');
  if (hasTask(draft.state, 'show-attempts')) return draft.replyPrivately('The diffs are on their way.');
  draft.startTask({ op: 'show-attempts', attempts: ready.map(({ n }) => n), ...origin });
}

/** Posts each attempt's reply and diff. They stay out of the transcript, which the agents read. */
export function postDiffs(draft: Draft, { place, shown }: TaskResult<'show-attempts'>): void {
  const { race } = draft.state;
  for (const { attempt: n, patch, reply } of shown) {
    const attempt = attemptOf(draft.state, n);
    if (!race || !attempt) continue;
    const { seat, report } = attempt;
    if (reply)
      postReply(draft, seat, place, { markdown: reply, footer: joinWithDots('its attempt', stageWords(attempt)) });
    const reason = reasonOf(race, attempt);
    const text = [
      joinWithDots(
        `${seat}'s attempt: ${stageWords(attempt)}`,
        patch && changeWords(patch.changes),
        flagWords(attempt, true),
      ),
      reason && `\nThe judge: “${reason}”`,
      patch?.cut && `\nThe diff is too long to post whole, and leaves out ${pathWords(patch.cut)}.`,
      leftOutWords(report?.leftOut ?? []),
    ];
    if (patch || !reply) postPatch(draft, place, patch?.body ?? '', text.filter(Boolean).join(''));
  }
}
