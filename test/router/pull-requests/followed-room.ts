import { sortComments } from '../../../src/router/pull-requests/follow-up/news.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

export const failed = (id = 'run-1', name = 'lint') => ({ id, name, state: 'failed', log: `${name}: 1 problem` });

/** A room in which claude's change has become pull request 42. A commit's id is `commit`, or else `c` and its version. */
export class FollowedRoom extends TestWorkspaceRoom {
  /** All comments on the forge. */
  comments = [];

  constructor({ pull = {}, commit, opens = true, ...options }: Record<string, unknown> = {}) {
    super({ sandboxed: true, forge: true, remote: 'origin', base: 'main', ...options });
    this.commit = commit;
    this.pull = {
      number: 42,
      url: 'https://forge.test/42',
      state: 'open',
      base: 'main',
      branch: 'roomful/r1',
      fork: false,
      ...pull,
    };
    this.say('claude fix the domain').change();
    if (opens) this.press('Open pull request');
  }

  finishTask(unusual = {}) {
    const [task] = this.state.tasks;
    const commit = this.commit ?? `c${this.version}`;
    const changes = { files: 1, added: 1, removed: 0, paths: ['a.ts'] };
    const sends = { commits: 1, changes, takenBack: { files: 0, paths: [] }, earlier: 0 };
    let branch = { stage: 'changed', draft: `d${this.version}`, changes, merges: [], replaces: 0, commits: 0, sends };
    if (this.version === this.committed) branch = { stage: 'committed', commit, ...sends };
    if (this.version === this.pushed) branch = { stage: 'pushed', commit };
    if (task.op === 'push') Object.assign(this, { pushed: this.version, head: commit });
    const results = {
      commit: { commit },
      open: { pull: this.pull, existed: false },
      offer: { branch },
      diff: { branch },
    };
    return super.finishTask({ ...results[task.op], ...unusual });
  }

  /** A poll finds these runs on the head, and the comments so far. */
  poll({ runs = [], state = 'open', commit = this.head, barred = false, people = ['Dana', 'lee'] } = {}) {
    const sorted = sortComments(this.followUp, this.comments, people, this.state.since);
    return this.polled({ found: { pull: { state, commit, base: 'main' }, runs, ...sorted, barred } });
  }

  polled(result) {
    return this.input({ type: 'polled', result: { number: 42, ...result } }).work();
  }

  comment(text, extra = {}) {
    const n = this.comments.length + 1;
    this.comments.push({ id: `note-${n}`, author: 'lee', text, url: '', at: this.now + n, ...extra });
    return this;
  }

  get followUp() {
    return this.state.work.pull.followUp;
  }
  get unsent() {
    return this.followUp.unsent.map(({ to, text, footer }) => `${to}: ${text} ${footer}`);
  }
  get asked() {
    return this.state.questions.map(({ view }) => view.text).join('\n');
  }
}
