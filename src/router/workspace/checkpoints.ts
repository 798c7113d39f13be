import { addContribution } from '../commit-text/credits.ts';
import type { Draft } from '../draft.ts';
import type { FolderStatus } from '../inputs.ts';
import { addNote } from '../jobs/job.ts';
import { isUnlimited } from '../model/agent.ts';
import type { Place } from '../model/chat.ts';
import type { Changes } from '../model/workspace.ts';
import type { Askers, Author, Checkpoint, TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { attemptOf } from '../race/state.ts';
import { mayWrite, seatOf, type Turn } from '../state.ts';
import { changeWords, shortId, versionWords } from '../text/format-changes.ts';
import { checkCommand } from './check-command.ts';

export const CHECKPOINTS_KEPT = 50;
export const NO_CHANGES: Changes = { files: 0, added: 0, removed: 0, paths: [] };

export function recordFolderStatus(draft: Draft, place: Place, { version, untracked }: FolderStatus): void {
  if (version !== undefined) {
    setVersion(draft, version);
    draft.changeWork({ base: draft.state.work.base ?? version, untracked: null });
  }
  if (untracked === undefined || draft.state.work.untracked) return;
  draft.changeWork({ untracked: true });
  addNote(draft, place, `Changes cannot be tracked or undone for now. ${untracked}`);
}

/** Records what a turn changed, even if it failed or was stopped, since that is when undo is wanted most. */
export function checkpointTurn(draft: Draft, turn: Turn, finished: boolean): void {
  const { n, call, access, dispatched, before, allowed } = turn;
  const { seat, place } = call;
  const author = { turn: n, seat, access, ...askersOfTurn(turn) };
  const { prepared, checkout } = draft.state.work;
  const { n: attempt, base = '' } = attemptOf(draft.state, call.attempt) ?? {};
  if (dispatched && attempt !== undefined)
    return void draft.startTask({ op: 'record-attempt', attempt, author, before: before ?? base, finished });
  if (!dispatched || !prepared || call.judges || !mayWrite(draft.state, turn)) return;
  // In a folder that people use, what changes during a turn that was allowed nothing is theirs.
  if (checkout?.branch === undefined && access === 'ask' && !allowed && seatOf(draft.state, seat)?.enforced) {
    if (checkout?.git) draft.emit({ type: 'checkpointed', turn: n, changes: NO_CHANGES });
    return;
  }
  if (before !== undefined) return void draft.startTask({ op: 'checkpoint', ...author, place, before, finished });
  const stuck = { turn: n, seat, kind: 'stuck', what: 'What it changed is not known.' } as const;
  if (checkout?.git) recordUnknownChange(draft, stuck, author);
  // Where nothing can be compared, a turn that was free to write counts as having written.
  else if (access !== 'read-only') recordChange(draft, { turn: n, seat, access }, unknownVersion(n));
}

export function onCheckpoint(draft: Draft, done: TaskResult<'checkpoint'>): void {
  const { turn, seat, place, finished, version, changes, unsure } = done;
  // Such a turn has no reply, so "no file changed" would seem to be about the one before.
  if (done.describes && !changes) return setVersion(draft, version);
  draft.emit({ type: 'checkpointed', turn, version, changes: changes ?? NO_CHANGES, ...(finished && { seat }) });
  if (!changes) return setVersion(draft, version);
  addCheckpoint(draft, { turn, seat });
  recordChange(draft, done, version);
  const inFooter = draft.state.outbox.some((item) => item.op === 'post' && item.turn === turn);
  if (inFooter || !draft.state.open) return;
  const what = changeWords(changes);
  addNote(
    draft,
    place,
    unsure
      ? `Changed in ${seat}'s turn, or while Roomful was down: ${what}. \`/room undo\` lists the files and asks.`
      : `${seat}'s turn ${changes.files > 0 ? 'changed ' : ''}${what}.${changes.unheld || changes.deleted ? '' : ' `/room undo` takes that back.'}`,
  );
}

export function onCheckpointFailed(draft: Draft, task: WorkspaceTask<'checkpoint'>, problem: string): void {
  const { turn, seat, place, before } = task;
  recordUnknownChange(draft, { turn, seat, kind: 'unrecorded', before }, task);
  addNote(draft, place, `What ${seat}'s turn changed could not be recorded. ${problem}`);
}

/** Records a flow's output, which the bot has written. */
export function onWritten(draft: Draft, { by, written }: TaskResult<'write'>): void {
  draft.changeFlow({ unwritten: undefined });
  if (!written) return;
  setVersion(draft, written.version);
  if (written.changes && by) {
    addCheckpoint(draft, by);
    addContribution(draft, { ...by, people: draft.state.flow ? [draft.state.flow.asker] : [] });
  }
  const { checked } = draft.state.work;
  if (checked && checked.version !== written.version) draft.changeWork({ unchecked: true });
}

export function addCheckpoint(draft: Draft, checkpoint: Checkpoint): void {
  const others = (draft.state.work.checkpoints ?? []).filter(({ turn }) => turn !== checkpoint.turn);
  draft.changeWork({ checkpoints: [...others, checkpoint].slice(-CHECKPOINTS_KEPT) });
}

/** Records the current version of the files. Questions about another one close, and a check that it once passed counts again. */
export function setVersion(draft: Draft, version: string): void {
  const { work } = draft.state;
  if (work.version === version) return;
  closeCommitQuestion(draft, 'the files have changed since');
  closeUndoQuestion(draft, 'the files have changed since');
  draft.changeWork({ version });
  if (work.version !== undefined && work.checkout?.branch !== undefined)
    draft.changeWork({ delivery: { stage: 'changed' } });
  const known = work.results?.find((each) => each.version === version && each.check === checkCommand(draft.state));
  if (known) draft.changeWork({ checked: { passed: known.passed, version } });
}

export function closeCommitQuestion(draft: Draft, reason: string): void {
  const { delivery } = draft.state.work;
  const further = delivery?.plan && { open: 'open a pull request for', update: 'push' }[delivery.plan.kind];
  if (delivery?.stage === 'changed' && delivery.offer) {
    draft.settle(
      delivery.offer.post,
      `Offered to ${further ?? 'commit'} ${versionWords(delivery.offer.version)} · ${reason}`,
    );
    draft.changeWork({ delivery: { stage: 'changed' } });
  } else if (delivery && delivery.stage !== 'changed' && delivery.post !== undefined) {
    draft.settle(delivery.post, `Offered to ${further ?? 'push'} ${shortId(delivery.commit)} · ${reason}`);
    draft.changeWork({ delivery: { stage: delivery.stage, commit: delivery.commit } });
  }
}

export function closeUndoQuestion(draft: Draft, reason: string): void {
  const { asking } = draft.state.work;
  if (asking) draft.settle(asking.post, `Asked whether to ${asking.direction} · ${reason}`);
  draft.changeWork({ asking: null });
}

/** A version for files that could not be read, so that no earlier result is taken to be about them. */
export function unknownVersion(turn: number): string {
  return `the files after turn ${turn}`;
}

function recordUnknownChange(draft: Draft, checkpoint: Checkpoint, author: Author): void {
  const { turn } = checkpoint;
  draft.emit({ type: 'checkpointed', turn });
  addCheckpoint(draft, checkpoint);
  recordChange(draft, author, unknownVersion(turn));
}

function askersOfTurn({ call: { asker, others = [], describes }, steeredBy = [] }: Turn): Askers {
  if (describes) return { describes: true };
  return { asker, ...(others.length + steeredBy.length > 0 && { others: [...others, ...steeredBy] }) };
}

export function recordChange(draft: Draft, author: Author, version: string): void {
  const { turn, seat, access, asker } = author;
  if (asker) addContribution(draft, { turn, seat, access, people: [asker, ...(author.others ?? [])] });
  const others = (draft.state.work.toPing ?? []).filter(({ id }) => id !== asker?.id);
  draft.changeWork({
    ...(asker && draft.state.work.checkout?.branch !== undefined && { toPing: [...others, asker] }),
    author: { seat, access },
    unchecked: true,
    sentBack: null,
    ...(draft.state.work.edited && { edited: 'earlier' }),
    ...(!isUnlimited({ ...seatOf(draft.state, seat), access }) && { guarded: true }),
  });
  setVersion(draft, version);
}
