import { hasTask } from '../activity.ts';
import { cancelDescribing } from '../commit-text/describing-turn.ts';
import type { Draft } from '../draft.ts';
import { closeReviewQuestion } from '../findings/close-review-question.ts';
import { closeGate } from '../flows/gates.ts';
import { goToStep } from '../flows/steps.ts';
import { addNote } from '../jobs/job.ts';
import type { Click } from '../model/buttons.ts';
import type { TaskResult, WorkspaceState, WorkspaceTask } from '../model/workspace-state.ts';
import { closeInquiries } from '../questions/inquiries.ts';
import { REMOVAL_TASKS, seatOf, type Task } from '../state.ts';
import { joinWithDots } from '../text/format.ts';
import { changedFileWords, pathWords } from '../text/format-changes.ts';
import { clearFloor, releaseHold } from '../turns/floor.ts';
import { attach, postReply } from '../turns/posts.ts';
import { addCheckpoint, closeCommitQuestion, closeUndoQuestion, recordChange } from '../workspace/checkpoints.ts';
import { recordCheck } from '../workspace/checks.ts';
import { startGitStatus } from '../workspace/commit-and-push.ts';
import { refuseIfBusy } from '../workspace/refuse-if-busy.ts';
import { changeAttempt, changeRace } from './change.ts';
import {
  type Attempt,
  attemptOf,
  openRace,
  pickable,
  pickedAttempt,
  type Race,
  resultOf,
  SAFE_PICK,
  safePick,
} from './state.ts';
import { figureWords, flagWords, pickerWords, stageWords } from './words.ts';

/** What a room knows of its worker and its forge, whichever folder it is in. */
const OF_THE_ROOM: string[] = ['worker', 'away', 'missing', 'stranded', 'pull', 'start', 'defaultBranch'];
const PICK_WAITS_FOR: Task['op'][] = ['diff', 'offer', 'remember', 'collect', 'show-attempts', ...REMOVAL_TASKS];

export function onPickClick(draft: Draft, { ref, choice, by }: Click): boolean {
  const { race, job, flow } = draft.state;
  const unattended = choice === SAFE_PICK || undefined;
  const wanted = unattended && race?.stage.kind === 'offered' ? safePick(race)?.n : choice;
  const attempt = race && pickable(race).find(({ n }) => n === wanted);
  if (!attempt || !flow || (ref !== race.post && ref !== job?.progress) || hasTask(draft.state, 'pick')) return false;
  if (!seatOf(draft.state, attempt.seat)) {
    const add = attempt.seat === attempt.agent ? attempt.seat : `${attempt.agent}:${attempt.seat}`;
    draft.replyPrivately(`${attempt.seat} has been removed. Type \`/room add ${add}\`, then pick.`);
    return true;
  }
  if (openRace(draft.state)) stopTheRest(draft, `${by.name} picked ${attempt.seat}`);
  else if (refuseIfBusy(draft, 'pick', PICK_WAITS_FOR)) return true;
  cancelDescribing(draft);
  draft.dropTasks('offer');
  draft.startTask({ op: 'pick', picked: attempt.n, asker: by, place: flow.place, ...(unattended && { unattended }) });
  return true;
}

/** Ends whatever a race has under way. Unlike Stop, it leaves a paused room paused. */
export function stopTheRest(draft: Draft, cut: string): void {
  const { paused } = draft.floor;
  clearFloor(draft, cut);
  draft.changeFloor({ paused });
}

/** Moves the room into the picked attempt's folder. The work in the one that it leaves is kept for a pick back. */
export function onPicked(draft: Draft, done: TaskResult<'pick'>): void {
  const { picked, asker: by, place, report, reply, unattended } = done;
  const { race } = draft.state;
  const attempt = attemptOf(draft.state, picked);
  if (!race || !attempt) return;
  const earlier = pickedAttempt(draft.state);
  const picker = pickerWords({ by, unattended });
  const what = `${picker} picked ${attempt.seat}'s attempt${earlier ? ` instead of ${earlier.seat}'s` : ''}`;
  leaveFolder(draft, race, what, place);
  if (earlier) changeAttempt(draft, earlier.n, { work: draft.state.work });
  changeRace(draft, { stage: { kind: 'picked', attempt: picked, by, ...(unattended && { unattended }) } });
  enterFolder(draft, race, attempt, done);

  const shown = attempt.work ? attempt : { ...attempt, report };
  if (!attempt.work && report.version !== attempt.report?.version) {
    changeAttempt(draft, picked, { report });
    const now = joinWithDots(figureWords(shown) || 'no change', flagWords(shown, true));
    addNote(draft, place, `The files of ${attempt.seat}'s attempt have changed since it was shown. It now has ${now}.`);
  }
  const files = report.changes ? ` It has changed ${changedFileWords(report.changes)}.` : '';
  const outcome = joinWithDots(`Its check: ${stageWords(attempt)}`, flagWords(shown, true));
  draft.tellAgents(`${what}, which is now the room's work.${files} ${outcome}. No other attempt is in this folder.`);
  if (reply && !attempt.work) {
    draft.addEntry({ at: draft.now, from: 'agent', name: attempt.seat, text: reply });
    postReply(draft, attempt.seat, place, {
      markdown: reply,
      footer: joinWithDots(`picked by ${picker}`, figureWords(shown)),
    });
  }
  if (!attempt.work && draft.state.flow)
    attach(draft, { ...draft.state.flow, seat: attempt.seat }, attempt.files ?? []);
  draft.changeFloor({ run: 0, idle: false, cutOff: null, doneIn: null, lastSpeaker: attempt.seat, why: `${what}.` });
  takeLaterSteps(draft, race, done);
}

