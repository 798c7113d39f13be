import { messageOf } from '../base/errors.ts';
import type { Files } from '../hosts/host.ts';
import type { Attachment } from '../router/chat.ts';
import type { Outcome } from '../router/inputs.ts';
import type { SavedFile, Task } from '../router/state.ts';
import type { Stage } from './progress.ts';
import { siteOf } from './setup.ts';

/** Does a room's tasks, one at a time. One that a restart cut off is simply done again. */
export class TaskRunner {
  readonly #stage: Stage;
  #busy = false;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  wake(): void {
    const { journal, outlet } = this.#stage;
    const [task] = journal.state.tasks;
    if (!task || this.#busy || outlet.closing.aborted) return;
    this.#busy = true;
    const run = async (): Promise<void> => {
      await journal.insist({ type: 'task-done', task: task.id, files: await this.#do(task) });
      this.#busy = false;
      this.wake();
    };
    outlet.later(run());
  }

  async #do(task: Task): Promise<Outcome[]> {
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
