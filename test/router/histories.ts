import fc from 'fast-check';
import { MODES } from '../../src/router/model/settings.ts';
import { parseAction } from '../../src/router/questions/button-handlers.ts';
import { cardOf } from '../../src/router/text/card.ts';
import { atReviewGate } from './findings/review-room.ts';
import { flowOf, KINDS, RaceRoom, raceStep } from './race/race-room.ts';
import { dana, lee, MINUTE, seat, TestRoom } from './test-room.ts';
import { BUILD, step, TestWorkspaceRoom } from './test-workspace-room.ts';
import { PULL, PullRequestRoom } from './workspace/pull-request-room.ts';

const TEXTS = ['go', 'go', 'a: go', 'all: go', '// hm', 'thanks', 'stop', '[NEXT: b, c]', '[NEXT: x]', '[DONE]'];
const REPLIES = ['ok', '', '[DONE]', '[NEXT: a]', '[NEXT: all]', '[NEXT: c, Dana]', '[NEXT: human]', '[NEXT: x]'];
const WORK_REPLIES = [
  '[DONE]',
  '[DONE]',
  '[DONE]',
  'VERDICT: APPROVED',
  '[FILE: .env] [REMEMBER: Use cents.] [DONE]',
  ...REPLIES,
];
const FAILURES = ['crashed', 'throttled', 'session-lost', 'context-full', 'out-of-quota', 'invalid-request', 'cut-off'];
const COMMANDS = 'status stop pause resume resume retry skip why diff diff undo redo sync end'.split(' ');
const ONE_FILE = { files: 1, paths: ['a.ts'] };
const NO_FILE = { files: 0, paths: [] };
const SECRET = { name: '.env', path: 'copy', held: { doubt: 'secret', source: '.env', bytes: 9 } };
const CHOICES = [{ label: 'go' }, { label: 'b', description: 'The other.' }];
const INQUIRIES = [
  { kind: 'plan', markdown: 'Do it.' },
  { kind: 'questions', questions: [{ text: 'Which?', choices: CHOICES }] },
  {
    kind: 'questions',
    server: 'tracker',
    questions: [
      { text: 'Which ones?', choices: CHOICES, multiple: true, choicesOnly: true, optional: true },
      { text: 'Why?', choices: [] },
    ],
  },
];

const pick = (items, n) => items[n % items.length];
const running = (room) => room.state.turns.find(({ dispatched }) => dispatched);
const ifSpeaking = (act) => (room, n) => running(room) && act(room, n, running(room).n);

/** Answers the first task, now and then in a way that needs a person. */
export function answerTask(room, n) {
  const [{ id: task, op, confirmed }] = room.state.tasks;
  if (n % 17 === 16) return room.input({ type: 'task-failed', task, problem: 'The disk is full.' });
  if (op === 'remember') return room.input({ type: 'remembered', task, result: { kind: n % 2 ? 'full' : 'erased' } });
  if (['fetch', 'collect', 'discard', 'redact', 'erase'].includes(op))
    return room.input({ type: 'task-done', task, files: op === 'collect' ? [{ file: SECRET }] : [] });
  if (op === 'undo' && !confirmed && n % 3 > 0)
    return room.finishTask({ result: { outcome: 'ask', seal: 's', files: ONE_FILE, edited: ONE_FILE } });
  if (op === 'undo' && n % 5 === 0)
    return room.finishTask({ result: { outcome: 'done', version: room.version, restored: NO_FILE, left: ONE_FILE } });
  if (op === 'undo') room.version = `b${task}`;
  if (op === 'push' && room.state.tasks[0].pull && n % 4 === 0)
    return room.finishTask({ over: { ...PULL, state: 'merged' } });
  if (op === 'push') room.pushed = room.version;
  if (room.pushed === room.version && (op === 'offer' || op === 'diff'))
    return room.finishTask({ branch: { stage: 'pushed', commit: 'c0ffee' } });
  room.passes = n % 4 !== 3;
  if (op === 'record-attempt') room.kinds[room.state.tasks[0].author.seat] = pick(['right', ...Object.keys(KINDS)], n);
  if (op === 'merge') {
    const came = [{ of: 'base', name: 'main', commit: 'ba5e', commits: 1, subjects: [] }];
    const conflicts = n % 2 === 0 ? ONE_FILE : NO_FILE;
    const changes = { ...ONE_FILE, added: 1, removed: 0 };
    room.version = `b${task}`;
    return room.finishTask({
      synced: { version: room.version, came, changes, merging: true, conflicts, unmarked: NO_FILE },
    });
  }
  return room.finishTask();
}

