import type { UndoRequest, UndoResult } from '../../../router/model/workspace.ts';
import { blockingFile, filesUnder, forEachFile, hashOf, statOf } from '../file-system.ts';
import { ABSENT, isFile, isSame, LINK, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { mergeFrom } from '../sync/merge-trees.ts';
import { howToRun, unfinishedOperation } from '../unfinished-operations.ts';
import { checkpointName, checkpointsOf, readCheckpoint, recordTurn, type StoredCheckpoint } from './checkpoints.ts';
import { contentOf, entryOnDisk, storeBlob } from './file-entries.ts';
import { fingerprintOf, type Replacement, removeEmptyFolders, replaceFiles } from './replace-files.ts';
import { scanFiles } from './scan-files.ts';

/** Undoes or redoes a turn. `shared` says that people work in the folder too. `byPeople` are files with their own edits. */
export async function undo(
  store: ObjectStore,
  request: UndoRequest,
  shared: boolean,
  byPeople = new Set<string>(),
): Promise<UndoResult> {
  const { direction, turn, before, confirmed } = request;
  const undoing = direction === 'undo';
  const recorded = readCheckpoint(store, turn);
  if (!recorded && !before) throw new Error(`Turn ${turn} has no checkpoint.`);
  const checkpoint = recorded ?? (await recordTurn(store, turn, before ?? '')).checkpoint;
  if (!checkpoint || checkpoint.undone === undoing) return resultOf(store, checkpoint);
  if (undoing && checkpoint.began && checkpoint.began === (await unfinishedOperation(store))) {
    const { began } = checkpoint;
    const abort = began === 'bisect' ? 'git bisect reset' : `git ${began} --abort`;
    throw new Error(
      `That turn began a \`git ${began}\`, which is unfinished. ${howToRun(store, `\`${abort}\` first`)}`,
    );
  }

  const plan = await planUndo(store, checkpoint, undoing);
  const merged = await withOwnEdits(
    store,
    checkpoint,
    plan.files.filter(({ path }) => undoing && byPeople.has(path) && plan.edited.includes(path)),
  );
  const { moves, edited, left } = plan;
  const files = plan.files
    .map((file) => ({ ...file, entry: merged.get(file.path) ?? file.entry }))
    .filter(({ entry, now }) => !isSame(entry, now));
  const kept = merged.size > 0 && { kept: store.summarizePaths([...merged.keys()]) };
  const listed = [...files.map(({ path }) => path), ...moves.map(([from]) => from)];
  const doubt = !undoing || listed.length === 0 ? undefined : checkpoint.unsure ? 'unsure' : shared && 'shared';
  const seal = hashOf([direction, turn, files.map(({ path, now }) => [path, now.mode, now.id]), moves, left]);
  if ((doubt || edited.length > 0) && confirmed !== seal)
    return {
      outcome: 'ask',
      seal,
      files: store.summarizePaths(listed),
      edited: store.summarizePaths(edited.filter((path) => !merged.has(path))),
      ...kept,
      ...(doubt && { doubt }),
    };

  await keepEdited(store, new Set(edited), files);
  const replaced = new Map(files.map(({ path, now }) => [path, now]));
  const next: StoredCheckpoint = {
    ...checkpoint,
    files: checkpoint.files.map((file) => {
      const now = replaced.get(file.path);
      return now ? { ...file, undo: merged.get(file.path) ?? file.undo, [undoing ? 'redo' : 'undo']: now } : file;
    }),
    undone: undoing,
    // A redo goes between the latest checkpoint and the next turn's.
    order: undoing ? checkpoint.order : (checkpointsOf(store).at(-1)?.order ?? 0) + 1e-6,
    last: {
      restored: [...replaced.keys(), ...moves.map(([, to]) => to)],
      left: [...left, ...(undoing ? checkpoint.unheld : [])],
      kept: [...merged.keys()],
    },
  };
  await replaceFiles(store, { files, moves, record: { name: checkpointName(turn), value: next } });
  // Someone may have removed a file already, and left the folder that the turn made for it.
  if (undoing)
    await forEachFile(checkpoint.files, ({ path, from }) => from.mode === ABSENT && removeEmptyFolders(store, path));
  return resultOf(store, next);
}

interface UndoPlan {
  /** The files to replace, each with what is there `now`. */
  files: (Replacement['files'][number] & { now: TreeEntry })[];
  moves: Replacement['moves'];
  /** The files that are no longer as the turn, or its undo, left them. */
  edited: string[];
  /** The files that stay, as no copy of them can be kept. */
  left: string[];
}

async function planUndo(
  { paths: { top } }: ObjectStore,
  checkpoint: StoredCheckpoint,
  undoing: boolean,
): Promise<UndoPlan> {
  const plan: UndoPlan = { files: [], moves: [], edited: [], left: [] };
  for (const { path, from, to, undo: back = from, redo: forth = to } of checkpoint.files) {
    const [entry, expected] = undoing ? [back, forth] : [forth, back];
    const mark = blockingFile(top, path) ? '' : fingerprintOf(top, path);
    const now = await entryOnDisk(top, path, (from.id || to.id).length);
    if (now && isSame(now, entry)) continue;
    if (!now || !isSame(now, expected)) plan.edited.push(path);
    if (now) plan.files.push({ path, entry, mark, now });
    else plan.left.push(path);
  }
  const leaving = new Set(plan.files.flatMap(({ path, entry }) => (entry.mode === ABSENT ? [path] : [])));
  for (const [old, renamed] of checkpoint.moves) {
    const [from, to] = undoing ? [renamed, old] : [old, renamed];
    const free = !blockingFile(top, to) && (!statOf(top, to) || leaving.has(to));
    if (free && !blockingFile(top, from) && statOf(top, from)) plan.moves.push([from, to]);
    else plan.left.push(from);
  }
  const blocked = new Set<string>();
  for (const { path, entry } of plan.files) {
    if (entry.mode === ABSENT) continue;
    const blocker = blockingFile(top, path);
    const inTheWay = blocker ? [blocker] : statOf(top, path)?.isDirectory() ? await filesUnder(top, path) : [];
    if (!inTheWay.every((other) => leaving.has(other))) blocked.add(path);
  }
  return {
    ...plan,
    files: plan.files.filter(({ path }) => !blocked.has(path)),
    edited: [...plan.edited, ...blocked],
    left: [...plan.left, ...blocked],
  };
}

/** Each of these files with the turn's lines taken out and later edits left in, unless git finds that the two conflict. */
async function withOwnEdits(
  store: ObjectStore,
  checkpoint: StoredCheckpoint,
  files: UndoPlan['files'],
): Promise<Map<string, TreeEntry>> {
  const merged = new Map<string, TreeEntry>();
  for (const file of files) {
    const { path, entry, now } = file;
    const turn = checkpoint.files.find((each) => each.path === path);
    // After a redo, `entry` may have people's lines too, and is then the reverse of what the redo left.
    const left = turn && (isSame(entry, turn.from) ? turn.to : (turn.redo ?? turn.to));
    if (!left || ![entry, left, now].every(isFile)) continue;
    await keepEdited(store, new Set([path]), [file]);
    const treeOf = (side: TreeEntry): Promise<string> => store.treeWith(undefined, [[path, side]]);
    const [base, ours, theirs] = [await treeOf(left), await treeOf(now), await treeOf(entry)];
    // An older git cannot merge, and the question then says that the edit is replaced.
    const result = await mergeFrom(store, base, ours, theirs).catch(() => undefined);
    if (!result || result.conflicts.size > 0) continue;
    const [{ to } = { to: now }] = await store.differences(ours, result.tree);
    merged.set(path, { ...to, ...(to.mode === now.mode && { permissions: now.permissions }) });
  }
  return merged;
}

/** Stores the edited files before they are replaced. The store has the others already, from the checkpoint. */
async function keepEdited(store: ObjectStore, edited: Set<string>, files: UndoPlan['files']): Promise<void> {
  for (const { path, now } of files) {
    if (!edited.has(path) || now.mode === ABSENT) continue;
    const bytes = await contentOf(store.paths.top, path, now.mode === LINK);
    if ((await storeBlob(store, bytes)) !== now.id)
      throw new Error(`${store.displayPath(path)} changed meanwhile. Try again.`);
  }
}

async function resultOf(store: ObjectStore, checkpoint: StoredCheckpoint | undefined): Promise<UndoResult> {
  // The files have been replaced, whether or not there is room to record them.
  const scan = await scanFiles(store).catch(() => undefined);
  const kept = checkpoint?.last?.kept ?? [];
  return {
    outcome: 'done',
    version: scan?.id,
    restored: store.summarizePaths(checkpoint?.last?.restored ?? []),
    left: store.summarizePaths(checkpoint?.last?.left ?? []),
    ...(kept.length > 0 && { kept: store.summarizePaths(kept) }),
  };
}
