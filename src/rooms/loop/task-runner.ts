import { messageOf } from '../../base/errors.ts';
import { WorkerAway, waitForWorker } from '../../hosts/fleet.ts';
import type { HostFiles } from '../../hosts/host.ts';
import { isWorktreeMissing } from '../../hosts/workspace-ops.ts';
import type { FileResult, Input } from '../../router/inputs.ts';
import type { FileCopy } from '../../router/model/file-copies.ts';
import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import { isHostAllowed } from '../../router/questions/permissions.ts';
import { attemptOfTask, isRaceTask, RACE_WORK } from '../../router/race/tasks.ts';
import type { Task } from '../../router/state.ts';
import { waitsForHandback } from '../../router/takeover/state.ts';
import { hostOf } from '../host-lookup.ts';
import { download } from '../inbound/download.ts';
import { runRememberTask } from '../memory/room-notes.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import { postReview } from '../pull-requests/post-review.ts';
import { findDefaultBranch, findOver, openPullRequest } from '../pull-requests/sending-tasks.ts';
import { runTakeover } from '../takeover/run-takeover.ts';
import { findWorker } from './find-worker.ts';
import { runRaceTask } from './race-tasks.ts';
import type { RoomDeps } from './room-deps.ts';
import { runWorkspaceTask } from './workspace-tasks.ts';

/** Tasks that may take minutes, and that a stop or a shutdown does not wait for. */
const SLOW_TASKS: Task['op'][] = [
  'place',
  'prepare',
  'check',
  'push',
  'fetch-incoming',
  'merge',
  'open',
  'review',
  'write',
  'takeover',
  'show-attempts',
  ...RACE_WORK,
];

const OWN_LANE: Task['op'][] = ['check', 'redact', 'review', 'remember', 'takeover', 'show-attempts'];

function laneOf(task: Task): string {
  return String(attemptOfTask(task) ?? OWN_LANE.find((op) => op === task.op) ?? 'rest');
}

/** Runs a room's tasks one at a time in each lane. Each attempt of a race has a lane. A task that a restart cut off runs again. */
export class TaskRunner {
  readonly #deps: RoomDeps;
  readonly #running = new Map<string, { task: Task; cancel: AbortController }>();
  #halted = false;

  constructor(deps: RoomDeps) {
    this.#deps = deps;
  }

