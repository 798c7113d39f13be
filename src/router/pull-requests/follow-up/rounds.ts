import type { Draft } from '../../draft.ts';
import { runningFlow } from '../../flows/flow.ts';
import { closeJobFor } from '../../jobs/closing.ts';
import { addNote, beginJob, finishJob } from '../../jobs/job.ts';
import { stricter } from '../../model/agent.ts';
import type { FollowUp, FollowUpRound } from '../../model/pull-request.ts';
import { openQuestions, type QuestionKind } from '../../questions/open-questions.ts';
import { type Call, type RoomState } from '../../state.ts';
import { count } from '../../text/format.ts';
import { calls } from '../../turns/queue.ts';
import { askToPostAnswers, noteUnanswered, sendAnswers } from './answers.ts';
import { catchUp } from './catch-up.ts';
import { addComment, addFailedRun, nameWords, roundPrompt } from './entries.ts';
import { changeFollowUp, changeRound, type FollowedPull, followedPull, followUpOf, hasUnpushedWork } from './state.ts';

/** These may never be answered, and a turn takes nothing from them. */
const HOLD_NOTHING_UP: QuestionKind[] = ['optional-question', 'late-message'];

/** Gives the findings that wait to the author agent. Call it when the room is at rest. */
export function beginRound(draft: Draft): void {
  const { state } = draft;
  const pull = followedPull(state);
  if (pull?.state !== 'open') return;
  const { followUp, number } = pull;
  const { asker, failures, comments, numbered, handledRuns } = followUp;
  const runs = failures?.ready ? failures.runs : [];
  const author = authorOf(state, followUp);
  if (runs.length + comments.length === 0 || !author || followUp.halted) return;
  if (openQuestions(state).some(({ kind }) => !HOLD_NOTHING_UP.includes(kind))) return;
  if (followUp.round) return remindOfFix(draft, pull, runs.length + comments.length);
  if (catchUp(draft, pull)) return;

  const ids = runs.map(({ id }) => id);
  const round: FollowUpRound = {
    ...author,
    runs: runs.map(({ name }) => name),
    comments: comments.map(({ id, author }, index) => ({ id, author, n: numbered + index + 1 })),
    from: followUp.head?.commit ?? followUp.commit,
    unread: { runs: ids, comments },
    ...(hasUnpushedWork(state) && { asks: true }),
  };
  changeFollowUp(draft, {
    round,
    comments: [],
    numbered: numbered + comments.length,
    ...(runs.length > 0 && { failures: undefined, handledRuns: [...handledRuns, ...ids] }),
  });
  for (const run of runs) addFailedRun(draft, run);
  for (const [index, comment] of comments.entries()) addComment(draft, `Comment ${numbered + index + 1}`, comment);
  draft.tellAgents(roundPrompt(number, round));
  const origin = { asker, place: state.place };
  const why = `#${number}: ${findingWords(round)}. That goes to ${round.seat}.`;
  beginJob(draft, origin);
  addNote(draft, state.place, why);
  draft.changeFloor({ queue: calls([round.seat], 'agent', origin), why });
}

/** The last fix is unpushed and nothing asks about it, as after a failure of git. So only a person can go on. */
function remindOfFix(draft: Draft, { number, followUp: { round, asker } }: FollowedPull, findings: number): void {
  if (round?.reminded) return;
  changeRound(draft, { reminded: true });
  const why = `#${number} has ${count(findings, 'new finding')}, which no agent gets while the last fix is not pushed.`;
  const fix = '`/room diff` offers Push again, or says what prevents it. `/room undo` takes the fix back.';
  draft.postNotice(draft.state.place, `${why} ${fix}`, { ping: [asker] });
}

/** Holds every turn that a round leads to, such as a hand-over, to the author's access. A person's own call is theirs. */
export function limitAccess(draft: Draft): void {
  const { round, fetched, author } = followUpOf(draft.state) ?? {};
  // Conflicts with someone else's push are resolved before the round begins.
  const { access } = round ?? (fetched !== undefined && !runningFlow(draft.state) ? author : undefined) ?? {};
  if (!access) return;
  const limit = (call: Call): Call => (call.because ? call : { ...call, access: stricter(access, call.access) });
  draft.changeFloor({ queue: draft.floor.queue.map((item) => (item.kind === 'call' ? limit(item) : item)) });
}

