import type { CiRun, FollowUp, ForgeComment, Poll } from '../../model/pull-request.ts';
import { isThanks } from '../../text/thanks.ts';

// Which of a forge's runs and comments are news to a room. The poller asks too, so that it reads no log twice.

/** Any more stay on the forge until a later poll. */
export const MOST_WAITING = 10;

const APPROVAL =
  /\b(?:lgtm|sgtm|approved?|looks (?:good|great|fine)(?: to me)?|ship it|(?:nice|good|great) (?:work|job))\b|\+1\b/gi;

export function isNewFailure({ handledRuns, failures }: FollowUp, { id, state }: CiRun): boolean {
  return state === 'failed' && !handledRuns.includes(id) && !failures?.runs.some((run) => run.id === id);
}

export function isNewComment({ seen, seenUpTo = -Infinity }: FollowUp, { id, at }: ForgeComment): boolean {
  return at > seenUpTo && !seen.some((each) => each.id === id);
}

/** Sorts all of a pull request's comments. `since` is when the room opened. A stranger's text goes no further. */
export function sortComments(
  followUp: FollowUp,
  all: ForgeComment[],
  people: string[],
  since: number,
): Pick<Poll, 'comments' | 'earlier' | 'strangers'> {
  const logins = people.map((login) => login.toLowerCase());
  const isListed = ({ author }: ForgeComment): boolean => logins.includes(author.toLowerCase());
  const isFirstPoll = followUp.seenUpTo === undefined;
  // Forges count in whole seconds.
  const old = isFirstPoll ? all.filter(({ at }) => at <= since - 1000) : [];
  const upTo = old.reduce((latest, { at }) => Math.max(latest, at), 0);
  const fresh = all.filter((each) => each.at > upTo && isNewComment(followUp, each) && !asksNothing(each.text));
  return {
    comments: fresh.filter(isListed).slice(0, Math.max(0, MOST_WAITING - followUp.comments.length)),
    ...(isFirstPoll && { earlier: { comments: old.filter(isListed).slice(-MOST_WAITING), upTo } }),
    strangers: fresh
      .filter((each) => !isListed(each) && each.at > (followUp.strangers?.upTo ?? 0))
      .map(({ author, at }) => ({ author, at })),
  };
}

function asksNothing(text: string): boolean {
  if (text.length > 200 || text.includes('?')) return false;
  const rest = text.replace(APPROVAL, ' ');
  return /^[\s.,!]*$/.test(rest) || isThanks(rest);
}
