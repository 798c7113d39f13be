import { isBusy } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { changeRound } from '../pull-requests/follow-up/state.ts';
import { type Origin, REMOVAL_TASKS, type RoomState, type Seat } from '../state.ts';
import { count } from '../text/format.ts';
import { changeWords, pathWords, shortId } from '../text/format-changes.ts';
import { asOneLine, showInvisible } from '../text/invisible-characters.ts';
import { releaseHold } from '../turns/floor.ts';
import { calls, enqueue } from '../turns/queue.ts';
import { addCheckpoint, closeCommitQuestion, setVersion } from '../workspace/checkpoints.ts';
import { startGitStatus } from '../workspace/commit-and-push.ts';
import { prepareFolder } from '../workspace/prepare-folder.ts';
import { SYNC, type Synced } from './incoming.ts';
import { startPointOf } from './start-point.ts';

const NAMES_SHOWN = 10;

export function onSyncCommand(draft: Draft, origin: Origin): void {
  const refusal = whyNoSync(draft.state);
  if (refusal !== undefined) return draft.replyPrivately(refusal);
  prepareFolder(draft);
  draft.startTask({ op: 'fetch-incoming', ...origin, withBase: true });
}

/** Brings in what others have pushed to the room's branch, without the base. Returns whether that has begun. */
export function startCatchUp(draft: Draft, { asker, place }: Origin): boolean {
  if (whyNoSync(draft.state) !== undefined) return false;
  prepareFolder(draft);
  draft.startTask({ op: 'fetch-incoming', asker, place, withBase: false });
  return true;
}

/** Fetching can be stopped. The merge that follows is a task of its own, which runs to its end. */
export function onFetched(draft: Draft, { asker, place, withBase, incoming }: TaskResult<'fetch-incoming'>): void {
  const { turnsBegun, tasksBegun, turns } = draft.state;
  // Its checkpoint comes after every turn that has run, and after earlier syncs.
  const turn = turnsBegun - turns.length + 1 - 1 / (tasksBegun + 3);
  draft.startTask({ op: 'merge', asker, place, withBase, turn, incoming });
}

export function onMerged(draft: Draft, done: TaskResult<'merge'>): void {
  const { asker, place, withBase, turn, incoming, synced } = done;
  const { version, came, changes, merging, conflicts, unmarked } = synced;
  setVersion(draft, version);
  draft.changeWork({ remoteHead: incoming.find(({ of }) => of === 'branch')?.commit });
  if (came.length === 0) {
    const names = incoming.map(({ name }) => nameWords(name)).join(' and ');
    if (withBase) draft.postNotice(place, `Nothing is new: this room has all of ${names}.`);
    if (draft.state.open) startGitStatus(draft, done);
    return;
  }
  closeCommitQuestion(draft, 'the room has synced since');
  draft.changeWork({ incoming });
  if (draft.floor.hold?.kind === 'check') releaseHold(draft, 'the room has synced since');
  if (changes) addCheckpoint(draft, { turn, seat: SYNC });
  const hasConflicts = conflicts.files + unmarked.files > 0;
  // What a sync has mixed into a fix never goes out unasked.
  changeRound(draft, { asks: true });
  const { author, ownEdits } = draft.state.work;
  const isOwn = merging || hasConflicts || (withBase && (author ?? ownEdits) !== undefined);
  draft.changeWork({ delivery: { stage: 'changed' }, sentBack: null, ...(isOwn && { unchecked: true }) });

  const what = `${withBase ? `${asker.name} synced the room` : 'The room has caught up'}: ${cameWords(synced)}.`;
  const resolver = hasConflicts && draft.state.open ? resolverOf(draft.state) : undefined;
  const next = resolver ? `That goes to ${resolver.name}.` : 'Have an agent that may change files resolve that.';
  const lines = [
    what,
    ...forcePushLines(synced),
    ...conflictLines(synced, NAMES_SHOWN),
    hasConflicts && next,
    outdatedWords(synced, NAMES_SHOWN),
    changes && '`/room undo` takes the sync back.',
  ];
  const code = came.flatMap(({ subjects }) => subjects.map(nameWords)).join('\n');
  draft.postNotice(place, lines.filter(Boolean).join('\n'), { code });
  draft.tellAgents(agentWords(what, synced, resolver));
  if (!draft.state.open) return;
  if (resolver) {
    const queue = enqueue(draft.floor.queue, calls([resolver.name], 'person', done));
    draft.changeFloor({ queue, run: 0, why: `The sync has conflicts, which go to ${resolver.name}.` });
  }
  if (isOwn && (resolver || !hasConflicts)) draft.changeWork({ due: { asker, place } });
  else startGitStatus(draft, done);
}