/** Ends a round whose agents have finished, unless its changes wait for Push. Call it when the room is at rest. */
export function endRound(draft: Draft): void {
  const followUp = followedPull(draft.state)?.followUp;
  const round = followUp?.round;
  if (!followUp || !round || round.post !== undefined) return;
  if (round.unread) return giveUp(draft, followUp, round);
  if (round.changed && hasUnpushedWork(draft.state)) return;
  const { delivery } = draft.state.work;
  // An agent at `full` access, or a person, may have pushed by hand.
  const commit = delivery?.stage === 'pushed' ? delivery.commit : round.from;
  if (round.changed && commit === round.from) {
    changeFollowUp(draft, { round: undefined });
    return noteUnanswered(draft, round.comments, 'the change was taken back');
  }
  if (round.changed) changeFollowUp(draft, { commit });
  endWithoutPush(draft, followUp, round);
}

function endWithoutPush(draft: Draft, { asker }: FollowUp, round: FollowUpRound): void {
  const { place, settings, work } = draft.state;
  const { seat, runs, comments, changed, asks } = round;
  const answers = comments.flatMap(({ answer }) => answer ?? []);
  const silent = comments.filter(({ answer }) => !answer);
  if (!changed) noteUnanswered(draft, silent, `${seat} wrote no answer and changed nothing`);
  // "Fixed", with nothing to show for it, is for a person to judge.
  const unasked = settings.followUp === 'push' && !asks && !changed && !answers.some(({ fixed }) => fixed);
  const mustAsk = answers.length > 0 && !unasked;
  const stillFails = runs.length > 0 && !changed;
  const failing = `CI failed in ${nameWords(runs)} on #${work.pull?.number}, and ${seat} changed nothing.`;
  draft.changeFloor({ doneIn: null });
  if (mustAsk) {
    const { ping } = closeJobFor(draft, [asker]);
    return askToPostAnswers(draft, round, { text: stillFails ? `${failing}\n` : '', ping });
  }
  if (answers.length === 0) changeFollowUp(draft, { round: undefined });
  else sendAnswers(draft);
  if (!stillFails) return finishJob(draft);
  const { ping } = closeJobFor(draft, [asker]);
  draft.postNotice(place, `${failing} Run it again on the forge, or say what to do.`, { ping });
}

/** Ends a round whose agent never replied. */
function giveUp(draft: Draft, { comments, handledRuns }: FollowUp, round: FollowUpRound): void {
  const { unread } = round;
  changeFollowUp(draft, { round: undefined });
  if (!unread?.retry) return noteUnanswered(draft, round.comments, `${round.seat}'s turn did not finish`);
  // The next poll finds the runs again, if they still fail.
  changeFollowUp(draft, {
    comments: [...unread.comments, ...comments],
    handledRuns: handledRuns.filter((id) => !unread.runs.includes(id)),
  });
}

/** The author, or an agent in its place if it has left the room or nobody has changed a file here. */
function authorOf({ seats, floor }: RoomState, { author }: FollowUp): FollowUp['author'] {
  const writers = seats.filter(({ access }) => access !== 'read-only');
  const seat =
    seats.find(({ name }) => name === author?.seat) ??
    writers.find(({ name }) => name === floor.lastSpeaker) ??
    writers[0] ??
    seats[0];
  return seat && { seat: seat.name, access: stricter(seat.access, author?.access) };
}

function findingWords({ runs, comments }: FollowUpRound): string {
  return [
    runs.length > 0 && `CI failed in ${nameWords(runs)}`,
    comments.length > 0 && `${count(comments.length, 'comment')} by ${nameWords(comments.map(({ author }) => author))}`,
  ]
    .filter(Boolean)
    .join(', and ');
}
