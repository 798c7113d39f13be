import { rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { readJson, writeJson } from '../json-files.ts';
import { entriesOf, type ObjectStore } from '../object-store.ts';
import { RECORD_FORMAT, type RoomRecord, writeRecord } from '../room-record.ts';
import { lineEnded } from '../run-git.ts';
import { checkpointBetween, writeCheckpoint, writeTurnStart } from './checkpoints.ts';
import { LAST_SCAN, type Scan, serializeScan } from './scan-files.ts';

/**
 * Moves a room's versions to the object store. Format 1 kept them in the user's repository, under `refs/roomful/ROOM`.
 * Safe to interrupt: the refs go only once all else is written, and the record is written last.
 */
export async function migrateFormat1(store: ObjectStore, old: RoomRecord): Promise<RoomRecord> {
  const { home, room, repository } = store.paths;
  const prefix = `refs/roomful/${room}`;
  const lines = await store.shared.lines(['for-each-ref', '--format=%(refname:lstrip=3) %(objectname)', prefix]);
  const refs = new Map(lines.map((line) => line.split(' ') as [string, string]));
  const record = { ...old };
  await store.create();
  if (refs.size > 0) {
    await moveVersions(store, refs);
    const [start, base] = [old.worktree?.start, refs.get('base')];
    if (old.worktree && start && base)
      record.worktree = { ...old.worktree, setups: [{ commit: start, version: base }] };
    writeRecord(home, room, record);
    for (const name of refs.keys()) rmSync(join(repository.commonDir, prefix, `${name}.lock`), { force: true });
    const deletions = [...refs.keys()].map((name) => `delete ${prefix}/${name}`);
    await store.shared.run(['update-ref', '--no-deref', '--stdin'], lineEnded(deletions));
  }
  record.format = RECORD_FORMAT;
  writeRecord(home, room, record);
  return record;
}

const notesSchema = z.object({ omitted: z.array(z.string()), modes: z.array(z.tuple([z.string(), z.number()])) });

async function moveVersions(store: ObjectStore, refs: Map<string, string>): Promise<void> {
  const anchor = refs.get('start') ?? (await store.shared.resolve('HEAD')) ?? (await store.emptyTree());
  const trees = new Set([...refs].flatMap(([name, id]) => (name === 'start' ? [] : [id])));
  const anchorTree = await store.shared.run(['rev-parse', `${anchor}^{tree}`]);
  for (const tree of trees) await store.keepBetween(anchorTree, tree);

  for (const [name, after] of refs) {
    const turn = /^turns\/(\d+)\/after$/.exec(name)?.[1];
    const before = refs.get(`turns/${turn}/before`);
    if (!before) continue;
    const [from, to] = [await format1Scan(store, before, after), await format1Scan(store, after, before)];
    // A file that came to be ignored was dropped from the version, and would pass for deleted.
    const dropped = (await store.differences(before, after)).filter(({ path }) => to.ignored.has(path));
    const tree = await store.treeWith(after, entriesOf(dropped, 'from'));
    const checkpoint = await checkpointBetween(store, Number(turn), from, { ...to, tree });
    const undone = refs.has(`turns/${turn}/undone`);
    if (checkpoint) writeCheckpoint(store, { ...checkpoint, undone });
  }
  const last = readJson(store.file('private/last.json'), z.object({ version: z.string() }));
  if (!last) return;
  const scan = { ...(await format1Scan(store, last.version, last.version)), unheld: new Map() };
  writeJson(store.file(LAST_SCAN), { ...serializeScan(scan), index: '', missing: [], frozen: [] });
  writeTurnStart(store, scan, '');
}

/** Builds the scan of a format 1 version. Its ignored files are those of `other` that its own rules ignore. */
async function format1Scan(store: ObjectStore, tree: string, other: string): Promise<Scan> {
  const notes = readJson(store.file(`notes/${tree}.json`), notesSchema);
  const all = await store.differences(await store.emptyTree(), tree);
  const rules = all.filter(({ path }) => posix.basename(path) === '.gitignore');
  const own = new Set(all.map(({ path }) => path));
  const ignored = await store.withTemporaryFolder(async (folder) => {
    await store.writeOut(folder, entriesOf(rules, 'to'));
    const git = await store.temporaryIndex(store.own.with({ GIT_WORK_TREE: folder }, folder), other);
    return git.list(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
  });
  return {
    id: tree,
    tree,
    unheld: new Map(
      notes?.omitted.map((path) => [path, { why: path.endsWith('/') ? 'repository' : 'large', stamp: '' }]),
    ),
    ignored: new Map(ignored.flatMap((path) => (own.has(path) ? [] : [[path, path]]))),
    permissions: new Map(notes?.modes),
  };
}
