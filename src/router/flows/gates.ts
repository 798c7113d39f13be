import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { editFindings, HOW_TO_EDIT } from '../findings/edits.ts';
import { findingsOf } from '../findings/view.ts';
import { gapWords, listWords, tallyWords } from '../findings/words.ts';
import { addNote } from '../jobs/job.ts';
import { type Click, UNATTENDED } from '../model/buttons.ts';
import type { Message, Person } from '../model/chat.ts';
import type { TaskResult } from '../model/workspace-state.ts';
import { postOrHoldCopies } from '../questions/held-files.ts';
import { askForReason, recordReason, withReason } from '../questions/reasons.ts';
import { type Closing, recordClosing } from '../questions/record-closing.ts';
import { joinWithDots } from '../text/format.ts';
import { changeWords, checkWords, versionWords } from '../text/format-changes.ts';
import { setVersion } from '../workspace/checkpoints.ts';
import { postDiff } from '../workspace/diff.ts';
import { isCheckStep, loopCapWords, type RunningFlow, runningFlow } from './flow.ts';
import { endFlow, gateTask, goToStep, nextStep } from './steps.ts';

export function onInspected(draft: Draft, done: TaskResult<'inspect'>): void {
  const running = runningFlow(draft.state);
  if (!running) return;
  const { approver, unattended, approved, found, copies } = done;
  const { gate, place } = running.progress;
  if (found) setVersion(draft, found.version);
  if (approver && !gate) return;
  if (approver && approved) {
    const how = unattended && { reason: 'given in advance, by `roomful run --yes`' };
    settleGate(draft, `Approved by ${approver.name}`, { outcome: 'approved', by: approver, ...how });
    draft.tellAgents(`${approver.name} approved the result of step ${running.step.name}.`);
    draft.changeFloor({ run: 0, idle: false });
    draft.changeFlow({ capped: undefined });
    return nextStep(draft, runningFlow(draft.state) ?? running);
  }
  const reason = `${approver?.name}'s approval did not count, as the files have changed since`;
  settleGate(draft, reason, { outcome: 'void', by: approver, reason });
  postOrHoldCopies(draft, { place }, copies);
  if (found && found.patches.length + found.leftOut.length > 0) postDiff(draft, place, found);
  postGate(draft, running, done);
}

export function onGateClick(draft: Draft, click: Click): boolean {
  const { verb, ref, by, choice, reason } = click;
  const running = runningFlow(draft.state);
  const gate = running?.progress.gate;
  if (!running || !gate || gate.post !== ref || hasTask(draft.state, 'inspect')) return false;
  const { flow } = running;
  if (verb === 'pass') {
    const shown = { seal: gate.seal, version: gate.version };
    draft.startTask({
      ...gateTask(draft, running),
      approver: by,
      shown,
      ...(choice === UNATTENDED && { unattended: true }),
    });
  } else if (verb === 'reject') {
    settleGate(draft, `Rejected by ${by.name}`, { outcome: 'rejected', by });
    endFlow(draft, running, 'rejected', `${by.name} rejected flow ${flow.name}`);
  } else if (reason !== undefined && takeEdits(draft, running, by, reason)) recordReason(draft, by, reason);
  else if (reason !== undefined || (gate.noted && !hasCopy(draft, gate.post, by))) revise(draft, running, by, reason);
  else {
    draft.changeFlow({ gate: { ...gate, reviser: { ...gate.reviser, id: by.id } } });
    askForReason(draft, click, {
      title: 'Request changes',
      hint: 'Everyone in the room reads this. If you close it, your next message there counts instead.',
      otherwise: 'What should change? Write it in the room.',
    });
  }
  return true;
}

/** Takes a message at a gate as a note for the next step, unless it edits the findings or answers Request changes. */
export function noteAtGate(draft: Draft, running: RunningFlow, { author, text }: Message): void {
  const { gate } = running.progress;
  if (takeEdits(draft, running, author, text) || !gate) return;
  if (gate.reviser?.id === author.id) return revise(draft, running, author);
  if (!gate.noted)
    draft.replyPrivately('The next step will read that. To have this step redone with it, press Request changes.');
  draft.changeFlow({ gate: { ...gate, noted: true } });
}

