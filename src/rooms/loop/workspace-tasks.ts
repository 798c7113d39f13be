import { createHash } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import { WorkerAway } from '../../hosts/fleet.ts';
import type { Host, HostFiles, RoomFolder } from '../../hosts/host.ts';
import { isWorktreeMissing, type WorkspaceOps } from '../../hosts/workspace-ops.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { FileCopy } from '../../router/model/file-copies.ts';
import type { GitStatus } from '../../router/model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import type { RoomState } from '../../router/state.ts';
import { hostOf } from '../host-lookup.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import type { Services } from '../services.ts';

/** Has the host do one piece of work on a room's folder. */
export async function runWorkspaceTask(
  services: Services,
  state: RoomState,
  chore: Exclude<WorkspaceTask, { op: 'place' }>,
  signal: AbortSignal,
  ask: AskHost,
): Promise<TaskResult> {
  const { mask } = services;
  const host = hostOf(services, state);
  const { work } = host;
  const site = roomFolderOf(state);
  if (!work) throw new Error('This host cannot work on files.');
  switch (chore.op) {
    case 'prepare':
      // A process that was kept warm may be in a folder that is gone.
      if (state.work.checkout) await host.release(site.room);
      return { ...chore, ...(await work.prepare(site, signal, ask)) };
    case 'checkpoint':
      // A turn that was cut off may still be writing.
      if (!chore.finished) await host.release(site.room, chore.seat);
      return { ...chore, ...(await work.checkpoint(site, chore.turn, chore.before)) };
    case 'undo': {
      const { direction, turn, before, confirmed } = chore;
      return { ...chore, result: await work.undo(site, { direction, turn, before, confirmed }) };
    }
    case 'diff':
      return { ...chore, ...(await work.diff(site)) };
    case 'offer':
      return { ...chore, ...(await work.status(site)) };
    case 'check': {
      // The check can do without a version, and its result is then about no later one.
      const seen = state.work.checkout?.git ? await work.look(site).catch(unlessFolderIsAway) : undefined;
      return { ...chore, version: seen?.version, result: await work.check(site, signal, ask, chore.unasked) };
    }
    case 'write':
      return { ...chore, written: await work.write(site, chore.path, chore.text, chore.by?.turn) };
    case 'inspect':
      return inspect(host, work, site, chore);
    case 'commit': {
      const { version, draft, message } = chore;
      return { ...chore, commit: await work.commit(site, { version, draft, message: mask(message) }) };
    }
    case 'push':
      await work.push(site, chore.commit, signal);
      return chore;
    case 'finish':
      await host.release(site.room);
      return { ...chore, ...(await work.finish(site)) };
  }
}

function unlessFolderIsAway(error: unknown): undefined {
  if (error instanceof WorkerAway || isWorktreeMissing(error)) throw error;
}

/** Compares versions and whole texts, never what was cut to be shown. */
async function inspect(
  { files }: Host,
  work: WorkspaceOps,
  site: RoomFolder,
  chore: WorkspaceTask<'inspect'>,
): Promise<TaskResult> {
  const { outputs, diff, shown } = chore;
  const texts = await Promise.all(outputs.map((path) => work.read(site, path)));
  const written = createHash('sha256').update(JSON.stringify(texts)).digest('hex');
  const sealOf = (status: GitStatus | undefined): string => (status ? `${written}:${status.seal}` : written);
  const status = diff && shown ? await work.status(site) : undefined;
  if (shown && (shown.seal === sealOf(status) || (status && shown.version === status.version)))
    return { ...chore, seal: shown.seal, approved: true, copies: [] };
  const found = diff ? await work.diff(site) : undefined;
  const changed = shown ? outputs.filter((_, index) => texts[index]) : [];
  const copies = files ? await Promise.all(changed.map((path) => collect(files, site, path))) : [];
  return { ...chore, seal: sealOf(found), approved: false, found, copies };
}

function collect(files: HostFiles, site: RoomFolder, path: string): Promise<FileCopy> {
  return files.collect(site, path).catch((error: unknown) => {
    throw error instanceof WorkerAway ? error : new Error(`${path} ${messageOf(error)}`);
  });
}
