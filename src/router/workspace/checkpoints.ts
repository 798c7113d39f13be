import type { Draft } from '../draft.ts';
import type { FolderStatus } from '../inputs.ts';
import { type Access, isUnlimited } from '../model/agent.ts';
import type { Person, Place } from '../model/chat.ts';
import type { Changes, Patch } from '../model/workspace.ts';
import type { Checkpoint, RoomDiff, TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { mayWrite, seatOf, type Turn } from '../state.ts';
import { changeWords, leftOutWords, pathWords, shortId, versionWords } from '../text/format-changes.ts';
import { postCopy } from '../turns/posts.ts';

export const CHECKPOINTS_KEPT = 50;
const NO_CHANGES: Changes = { files: 0, added: 0, removed: 0, paths: [] };

/** Has the room's folder made ready, unless it is. Returns whether there is anything to wait for. */
export function prepareFolder(draft: Draft): boolean {
  const { settings, work, tasks } = draft.state;
  if (work.prepared || (settings.workspace ?? settings.folder) === undefined) return false;
  if (!tasks.some(({ op }) => op === 'prepare')) draft.startTask({ op: 'prepare' });
  return true;
}

/** Has a missing worktree made again. Returns false if that has been tried, and failed. */
export function remakeFolder(draft: Draft): boolean {
  const { open, work, tasks } = draft.state;
  if (!open || !(work.prepared || tasks.some(({ op }) => op === 'prepare'))) return false;
  draft.changeWork({ prepared: null });
  return prepareFolder(draft);
}

export function onPrepared(draft: Draft, { checkout, notes }: TaskResult<'prepare'>): void {
  const { settings, work, place } = draft.state;
  if (settings.worktree === true && !checkout.git && !work.checkout)
    draft.postNotice(
      place,
      `Workspace ${settings.workspace} is not a git repository, so this room works in it directly, with no branch, diff or undo.`,
    );
  if (settings.worktree === 'auto' && checkout.git && checkout.branch === undefined && !work.checkout)
    draft.postNotice(
      place,
      `Nothing in workspace ${settings.workspace} is committed yet, so this room works in it directly, with no branch.`,
    );
  for (const note of notes) {
    draft.postNotice(place, note);
    draft.tellAgents(note);
  }
  draft.changeWork({ checkout, prepared: true });
}

export function onFolderShared(draft: Draft): void {
  const { work, settings, place } = draft.state;
  if (work.shared) return;
  draft.changeWork({ shared: true });
  const text = 'Another open room works in this same folder, so their changes can collide.';
  const fix = settings.worktree === false ? ' Without `worktree: false` in the config, each room gets its own.' : '';
  draft.postNotice(place, work.checkout?.git ? `${text} One turn writes at a time.${fix}` : text);
  draft.tellAgents(`${text} Read a file again before you change it, and leave changes that are not yours.`);
}

export function recordFolderStatus(draft: Draft, place: Place, { version, untracked }: FolderStatus): void {
  if (version !== undefined) {
    setVersion(draft, version);
    draft.changeWork({ base: draft.state.work.base ?? version, untracked: null });
  }
  if (untracked === undefined || draft.state.work.untracked) return;
  draft.changeWork({ untracked: true });
  draft.postNotice(place, `Changes cannot be tracked or undone for now. ${untracked}`);
}

/** Also after a turn that failed or was stopped, since that is when undo is wanted most. */
export function checkpointTurn(draft: Draft, turn: Turn, finished: boolean): void {
  const { n, call, access, dispatched, before, allowed } = turn;
  const { seat, place } = call;
  const { prepared, checkout } = draft.state.work;
  if (!dispatched || !prepared || !mayWrite(draft.state, turn)) return;
  // In a folder that people use, what changes during a turn that was allowed nothing is theirs.
  const inPlace = checkout?.git && checkout.branch === undefined;
  if (inPlace && access === 'ask' && !allowed && seatOf(draft.state, seat)?.enforced)
    return draft.emit({ type: 'checkpointed', turn: n, changes: NO_CHANGES });
  if (before !== undefined)
    return void draft.startTask({ op: 'checkpoint', turn: n, seat, access, place, before, finished });
  if (checkout?.git)
    noteUnknown(draft, { turn: n, seat, kind: 'stuck', what: 'What it changed is not known.' }, access);
  // Where nothing can be compared, a turn that was free to write counts as having written.
  else if (access !== 'read-only') noteChange(draft, seat, access, unknownVersion(n));
}

export function onCheckpoint(draft: Draft, worked: TaskResult<'checkpoint'>): void {
  const { turn, seat, access, place, finished, version, changes, unsure } = worked;
  draft.emit({ type: 'checkpointed', turn, version, changes: changes ?? NO_CHANGES, ...(finished && { seat }) });
  if (!changes) return setVersion(draft, version);
  addCheckpoint(draft, { turn, seat });
  noteChange(draft, seat, access, version);
  const footed = draft.state.outbox.some((errand) => errand.op === 'post' && errand.turn === turn);
  if (footed || !draft.state.open) return;
  const what = changeWords(changes);
  draft.postNotice(
    place,
    unsure
      ? `Changed in ${seat}'s turn, or while Roomful was down: ${what}. \`/room undo\` lists the files and asks.`
      : `${seat}'s turn ${changes.files > 0 ? 'changed ' : ''}${what}.${changes.unheld || changes.deleted ? '' : ' `/room undo` takes that back.'}`,
  );
}

export function onCheckpointFailed(draft: Draft, chore: WorkspaceTask<'checkpoint'>, problem: string): void {
  const { turn, seat, access, place, before } = chore;
  noteUnknown(draft, { turn, seat, kind: 'unrecorded', before }, access);
  draft.postNotice(place, `What ${seat}'s turn changed could not be recorded. ${problem}`);
}

/** The bot has written a flow's output. */
export function onWritten(draft: Draft, { by, written }: TaskResult<'write'>): void {
  draft.changeFlow({ unwritten: undefined });
  if (!written) return;
  setVersion(draft, written.version);
  if (written.changes && by) addCheckpoint(draft, by);
  const { checked } = draft.state.work;
  if (checked && checked.version !== written.version) draft.changeWork({ unchecked: true });
}

export function addCheckpoint(draft: Draft, checkpoint: Checkpoint): void {
  const others = (draft.state.work.checkpoints ?? []).filter(({ turn }) => turn !== checkpoint.turn);
  draft.changeWork({ checkpoints: [...others, checkpoint].slice(-CHECKPOINTS_KEPT) });
}

export function startDiff(draft: Draft, asker: Person, place: Place): void {
  if (requireGit(draft)) draft.startTask({ op: 'diff', asker, place });
}

export function postDiff(draft: Draft, place: Place, { version, patches, leftOut, branch, changes }: RoomDiff): void {
  const unknown = (draft.state.work.checkpoints ?? []).filter(({ kind }) => kind === 'unrecorded');
  const notes = [
    leftOutWords(leftOut),
    // With a worktree, the diff does not rest on checkpoints.
    !branch && unknown.length > 0
      ? `\nNot shown: what turn ${unknown.map(({ turn }) => turn).join(', ')} changed, which could not be recorded.`
      : '',
  ].join('');
  if (patches.length === 0) {
    const committed = branch?.stage === 'committed' || branch?.stage === 'pushed';
    const none = notes || committed ? 'There is no diff to show.' : 'This room has changed no file.';
    return draft.postNotice(place, `${none}${committed ? " The room's commits cancel out." : ''}${notes}`);
  }
  const headings: Record<Patch['of'], string> = {
    all:
      branch && branch.stage !== 'changed' && branch.stage !== 'blocked'
        ? "This room's changes, all committed"
        : "This room's changes",
    uncommitted: "This room's changes since its last commit",
    commits: 'Commits on the branch that nobody has approved',
  };
  for (const patch of patches) {
    const { of, body, cut } = patch;
    const text = [
      `${headings[of]}: ${changeWords(patch.changes)}${of === 'commits' ? '' : ` · ${versionWords(version)}`}`,
      of === 'uncommitted'
        ? `\nWith its commits: ${changes ? changeWords(changes) : 'no file differs from the start'}.`
        : '',
      cut ? `\nThe diff is too long to post whole, and leaves out ${pathWords(cut)}.` : '',
      patch === patches.at(-1) ? notes : '',
    ].join('');
    if (typeof body !== 'string') postCopy(draft, place, body, text);
    else draft.post(place, { kind: 'notice', text, ...(body !== '' && { code: body.trimEnd() }) });
  }
}

/** Notes today's version. Every button that is about another one dies, and a result that it once had counts again. */
export function setVersion(draft: Draft, version: string): void {
  const { work } = draft.state;
  if (work.version === version) return;
  closeCommitQuestion(draft, 'the files have changed since');
  closeUndoQuestion(draft, 'the files have changed since');
  draft.changeWork({ version });
  if (work.version !== undefined && work.checkout?.branch !== undefined)
    draft.changeWork({ delivery: { stage: 'changed' } });
  const known = work.results?.find((each) => each.version === version && each.check === draft.state.settings.check);
  if (known) draft.changeWork({ checked: { passed: known.passed, version } });
}

/** Kills the Commit or Push button. */
export function closeCommitQuestion(draft: Draft, reason: string): void {
  const { delivery } = draft.state.work;
  if (delivery?.stage === 'changed' && delivery.offer) {
    draft.settle(delivery.offer.post, `Offered to commit ${versionWords(delivery.offer.version)} · ${reason}`);
    draft.changeWork({ delivery: { stage: 'changed' } });
  } else if (delivery?.stage === 'committed' && delivery.post !== undefined) {
    draft.settle(delivery.post, `Offered to push ${shortId(delivery.commit)} · ${reason}`);
    draft.changeWork({ delivery: { stage: 'committed', commit: delivery.commit } });
  }
}

/** Kills the buttons of an undo's or a redo's question. */
export function closeUndoQuestion(draft: Draft, reason: string): void {
  const { asking } = draft.state.work;
  if (asking) draft.settle(asking.post, `Asked whether to ${asking.direction} · ${reason}`);
  draft.changeWork({ asking: null });
}

export function requireGit(draft: Draft): boolean {
  const { work, settings } = draft.state;
  if (work.checkout?.git) {
    prepareFolder(draft);
    return true;
  }
  const untouched = !work.checkout && (settings.workspace ?? settings.folder) !== undefined;
  draft.replyPrivately(
    untouched
      ? 'No agent has had a turn yet, so nothing has changed.'
      : "This room's folder is not a git repository, or git cannot be used there, so its changes are not tracked.",
  );
  return false;
}

/** Stands for files that could not be read, so that no earlier result is taken to be about them. */
function unknownVersion(turn: number): string {
  return `the files after turn ${turn}`;
}

function noteUnknown(draft: Draft, checkpoint: Checkpoint, access: Access): void {
  const { turn, seat } = checkpoint;
  draft.emit({ type: 'checkpointed', turn });
  addCheckpoint(draft, checkpoint);
  noteChange(draft, seat, access, unknownVersion(turn));
}

function noteChange(draft: Draft, seat: string, access: Access, version: string): void {
  draft.changeWork({
    author: { seat, access },
    unchecked: true,
    sentBack: null,
    ...(!isUnlimited({ ...seatOf(draft.state, seat), access }) && { guarded: true }),
  });
  setVersion(draft, version);
}
