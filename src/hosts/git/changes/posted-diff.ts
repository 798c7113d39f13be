import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFileAtomic } from '../../../base/write-file.ts';
import type { Patch } from '../../../router/model/workspace.ts';
import { roomPath } from '../../room-path.ts';
import { hashOf } from '../file-system.ts';
import type { LineCount, ObjectStore } from '../object-store.ts';
import { patchOf } from './patches.ts';
import type { ChangeReport } from './worktree-status.ts';

/** A longer patch is posted as a file. */
const INLINE_BYTES = 1500;
/** Discord takes no file over 10 MB. */
const POSTED_BYTES = 9_000_000;

/** Builds the patches to post. A long one is saved among the room's sent files, so call this only to post them. */
export async function patchesToPost(store: ObjectStore, { parts }: Pick<ChangeReport, 'parts'>): Promise<Patch[]> {
  const patches: Patch[] = [];
  for (const { of, comparisons } of parts) {
    const { text, cut } = await patchOf(store, comparisons, POSTED_BYTES);
    const counts: LineCount[][] = [];
    for (const { from, to } of comparisons) counts.push(await store.lineCounts(from, to));
    const name = of === 'commits' ? 'commits.diff' : 'changes.diff';
    const body =
      text.length > INLINE_BYTES ? { name, path: await save(store, hashOf(comparisons), text) } : text.toString();
    patches.push({ of, changes: store.summarizeCounts(counts.flat()), body, cut });
  }
  return patches;
}

async function save({ paths: { home, room } }: ObjectStore, id: string, text: Buffer): Promise<string> {
  const [folder, name] = [roomPath(home, room, 'sent'), `changes-${id}.diff`];
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(join(folder, name))) writeFileAtomic(join(folder, name), text, { mode: 0o600 });
  return name;
}
