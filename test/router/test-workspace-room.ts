import { describingReply } from '../support/fake-cli/describing.cjs';
import { TestRoom } from './test-room.ts';

export const step = (name: string, seats: string[], extra = {}) => ({
  name,
  role: 'generic',
  seats,
  prompt: `Do ${name}: {target}`,
  inputs: [],
  gate: false,
  ...extra,
});

const reads = { access: 'read-only' };
export const BUILD = {
  name: 'build',
  notes: [],
  steps: [
    step('plan', ['claude'], { role: 'plan', output: 'PLAN.md', ...reads }),
    step('review', ['codex'], { role: 'review', gate: true, ...reads }),
    step('implement', ['claude'], { role: 'implement' }),
    step('check', []),
    step('compare', ['claude', 'codex'], { role: 'review', ...reads }),
  ],
  loops: [{ name: 'plan-review', first: 0, last: 1, rounds: 3, until: { step: 1, marker: 'VERDICT: APPROVED' } }],
};

/** A table in a worktree with a check, whose host answers each task when `work` is called. */
export class TestWorkspaceRoom extends TestRoom {
  passes = true;
  /** Whether `work` also answers the turn that writes a commit's text. */
  describes = true;
  written = {};
  #versions = 0xa00;

  constructor(options = {}) {
    super({ seats: ['claude', 'codex'], workspace: 'shop', worktree: true, check: 'npm test', ...options });
    this.version = 'a00';
    this.work();
  }

  /** The speaker changes a file, and replies. */
  change(text = 'Changed.') {
    this.version = (++this.#versions).toString(16);
    return this.reply(text).work();
  }

  say(...given) {
    return super.say(...given).work();
  }

  answerWith(text, extra?) {
    return this.reply(text, extra).work();
  }

  press(label, view?) {
    return this.click(label, view).work();
  }

  work() {
    const { answer } = this;
    while (this.state.tasks.length > 0 || (this.describes && this.describing?.dispatched)) {
      if (this.state.tasks.length > 0) this.finishTask();
      else this.describe();
    }
    this.answer = answer;
    return this;
  }

  /** The author answers the prompt for a commit's text. */
  describe(text = describingReply(this.prompt), extra?) {
    return this.reply(text, extra);
  }

  get describing() {
    return this.state.turns.find(({ call }) => call.describes);
  }

  /** `unusual` replaces fields of the host's answer. */
  finishTask(unusual = {}) {
    const [{ id, ...chore }] = this.state.tasks;
    const { version } = this;
    const changes = { files: 1, added: 1, removed: 0, paths: ['a.ts'] };
    if (chore.op === 'write') this.written[chore.path] = chore.text;
    if (chore.op === 'commit') this.committed = version;
    const seal = JSON.stringify([this.written, version]);
    let branch = { stage: 'changed', draft: `d${version}`, changes, merges: [], replaces: 0, commits: 0 };
    if (version === this.committed)
      branch = {
        stage: 'committed',
        commit: 'c0ffee',
        commits: 1,
        changes,
        takenBack: { files: 0, paths: [] },
        earlier: 0,
      };
    else if (version === 'a00' && !this.committed) branch = { stage: 'clean' };
    const none = { files: 0, paths: [] };
    const results = {
      prepare: { checkout: { folder: '/shop', git: true, branch: 'roomful/r1' }, notes: [] },
      undo: { result: { outcome: 'done', version, restored: changes, left: none } },
      checkpoint: { version, changes: version === chore.before ? undefined : changes },
      check: { version, result: { passed: this.passes, how: 'exited with code 1', output: '1 failed', ms: 1 } },
      inspect: { seal, approved: chore.shown?.seal === seal, copies: [] },
      commit: { commit: 'c0ffee' },
      'fetch-incoming': { incoming: [{ of: 'branch', name: 'topic', commit: 'c0ffee' }] },
      merge: { synced: { version, came: [], merging: false, conflicts: none, unmarked: none } },
      finish: { kept: true },
      place: { worker: 'w1', settings: this.state.settings, seats: this.state.seats },
    };
    const result = results[chore.op] ?? {
      version,
      changes,
      branch,
      leftOut: [],
      patches: [{ of: 'all', changes, body: '+a' }],
    };
    return this.input({ type: 'task-succeeded', task: id, result: { ...chore, ...result, ...unusual } });
  }

  failTask() {
    return this.input({ type: 'task-failed', task: this.state.tasks[0].id, problem: 'The disk is full.' });
  }

  get last() {
    const { title = '', text } = this.posts.at(-1);
    return `${title}\n${text}`;
  }
}
