import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import type { Synced, SyncRequest } from '../../../router/branches/incoming.ts';
import type { UndoRequest, UndoResult } from '../../../router/model/workspace.ts';
import { isWorktreeMissing, syncedSchema } from '../../workspace-ops.ts';
import { blockingFile, diskPath, statOf } from '../file-system.ts';
import { readJson } from '../json-files.ts';
import { ABSENT, type FileChange, isFile, type ObjectStore, SUBMODULE, type TreeEntry } from '../object-store.ts';
import type { RemoteGit } from '../remote/remote.ts';
import { nulEnded } from '../run-git.ts';
import {
  checkpointName,
  readCheckpoint,
  recordTurn,
  recordTurnStart,
  writeCheckpoint,
} from '../versions/checkpoints.ts';
import { editedPaths } from '../versions/own-edits.ts';
import { PartlyReplaced, replaceFiles } from '../versions/replace-files.ts';
import { scanFiles } from '../versions/scan-files.ts';
import { undo } from '../versions/undo.ts';
import type { Worktree } from '../worktree.ts';
import { branchStateSchema, copyIndex, isSameBranch, readBranchState, writeBranchState } from './branch-state.ts';
import { mergedFiles } from './merged-files.ts';
import { type MergePlan, planMerge } from './plan-merge.ts';

/** Saved together with the merged files, and renamed once git knows of the merge too. */
const UNFINISHED = 'syncing.json';

/** Files that pin what a package manager installs. */
const LOCK_FILE =
  /(?:^|\/)(?:[^/]+\.(?:lockb?|lockfile)|[^/]+[-.]lock\.(?:json|yaml)|npm-shrinkwrap\.json|go\.sum|requirements[^/]*\.txt)$/;

const recordSchema = z.object({
  turn: z.number(),
  /** The version of the files before. */
  version: z.string(),
  before: branchStateSchema,
  after: branchStateSchema,
  /** New submodules, each of which needs an empty folder. */
  submodules: z.array(z.string()),
  result: syncedSchema.omit({ version: true, changes: true }),
});
type SyncRecord = z.infer<typeof recordSchema>;

/**
 * Merges fetched commits into the room's files, wholly or not at all, and leaves a checkpoint. It commits nothing:
 * where the branch cannot simply move forward, the merge waits for Commit. `run` names this run of the host.
 */
export async function sync(
  store: ObjectStore,
  worktree: Worktree,
  request: SyncRequest,
  { run, remoteGit }: { run: string; remoteGit: RemoteGit },
): Promise<Synced> {
  if (!readSync(store, request.turn)) {
    await mergeFiles(store, worktree, request, run, remoteGit).catch((error: unknown) => {
      const isWhole = error instanceof PartlyReplaced || isWorktreeMissing(error);
      throw isWhole ? error : new Error(`Nothing was merged. ${messageOf(error)}`);
    });
    await finishSync(store, worktree, run);
  }
  const none = store.summarizePaths([]);
  const { result = { came: [], merging: false, conflicts: none, unmarked: none } } =
    readSync(store, request.turn) ?? {};
  return { ...result, version: (await scanFiles(store)).id, changes: readCheckpoint(store, request.turn)?.changes };
}

/** Tells git of a merge whose files are in place. Until then, what came in would pass for the room's own work. */
export async function finishSync(store: ObjectStore, worktree: Worktree, run: string): Promise<void> {
  const record = readJson(store.file(UNFINISHED), recordSchema);
  if (!record) return;
  const { turn, version, after, submodules } = record;
  const { top } = store.paths;
  for (const path of submodules)
    if (!blockingFile(top, path) && !statOf(top, path)) mkdirSync(diskPath(top, path), { recursive: true });
  await writeBranchState(store, worktree, after, fileOf(store, turn, 'after'));
  const { checkpoint } = await recordTurn(store, turn, version, run);
  // Its undo ends the merge too.
  if (checkpoint?.began) writeCheckpoint(store, { ...checkpoint, began: undefined });
  renameSync(store.file(UNFINISHED), fileOf(store, turn, 'json'));
}

/** Undoes or redoes a turn. For a sync, that includes the branch, so it holds only until the next commit. */
export async function undoTurnOrSync(
  store: ObjectStore,
  worktree: Worktree | undefined,
  request: UndoRequest,
): Promise<UndoResult> {
  const { turn, direction } = request;
  const record = worktree && readSync(store, turn);
  if (!record) return undo(store, request, !worktree, worktree && editedPaths(store, worktree, 'all'));
  const now = await readBranchState(store, worktree);
  if (![record.before, record.after].some((state) => isSameBranch(state, now))) {
    if (direction === 'redo') throw new Error('The branch has moved since. Use `/room sync` instead.');
    const left = store.summarizePaths(readCheckpoint(store, turn)?.files.map(({ path }) => path) ?? []);
    return { outcome: 'done', version: (await scanFiles(store)).id, restored: store.summarizePaths([]), left };
  }
  const result = await undo(store, request, false, editedPaths(store, worktree, 'all'));
  if (result.outcome === 'ask') return result;
  const side = direction === 'undo' ? 'before' : 'after';
  await writeBranchState(store, worktree, record[side], fileOf(store, turn, side));
  return result;
}

