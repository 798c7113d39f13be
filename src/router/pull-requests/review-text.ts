import { isInFolder } from '../findings/read-location.ts';
import { type FindingView, isUnsettled, viewOf } from '../findings/view.ts';
import { claimsOf, locationWords } from '../findings/words.ts';
import type { RoomState } from '../state.ts';
import { closingNothing } from '../text/forge-text.ts';
import { count } from '../text/format.ts';
import { shortId } from '../text/format-changes.ts';

/** A forge cuts a body at 65,000 characters, and every comment may end up there. */
const LONGEST_REVIEW = 45_000;

/** What Post review sends. It is masked, and its mentions are disarmed, on the way. */
export interface ReviewText {
  /** The pull request's number. */
  pull: number;
  commit: string;
  /** The review's body. */
  text: string;
  comments: { path: string; line: number; text: string }[];
  /** The numbers of the findings in it. */
  findings: number[];
}

/** The review that the room could post now: the findings that are neither settled nor posted, or that there are none. */
export function reviewToPost({ work, choices }: RoomState): ReviewText | undefined {
  const { pull, findings } = work;
  const commit = choices.review?.to;
  if (pull?.state !== 'open' || !findings || commit === undefined) return undefined;
  const waiting = findings.list
    // The lines of files that have changed since are not the commit's.
    .map((finding) => viewOf(finding.onCommit ? finding : { ...finding, line: undefined }, work))
    .filter((item) => isUnsettled(item) && !item.posted);
  // What does not fit is offered once this has been posted.
  let length = 0;
  const items = waiting.filter((item) => (length += findingText(item, true).length) <= LONGEST_REVIEW);
  const isClean = findings.list.length === 0 && findings.readings.every(({ result }) => result === 'none');
  if (items.length === 0 && !(isClean && !findings.posted)) return undefined;

  const comments = items.flatMap((item) =>
    isOnLine(item) ? { path: item.file, line: item.line, text: findingText(item, item.endLine !== undefined) } : [],
  );
  const reviewers = new Set([
    ...findings.readings.filter(({ result }) => result !== 'unreadable').map(({ seat }) => seat),
    ...items.flatMap(({ foundBy }) => foundBy),
  ]);
  const found = isClean ? 'no findings' : count(items.length, findings.posted ? 'more finding' : 'finding');
  const opening = `Review of ${shortId(commit)} by the agents ${[...reviewers].join(', ')}, through Roomful: ${found}.`;
  const rest = items.filter((item) => !isOnLine(item)).map((item) => findingText(item, true));
  const text = [opening, ...rest].join('\n\n');
  return { pull: pull.number, commit, text, comments, findings: items.map(({ number }) => number) };
}

/** The whole review, for its question. */
export function reviewWords({ text, comments }: ReviewText): string {
  const parts = [`Body:\n${text}`, ...comments.map((each) => `On ${each.path}:${each.line}:\n${each.text}`)];
  return parts.map((part) => part.replace(/\n(?!\n)/g, '\n   ')).join('\n\n');
}

function isOnLine(item: FindingView): item is FindingView & { file: string; line: number } {
  return item.file !== undefined && item.line !== undefined && isInFolder(item.file);
}

function findingText(item: FindingView, withLocation: boolean): string {
  const { severity, status, file } = item;
  // A path outside the repository would tell of the host's folders.
  const where = locationWords(
    file === undefined || isInFolder(file) ? item : { ...item, file: file.split('/').at(-1) },
  );
  const head = `**${severity}${status === 'disputed' ? ', disputed' : ''}**${withLocation && where ? ` \`${where}\`` : ''}`;
  const claims = claimsOf(item).map(({ claim, agents }) => `${claim} (${agents.join(', ')})`);
  return closingNothing(`${head} ${claims.join('\n\n')}`);
}
