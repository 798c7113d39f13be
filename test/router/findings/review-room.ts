import { step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const reviews = { role: 'review', access: 'read-only', findings: true };
export const REVIEW = {
  name: 'review',
  notes: [],
  steps: [
    step('review', ['claude', 'codex'], { ...reviews, inputs: ['@commit'], gate: true }),
    step('fix', ['claude'], { role: 'implement' }),
    step('verify', ['codex'], reviews),
  ],
  loops: [],
};
export const COMMIT = 'abc1234'.padEnd(40, '0');
export const REVIEW_URL = 'https://forge.test/acme/shop/pull/42#review-1';
const CHANGES = { files: 1, added: 1, removed: 0 };
const PULL = {
  number: 42,
  url: 'https://forge.test/acme/shop/pull/42',
  state: 'open',
  base: 'main',
  branch: 'topic',
  fork: false,
  role: 'reviewer',
};

export const CLAUDE = '- FINDING: low `a.ts:10` The lock is never released.\n- FINDING: low `a.ts:10` A typo: recieve.';
export const CODEX =
  '- FINDING: high `/shop/a.ts:11` On an error the lock is never released.\n- FINDING: medium No tests.';

/** A room that reviews pull request 42, whose forge takes every review. */
export class ReviewRoom extends TestWorkspaceRoom {
  constructor({ flow = REVIEW, pull = PULL, ...options }: Record<string, unknown> = {}) {
    const choices = { flow, review: { name: 'pull request #42', to: COMMIT, changes: CHANGES, notes: [] }, pull };
    super({ topic: 'look at the locking', check: undefined, choices, ...options });
  }

  finishTask(unusual = {}) {
    return super.finishTask(this.state.tasks[0].op === 'review' ? { url: REVIEW_URL, inBody: 0, ...unusual } : unusual);
  }

  question(label: string) {
    return this.state.questions.find(({ view }) => view.buttons.some((each) => each.label === label))?.view;
  }
}

export const atReviewGate = (options = {}) => new ReviewRoom(options).answerWith(CLAUDE).answerWith(CODEX);
