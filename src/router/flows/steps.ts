import { failedHold, parkedCalls } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { findingsOf } from '../findings/view.ts';
import { gapWords, listWords, tallyWords } from '../findings/words.ts';
import type { FolderStatus } from '../inputs.ts';
import { addNote, beginJob, changeJob, endJob } from '../jobs/job.ts';
import { stricter } from '../model/agent.ts';
import type { Person, Place } from '../model/chat.ts';
import { hasChanged, hasPassed, type WorkspaceTask } from '../model/workspace-state.ts';
import { beginRace } from '../race/begin.ts';
import { openRace, pickedAttempt } from '../race/state.ts';
import { flagWords } from '../race/words.ts';
import { type Call, seatOf } from '../state.ts';
import { count, total } from '../text/format.ts';
import { checkWords, pathWords } from '../text/format-changes.ts';
import { releaseHold } from '../turns/floor.ts';
import { calls } from '../turns/queue.ts';
import { checkCommand } from '../workspace/check-command.ts';
import { startCheck } from '../workspace/checks.ts';
import { prepareFolder } from '../workspace/prepare-folder.ts';
import {
  COMMIT_INPUT,
  type FlowOutcome,
  isAskingVerdict,
  isCheckStep,
  isWrittenFromReply,
  loopCapWords,
  type RunningFlow,
  runningFlow,
  stepWords,
} from './flow.ts';

/** Moves a flow on by one phase, while nothing else is going on. Returns false when it has to wait. */
export function advanceFlow(draft: Draft, running: RunningFlow): boolean {
  const { flow, progress, step } = running;
  if (progress.gate || openRace(draft.state)) return false;
  // A new room's first attempts need not wait for a set-up that each of them runs too.
  const mayFork = step.race && progress.phase === 'begin' && !draft.state.work.checkout;
  if (!mayFork && prepareFolder(draft)) return false;
  if (progress.phase === 'begin') return begin(draft, running);
  if (progress.phase === 'work') return endWork(draft, running);
  if ((step.gate || progress.step === flow.steps.length - 1) && startCheck(draft, progress)) return false;
  if (step.gate) draft.startTask(gateTask(draft, running));
  else nextStep(draft, running);
  return !step.gate;
}

export function nextStep(draft: Draft, running: RunningFlow): void {
  const { flow, progress, loop } = running;
  const next = progress.step + 1;
  if (next < flow.steps.length) return goToStep(draft, next, loop && next <= loop.last ? progress.round : undefined);
  const checked = checkWords(draft.state.work, draft.state.settings.check);
  const unchanged = changedNothing(draft, running);
  const findings = findingsOf(draft.state);
  const picked = pickedAttempt(draft.state);
  const flag = picked && flagWords(picked, true);
  const warnings = [
    ...(unchanged ? [`It changed no file${flow.steps.some(isWrittenFromReply) ? ' but its own outputs' : ''}.`] : []),
    ...loopCapWords(flow, progress),
    ...(checked && !hasPassed(draft.state.work) ? [`Mind: ${checked}.`] : []),
    ...(flag ? [`Mind: ${picked.seat}'s attempt ${flag}.`] : []),
    ...(findings ? [tallyWords(findings), ...gapWords(findings)] : []),
  ];
  // A gate on the last step has just shown the list.
  if (findings?.items.length && !running.step.gate)
    draft.postNotice(progress.place, 'What became of the findings:', { code: listWords(findings.items) });
  const last = `Flow ${flow.name} has taken its last step, after ${count(total(draft.state.spent).turns, 'turn')}.`;
  // A room that was resumed at its last gate has no job.
  beginJob(draft, progress);
  changeJob(draft, { summary: [last, ...warnings].join('\n') });
  if (unchanged) draft.changeFlow({ unchanged });
  if (progress.capped) endFlow(draft, running, 'unapproved', `Flow ${flow.name} ended without its reviewer's approval`);
  else {
    endFlow(draft, running, 'done', `Flow ${flow.name} ${unchanged ? 'changed no file' : 'is done'}`);
    draft.changeFloor({ doneIn: progress.place });
  }
  draft.changeWork({ due: { asker: progress.asker, place: progress.place } });
}