function press(room, buttons, n) {
  if (buttons.length === 0) return;
  const { action, asks } = pick(buttons, n);
  const reason = asks && (n >> 12) % 4 > 0 ? pick(TEXTS, n >> 14) : undefined;
  room.input({ type: 'click', action: { ...parseAction(action), reason }, by: pick([dana, lee], n >> 8) });
}

function buttonsInStatus(room) {
  const { questions = [] } = room.command('status').answer;
  return questions.flatMap(({ buttons }) => buttons).filter(({ label }) => label !== 'End');
}

/** What can happen next, each with its weight. `n` is a random number that picks the details. */
const EVENTS = [
  [6, (room, n) => room.say(pick(TEXTS, n), { author: pick([dana, lee], n >> 4), mentionsBot: n % 7 > 2 })],
  [1, (room) => room.say('late', { at: room.now - 90 * MINUTE, mentionsBot: true })],
  [
    18,
    ifSpeaking((room, n, turn) => {
      if (room.version && n % 3 > 0) room.version = `a${turn}`;
      const usage = n % 5 === 0 ? { input: 10, cached: 0, output: 10, usd: 0.6 } : undefined;
      room.input({ type: 'finished', turn, text: pick(room.version ? WORK_REPLIES : REPLIES, n >> 4), usage });
    }),
  ],
  [
    3,
    ifSpeaking((room, n, turn) => {
      const failure = {
        kind: pick([...FAILURES, 'out-of-quota', 'out-of-quota'], n),
        message: 'it broke',
        ...(n % 2 && { resetsAt: room.now + MINUTE }),
      };
      room.input({ type: 'failed', turn, failure, spares: [seat('spare')] });
    }),
  ],
  [
    3,
    ifSpeaking((room, n, turn) => {
      const request = {
        kind: pick(['command', 'command', 'host'], n),
        action: 'run',
        detail: 'ls'.repeat(n % 2 || 3000),
      };
      room.input({ type: 'permission', turn, id: `p${room.batches.length}`, request });
      if ((n >> 4) % 3 === 0) press(room, buttonsInStatus(room), n >> 6);
    }),
  ],
  [
    1,
    ifSpeaking((room) => {
      room.input({ type: 'slow', activity: { text: 'a is working' } });
      room.input({ type: 'click', action: { verb: 'cancel', room: 'r1', ref: room.state.job.progress }, by: dana });
    }),
  ],
  [
    2,
    ifSpeaking((room, n, turn) => {
      if (n % 3 > 0)
        room.input({ type: 'used', by: turn, usage: { input: 9, cached: 0, output: 9, usd: (n % 4) / 2 } });
      room.input({ type: 'goes-on', turn, tools: n % 20 });
      if (n % 5 === 0) room.input({ type: 'used', by: turn, usage: { input: 99, cached: 0, output: 9, usd: 2 } });
    }),
  ],
  [
    4,
    ifSpeaking((room, n, turn) => {
      const inquiry = pick(INQUIRIES, n);
      const id = `p${room.batches.length}`;
      room.input({ type: 'inquiry', turn, id, inquiry, waits: inquiry.kind === 'plan' || (n >> 4) % 4 > 0 });
      if ((n >> 8) % 9 === 0) room.input({ type: 'withdrawn', turn, id });
      else if ((n >> 8) % 3 === 0) room.wait(15 * MINUTE);
    }),
  ],
  [6, (room, n) => room.command(pick(COMMANDS, n))],
  [1, (room, n) => room.command('remove', { seat: pick(['a', 'b'], n) })],
  [1, (room, n) => room.command('add', { seat: seat(pick(['a', 'b'], n)) })],
  [
    1,
    (room, n) => {
      room.command('model', { typed: pick(['', 'large', 'b small', 'none'], n) });
      press(room, room.answer?.buttons ?? [], n);
    },
  ],
  [1, (room, n) => room.command('export', { format: pick(['md', 'json'], n) })],
  [2, (room, n) => room.wait(pick([1, 40, 500], n) * MINUTE)],
  [1, (room) => room.input({ type: 'lost', turns: room.state.turns.map(({ n }) => n) })],
  [1, (room, n) => room.state.settings.clustered && room.input({ type: 'away', away: n % 3 > 0 })],
  [
    1,
    (room, n) => {
      const said = room.entries.filter(({ from }) => from === 'person');
      if (said.length > 0) room.input({ type: 'deleted', entry: pick(said, n) });
    },
  ],
  [3, (room, n) => room.state.work.checkpoints && room.command(pick(['undo', 'undo', 'redo'], n))],
  // The buttons of an open question, of the last private reply, of the card, and of posts that may be out of date.
  [18, (room, n) => press(room, buttonsInStatus(room), n)],
  [2, (room, n) => press(room, room.answer?.buttons ?? [], n)],
  [1, (room, n) => press(room, cardOf(room.state).buttons, n)],
  [3, (room, n) => press(room, room.posts.flatMap(({ buttons = [] }) => buttons).slice(-8), n)],
  [1, (room, n) => press(room, [{ action: 'thread:r1:1' }, { action: 'replace:r1:1' }, { action: 'show:r1' }], n)],
  [1, (room, n) => press(room, [{ action: 'rejoin:r1:1' }, { action: 'fresh:r1:1' }], n)],
].flatMap(([weight, act]) => Array(weight).fill(act));

