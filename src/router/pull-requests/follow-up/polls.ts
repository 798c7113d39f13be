import type { Draft } from '../../draft.ts';
import { addNote } from '../../jobs/job.ts';
import type { CiRun, FollowUp, Poll, PolledComment, PollResult, PollTrouble } from '../../model/pull-request.ts';
import { count } from '../../text/format.ts';
import { addComment, nameWords } from './entries.ts';
import { isNewComment, isNewFailure, MOST_WAITING } from './news.ts';
import { changeFollowUp, type FollowedPull, followedPull, followUpOf } from './state.ts';

/** How long a failure waits for the commit's other runs, so that they make one turn. */
const SIBLING_WAIT_MS = 60_000;
/** A forge may show the earlier head for a moment after a push. */
const HEAD_LAG_MS = 2 * 60_000;
const STRANGER_NOTE_EVERY_MS = 60 * 60_000;
const SEEN_KEPT = 200;
const NAMES_KEPT = 10;

/** Takes in what the poller has found. Where nothing is new, nothing changes. */
export function onPolled(draft: Draft, result: PollResult): void {
  const pull = followedPull(draft.state);
  if (pull?.number !== result.number) return;
  if ('found' in result) return onFound(draft, pull, result.found);
  if ('trouble' in result) return onTrouble(draft, pull, result.trouble);
  const { unsent } = pull.followUp;
  if (!unsent.some(({ to }) => to === result.answered)) return;
  changeFollowUp(draft, { unsent: unsent.filter(({ to }) => to !== result.answered) });
  if (result.refusal !== undefined)
    addNote(draft, draft.state.place, `An answer could not be posted on #${pull.number}. ${result.refusal}`);
}

function onTrouble(draft: Draft, { number, followUp }: FollowedPull, { kind, problem }: PollTrouble): void {
  // An outage in between must not make the room say the same thing twice.
  const passes = kind === 'down' || kind === 'rate-limit';
  if (followUp.trouble === kind || (followUp.trouble !== undefined && passes)) return;
  changeFollowUp(draft, { trouble: kind });
  const then = 'Roomful keeps trying, and then catches up on what it missed.';
  draft.postNotice(draft.state.place, `#${number} cannot be followed for now. ${problem} ${then}`);
}

function onFound(draft: Draft, pull: FollowedPull, found: Poll): void {
  const { number, followUp } = pull;
  const { state, base } = found.pull;
  const { place } = draft.state;
  draft.changeWork({ pull: { ...pull, state, base } });
  changeFollowUp(draft, { trouble: undefined });
  if (state !== 'open') return;
  if (followUp.over) addNote(draft, place, `#${number} has been reopened, and is followed again.`);
  else if (followUp.trouble) addNote(draft, place, `#${number} is followed again.`);
  changeFollowUp(draft, { over: undefined });
  noteOtherRoom(draft, pull, found.elsewhere === true);
  takeRuns(draft, pull, found);
  takeComments(draft, pull, found);
  noteStrangers(draft, pull, found.strangers);
  haltIfBarred(draft, number, found.barred === true);
}

function takeRuns(draft: Draft, { followUp, fork }: FollowedPull, { pull: { commit }, runs, elsewhere }: Poll): void {
  const { pushed, head } = followUp;
  if (commit === pushed?.over && Math.abs(draft.now - pushed.at) < HEAD_LAG_MS) return;
  const known: FollowUp = head?.commit === commit ? followUp : { ...followUp, failures: undefined, handledRuns: [] };
  const failed = runs.filter(({ state }) => state === 'failed');
  // A run that has been started again since is no longer a failure.
  const kept = known.failures?.runs.filter(({ id }) => failed.some((run) => run.id === id)) ?? [];
  const waiting = [...kept, ...failed.filter((run) => isNewFailure(known, run))].slice(0, MOST_WAITING);
  const since = known.failures?.since ?? draft.now;
  const ready = !runs.some(({ state }) => state === 'running') || Math.abs(draft.now - since) >= SIBLING_WAIT_MS;
  const ids = failed.map(({ id }) => id);
  const unknown = runs.find(({ state }) => state === 'unknown')?.summary;
  changeFollowUp(draft, {
    head: { commit, ci: overallState(runs), failed: failed.slice(0, NAMES_KEPT).map(({ name }) => name), unknown },
    failures: waiting.length > 0 && !fork && !elsewhere ? { runs: waiting, since, ready } : undefined,
    handledRuns: known.handledRuns.filter((id) => ids.includes(id)),
  });
}