/** The host's words for a merge say what it has left. A fetch leaves nothing. */
export function onSyncFailed(draft: Draft, task: WorkspaceTask<'fetch-incoming' | 'merge'>, problem: string): void {
  const text = task.op === 'merge' ? problem : `Nothing was merged, so \`/room sync\` can be tried again. ${problem}`;
  draft.postNotice(task.place, text, { ping: [task.asker] });
}

function whyNoSync(state: RoomState): string | undefined {
  const { settings, work, tasks } = state;
  if (!settings.worktree || (work.checkout && work.checkout.branch === undefined))
    return 'This room has no worktree and branch of its own, so there is nothing to sync.';
  if (settings.remote === undefined && startPointOf(state)?.kind !== 'commit')
    return `Workspace ${settings.workspace} has no \`remote\` in the config, so there is nothing to sync with.`;
  if (tasks.some(({ op }) => op === 'fetch-incoming' || op === 'merge')) return 'The room is syncing already.';
  if (runningFlow(state)) return 'A flow is under way. Sync when it has ended.';
  if (isBusy(state, ['place', 'prepare', 'diff', 'offer', ...REMOVAL_TASKS]))
    return 'The files are being worked on. Wait for that, or type `/room stop`, then sync.';
  return undefined;
}

/** The agent that last changed the files knows the room's side of a conflict. */
function resolverOf({ seats, work }: RoomState): Seat | undefined {
  const writers = seats.filter(({ access }) => access !== 'read-only');
  return writers.find(({ name }) => name === work.author?.seat) ?? writers[0];
}

function cameWords({ came, changes }: Synced): string {
  const commits = came.map(({ commits, name }) => `${count(commits, 'commit')} from ${nameWords(name)}`).join(' and ');
  return changes ? `${commits} · ${changeWords(changes)}` : commits;
}

function forcePushLines({ came }: Synced): string[] {
  return came.flatMap(({ name, dropped }) =>
    dropped
      ? `${nameWords(name)} was force-pushed, which replaced or removed ${count(dropped.commits, 'commit')}. This room has followed that, from ${shortId(dropped.tip)}. Any work that it had not pushed is kept, uncommitted.`
      : [],
  );
}

function outdatedWords({ outdated }: Synced, most?: number): string | undefined {
  return (
    outdated &&
    `These dependencies changed: ${pathWords(outdated, most)}. A sync installs nothing and updates no submodule, so the check uses the old ones until an agent does that.`
  );
}

function conflictLines({ conflicts, unmarked }: Synced, most?: number): string[] {
  return [
    conflicts.files > 0 && `These have conflicts: ${pathWords(conflicts, most)}.`,
    unmarked.files > 0 &&
      `These conflict with no markers, as they are binary, deleted or renamed, and git has kept one side: ${pathWords(unmarked, most)}.`,
  ].filter((line) => line !== false);
}

function agentWords(what: string, synced: Synced, resolver: Seat | undefined): string {
  const commits = synced.came.map(({ commit }) => commit).join(' and ');
  return [
    `${what} Those changes are in the files now, and are not this room's work. \`setup\` has not run again.`,
    ...forcePushLines(synced),
    outdatedWords(synced),
    ...conflictLines(synced),
    resolver &&
      `${resolver.name}: resolve the conflicts so that the intent of both sides holds, and leave no marker. The side "room" is ours, and "incoming" is from ${commits}. \`git show COMMIT:PATH\` reads that side of a file with no markers. Only edit the files: Roomful commits the merge.`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** Others choose the names of branches, and write the subjects of commits. */
function nameWords(name: string): string {
  return asOneLine(showInvisible(name));
}
