import { createHash } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import { WorkerAway } from '../../hosts/fleet.ts';
import type { Host, HostFiles, RoomFolder } from '../../hosts/host.ts';
import { isWorktreeMissing, type WorkspaceOps } from '../../hosts/workspace-ops.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { FileCopy } from '../../router/model/file-copies.ts';
import type { GitStatus } from '../../router/model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import type { RaceOp } from '../../router/race/tasks.ts';
import type { RoomState } from '../../router/state.ts';
import { hasPreCommitHook } from '../../router/workspace/check-command.ts';
import { hostOf } from '../host-lookup.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import type { Services } from '../services.ts';
import { findOwnEdits } from './find-own-edits.ts';

/** Has the host run one task, such as a checkpoint, a check or a commit, on a room's folder. */
export async function runWorkspaceTask(
  services: Services,
  state: RoomState,
  task: Exclude<WorkspaceTask, { op: 'place' | 'open' | 'review' | RaceOp }>,
  signal: AbortSignal,
  ask: AskHost,
): Promise<TaskResult> {
  const { mask } = services;
  const host = hostOf(services, state);
  const { work } = host;
  const roomFolder = roomFolderOf(state);
  if (!work) throw new Error('This host cannot work on files.');
  const editsSoFar = (scanned: boolean): ReturnType<typeof findOwnEdits> =>
    findOwnEdits(work, state, { scanned, forCheck: task.op === 'check' });
  // What these leave counts as the room's doing, so they first look for what is not.
  if (['undo', 'write', 'merge', 'finish'].includes(task.op)) task = { ...task, ...(await editsSoFar(false)) };
  switch (task.op) {
    case 'prepare':
      // A process that was kept warm may be in a folder that is gone.
      if (state.work.checkout) await host.release(roomFolder.room);
      return { ...task, ...(await work.prepare(roomFolder, signal, ask)) };
    case 'checkpoint':
      // A turn that was cut off may still be writing.
      if (!task.finished) await host.release(roomFolder.room, task.seat);
      return { ...task, ...(await work.checkpoint(roomFolder, task.turn, task.before)) };
    case 'undo': {
      const { direction, turn, before, confirmed } = task;
      return { ...task, result: await work.undo(roomFolder, { direction, turn, before, confirmed }) };
    }
    case 'diff':
      return { ...task, ...(await work.diff(roomFolder)), ...(await editsSoFar(true)) };
    case 'offer':
      return { ...task, ...(await work.status(roomFolder)), ...(await editsSoFar(true)) };
    case 'check': {
      if (task.message)
        return {
          ...task,
          ...(await editsSoFar(false)),
          hooked: await work.messageHooks(roomFolder, mask(task.message.text), signal, ask, task.unasked),
        };
      // The check can run without a version, but its result then applies to none.
      const seen = state.work.checkout?.git ? await work.look(roomFolder).catch(ignoreUnlessFolderIsGone) : undefined;
      const edits = await editsSoFar(seen !== undefined);
      const checked = await runCheck(work, state, roomFolder, task, signal, ask);
      return { ...task, ...edits, ...checked, version: checked.version ?? seen?.version };
    }
    case 'write':
      return { ...task, written: await work.write(roomFolder, task.path, task.text, task.by?.turn) };
    case 'inspect':
      return { ...(await inspect(host, work, roomFolder, task)), ...(await editsSoFar(false)) };
    case 'commit': {
      const { version, draft, message } = task;
      return { ...task, commit: await work.commit(roomFolder, { version, draft, message: mask(message) }) };
    }
    case 'push':
      await work.push(roomFolder, task.commit, signal);
      return task;
    case 'fetch-incoming':
      return { ...task, incoming: await work.fetchIncoming(roomFolder, task.withBase, signal) };
    case 'merge':
      return { ...task, synced: await work.merge(roomFolder, { turn: task.turn, incoming: task.incoming }, signal) };
    case 'finish':
      await host.release(roomFolder.room);
      return { ...task, ...(await work.finish(roomFolder)) };
  }
}

/** Runs the pre-commit hook, and then the check. It returns a version only if the hook, which may change files, has run. */
export async function runCheck(
  work: WorkspaceOps,
  state: RoomState,
  folder: RoomFolder,
  { unasked, hookOnly }: Pick<WorkspaceTask<'check'>, 'unasked' | 'hookOnly'>,
  signal: AbortSignal,
  ask: AskHost,
): Promise<Pick<TaskResult<'check'>, 'result' | 'version' | 'fixed'>> {
  const hasHook = hasPreCommitHook(state);
  const hook = hasHook ? await work.preCommit(folder, signal, ask, unasked) : undefined;
  const done = { version: hook?.version, fixed: hook?.fixed };
  if (hookOnly || (hasHook && state.settings.check === undefined)) return { ...done, result: hook };
  if (hook?.passed === false)
    return { ...done, result: { ...hook, how: `stopped at the repository's pre-commit hook, which ${hook.how}` } };
  return { ...done, result: await work.check(folder, signal, ask, unasked) };
}

function ignoreUnlessFolderIsGone(error: unknown): undefined {
  if (error instanceof WorkerAway || isWorktreeMissing(error)) throw error;
}

/** Reads what a gate is about, and whether that is still what was shown. It compares versions and whole texts, never cut ones. */
async function inspect(
  { files }: Host,
  work: WorkspaceOps,
  roomFolder: RoomFolder,
  task: WorkspaceTask<'inspect'>,
): Promise<TaskResult> {
  const { outputs, diff, shown } = task;
  const texts = await Promise.all(outputs.map((path) => work.read(roomFolder, path)));
  const written = createHash('sha256').update(JSON.stringify(texts)).digest('hex');
  const sealOf = (status: GitStatus | undefined): string => (status ? `${written}:${status.seal}` : written);
  const status = diff && shown ? await work.status(roomFolder) : undefined;
  if (shown && (shown.seal === sealOf(status) || (status && shown.version === status.version)))
    return { ...task, seal: shown.seal, approved: true, copies: [] };
  const found = diff ? await work.diff(roomFolder) : undefined;
  const changed = shown ? outputs.filter((_, index) => texts[index]) : [];
  const copies = files ? await Promise.all(changed.map((path) => collect(files, roomFolder, path))) : [];
  return { ...task, seal: sealOf(found), approved: false, found, copies };
}

function collect(files: HostFiles, roomFolder: RoomFolder, path: string): Promise<FileCopy> {
  return files.collect(roomFolder, path).catch((error: unknown) => {
    throw error instanceof WorkerAway ? error : new Error(`${path} ${messageOf(error)}`);
  });
}
