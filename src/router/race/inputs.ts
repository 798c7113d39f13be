import type { Draft } from '../draft.ts';
import type { Input } from '../inputs.ts';
import { addNote } from '../jobs/job.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { declineUnseen } from '../questions/inquiries.ts';
import type { Turn } from '../state.ts';
import { remakeFolder } from '../workspace/prepare-folder.ts';
import {
  onAttemptChecked,
  onAttemptPrepared,
  onAttemptRecorded,
  onAttemptReply,
  onAttemptTaskFailed,
} from './attempts.ts';
import { changeRace, haltAttempt } from './change.ts';
import { postDiffs } from './diffs.ts';
import { onJudgeReply } from './judge.ts';
import { onPicked, onPickFailed } from './pick.ts';
import { attemptOf } from './state.ts';
import type { RaceOp } from './tasks.ts';

/** Takes the inputs that an attempt's or the judge's turn treats in its own way, and returns false for the rest. */
export function onRaceInput(draft: Draft, turn: Turn, input: Extract<Input, { turn: number }>): boolean {
  const { n, call } = turn;
  const attempt = attemptOf(draft.state, call.attempt);
  if (!attempt && !call.judges) return false;
  switch (input.type) {
    case 'ready': {
      if (!input.missing) return false;
      const stage = draft.state.race?.stage;
      const needed = attempt ? [attempt.n] : stage?.kind === 'judging' ? stage.order : [];
      for (const each of needed) draft.startTask({ op: 'prepare-attempt', attempt: each });
      // It may be the judge's own folder that is gone.
      if (!attempt) remakeFolder(draft);
      return true;
    }
    case 'permission':
      if (attempt) return false;
      draft.emit({ type: 'answered', turn: n, id: input.id, allow: false, reason: 'A judge only reads.' });
      return true;
    case 'inquiry':
      // A plan widens no access, and people approve the result instead. Unanswered, it would keep the agent from writing.
      if (attempt && input.inquiry.kind === 'plan')
        draft.emit({ type: 'turn-told', turn: n, id: input.id, answer: { kind: 'approved' }, entries: [] });
      else declineUnseen(draft, turn, input.id, input.inquiry.kind, 'each agent in a race decides for itself');
      return true;
    case 'finished':
      if (attempt) onAttemptReply(draft, turn, attempt, input.text, input.usage);
      else onJudgeReply(draft, turn, input.text, input.usage);
      return true;
    default:
      return false;
  }
}

export function onRaceTaskSucceeded(draft: Draft, done: TaskResult<RaceOp>): void {
  const attempt = attemptOf(draft.state, 'attempt' in done ? done.attempt : undefined);
  switch (done.op) {
    case 'fork':
      return changeRace(draft, { forked: true });
    case 'prepare-attempt':
      return attempt && onAttemptPrepared(draft, attempt, done);
    case 'record-attempt':
      return attempt && onAttemptRecorded(draft, attempt, done);
    case 'check-attempt':
      return attempt && onAttemptChecked(draft, attempt, done);
    case 'show-attempts':
      return postDiffs(draft, done);
    case 'pick':
      return onPicked(draft, done);
    case 'discard-attempts':
      // People were told of the room's first folder when the pick left it.
      for (const { seat, checkout } of done.kept.flatMap((n) => attemptOf(draft.state, n) ?? []))
        draft.postNotice(
          draft.state.place,
          `${seat}'s attempt has edits by hand, so it stays in \`${checkout?.folder}\`.`,
        );
  }
}

export function onRaceTaskFailed(draft: Draft, task: WorkspaceTask<RaceOp>, problem: string): void {
  switch (task.op) {
    case 'fork':
      addNote(draft, draft.state.flow?.place ?? draft.state.place, `The attempts could not be set up. ${problem}`);
      for (const n of task.attempts) haltAttempt(draft, n);
      return;
    case 'show-attempts':
      return draft.postNotice(task.place, `The attempts could not be read. ${problem}`);
    case 'pick':
      return onPickFailed(draft, task, problem);
    // Retention removes them later.
    case 'discard-attempts':
      return;
    default:
      return onAttemptTaskFailed(draft, task, problem);
  }
}