  get running(): Task[] {
    return [...this.#running.values()].map(({ task }) => task);
  }

  sync(): void {
    const { loop, sender, background, services } = this.#deps;
    const { tasks, turns, work } = loop.state;
    const isWanted = ({ id, op }: Task): boolean =>
      tasks.some((task) => task.id === id) && !(this.#halted && SLOW_TASKS.includes(op));
    for (const { task, cancel } of this.#running.values()) if (!isWanted(task)) cancel.abort();
    const runnable = tasks.filter((task) => !waitsForHandback(loop.state, task));
    for (const lane of new Set(runnable.map(laneOf))) {
      const task = runnable.find((each) => laneOf(each) === lane);
      const away = work.away && lane !== 'redact' && lane !== 'review' && lane !== 'remember';
      if (!task || !isWanted(task) || away || this.#running.has(lane) || sender.closing.aborted) continue;
      // A set-up can take minutes, and its turn waits for the next start anyway.
      if (services.drain.active && task.op === 'prepare' && turns.some(({ dispatched }) => !dispatched)) continue;
      const cancel = new AbortController();
      this.#running.set(lane, { task, cancel });
      const run = async (): Promise<void> => {
        const input = await this.#run(task, cancel.signal).catch((error: unknown) =>
          this.#onError(task, error, cancel.signal),
        );
        if (input && !cancel.signal.aborted) await loop.submitUntilStored(input);
        this.#running.delete(lane);
        this.sync();
      };
      background.add(run());
    }
  }

  halt(): void {
    this.#halted = true;
    this.sync();
  }

  async #run(task: Task, signal: AbortSignal): Promise<Input | undefined> {
    const { loop, services } = this.#deps;
    if (task.op === 'takeover') return runTakeover(this.#deps, task, signal).then(() => undefined);
    if (task.op === 'fetch' || task.op === 'collect')
      return { type: 'task-done', task: task.id, files: await this.#transferFiles(task) };
    if (task.op === 'discard' || task.op === 'redact' || task.op === 'erase') {
      await this.#remove(task);
      return { type: 'task-done', task: task.id, files: [] };
    }
    if (task.op === 'remember') return runRememberTask(this.#deps, task);
    const { sharedFolders } = services;
    // Waiting could take as long as the other room's turn, and the person is waiting too.
    if (task.op === 'undo' && sharedFolders.mustWait(loop.state))
      throw new Error(
        `Nothing was ${task.direction}ne. Another room is writing in this folder. Try again when it has finished.`,
      );
    if (task.op === 'undo' || task.op === 'check' || task.op === 'write') {
      await sharedFolders.claim(loop.state, { task: task.id }, signal);
      signal.throwIfAborted();
    }
    return { type: 'task-succeeded', task: task.id, result: await this.#work(task, signal) };
  }

  /** The bot asks the fleet and the forge itself, and the room's host does the rest. */
  async #work(task: Task & WorkspaceTask, signal: AbortSignal): Promise<TaskResult> {
    const deps = this.#deps;
    if (task.op === 'place') return findWorker(deps, signal);
    if (task.op === 'review') return postReview(deps.services, deps.loop.state, task, signal);
    if (task.op === 'open') return openPullRequest(deps, task, signal);
    const over = task.op === 'push' && (await findOver(deps, task, signal));
    if (over) return { ...task, over };
    const ask = (host: string): Promise<boolean> => this.#askForHost(task, host, signal);
    if (isRaceTask(task)) return runRaceTask(deps, task, signal, ask);
    const result = await runWorkspaceTask(deps.services, deps.loop.state, task, signal, ask);
    return result.op === 'offer' ? { ...result, defaultBranch: await findDefaultBranch(deps, signal) } : result;
  }

  async #askForHost({ id }: Task, host: string, signal: AbortSignal): Promise<boolean> {
    const { loop } = this.#deps;
    await loop.submitUntilStored({ type: 'host', wantedBy: id, host });
    await loop.waitUntil(
      ({ requests }) => !requests.some(({ task, request }) => task === id && request.detail === host),
      signal,
    );
    return isHostAllowed(loop.state, host);
  }

  /** The input for a task that failed. There is none if its worker went down: the task runs again when that is back. */
  async #onError({ id }: Task, error: unknown, signal: AbortSignal): Promise<Input | undefined> {
    const { loop, services } = this.#deps;
    const { worker } = loop.state.work;
    if (!(error instanceof WorkerAway))
      return { type: 'task-failed', task: id, problem: messageOf(error), missing: isWorktreeMissing(error) };
    if (services.fleet && worker !== undefined) await waitForWorker(services.fleet, worker, signal);
    return undefined;
  }

  async #remove(task: Task & { op: 'discard' | 'redact' | 'erase' }): Promise<void> {
    const { loop, services } = this.#deps;
    const { id, entries } = loop.state;
    const host = hostOf(services, loop.state);
    if (task.op === 'redact') return loop.redact(task.entry);
    if (task.op === 'discard') return host.files?.discard(id, task.copy);
    // Naming what stays also covers a download that a restart or the deletion cut off, which the log does not know.
    const left = await loop.entries(entries, { after: 0, entries: Infinity, characters: Infinity });
    const keep = left.flatMap(({ files = [] }) => files.map(({ name }) => name));
    await host.erase?.(id, { keep, seats: task.seats });
  }

  async #transferFiles(task: Task & { op: 'fetch' | 'collect' }): Promise<FileResult[]> {
    const roomFolder = roomFolderOf(this.#deps.loop.state);
    const results: FileResult[] = [];
    if (task.op === 'fetch') {
      for (const file of task.attachments) {
        const save = (files: HostFiles): Promise<FileCopy> =>
          download(this.#deps.sender, file, (body) => files.save(roomFolder.room, file.name, body));
        results.push(await this.#transfer(file.name, save));
      }
    } else {
      for (const path of task.paths)
        results.push(await this.#transfer(path, (files) => files.collect(roomFolder, path)));
    }
    return results;
  }

  async #transfer(name: string, work: (files: HostFiles) => Promise<FileCopy>): Promise<FileResult> {
    const { files } = hostOf(this.#deps.services, this.#deps.loop.state);
    if (!files) return { name, problem: 'cannot be kept in this room.' };
    try {
      return { file: await work(files) };
    } catch (error) {
      if (error instanceof WorkerAway) throw error;
      const message = messageOf(error);
      return { name, problem: /^(?:is|does) /.test(message) ? message : `could not be read: ${message}` };
    }
  }
}
