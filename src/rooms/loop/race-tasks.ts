import { isWorktreeMissing } from '../../hosts/workspace-ops.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import type { AttemptReport } from '../../router/race/report.ts';
import { attemptOf, folderOf, foldersOf } from '../../router/race/state.ts';
import type { RaceOp } from '../../router/race/tasks.ts';
import { checkCommand } from '../../router/workspace/check-command.ts';
import { hostOf, releaseAll } from '../host-lookup.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import { findOwnEdits } from './find-own-edits.ts';
import type { RoomDeps } from './room-deps.ts';
import { runCheck } from './workspace-tasks.ts';

/** Has the host run one task on the folders of a race's attempts. */
export async function runRaceTask(
  { loop, services }: RoomDeps,
  task: WorkspaceTask<RaceOp>,
  signal: AbortSignal,
  ask: AskHost,
): Promise<TaskResult> {
  const { state } = loop;
  const host = hostOf(services, state);
  const { work } = host;
  if (!work) throw new Error('This host cannot work on files.');
  const folder = (attempt?: number): ReturnType<typeof roomFolderOf> => roomFolderOf(state, attempt);
  // The worktree is gone if the room has ended and been resumed since.
  const reportOf = (attempt: number): Promise<AttemptReport> =>
    work.attemptReport(folder(attempt)).catch(async (error: unknown) => {
      if (!isWorktreeMissing(error)) throw error;
      await work.prepare(folder(attempt), signal, ask);
      return work.attemptReport(folder(attempt));
    });
  const replyOf = async (attempt: number): Promise<string | undefined> => {
    const n = attemptOf(state, attempt)?.reply;
    return n === undefined ? undefined : (await loop.entry(n))?.text;
  };
  switch (task.op) {
    case 'fork':
      await work.fork(
        folder(),
        task.attempts.map((attempt) => folder(attempt).room),
        signal,
      );
      return task;
    case 'prepare-attempt':
      return { ...task, ...(await work.prepare(folder(task.attempt), signal, ask)) };
    case 'record-attempt': {
      const site = folder(task.attempt);
      // A turn that was cut off may still be writing.
      if (!task.finished) await host.release(site.room);
      const { changes } = await work.checkpoint(site, task.author.turn, task.before);
      return { ...task, changes, report: await work.attemptReport(site) };
    }
    case 'check-attempt': {
      const site = folder(task.attempt);
      const known = attemptOf(state, task.attempt)?.report;
      const seen = await work.look(site).catch(() => undefined);
      const before = known && known.version === seen?.version ? known : await reportOf(task.attempt);
      if (!before.changes || checkCommand(state) === undefined) return { ...task, report: before };
      const { result, fixed } = await runCheck(work, state, site, task, signal, ask);
      const report = fixed ? await work.attemptReport(site) : before;
      const runsAgain = result?.passed && report.replaced && state.settings.check !== undefined;
      const originals = runsAgain ? await work.checkOriginals(site, signal, ask, task.unasked) : undefined;
      return { ...task, report, result, originals };
    }
    case 'show-attempts': {
      const shown = task.attempts.map(async (attempt) => {
        await reportOf(attempt);
        return { attempt, patch: await work.attemptDiff(folder(attempt)), reply: await replyOf(attempt) };
      });
      return { ...task, shown: await Promise.all(shown) };
    }
    case 'pick': {
      const edits = state.work.prepared ? await findOwnEdits(work, state, { scanned: false }) : {};
      const report = await reportOf(task.picked);
      const reply = await replyOf(task.picked);
      // The author's process stays warm for its next turn.
      const others = foldersOf(state).filter((each) => each !== task.picked);
      await Promise.all(others.map((each) => host.release(folder(each).room)));
      return { ...task, ...edits, report, reply, checkout: await work.pick(folder(task.picked), folder().room) };
    }
    case 'discard-attempts': {
      await releaseAll(host, state);
      const kept: number[] = [];
      for (const each of foldersOf(state))
        if (each !== folderOf(state) && (await work.discard(folder(each))).kept) kept.push(each);
      return { ...task, kept };
    }
  }
}
