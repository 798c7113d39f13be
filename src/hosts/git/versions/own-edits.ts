import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { z } from 'zod';
import type { OwnEdit, OwnEdits, OwnEditsRequest } from '../../../router/model/workspace.ts';
import { ownEditSchema } from '../../workspace-ops.ts';
import { readJson, writeJson } from '../json-files.ts';
import { entrySchema, isSame, NO_FILE, type ObjectStore, type TreeEntry } from '../object-store.ts';
import type { Worktree } from '../worktree.ts';
import { checkpointsOf, type StoredCheckpoint } from './checkpoints.ts';
import { changesBetween, lastScan, scanFiles, type Version, versionOf } from './scan-files.ts';

/** The last version and commit that are accounted for. It is absent while the room itself changes them, also after a crash. */
const KNOWN = 'known.json';
const RECORD = 'own-edits.json';
/** A result may never reach the room's log, so each edit is reported until this many later ones have been found. */
const EDITS_KEPT = 10;

/** `checkedIn` is the run of the host that has begun a check there since. */
const knownSchema = z.object({ version: z.string(), tip: z.string(), checkedIn: z.string().optional() });

const recordSchema = z.object({
  /** That of the room's start point. A new round has none of the earlier edits. */
  round: z.number().optional(),
  /** The commit that `committed` is about. */
  tip: z.string(),
  found: z.array(ownEditSchema),
  /** `before` is the file as it was before the first edit that is not committed. */
  files: z.array(z.object({ path: z.string(), before: entrySchema, committed: z.boolean(), earlier: z.boolean() })),
  reverted: z.array(z.number()),
});
type EditsRecord = z.infer<typeof recordSchema>;

/** Compares the worktree with what the room last left there, and records any difference as a person's own edit. */
export async function findOwnEdits(
  store: ObjectStore,
  worktree: Worktree,
  { scanned, adopt }: OwnEditsRequest,
  run: string,
): Promise<OwnEdits> {
  const now = (scanned && lastScan(store)) || (await scanFiles(store));
  const tip = await worktree.tip();
  const known = adopt ? undefined : await readKnown(store, now, run);
  const stored = readRecord(store, worktree);
  let record = stored;
  if (known?.version !== now.id || known.tip !== tip) {
    // What is found now may be in a commit that was made by hand, but not in one of the room's.
    if (known) record = await withTip(store, record, isApproved(worktree, tip) ? tip : known.tip);
    if (known) record = await withEdit(store, record, versionOf(store, known.version), now, tip);
    record = await withTip(store, record, tip);
    if (record !== stored) writeJson(store.file(RECORD), record);
    writeJson(store.file(KNOWN), { version: now.id, tip });
  }
  const { found, files, reverted } = record;
  const open = files.filter(({ committed }) => !committed);
  const differing = new Set(open.length > 0 ? await pathsBetween(store, tip, now.tree) : []);
  const uncommitted = open.filter(({ path }) => differing.has(path));
  const all = new Set([...files.filter(({ committed, earlier }) => committed || earlier), ...uncommitted]);
  return {
    version: now.id,
    found,
    uncommitted: store.summarizePaths(uncommitted.map(({ path }) => path)),
    all: store.summarizePaths([...all].map(({ path }) => path)),
    reverted,
  };
}

/** A worktree that an earlier release made has no record, and is taken to be as the room last saw it. */
export function beginRecord(store: ObjectStore, worktree: Worktree): void {
  if (existsSync(store.file(RECORD))) return;
  const [record, version] = [readRecord(store, worktree), lastScan(store)?.id];
  try {
    writeJson(store.file(RECORD), record);
    if (version) writeJson(store.file(KNOWN), { version, tip: record.tip });
  } catch {
    // Reading the files must work on a full disk.
  }
}

/** Until `endRoomsChange`, whatever changes in the worktree is the room's doing. */
export function beginRoomsChange(store: ObjectStore): void {
  rmSync(store.file(KNOWN), { force: true });
}

/** As `beginRoomsChange`, but a check that a crash cuts off does not hide what people edit while the host is down. */
export function beginCheck(store: ObjectStore, run: string): void {
  const known = readJson(store.file(KNOWN), knownSchema);
  beginRoomsChange(store);
  if (known) writeJson(store.file(KNOWN), { ...known, checkedIn: run });
}

/** `version` is that of the files now, if they have just been scanned. After a failure, the next look starts afresh. */
export async function endRoomsChange(store: ObjectStore, worktree: Worktree, version?: string): Promise<void> {
  try {
    beginRecord(store, worktree);
    writeJson(store.file(KNOWN), { version: version ?? (await scanFiles(store)).id, tip: await worktree.tip() });
  } catch {
    beginRoomsChange(store);
  }
}