async function mergeFiles(
  store: ObjectStore,
  worktree: Worktree,
  { turn, incoming }: SyncRequest,
  run: string,
  remoteGit: RemoteGit,
): Promise<void> {
  const { scan, draft } = await worktree.draft();
  const before = await readBranchState(store, worktree);
  const plan = await planMerge(store, before, draft.tree, incoming, worktree.record.from?.base);
  if (plan.came.length === 0) return;
  if (draft.refusal !== undefined) throw new Error(draft.refusal);
  const changes = await store.differences(draft.tree, plan.tree);
  const files = await mergedFiles(store, draft, changes, { tree: plan.tree, remoteGit });
  const marked = await markedConflicts(store, plan);
  // Git's index names these objects, so the user's repository must have them.
  const own = await store.deterministicCommit(draft.tree, [before.tip]);
  await store.publish(await store.deterministicCommit(plan.tree, [own, plan.after.tip, ...plan.after.merges]));
  await saveIndexes(store, turn, changes, marked);

  const { came, conflicts } = plan;
  const unmarked = [...conflicts.keys()].filter((path) => !marked.has(path));
  const earlier = before.taken.unmarked?.tip === before.tip ? before.taken.unmarked.paths : [];
  const waiting = { tip: plan.after.tip, paths: [...new Set([...earlier, ...unmarked])] };
  const after = { ...plan.after, taken: { ...plan.after.taken, unmarked: waiting } };
  const outdated = changes.flatMap(({ path, to }) => (to.mode === SUBMODULE || LOCK_FILE.test(path) ? [path] : []));
  const value: SyncRecord = {
    turn,
    version: scan.id,
    before,
    after,
    submodules: changes.flatMap(({ path, to }) => (to.mode === SUBMODULE ? [path] : [])),
    result: {
      came,
      merging: after.merges.length > 0,
      conflicts: store.summarizePaths([...marked.keys()]),
      unmarked: store.summarizePaths(unmarked),
      ...(outdated.length > 0 && { outdated: store.summarizePaths(outdated) }),
    },
  };
  if ((await recordTurnStart(store, run)).id !== scan.id) throw new Error('The files changed meanwhile. Try again.');
  await replaceFiles(store, { files, moves: [], record: { name: UNFINISHED, value } });
}

/** The conflicts that show as markers. Only those block Commit, since a sandboxed agent could not resolve another in git. */
async function markedConflicts(store: ObjectStore, { tree, conflicts }: MergePlan): Promise<MergePlan['conflicts']> {
  const marked: MergePlan['conflicts'] = new Map();
  for (const [path, stages] of conflicts) {
    const sides = [2, 3].map((stage) => stages.get(stage));
    if (!sides.every((side) => side && isFile(side))) continue;
    const text = await store.own.run(['cat-file', '--batch', '-z'], nulEnded([`${tree}:${path}`]));
    if (/^<{7,} /m.test(text)) marked.set(path, stages);
  }
  return marked;
}

/** Saves git's index as it is, and as it is to be. */
async function saveIndexes(
  store: ObjectStore,
  turn: number,
  changes: FileChange[],
  conflicts: MergePlan['conflicts'],
): Promise<void> {
  const lock = join(store.paths.gitDir, 'index.lock');
  if (existsSync(lock)) throw new Error(`Another git is at work, or has left ${lock} behind. Sync again in a minute.`);
  for (const side of ['before', 'after'] as const)
    copyIndex(join(store.paths.gitDir, 'index'), fileOf(store, turn, side));
  const zeros = '0'.repeat((await store.emptyTree()).length);
  const line = (path: string, { mode, id }: TreeEntry, stage = 0): string =>
    `${mode} ${mode === ABSENT ? zeros : id} ${stage}\t${path}`;
  const lines = [
    ...changes.map(({ path, to }) => line(path, to)),
    ...[...conflicts].flatMap(([path, stages]) => [
      line(path, { mode: ABSENT, id: '' }),
      ...[...stages].map(([stage, entry]) => line(path, entry, stage)),
    ]),
  ];
  const git = store.checkout.with({ GIT_INDEX_FILE: fileOf(store, turn, 'after') });
  const { top } = store.paths;
  const skipped = new Set(
    (await git.list(['ls-files', '-z', '-t'])).flatMap((row) => (row[0] === 'S' ? [row.slice(2)] : [])),
  );
  await git.run(['update-index', '-z', '--index-info'], nulEnded(lines));
  // A new entry has lost the flag by which a sparse checkout leaves its file out.
  const sparse = changes.filter(
    ({ path, to }) => skipped.has(path) && to.mode !== ABSENT && !conflicts.has(path) && !statOf(top, path),
  );
  if (sparse.length > 0)
    await git.run(['update-index', '--skip-worktree', '-z', '--stdin'], nulEnded(sparse.map(({ path }) => path)));
}

function readSync(store: ObjectStore, turn: number): SyncRecord | undefined {
  return readJson(fileOf(store, turn, 'json'), recordSchema);
}

/** A sync's record, or a copy of git's index. */
function fileOf(store: ObjectStore, turn: number, part: 'json' | 'before' | 'after'): string {
  return store.file(
    checkpointName(turn)
      .replace(/^checkpoints/, 'syncs')
      .replace(/json$/, part),
  );
}