/** The agent answers a comment, or else a poll finds something. */
function followUp(room, n) {
  const [turn] = room.state.turns;
  const comment = room.state.work.pull.followUp.round?.comments[0];
  if (comment && turn?.dispatched) {
    if (n % 2) room.version = `a${turn.n}`;
    return room.reply(`<answer to="${comment.n}"${n % 3 ? '' : ' fixed'}>So.</answer> [DONE]`);
  }
  const id = `found-${room.batches.length}`;
  const found = {
    pull: { state: pick(['merged', 'closed', ...Array(14).fill('open')], n), commit: 'c0ffee', base: 'main' },
    runs: (n >> 4) % 2 ? [{ id, name: 'lint', state: 'failed' }] : [],
    comments: (n >> 5) % 3 ? [{ id, author: 'lee', text: 'Why?', url: '', at: room.now }] : [],
    strangers: [],
  };
  room.input({ type: 'polled', result: { number: PULL.number, found } });
}

function play(room, [event, n, host]) {
  if (!room.state.open && host % 4 === 3) {
    const reopensAt = { ...room.state.place, thread: `t${n % 3}` };
    room.input({ type: 'message', message: room.message('go on', { place: reopensAt, mentionsBot: true }), reopensAt });
  } else if (!room.state.open && host % 2) room.command('resume');
  if (room.state.work.pull?.followUp && (event >> 12) % 3 === 0) followUp(room, n);
  else pick(EVENTS, event)(room, n);
  // Mostly the host answers at once. Otherwise the next event meets its tasks.
  for (let tasks = 0; host % 5 > 0 && room.state.tasks.length > 0 && !room.state.work.away; tasks++)
    answerTask(room, (host >> 3) + tasks);
}

const number = fc.noBias(fc.nat(2 ** 30));
const settings = fc.record({
  mode: fc.constantFrom(...MODES),
  rounds: fc.integer({ min: 1, max: 3 }),
  maxTurns: fc.integer({ min: 1, max: 6 }),
  listen: fc.constantFrom('everyone', 'addressed'),
  budget: fc.constantFrom(undefined, { usd: 1 }),
});
const seats = ['a', seat('b', { models: ['small', 'large'] }), seat('c', { access: 'read-only' })];
const inWorktree = (extra) => new TestWorkspaceRoom({ seats, remote: 'origin', mode: 'directed', ...extra });
const inForge = (extra?) => new PullRequestRoom({ seats, mode: 'directed', ...extra });
const inFlow = () =>
  inWorktree({ seats: ['claude', 'codex'], topic: 'Fix it', choices: { flow: BUILD }, sandboxed: true });
const OPENINGS = [
  (chosen) => new TestRoom({ ...chosen, seats }),
  (chosen) => new TestRoom({ ...chosen, seats }),
  (chosen) => inWorktree(chosen),
  () => inWorktree({ sandboxed: true }),
  () => inForge(),
  ({ listen }) =>
    inForge(listen === 'everyone' && { followUp: 'push' })
      .say('go')
      .change('[DONE]')
      .press('Open pull request')
      .say('go')
      .change('[DONE]'),
  inFlow,
  () => atReviewGate(),
  () => inFlow().answerWith('The plan.').answerWith('VERDICT: APPROVED'),
  () => inWorktree({ clustered: true, check: undefined }),
  ({ budget, listen }) => new RaceRoom({ budget, sandboxed: listen === 'everyone', clustered: budget === undefined }),
  () =>
    new RaceRoom({ flow: flowOf(raceStep(), step('compare', ['codex'], { access: 'read-only', gate: true })) })
      .finish({ claude: 'right', codex: 'right' })
      .failTurn('gemini', 'crashed'),
];

/** A room of any kind, what then happens in it, and what its agents say from there on. */
export const history = fc
  .tuple(
    number,
    settings,
    fc.array(fc.tuple(number, number, number), { maxLength: 60, size: 'max' }),
    fc.constantFrom(...REPLIES),
  )
  .map(([kind, chosen, steps, lastReply]) => ({
    open: () => pick(OPENINGS, kind)(chosen),
    steps: steps.map((step) => (room) => play(room, step)),
    lastReply,
  }));