export function onPickFailed(draft: Draft, task: WorkspaceTask<'pick'>, problem: string): void {
  const seat = attemptOf(draft.state, task.picked)?.seat;
  draft.postNotice(task.place, `${seat}'s attempt could not be picked. ${problem}`, { ping: [task.asker] });
  if (draft.state.open && draft.state.flow?.outcome) startGitStatus(draft, task);
}

/** Closes what was asked about the files that the room is leaving. A message that has just come is still answered. */
function leaveFolder(draft: Draft, race: Race, what: string, place: TaskResult<'pick'>['place']): void {
  const { ownEdits, checkout } = draft.state.work;
  for (const close of [
    closeGate,
    closeCommitQuestion,
    closeUndoQuestion,
    closeReviewQuestion,
    releaseHold,
    closeInquiries,
  ])
    close(draft, what);
  draft.changeFloor({ queue: draft.floor.queue.filter((item) => item.kind === 'call' && item.because) });
  draft.changeWork({ due: null, sentBack: null });
  if (!ownEdits?.all.files || ownEdits.told === race.before.ownEdits?.told) return;
  addNote(
    draft,
    place,
    `The edits by hand to ${pathWords(ownEdits.all, 5)} are not in that attempt. They stay in \`${checkout?.folder}\`.`,
  );
}

function enterFolder(draft: Draft, race: Race, attempt: Attempt, { checkout, report }: TaskResult<'pick'>): void {
  const { n, base, turns, work: kept } = attempt;
  const ofFolder = (work: WorkspaceState): [string, unknown][] =>
    Object.entries(work).filter(([key]) => !OF_THE_ROOM.includes(key));
  const work = kept ?? { ...race.before, base: race.before.base ?? base, version: base };
  const cleared = ofFolder(draft.state.work).map(([key]) => [key, null]);
  draft.changeWork({
    ...Object.fromEntries([...cleared, ...ofFolder(work)]),
    attempt: n,
    checkout,
    prepared: draft.state.open || null,
  });
  if (kept) return changeAttempt(draft, n, { work: null });
  for (const { before, ...author } of turns) {
    const { turn, seat } = author;
    addCheckpoint(draft, before === undefined ? { turn, seat } : { turn, seat, kind: 'unrecorded', before });
    recordChange(draft, author, report.version);
  }
  const result = resultOf(attempt);
  const isChecked = result !== undefined && result !== 'unchecked' && report.version === attempt.report?.version;
  if (isChecked) recordCheck(draft, report.version, result !== 'failed');
  else if (race.check === 'denied') draft.changeWork({ unchecked: null });
}

/** The steps after the race were about another attempt, so they are taken again, unless one has lost its seat since. */
function takeLaterSteps(draft: Draft, { step }: Race, { asker, place }: TaskResult<'pick'>): void {
  const { choices, flow: progress } = draft.state;
  const { steps = [], loops = [] } = choices.flow ?? {};
  const isSeated = steps.slice(step + 1).every(({ seats }) => seats.every((seat) => seatOf(draft.state, seat)));
  if (!isSeated) return draft.changeWork({ due: { asker, place } });
  if (progress?.step !== step) goToStep(draft, step);
  const capped = progress?.capped?.filter((index) => (loops[index]?.last ?? step) < step);
  draft.changeFlow({
    phase: 'work',
    outcome: undefined,
    unchanged: undefined,
    cut: undefined,
    capped: capped?.length ? capped : undefined,
  });
}
