import { messageOf } from '../../base/errors.ts';
import { WorkerAway, waitForWorker } from '../../hosts/fleet.ts';
import type { HostFiles } from '../../hosts/host.ts';
import { isWorktreeMissing } from '../../hosts/workspace-ops.ts';
import type { FileResult, Input } from '../../router/inputs.ts';
import type { Attachment } from '../../router/model/chat.ts';
import type { FileCopy } from '../../router/model/file-copies.ts';
import { isHostAllowed } from '../../router/questions/permissions.ts';
import type { SavedFile, Task } from '../../router/state.ts';
import { hostOf } from '../host-lookup.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import { findWorker } from './find-worker.ts';
import type { RoomDeps } from './turn-progress.ts';
import { runWorkspaceTask } from './workspace-tasks.ts';

/** Tasks that may take minutes, and that a stop or a shutdown does not wait for. */
const SLOW: Task['op'][] = ['place', 'prepare', 'check', 'push', 'write'];

const LANES = ['check', 'redact', 'rest'] as const;
type Lane = (typeof LANES)[number];

/** Does a room's tasks, one at a time but for a check and a redaction. One that a restart cut off is simply done again. */
export class TaskRunner {
  readonly #stage: RoomDeps;
  readonly #running = new Map<Lane, { task: Task; cancel: AbortController }>();
  #halted = false;

  constructor(stage: RoomDeps) {
    this.#stage = stage;
  }

  sync(): void {
    const { journal, outlet } = this.#stage;
    const { tasks, work } = journal.state;
    const wanted = ({ id, op }: Task): boolean =>
      tasks.some((task) => task.id === id) && !(this.#halted && SLOW.includes(op));
    for (const { task, cancel } of this.#running.values()) if (!wanted(task)) cancel.abort();
    for (const lane of LANES) {
      const task = tasks.find(({ op }) => (op === 'check' || op === 'redact' ? op : 'rest') === lane);
      const away = work.away && lane !== 'redact';
      if (!task || !wanted(task) || away || this.#running.has(lane) || outlet.closing.aborted) continue;
      const cancel = new AbortController();
      this.#running.set(lane, { task, cancel });
      const run = async (): Promise<void> => {
        const input = await this.#do(task, cancel.signal).catch((error: unknown) =>
          this.#setback(task, error, cancel.signal),
        );
        if (input && !cancel.signal.aborted) await journal.submitUntilStored(input);
        this.#running.delete(lane);
        this.sync();
      };
      outlet.later(run());
    }
  }

  halt(): void {
    this.#halted = true;
    this.sync();
  }

  async #do(task: Task, signal: AbortSignal): Promise<Input> {
    const { journal, services } = this.#stage;
    if (task.op === 'fetch' || task.op === 'collect')
      return { type: 'task-done', task: task.id, files: await this.#move(task) };
    if (task.op === 'discard' || task.op === 'redact' || task.op === 'erase') {
      await this.#remove(task);
      return { type: 'task-done', task: task.id, files: [] };
    }
    const { sharedFolders: neighbours } = services;
    // Waiting could take as long as the other room's turn, and the person is waiting too.
    if (task.op === 'undo' && neighbours.mustWait(journal.state))
      throw new Error(
        `Nothing was ${task.direction}ne. Another room is writing in this folder. Try again when it has finished.`,
      );
    if (task.op === 'undo' || task.op === 'check' || task.op === 'write') {
      await neighbours.claim(journal.state, { task: task.id }, signal);
      signal.throwIfAborted();
    }
    const worked = await (task.op === 'place'
      ? findWorker(this.#stage, signal)
      : runWorkspaceTask(services, journal.state, task, signal, (host) => this.#mayReach(task, host, signal)));
    return { type: 'task-succeeded', task: task.id, result: worked };
  }

  async #mayReach({ id }: Task, host: string, signal: AbortSignal): Promise<boolean> {
    const { journal } = this.#stage;
    await journal.submitUntilStored({ type: 'host', wantedBy: id, host });
    await journal.waitUntil(
      ({ requests }) => !requests.some(({ task, request }) => task === id && request.detail === host),
      signal,
    );
    return isHostAllowed(journal.state, host);
  }

  /** Nothing for a task that went down with its worker: it is done again when that is back. */
  async #setback({ id }: Task, error: unknown, signal: AbortSignal): Promise<Input | undefined> {
    const { journal, services } = this.#stage;
    const { worker } = journal.state.work;
    if (!(error instanceof WorkerAway))
      return { type: 'task-failed', task: id, problem: messageOf(error), missing: isWorktreeMissing(error) };
    if (services.fleet && worker !== undefined) await waitForWorker(services.fleet, worker, signal);
    return undefined;
  }

  async #remove(task: Task & { op: 'discard' | 'redact' | 'erase' }): Promise<void> {
    const { journal, services } = this.#stage;
    const { id, entries } = journal.state;
    const host = hostOf(services, journal.state);
    if (task.op === 'redact') return journal.redact(task.entry);
    if (task.op === 'discard') return host.files?.discard(id, task.copy);
    // Naming what stays also covers a download that a restart or the deletion cut off, which the log does not know.
    const left = await journal.entries(entries, { after: 0, entries: Infinity, characters: Infinity });
    await host.erase?.(id, {
      keep: left.flatMap(({ files = [] }) => files.map(({ name }) => name)),
      seats: task.seats,
    });
  }

  async #move(task: Task & { op: 'fetch' | 'collect' }): Promise<FileResult[]> {
    const site = roomFolderOf(this.#stage.journal.state);
    const outcomes: FileResult[] = [];
    if (task.op === 'fetch') {
      for (const file of task.attachments)
        outcomes.push(await this.#attempt(file.name, (files) => this.#fetch(files, site.room, file)));
    } else {
      for (const path of task.paths) outcomes.push(await this.#attempt(path, (files) => files.collect(site, path)));
    }
    return outcomes;
  }

  async #attempt(name: string, work: (files: HostFiles) => Promise<FileCopy>): Promise<FileResult> {
    const { files } = hostOf(this.#stage.services, this.#stage.journal.state);
    if (!files) return { name, problem: 'cannot be kept in this room.' };
    try {
      return { file: await work(files) };
    } catch (error) {
      if (error instanceof WorkerAway) throw error;
      const message = messageOf(error);
      return { name, problem: /^(?:is|does) /.test(message) ? message : `could not be read: ${message}` };
    }
  }

  async #fetch(files: HostFiles, room: string, attachment: Attachment): Promise<SavedFile> {
    return this.#stage.outlet.download(attachment, (body) => files.save(room, attachment.name, body));
  }
}
