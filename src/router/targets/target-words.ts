import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import { count, joinWithDots } from '../text/format.ts';
import { changeWords, shortId } from '../text/format-changes.ts';
import { asOneLine, showInvisible } from '../text/invisible-characters.ts';
import type { ReviewTarget } from './review-target.ts';

const LONGEST_NAME = 120;

export function noteTarget(draft: Draft): void {
  const { choices, place } = draft.state;
  if (choices.review) addNote(draft, place, targetWords(choices.review));
}

export function tellAgentsOfTarget(draft: Draft): void {
  const { review } = draft.state.choices;
  if (review) draft.tellAgents(`${targetWords(review)}\nYour folder has the files of commit ${shortId(review.to)}.`);
}

export function targetWords({ name, to, range, changes, notes }: ReviewTarget): string {
  const commits = range
    ? `${count(range.commits, 'commit')} since it left ${nameWords(range.base)} (${shortId(range.from)}..${shortId(to)})`
    : `commit ${shortId(to)}`;
  const headline = joinWithDots(`Reviewing ${nameWords(name)}: ${commits}`, changeWords({ ...changes, paths: [] }));
  return [headline, ...notes].join('\n');
}

/** A name in a sentence. One with anything that a chat could take for markup is written as code. */
export function nameWords(name: string): string {
  return /^(?:[\p{L}\p{N}][\p{L}\p{N}./-]{0,119}|pull request #\d+)$/u.test(name) ? name : nameAsCode(name);
}

export function nameAsCode(name: string): string {
  const shown = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME).toWellFormed()}…` : name;
  return `\`${asOneLine(showInvisible(shown))}\``;
}