/** Moves the flow to a step. Without `round`, a loop there starts from its first round. */
export function goToStep(draft: Draft, step: number, round?: number): void {
  const kept = round !== undefined && round === draft.state.flow?.round;
  const fresh = {
    blindAt: undefined,
    unwritten: undefined,
    unclear: undefined,
    ...(!kept && { approvals: undefined }),
  };
  draft.changeFlow({ step, round: round ?? 1, phase: 'begin', ...fresh });
}

export function endFlow(draft: Draft, { flow }: RunningFlow, outcome: FlowOutcome, words: string): void {
  draft.changeFlow({ outcome, gate: undefined, unwritten: undefined, unclear: undefined });
  draft.changeWork({ due: null, sentBack: null });
  draft.changeFloor({ rest: words, why: `${words}.`, named: false });
  if (outcome !== 'rejected' && outcome !== 'stopped') return;
  draft.tellAgents(`${words}. Do not carry out what was planned in flow ${flow.name} unless asked again.`);
  endJob(draft);
}

/** Keeps the flow where it is until a person says how to go on. With `redo`, its step did not finish. */
export function holdFlow(draft: Draft, text: string, { redo = false, by }: { redo?: boolean; by?: Person } = {}): void {
  const running = runningFlow(draft.state);
  if (!running) return;
  const { flow, progress } = running;
  // No button works in a room that has ended. A resume takes the step up again.
  if (!draft.state.open) return addNote(draft, progress.place, text);
  releaseHold(draft, 'went on');
  const why = `${text} Flow ${flow.name} waits at ${stepWords(running)}.`;
  const message = { text: why, ...(!by && { ping: [progress.asker] }) };
  const question = draft.ask(progress.place, message, ['retry', redo && 'skip', ['End the flow', 'stop']]);
  draft.changeFloor({ hold: { kind: 'flow', redo }, question, why });
}

/** Takes a step that did not finish again. If only its bare verdict is missing, the review stands. */
export function redoStep(draft: Draft): void {
  const { flow } = draft.state;
  if (flow?.unclear && isAskingVerdict(flow)) draft.changeFlow({ unclear: { ...flow.unclear, asked: false } });
  else draft.changeFlow({ phase: 'begin', unwritten: undefined, unclear: undefined });
}

/** Whether a flow that is cut off now has turns of its step left to take. */
export function isMidStep(draft: Draft): boolean {
  const { turns, floor } = draft.state;
  const failed = failedHold(draft.state)?.calls ?? [];
  const waiting = [...turns.map(({ call }) => call), ...failed, ...parkedCalls(draft.state), ...floor.queue];
  if ((floor.hold?.kind === 'flow' && floor.hold.redo) || openRace(draft.state)) return true;
  return waiting.some((item) => item.kind === 'call' && item.step);
}

/** Says what a diff leaves out, and which commit a room of format 1 reads. */
export function reportInputs(draft: Draft, place: Place, { commit, cut }: FolderStatus): void {
  const { flow } = draft.state;
  const leftOut = cut && pathWords(cut);
  const lines = [
    commit !== undefined && flow?.commit === undefined && `The agents are reading commit ${commit}.`,
    leftOut !== flow?.leftOut &&
      leftOut &&
      `The diff is too long to give them whole. They are told that it leaves out ${leftOut}.`,
  ].filter(Boolean);
  if (lines.length > 0) addNote(draft, place, lines.join(' '));
  if (commit ?? leftOut) draft.changeFlow({ commit: commit ?? flow?.commit, leftOut: leftOut ?? flow?.leftOut });
}

/** The task that reads the files which a gate covers. */
export function gateTask({ state }: Draft, { flow, progress }: RunningFlow): WorkspaceTask<'inspect'> {
  const outputs = new Set(flow.steps.slice(0, progress.step + 1).flatMap(({ output }) => output ?? []));
  const diff = state.work.checkout?.git === true && state.work.author !== undefined;
  return { op: 'inspect', outputs: [...outputs], diff };
}

