import { buildPrompt } from '../../../src/router/text/prompt.ts';
import { seat } from '../test-room.ts';
import { step, TestWorkspaceRoom } from '../test-workspace-room.ts';

const AUTHORS = ['claude', 'codex', 'gemini'];
const ONE_TEST = { files: 1, paths: ['test/a.ts'] };

export const raceStep = (seats = AUTHORS, extra = {}) =>
  step('attempt', seats, { role: 'implement', race: { judge: 'judge' }, ...extra });
export const flowOf = (...steps) => ({ name: 'race', notes: [], loops: [], steps });
export const boxed = (name, extra = {}) => seat(name, { access: 'auto', protection: 'sandbox', ...extra });

/** What each kind of attempt makes of the host's report, the check, and the check with the original tests. */
export const KINDS = {
  right: { passes: true },
  wrong: { passes: false },
  guts: { passes: true, originals: false, report: { changedTests: ONE_TEST, replaced: ONE_TEST } },
  rewrites: { passes: true, originals: true, report: { changedTests: ONE_TEST, replaced: ONE_TEST } },
  idle: { report: { changes: undefined } },
};

/** A room that runs a race, whose host answers for each attempt as `attempt` was last told. */
export class RaceRoom extends TestWorkspaceRoom {
  kinds = {};

  constructor({ flow = flowOf(raceStep()), ...options } = {}) {
    const seats = [...AUTHORS.map((name) => boxed(name)), boxed('judge', { agent: 'claude', type: 'claude' })];
    super({ seats, topic: 'Fix the rounding', choices: { flow }, sandboxed: true, ...options });
  }

  attempt(seat, kind, text = `${seat} did it.`, extra = {}) {
    this.kinds[seat] = kind;
    return this.reply(text, { seat, ...extra }).work();
  }

  /** One that fails goes back to its author, who does the same again. */
  finish(kinds) {
    for (const [seat, kind] of Object.entries(kinds)) {
      this.attempt(seat, kind);
      if (kind === 'wrong' || kind === 'guts') this.attempt(seat, kind);
    }
    return this;
  }

  failTurn(seat, kind) {
    const { n } = this.state.turns.find(({ call }) => call.seat === seat);
    return this.input({ type: 'failed', turn: n, failure: { kind, message: 'it broke' } }).work();
  }

  letterOf(seat) {
    const { stage, attempts } = this.state.race;
    return 'ABCDEFGH'[stage.order.indexOf(attempts.find((each) => each.seat === seat).n)];
  }

  rank(...seats) {
    return this.answerWith(seats.map((seat, n) => `${n + 1}. ${this.letterOf(seat)}: Reason ${n + 1}`).join('\n'));
  }

  judgePrompt(patches) {
    return buildPrompt(this.state, this.state.turns[0], this.entries, { patches });
  }

  promptsOf(seat) {
    return this.prompts.filter((each) => each.seat === seat).map(({ text }) => text);
  }

  /** The result as it stands, with its buttons' labels. */
  get result() {
    const { view } = this.state.questions.find(({ post }) => post === this.state.race.post);
    return { ...view, labels: view.buttons.map(({ label }) => label) };
  }

  choose(label, by?) {
    return this.click(label, this.result, by).work();
  }

  finishTask(unusual = {}) {
    const [task] = this.state.tasks;
    const n = task.attempt ?? task.picked;
    const { seat, work } = this.state.race?.attempts.find((each) => each.n === n) ?? {};
    const { passes, originals, report: special } = KINDS[this.kinds?.[seat] ?? 'right'];
    const changes = { files: n, added: 10 * n, removed: 1, paths: ['a.ts'] };
    const report = { version: `c${n}`, changes, leftOut: [], ...special };
    const checkout = { folder: `/shop-${n}`, git: true, branch: 'roomful/r1' };
    const check = (passed) => ({ passed, how: 'exited with code 1', output: `output of ${seat}`, ms: 1 });
    const replyOf = (attempt) =>
      this.entries.findLast((each) => each.attempt === attempt && each.from === 'agent')?.text;
    if (task.op === 'pick') this.version = work?.version ?? report.version;
    const answers = {
      'prepare-attempt': () => ({ checkout, notes: [] }),
      'record-attempt': () => ({ changes: report.changes, report }),
      'check-attempt': () => ({
        report,
        result: check(passes),
        originals: originals === undefined ? undefined : check(originals),
      }),
      'show-attempts': () => ({
        shown: task.attempts.map((attempt) => ({
          attempt,
          reply: replyOf(attempt),
          patch: { of: 'all', changes, body: `+${attempt}` },
        })),
      }),
      'discard-attempts': () => ({ kept: [] }),
      pick: () => ({ checkout, report, reply: replyOf(n) }),
    };
    return super.finishTask({ ...answers[task.op]?.(), ...unusual });
  }
}