export function editedPaths(store: ObjectStore, worktree: Worktree, scope: 'uncommitted' | 'all'): Set<string> {
  return new Set(
    readRecord(store, worktree).files.flatMap(({ path, committed }) => (committed && scope !== 'all' ? [] : [path])),
  );
}

/** Returns nothing if whatever differs `now` is the room's doing. A check that was cut off is taken to have only added files. */
async function readKnown(
  store: ObjectStore,
  now: Version,
  run: string,
): Promise<z.infer<typeof knownSchema> | undefined> {
  const known = readJson(store.file(KNOWN), knownSchema);
  if (known?.checkedIn === undefined) return known;
  const changed =
    known.checkedIn === run ? [] : await store.differences(versionOf(store, known.version).tree, now.tree);
  return changed.some(({ from }) => !isSame(from, NO_FILE)) ? known : undefined;
}

function readRecord(store: ObjectStore, { record: { from, tip, start } }: Worktree): EditsRecord {
  const stored = readJson(store.file(RECORD), recordSchema);
  if (stored && stored.round === from?.round) return stored;
  return { round: from?.round, tip: tip ?? start, found: [], files: [], reverted: [] };
}

function isApproved({ record }: Worktree, tip: string): boolean {
  return record.approved?.at(-1)?.commit === tip;
}

async function withEdit(
  store: ObjectStore,
  record: EditsRecord,
  from: Version,
  to: Version,
  tip: string,
): Promise<EditsRecord> {
  const changes = from.id === to.id ? undefined : await changesBetween(store, from, to);
  const commits =
    tip === record.tip
      ? 0
      : Number(await store.history.run(['rev-list', '--count', '--ignore-missing', tip, '--not', record.tip]));
  if (!changes && commits === 0) return record;

  const files = new Map(record.files.map((file) => [file.path, file]));
  const edited = await store.differences(from.tree, to.tree);
  for (const { path, from: before, to: after } of edited) {
    const file = files.get(path);
    if (!file || file.committed) files.set(path, { path, before, committed: false, earlier: file !== undefined });
    else if (!isSame(file.before, after)) continue;
    else if (file.earlier) files.set(path, { ...file, committed: true });
    else files.delete(path);
  }
  const checkpoints = checkpointsOf(store);
  const inCommits = new Set(commits > 0 ? await pathsBetween(store, record.tip, tip) : []);
  const reverted = await revertedTurns(
    store,
    checkpoints,
    to.tree,
    new Set(edited.map(({ path }) => path)),
    record.reverted,
  );
  const differing = new Set(commits > 0 ? await pathsBetween(store, tip, to.tree) : []);
  const isCommitted = ({ files }: StoredCheckpoint): boolean =>
    files.some(({ path }) => inCommits.has(path)) &&
    files.every(({ path }) => inCommits.has(path) || !differing.has(path));
  const committed = checkpoints.filter((each) => !each.undone && !reverted.includes(each.turn) && isCommitted(each));
  const edit: OwnEdit = { id: randomUUID(), changes, commits, committedTurns: committed.map(({ turn }) => turn) };
  return { ...record, found: [...record.found, edit].slice(-EDITS_KEPT), files: [...files.values()], reverted };
}

/** Marks the edits of the files that the branch has changed on its way to `tip`. */
async function withTip(store: ObjectStore, record: EditsRecord, tip: string): Promise<EditsRecord> {
  if (tip === record.tip) return record;
  const moved = new Set(record.files.length > 0 ? await pathsBetween(store, record.tip, tip) : []);
  const files = record.files.map((file) => (moved.has(file.path) ? { ...file, committed: true } : file));
  return { ...record, tip, files };
}

/** The turns whose every file is back as before them, now that these are `edited`. An `earlier` one stays so until a file of its returns. */
async function revertedTurns(
  store: ObjectStore,
  checkpoints: StoredCheckpoint[],
  tree: string,
  edited: Set<string>,
  earlier: number[],
): Promise<number[]> {
  const listed = checkpoints.length > 0 ? await store.differences(await store.emptyTree(), tree) : [];
  const entries = new Map(listed.map(({ path, to }) => [path, to]));
  const isNow = (path: string, entry: TreeEntry): boolean => isSame(entries.get(path) ?? NO_FILE, entry);
  const back = new Set<string>();
  return checkpoints.flatMap(({ turn, files, moves, unheld }) => {
    for (const { path, from, to } of files) {
      if (isNow(path, from)) back.add(path);
      else if (isNow(path, to)) back.delete(path);
    }
    const isBack = files.every(({ path }) => back.has(path)) && moves.length + unheld.length === 0;
    const staysBack = earlier.includes(turn) && !files.some(({ path, to }) => isNow(path, to));
    return (isBack && files.some(({ path }) => edited.has(path))) || staysBack ? [turn] : [];
  });
}

async function pathsBetween(store: ObjectStore, from: string, to: string): Promise<string[]> {
  return (await store.differences(from, to)).map(({ path }) => path);
}