/** Closes the gate's question unanswered. A flow that stays at this step then posts a new one. */
export function closeGate(draft: Draft, reason: string): void {
  settleGate(draft, reason, { outcome: 'void', reason });
}

/** Returns whether the text was an edit of the findings, which needs no agent. A new gate shows its result. */
function takeEdits(draft: Draft, { progress }: RunningFlow, by: Person, text: string): boolean {
  const result = editFindings(draft, by, text);
  const words = `${by.name} changed the findings`;
  if (result === 'changed' && progress.gate) closeGate(draft, words);
  else if (result === 'changed') addNote(draft, progress.place, `${words}.`);
  return result !== undefined;
}

/** Someone who is asked by direct message has not read what people wrote at the gate. */
function hasCopy({ state }: Draft, post: number, { id }: Person): boolean {
  return (state.routes ?? []).some((route) => route.post === post && route.copies.some(({ to }) => to.id === id));
}

function settleGate(draft: Draft, words: string, closing: Closing): void {
  const running = runningFlow(draft.state);
  const gate = running?.progress.gate;
  if (!gate) return;
  recordClosing(draft, gate.post, closing);
  draft.settle(gate.post, `Gate after ${running.step.name} · ${words}`);
  if (gate.reviser?.post !== undefined) draft.addToOutbox({ op: 'remove', post: gate.reviser.post });
  draft.changeFlow({ gate: undefined });
}

function postGate(draft: Draft, running: RunningFlow, { seal, outputs, found }: TaskResult<'inspect'>): void {
  const { flow, progress, step } = running;
  const { work, settings } = draft.state;
  const next = flow.steps[progress.step + 1];
  const shown = joinWithDots(
    'This covers the replies above',
    outputs.join(', '),
    found?.changes && `${changeWords(found.changes)}, ${versionWords(found.version)}`,
    checkWords(work, settings.check),
  );
  const then = next
    ? `starts ${next.name}${isCheckStep(next) ? '' : ` (${next.seats.join(', ')})`}`
    : 'finishes the flow';
  const findings = findingsOf(draft.state);
  const list = findings && listWords(findings.items);
  const lines = [
    ...loopCapWords(flow, progress),
    `${shown}.`,
    ...(findings ? [tallyWords(findings), ...gapWords(findings)] : []),
    ...(list ? [HOW_TO_EDIT] : []),
    `Approve ${then}. Request changes goes back to ${flow.steps[stepToRevise(running)]?.name}.`,
  ];
  const title = `Flow ${flow.name} needs an approval after ${step.name}`;
  const message = { title, text: lines.join('\n'), ...(list && { code: list }), ping: [progress.asker] };
  const post = draft.ask(progress.place, message, [['Approve', 'pass'], ['Request changes', 'revise'], 'reject']);
  draft.changeFlow({ gate: { post, seal } });
  const why = [`Flow ${flow.name} waits for an approver after step ${step.name}.`, ...loopCapWords(flow, progress)];
  draft.changeFloor({ why: why.join(' ') });
}

function revise(draft: Draft, running: RunningFlow, by: Person, reason?: string): void {
  const back = stepToRevise(running);
  settleGate(draft, withReason(`${by.name} requested changes`, reason), { outcome: 'changes-requested', by, reason });
  if (reason !== undefined) recordReason(draft, by, reason);
  draft.tellAgents(
    `${by.name} did not approve, and requested the changes that people wrote above. The flow goes back to step ${running.flow.steps[back]?.name}.`,
  );
  draft.changeFloor({ run: 0, idle: false });
  // A loop that is not run again stays unapproved.
  const capped = running.progress.capped?.filter((index) => (running.flow.loops[index]?.last ?? back) < back);
  draft.changeFlow({ capped: capped?.length ? capped : undefined });
  goToStep(draft, back);
}

/** Finds the latest step that made something, which a review or a check does not, or the start of that step's loop. */
function stepToRevise({ flow, progress }: RunningFlow): number {
  const maker = flow.steps.findLastIndex(
    (step, index) => index <= progress.step && step.role !== 'review' && !isCheckStep(step),
  );
  const step = maker < 0 ? progress.step : maker;
  return flow.loops.find(({ first, last }) => first <= step && step <= last)?.first ?? step;
}
