import { createHash } from 'node:crypto';
import type { Host, Site } from '../hosts/host.ts';
import type { Work } from '../hosts/work.ts';
import type { RoomState } from '../router/state.ts';
import type { Diff, WorkChore, Worked } from '../router/work.ts';
import { hostOf } from './hosting.ts';
import type { Services } from './services.ts';
import { siteOf } from './setup.ts';

/** The router shows no more of a patch than this, and the rest need not pass through it. */
const PATCH_KEPT = 4000;

/** Has the host do one piece of work on a room's folder. */
export async function doWork(
  services: Services,
  state: RoomState,
  chore: Exclude<WorkChore, { op: 'place' }>,
  signal: AbortSignal,
): Promise<Worked> {
  const { mask } = services;
  const host = hostOf(services, state);
  const { work } = host;
  const site = siteOf(state);
  if (!work) throw new Error('This host cannot work on files.');
  switch (chore.op) {
    case 'prepare':
      return { ...chore, checkout: await work.prepare(site, signal) };
    case 'checkpoint':
      // A turn that was cut off may still be writing.
      if (!chore.finished) await host.release(site.room, chore.seat);
      return { ...chore, ...(await work.checkpoint(site, chore.turn, chore.before)) };
    case 'undo':
      return { ...chore, ...(await work.undo(site, chore.turn)) };
    case 'diff':
    case 'offer':
      return { ...chore, ...(await diffOf(work, site)) };
    case 'check': {
      const seen = state.work.checkout?.git && !state.work.untracked ? await work.look(site) : undefined;
      return { ...chore, version: seen?.version, result: await work.check(site, signal) };
    }
    case 'write':
      await work.write(site, chore.path, chore.text);
      return chore;
    case 'inspect':
      return inspect(host, work, site, chore);
    case 'commit':
      return { ...chore, commit: await work.commit(site, chore.version, mask(chore.message)) };
    case 'push':
      await work.push(site, chore.commit, signal);
      return chore;
    case 'finish':
      await host.release(site.room);
      return { ...chore, ...(await work.finish(site)) };
  }
}

async function diffOf(work: Work, site: Site): Promise<Diff> {
  const diff = await work.diff(site);
  return { ...diff, patch: diff.patch.slice(0, PATCH_KEPT) };
}

/** The seal covers the patch and not the version, so that what people do elsewhere in a shared folder breaks no gate. */
async function inspect({ files }: Host, work: Work, site: Site, chore: WorkChore<'inspect'>): Promise<Worked> {
  const hash = createHash('sha256');
  const texts = await Promise.all(chore.outputs.map((path) => work.read(site, path)));
  hash.update(JSON.stringify(texts));
  const found = chore.diff ? await diffOf(work, site) : undefined;
  if (found?.file) hash.update((await files?.read(site.room, found.file.path)) ?? found.version);
  const seal = hash.digest('hex');
  const changed =
    chore.shown === undefined || chore.shown === seal ? [] : chore.outputs.filter((_, index) => texts[index]);
  const copies = files ? await Promise.all(changed.map((path) => files.collect(site, path))) : [];
  return { ...chore, seal, found, copies };
}
