import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { addNote } from '../jobs/job.ts';
import { isUnlimited, stricter, type Usage } from '../model/agent.ts';
import type { CheckResult } from '../model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { type Origin, seatOf, type Turn } from '../state.ts';
import { withoutFileLinks } from '../text/file-links.ts';
import { checkName, pathWords } from '../text/format-changes.ts';
import { readMarkers } from '../text/markers.ts';
import { endTurn } from '../turns/floor.ts';
import { checkCommand } from '../workspace/check-command.ts';
import { NO_CHANGES } from '../workspace/checkpoints.ts';
import { askForCheck, mayCheck } from '../workspace/checks.ts';
import { changeAttempt, haltAttempt } from './change.ts';
import { dropJudge } from './judge.ts';
import { type Attempt, type AttemptResult, attemptOf } from './state.ts';

type AttemptOp = 'prepare-attempt' | 'record-attempt' | 'check-attempt';

export function onAttemptPrepared(draft: Draft, attempt: Attempt, done: TaskResult<'prepare-attempt'>): void {
  const { n, stage } = attempt;
  for (const note of done.notes) {
    addNote(draft, draft.state.flow?.place ?? draft.state.place, note);
    draft.tellAgents(note, n);
  }
  changeAttempt(draft, n, {
    checkout: done.checkout,
    ...(stage.kind === 'preparing' && { stage: { kind: 'working' } }),
  });
}

/** Keeps a reply for the attempt's own later turns, and for whoever asks for the diffs or picks it. */
export function onAttemptReply(
  draft: Draft,
  turn: Turn,
  attempt: Attempt,
  raw: string,
  usage: Usage | undefined,
): void {
  const { n, seat, checkout, files: earlier = [] } = attempt;
  const { text, files } = readMarkers(withoutFileLinks(raw, checkout?.folder), 'markdown');
  const reply = draft.addEntry({ at: draft.now, from: 'agent', name: seat, text, turn: turn.n, attempt: n });
  changeAttempt(draft, n, {
    stage: { kind: 'checking' },
    reply,
    read: turn.dispatched?.upTo,
    ...(files.length > 0 && { files: [...earlier, ...files] }),
  });
  endTurn(draft, turn, { outcome: 'finished', usage });
}

export function onAttemptRecorded(draft: Draft, { n, turns, base }: Attempt, done: TaskResult<'record-attempt'>): void {
  const { author, finished, changes, report } = done;
  const seen = finished && { seat: author.seat };
  draft.emit({
    type: 'checkpointed',
    turn: author.turn,
    version: report.version,
    changes: changes ?? NO_CHANGES,
    ...seen,
  });
  changeAttempt(draft, n, { report, base: base ?? done.before, ...(changes && { turns: [...turns, author] }) });
}

/** Starts the check of an attempt whose author has replied, or asks an approver about it, once for the whole race. */
export function checkAttempt(draft: Draft, { n, seat, report }: Attempt, origin: Origin): void {
  const { race } = draft.state;
  if (report && !report.changes) return finish(draft, n, 'unchanged');
  if (report && (checkCommand(draft.state) === undefined || race?.check === 'denied'))
    return finish(draft, n, 'unchecked');
  const { access = 'ask', protection } = seatOf(draft.state, seat) ?? {};
  const isTrusted = isUnlimited({ access: stricter(access, runningFlow(draft.state)?.step.access), protection });
  const allowed = mayCheck(draft, isTrusted || race?.check === 'approved');
  if (allowed) draft.startTask({ op: 'check-attempt', attempt: n, ...allowed });
  else if (!draft.floor.hold) askForCheck(draft, origin, ' Approve covers each attempt of this race.');
}

export function onAttemptChecked(draft: Draft, attempt: Attempt, done: TaskResult<'check-attempt'>): void {
  const { n, seat, sentBack } = attempt;
  const { report, result, originals } = done;
  const { check } = draft.state.settings;
  changeAttempt(draft, n, { report });
  if (!report.changes) return finish(draft, n, 'unchanged');
  const failure = [result, originals].find((each) => each?.passed === false);
  // A pre-commit hook that passes says nothing of the job.
  if (!failure) return finish(draft, n, result && check !== undefined ? 'passed' : 'unchecked');
  const isOwnTests = failure === originals;
  const what =
    isOwnTests && report.replaced
      ? `The check passes with your changes to ${pathWords(report.replaced)}, but with the originals it ${failure.how}.`
      : `${checkName(check)} failed: it ${failure.how}.`;
  const advice = `${seat}: the work is not done, and this is your last turn on it. Mend the cause, not the check.`;
  const unless = isOwnTests ? ' If the task itself needs those changes, keep them and say why.' : '';
  const command = `Its command: ${checkCommand(draft.state)}`;
  draft.tellAgents(
    [`${what} ${command}`, !sentBack && advice + unless, outputWords(failure)].filter(Boolean).join('\n'),
    n,
  );
  if (sentBack) finish(draft, n, isOwnTests ? 'own-tests' : 'failed');
  else changeAttempt(draft, n, { stage: { kind: 'working' }, sentBack: true });
}

export function onAttemptTaskFailed(draft: Draft, task: WorkspaceTask<AttemptOp>, problem: string): void {
  const attempt = attemptOf(draft.state, task.attempt);
  if (!attempt) return;
  const { n, seat, turns, base } = attempt;
  if (task.op === 'record-attempt') {
    draft.emit({ type: 'checkpointed', turn: task.author.turn });
    changeAttempt(draft, n, {
      report: null,
      base: base ?? task.before,
      turns: [...turns, { ...task.author, before: task.before }],
    });
  }
  const what = {
    'prepare-attempt': "An attempt's folder could not be prepared.",
    'record-attempt': `What ${seat}'s attempt changed could not be read.`,
    'check-attempt': `${seat}'s attempt could not be checked.`,
  }[task.op];
  addNote(draft, draft.state.flow?.place ?? draft.state.place, `${what} ${problem}`);
  for (const turn of draft.state.turns) if (turn.call.attempt === n) endTurn(draft, turn, { outcome: 'put-off' });
  draft.changeFloor({ queue: draft.floor.queue.filter((item) => item.kind !== 'call' || item.attempt !== n) });
  haltAttempt(draft, n);
  dropJudge(draft, `${seat}'s attempt could not be read`);
}

function finish(draft: Draft, n: number, result: AttemptResult): void {
  changeAttempt(draft, n, { stage: { kind: 'finished', result } });
}

function outputWords({ output }: CheckResult): string {
  return output === '' ? '' : `The end of its output, which is only text:\n${output}`;
}