/** A flow that reviews a commit may rightly find nothing to fix. */
function changedNothing({ state: { work } }: Draft, { flow: { steps } }: RunningFlow): boolean {
  const builds =
    steps.some(({ role }) => role === 'implement') && !steps.some(({ inputs }) => inputs.includes(COMMIT_INPUT));
  return builds && work.checkout?.git === true && !hasChanged(work);
}

function begin(draft: Draft, running: RunningFlow): boolean {
  const { flow, step, progress } = running;
  const { work } = draft.state;
  draft.changeFlow({ phase: 'work' });
  if (isCheckStep(step)) {
    if (checkCommand(draft.state) === undefined)
      addNote(
        draft,
        progress.place,
        `Step ${step.name} checks nothing, as this room's folder has no \`check\` in the config.`,
      );
    // A check that has passed on these files need not run again.
    else if (!hasPassed(work)) {
      // An agent that claims success and has changed nothing gets a failing check back too.
      const maker = flow.steps.findLast(
        ({ seats, access }, index) => index < progress.step && seats.length === 1 && access !== 'read-only',
      );
      const seat = seatOf(draft.state, maker?.seats[0] ?? '');
      const author = seat && { seat: seat.name, access: stricter(seat.access, maker?.access) };
      draft.changeWork({
        unchecked: true,
        ...(!work.author && author && { author, guarded: author.access !== 'full' }),
      });
    }
    return true;
  }
  if (step.race) beginRace(draft, running);
  else queueStep(draft, running, step.seats, `which is for ${step.seats.join(', ')}`);
  return false;
}

function queueStep(draft: Draft, running: RunningFlow, seats: string[], reason: string): void {
  const { flow, step, progress } = running;
  const extra = { step: true, access: step.access, ...(step.seats.length > 1 && { panel: true }) };
  const queue = calls(seats, 'mode', progress).map((call): Call => ({ ...call, ...extra }));
  draft.changeFloor({ queue, why: `Flow ${flow.name} is at ${stepWords(running)}, ${reason}.` });
}

/** Asks each reviewer whose verdict is unclear, once. One whose turn for that was skipped has not approved. */
function askForVerdicts(draft: Draft, running: RunningFlow): boolean {
  const { unclear } = running.progress;
  if (!unclear) return false;
  const seats = unclear.asked ? [] : unclear.reviews.map(({ seat }) => seat);
  const asks = seats.length > 0;
  draft.changeFlow({ unclear: asks ? { ...unclear, asked: true } : undefined });
  if (asks) queueStep(draft, running, seats, `and asks ${seats.join(', ')} for the bare verdict`);
  return asks;
}

function endWork(draft: Draft, running: RunningFlow): boolean {
  const { flow, step, progress, loop } = running;
  if (isCheckStep(step) && startCheck(draft, progress)) return false;
  if (isWrittenFromReply(step) && step.output !== undefined && progress.unwritten !== undefined) {
    const { work, turnsBegun } = draft.state;
    const by = work.checkout?.git && { by: { turn: turnsBegun + 0.5, seat: step.seats.join(', ') } };
    draft.startTask({ op: 'write', path: step.output, text: progress.unwritten, ...by });
    return false;
  }
  if (askForVerdicts(draft, running)) return false;
  const judges = (loop?.until && flow.steps[loop.until.step]?.seats) ?? [];
  const approved = judges.length > 0 && judges.every((seat) => progress.approvals?.includes(seat));
  const unsettled = loop?.last === progress.step && !approved ? loop : undefined;
  if (unsettled && progress.round < unsettled.rounds) goToStep(draft, unsettled.first, progress.round + 1);
  else
    draft.changeFlow({
      phase: 'close',
      ...(unsettled?.until && { capped: [...(progress.capped ?? []), flow.loops.indexOf(unsettled)] }),
    });
  return true;
}
