import type { CiRun, FollowUp, ForgeComment, Poll, PolledComment } from '../../model/pull-request.ts';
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
): Pick<Poll, 'comments' | 'edited' | 'withdrawn' | 'earlier' | 'strangers'> {
  const logins = people.map((login) => login.toLowerCase());
  const isListed = ({ author }: ForgeComment): boolean => logins.includes(author.toLowerCase());
  const isFirstPoll = followUp.seenUpTo === undefined;
  // Forges count in whole seconds.
  const old = isFirstPoll ? all.filter(({ at }) => at <= since - 1000) : [];
  const upTo = old.reduce((latest, { at }) => Math.max(latest, at), 0);
  const fresh = all.filter((each) => each.at > upTo && isNewComment(followUp, each) && !asksNothing(each.text));
  const asking = all.filter((each) => isListed(each) && !asksNothing(each.text));
  const digests = new Map(followUp.seen.map(({ id, digest }) => [id, digest]));
  const isEdited = ({ id, text }: ForgeComment): boolean =>
    digests.get(id) !== undefined && digests.get(id) !== digestOf(text);
  return {
    comments: fresh
      .filter(isListed)
      .slice(0, Math.max(0, MOST_WAITING - followUp.comments.length))
      .map(withDigest),
    edited: asking.filter(isEdited).slice(0, MOST_WAITING).map(withDigest),
    withdrawn: followUp.comments.map(({ id }) => id).filter((id) => !asking.some((each) => each.id === id)),
    ...(isFirstPoll && { earlier: { comments: old.filter(isListed).slice(-MOST_WAITING), upTo } }),
    strangers: fresh
      .filter((each) => !isListed(each) && each.at > (followUp.strangers?.upTo ?? 0))
      .map(({ author, at }) => ({ author, at })),
  };
}

function withDigest(comment: ForgeComment): PolledComment {
  return { ...comment, digest: digestOf(comment.text) };
}

/** FNV-1a. It only has to tell an edit, and not every forge dates those. */
function digestOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let n = 0; n < text.length; n++) hash = Math.imul(hash ^ text.charCodeAt(n), 0x01000193);
  return hash >>> 0;
}

function asksNothing(text: string): boolean {
  if (text.length > 200 || text.includes('?')) return false;
  const rest = text.replace(APPROVAL, ' ');
  return /^[\s.,!]*$/.test(rest) || isThanks(rest);
}
