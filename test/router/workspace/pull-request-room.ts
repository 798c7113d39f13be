import { TestWorkspaceRoom } from '../test-workspace-room.ts';

export const PULL = {
  number: 42,
  url: 'https://forge.test/acme/shop/pull/42',
  state: 'open',
  base: 'main',
  branch: 'roomful/r1',
  fork: false,
};

/** A room with a forge, whose agent has finished a change. */
export class PullRequestRoom extends TestWorkspaceRoom {
  constructor(options = {}) {
    super({ seats: ['claude'], sandboxed: true, remote: 'origin', forge: true, base: 'main', ...options });
  }

  job() {
    return this.say('claude: mend it').change('Done. [DONE]');
  }

  finishTask(unusual = {}) {
    const [{ op }] = this.state.tasks;
    if (op === 'push' && !('over' in unusual)) this.pushed = this.version;
    if (op === 'open') return super.finishTask({ pull: PULL, existed: false, ...unusual });
    const isPushed = this.pushed === this.version && (op === 'offer' || op === 'diff');
    return super.finishTask(isPushed ? { branch: { stage: 'pushed', commit: 'c0ffee' }, ...unusual } : unusual);
  }

  /** Finishes tasks until the next is `op`. */
  until(op: string) {
    while (this.state.tasks[0].op !== op) this.finishTask();
    return this;
  }

  configure(change) {
    const { settings, seats } = this.state;
    return this.input({ type: 'configure', settings: { ...settings, ...change }, seats });
  }

  get question() {
    return this.state.questions.at(-1)?.view;
  }

  get labels() {
    return this.question?.buttons.map(({ label }) => label).filter((label) => !label.startsWith('Edit'));
  }

  /** Every commit, push and opening that was begun. */
  get steps() {
    const tasks = this.events.flatMap(({ type, task }) => (type === 'task' ? task : []));
    return tasks.map(({ op }) => op).filter((op) => ['commit', 'push', 'open'].includes(op));
  }
}
