import { existsSync, readdirSync } from 'node:fs';
import { z } from 'zod';
import type { Changes } from '../../../router/model/workspace.ts';
import { changesSchema } from '../../workspace-ops.ts';
import { identityOf, rootOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import { ABSENT, entrySchema, isSame, type ObjectStore } from '../object-store.ts';
import { unfinishedOperation } from '../unfinished-operations.ts';
import { beginWorkPeriod, endWorkPeriod } from './created-files.ts';
import { contentOf, entryOnDisk, storeBlob } from './file-entries.ts';
import { disposableTest, recordOwnIgnored } from './ignored-files.ts';
import { type Scan, scanFiles, scanSchema, serializeScan, unversionedChanges, versionOf } from './scan-files.ts';

const checkpointSchema = z.object({
  turn: z.number(),
  /** The position among the checkpoints, later being higher. A redo makes a checkpoint the latest. */
  order: z.number(),
  /** `undo` is what a redo replaced, and `redo` what an undo replaced. Each is restored instead of `from` or `to`. */
  files: z.array(
    z.object({
      path: z.string(),
      from: entrySchema,
      to: entrySchema,
      undo: entrySchema.optional(),
      redo: entrySchema.optional(),
      /** An ignored file was moved onto this file, so its lines must not be posted. */
      hidden: z.boolean().optional(),
    }),
  ),
  /** Ignored files and folders that the turn renamed. */
  moves: z.array(z.tuple([z.string(), z.string()])),
  /** The unversioned files that the turn changed, and the ignored files that it deleted. */
  unheld: z.array(z.string()),
  changes: changesSchema,
  /** Time passed in which no agent ran, so the changes may be anyone's. */
  unsure: z.boolean(),
  /** The git operation that the turn began and left unfinished. */
  began: z.string().optional(),
  undone: z.boolean(),
  /** What the last undo or redo did, for a repeat of it after a crash. */
  last: z
    .object({ restored: z.array(z.string()), left: z.array(z.string()), kept: z.array(z.string()).optional() })
    .optional(),
});
/** What one turn changed. */
export type StoredCheckpoint = z.infer<typeof checkpointSchema>;

/** `run` names one run of the host, so that a restart shows. */
const startSchema = z.object({ look: scanSchema, run: z.string(), operation: z.string().optional() });

export function checkpointName(turn: number): string {
  if (!/^\d+(?:\.\d+)?$/.test(String(turn))) throw new Error(`${turn} is not a turn.`);
  return `checkpoints/${turn}.json`;
}

export function readCheckpoint(store: ObjectStore, turn: number): StoredCheckpoint | undefined {
  return readJson(store.file(checkpointName(turn)), checkpointSchema);
}

export function writeCheckpoint(store: ObjectStore, checkpoint: StoredCheckpoint): void {
  writeJson(store.file(checkpointName(checkpoint.turn)), checkpoint);
}

/** Reads all of a room's checkpoints, oldest first. */
export function checkpointsOf(store: ObjectStore): StoredCheckpoint[] {
  const names = existsSync(store.file('checkpoints')) ? readdirSync(store.file('checkpoints')) : [];
  const turns = names.flatMap((name) => /^([\d.]+)\.json$/.exec(name)?.[1] ?? []);
  return turns.flatMap((turn) => readCheckpoint(store, Number(turn)) ?? []).sort((a, b) => a.order - b.order);
}

/** Scans the files just before a turn may start, and saves the scan for the turn's checkpoint. */
export async function recordTurnStart(store: ObjectStore, run: string): Promise<Scan> {
  const scan = await beginWorkPeriod(store);
  writeTurnStart(store, scan, run, await unfinishedOperation(store));
  return scan;
}

export function writeTurnStart(store: ObjectStore, scan: Scan, run: string, operation?: string): void {
  writeJson(store.file('turn-start.json'), { look: serializeScan(scan), run, operation });
}

/** Checkpoints a file that the bot is about to overwrite, ignored or not. A repeat after a crash keeps the first. */
export async function recordWrite(store: ObjectStore, turn: number, path: string, text: string): Promise<void> {
  if (readCheckpoint(store, turn)) return;
  const id = await storeBlob(store, Buffer.from(text));
  const from = await entryOnDisk(store.paths.top, path, id.length);
  if (!from) throw new Error(`No copy can be kept of the ${store.displayPath(path)} that is there. Move it away.`);
  if (from.id === id) return;
  if (from.mode !== ABSENT) await storeBlob(store, await contentOf(store.paths.top, path, false));
  const to = { ...from, mode: from.mode === ABSENT ? '100644' : from.mode, id };
  const files = [{ path, from, to }];
  const trees = await store.treesOf(files);
  const changes = store.summarizeCounts(await store.lineCounts(trees.from, trees.to));
  writeCheckpoint(store, { turn, order: turn, files, moves: [], unheld: [], changes, unsure: false, undone: false });
}

/** Records what has changed since `before`, unless that is recorded. Without `run`, the checkpoint is `unsure`. */
export async function recordTurn(
  store: ObjectStore,
  turn: number,
  before: string,
  run?: string,
): Promise<{ scan: Scan; checkpoint?: StoredCheckpoint }> {
  const ended = Date.now();
  const scan = await scanFiles(store);
  const known = readCheckpoint(store, turn);
  if (known) return { scan, checkpoint: known };
  const start = readJson(store.file('turn-start.json'), startSchema);
  const seen = start?.look ?? { ignored: new Map(), permissions: new Map() };
  const found = await checkpointBetween(store, turn, { ...seen, ...versionOf(store, before) }, scan);
  const sure = run !== undefined && start?.run === run;
  if (sure) endWorkPeriod(store, ended);
  const moved = new Set(found?.moves.map(([, to]) => to));
  const isNew = (path: string): boolean =>
    rootOf(scan.ignored, path) === path && !rootOf(seen.ignored, path) && !moved.has(path) && !scan.unheld.has(path);
  if (sure) recordOwnIgnored(store, [...scan.ignored.keys()].filter(isNew));
  if (!found) return { scan };
  const operation = await unfinishedOperation(store);
  const checkpoint = { ...found, unsure: !sure, began: operation === start?.operation ? undefined : operation };
  writeCheckpoint(store, checkpoint);
  return { scan, checkpoint };
}

/** Adds what a hook has changed to the latest turn, so that an undo takes back both. People's `edited` files are no turn's. */
export async function amendLastCheckpoint(
  store: ObjectStore,
  before: Scan,
  after: Scan,
  edited: Set<string>,
): Promise<void> {
  const last = checkpointsOf(store).findLast(({ undone }) => !undone);
  const added = last && (await checkpointBetween(store, last.turn, before, after));
  if (!last || !added) return;
  const files = new Map(last.files.map((file) => [file.path, file]));
  for (const file of added.files) {
    const known = files.get(file.path);
    if (!known && !edited.has(file.path)) files.set(file.path, file);
    // Otherwise someone has edited it since the turn, which an undo must still ask about.
    else if (known && isSame(known.redo ?? known.to, file.from))
      files.set(file.path, { ...known, to: file.to, redo: undefined });
  }
  writeCheckpoint(store, { ...last, files: [...files.values()] });
}

/** Compares two scans. Undefined if nothing changed: a file that only became or ceased to be ignored is no change. */
export async function checkpointBetween(
  store: ObjectStore,
  turn: number,
  before: Scan,
  after: Scan,
): Promise<StoredCheckpoint | undefined> {
  const { top } = store.paths;
  // Moves inside an ignored folder are ignored like the rest of it.
  const isRoot = ({ ignored }: Scan, path: string): boolean => rootOf(ignored, path) === path;
  const pathById = new Map([...after.ignored].flatMap(([path, id]) => (isRoot(after, path) ? [[id, path]] : [])));
  const moves: StoredCheckpoint['moves'] = [];
  const gone: string[] = [];
  const disposable = disposableTest(store);
  for (const [path, identity] of before.ignored) {
    if (disposable(path) || after.ignored.get(path) === identity || identityOf(statOf(top, path)) === identity)
      continue;
    const to = pathById.get(identity);
    if (to !== undefined) moves.push([path, to]);
    else if (isRoot(before, path) && !statOf(top, path)) gone.push(path);
  }
  const [moved, movedTo] = [new Set(moves.flat()), new Set(moves.map(([, to]) => to))];
  const lost = new Set(gone.map((path) => before.ignored.get(path)));
  const unheld = unversionedChanges(before, after).filter((root) => {
    const ignoredThen = !before.unheld.has(root) && rootOf(before.ignored, root);
    const ignoredNow = !after.unheld.has(root) && rootOf(after.ignored, root);
    return !ignoredThen && !ignoredNow && !moved.has(root) && !gone.includes(root);
  });

  const files: StoredCheckpoint['files'] = [];
  for (const { path, from, to } of await store.differences(before.tree, after.tree)) {
    // No earlier copy of these exists, and an undo must not take them for new.
    const existed = [before.ignored, before.unheld, movedTo].some((roots) => rootOf(roots, path));
    if ((from.mode === ABSENT && existed) || before.unheld.has(path)) continue;
    files.push({
      path,
      from: { ...from, permissions: before.permissions.get(path) },
      to: { ...to, permissions: after.permissions.get(path) },
      ...(lost.size > 0 && lost.has(identityOf(statOf(top, path))) && { hidden: true }),
    });
  }
  if (files.length + moves.length + unheld.length + gone.length === 0) return undefined;
  const own = new Set(files.map(({ path }) => path));
  const changes: Changes = {
    ...store.summarizeCounts((await store.lineCounts(before.tree, after.tree)).filter(({ path }) => own.has(path))),
    ...(unheld.length > 0 && { unheld: store.summarizePaths(unheld) }),
    ...(gone.length > 0 && { deleted: store.summarizePaths(gone) }),
    ...(moves.length > 0 && { moved: store.summarizePaths(moves.map(([, to]) => to)) }),
  };
  return { turn, order: turn, files, moves, unheld: [...unheld, ...gone], changes, unsure: false, undone: false };
}