function overallState(runs: CiRun[]): CiRun['state'] | undefined {
  return (['failed', 'running', 'unknown', 'passed'] as const).find((state) => runs.some((run) => run.state === state));
}

function takeComments(draft: Draft, { number, followUp, fork }: FollowedPull, found: Poll): void {
  const { comments, edited = [], withdrawn = [], earlier, elsewhere } = found;
  const first = followUp.seenUpTo === undefined ? earlier : undefined;
  for (const comment of first?.comments ?? []) addComment(draft, `An earlier comment on #${number}`, comment);
  // Nothing can be pushed to a fork.
  const fresh = fork ? [] : comments.filter((comment) => isNewComment(followUp, comment));
  // A turn may have taken one while the poll ran.
  const waits = (id: string): boolean => followUp.comments.some((each) => each.id === id);
  const stays = ({ id }: { id: string }): boolean => !(withdrawn.includes(id) && waits(id));
  const editOf = (id: string): PolledComment | undefined => edited.find((each) => each.id === id);
  const known = followUp.seen.filter(stays).map((each) => {
    const edit = editOf(each.id);
    return edit ? { ...each, digest: waits(each.id) ? edit.digest : undefined } : each;
  });
  const seen = [...known, ...fresh.map(({ id, at, digest }) => ({ id, at, ...(!elsewhere && { digest }) }))];
  seen.sort((a, b) => a.at - b.at);
  changeFollowUp(draft, {
    comments: [...followUp.comments.filter(stays).map((each) => editOf(each.id) ?? each), ...(elsewhere ? [] : fresh)],
    seen: seen.slice(-SEEN_KEPT),
    seenUpTo: seen.at(-SEEN_KEPT - 1)?.at ?? followUp.seenUpTo ?? first?.upTo,
  });
  const late = edited.filter(({ id }) => !waits(id));
  if (late.length === 0) return;
  const which = `${count(late.length, 'comment')} by ${nameWords(late.map(({ author }) => author))}`;
  const text = `Edited on #${number} after an agent read it: ${which}. No agent gets the edit. If it matters, write a new comment, or say it here.`;
  addNote(draft, draft.state.place, text);
}

function noteOtherRoom(draft: Draft, { number, followUp }: FollowedPull, elsewhere: boolean): void {
  if (elsewhere === (followUp.elsewhere === true)) return;
  changeFollowUp(draft, { elsewhere: elsewhere || undefined });
  const text = elsewhere
    ? `An older room follows #${number} too, so its failed runs and comments go to the agents there.`
    : `Failed runs and comments on #${number} now go to this room's agents.`;
  addNote(draft, draft.state.place, text);
}

function noteStrangers(draft: Draft, { number, followUp }: FollowedPull, strangers: Poll['strangers']): void {
  const { toldAt = -Infinity, upTo = 0 } = followUp.strangers ?? {};
  const fresh = strangers.filter(({ at }) => at > upTo);
  if (fresh.length === 0 || Math.abs(draft.now - toldAt) < STRANGER_NOTE_EVERY_MS) return;
  const latest = fresh.reduce((most, { at }) => Math.max(most, at), upTo);
  changeFollowUp(draft, { strangers: { toldAt: draft.now, upTo: latest } });
  const who = nameWords(fresh.map(({ author }) => author));
  addNote(
    draft,
    draft.state.place,
    `#${number} has ${count(fresh.length, 'new comment')} by ${who}, which no agent reads. Only logins in the forge's \`people\` wake an agent.`,
  );
}

function haltIfBarred(draft: Draft, number: number, barred: boolean): void {
  const followUp = followUpOf(draft.state);
  if (!followUp || followUp.halted === 'stopped' || barred === (followUp.halted === 'barred')) return;
  changeFollowUp(draft, { halted: barred ? 'barred' : undefined });
  if (!barred) return;
  const text = `${followUp.asker.name} may no longer use this room, so no agent follows up #${number} until someone else writes here.`;
  addNote(draft, draft.state.place, text);
}
