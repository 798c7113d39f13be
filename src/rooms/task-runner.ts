import { messageOf } from '../base/errors.ts';
import type { Files } from '../hosts/host.ts';
import type { Attachment } from '../router/chat.ts';
import type { Input, Outcome } from '../router/inputs.ts';
import type { SavedFile, Task } from '../router/state.ts';
import type { Stage } from './progress.ts';
import { siteOf } from './setup.ts';
import { doWork } from './work-runner.ts';

/** Tasks that may take minutes, and that a stop or a shutdown does not wait for. */
const SLOW: Task['op'][] = ['prepare', 'check', 'push'];

/** Does a room's tasks, one at a time but for a check beside them. One that a restart cut off is simply done again. */
export class TaskRunner {
  readonly #stage: Stage;
  readonly #running = new Map<'check' | 'rest', { task: Task; cancel: AbortController }>();
  #halted = false;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  wake(): void {
    const { journal, outlet } = this.#stage;
    const { tasks } = journal.state;
    const wanted = ({ id, op }: Task): boolean =>
      tasks.some((task) => task.id === id) && !(this.#halted && SLOW.includes(op));
    for (const { task, cancel } of this.#running.values()) if (!wanted(task)) cancel.abort();
    for (const lane of ['check', 'rest'] as const) {
      const task = tasks.find(({ op }) => (op === 'check') === (lane === 'check'));
      if (!task || !wanted(task) || this.#running.has(lane) || outlet.closing.aborted) continue;
      const cancel = new AbortController();
      this.#running.set(lane, { task, cancel });
      const run = async (): Promise<void> => {
        const input = await this.#do(task, cancel.signal);
        if (!cancel.signal.aborted) await journal.insist(input);
        this.#running.delete(lane);
        this.wake();
      };
      outlet.later(run());
    }
  }

  halt(): void {
    this.#halted = true;
    this.wake();
  }

  async #do(task: Task, signal: AbortSignal): Promise<Input> {
    const { journal, services } = this.#stage;
    if (task.op === 'fetch' || task.op === 'collect')
      return { type: 'task-done', task: task.id, files: await this.#move(task) };
    try {
      return { type: 'worked', task: task.id, worked: await doWork(services, journal.state, task, signal) };
    } catch (error) {
      return { type: 'work-failed', task: task.id, problem: messageOf(error) };
    }
  }

  async #move(task: Task & { op: 'fetch' | 'collect' }): Promise<Outcome[]> {
    const site = siteOf(this.#stage.journal.state);
    const outcomes: Outcome[] = [];
    if (task.op === 'fetch') {
      for (const file of task.attachments)
        outcomes.push(await this.#attempt(file.name, (files) => this.#fetch(files, site.room, file)));
    } else {
      for (const path of task.paths) outcomes.push(await this.#attempt(path, (files) => files.collect(site, path)));
    }
    return outcomes;
  }

  async #attempt(name: string, work: (files: Files) => Promise<SavedFile>): Promise<Outcome> {
    const { files } = this.#stage.services.host;
    if (!files) return { name, problem: 'cannot be kept in this room.' };
    try {
      return { file: await work(files) };
    } catch (error) {
      const message = messageOf(error);
      return { name, problem: /^(?:is|does) /.test(message) ? message : `could not be read: ${message}` };
    }
  }

  async #fetch(files: Files, room: string, attachment: Attachment): Promise<SavedFile> {
    return this.#stage.outlet.download(attachment, (body) => files.save(room, attachment.name, body));
  }
}
