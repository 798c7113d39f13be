import { decide } from '../../src/router/decide.ts';
import { parseAction } from '../../src/router/questions/button-handlers.ts';
import { tasksBefore } from '../../src/router/race/tasks.ts';
import { cardOf } from '../../src/router/text/card.ts';
import { buildPrompt, promptRangeOf } from '../../src/router/text/prompt.ts';
import { nameInQueue } from '../../src/router/turns/queue.ts';

export const dana = { id: 'U1', name: 'Dana' };
export const lee = { id: 'U2', name: 'Lee Park' };
export const place = { platform: 'test', channel: 'C1' };
export const MINUTE = 60_000;

export const seat = (name: string, extra = {}) => ({
  name,
  agent: name,
  type: name,
  access: 'ask',
  enforced: true,
  sessions: true,
  ...extra,
});

const SETTINGS = {
  mode: 'round-robin',
  rounds: 1,
  listen: 'everyone',
  maxTurns: 12,
  window: 20,
  idleMs: 30 * MINUTE,
  closeAfterMs: 480 * MINUTE,
  people: [],
};

/** Plays a room through the router alone. A turn is dispatched as soon as it begins, unless `manual` is set. */
export class TestRoom {
  state;
  now = 1_800_000_000_000;
  batches = [];
  answer;
  manual = false;
  /** The version of the files, in a room that has any. */
  version;
  /** What running turns have written so far. */
  streamed = new Map();
  /** Every prompt sent, with its seat. */
  prompts = [];
  /** The budgets that span rooms, for a test that has any. */
  sharedBudgets;

  constructor({
    seats = ['claude', 'codex', 'gemini'],
    topic = '',
    context = [],
    choices = {},
    ...settings
  }: Record<string, unknown> = {}) {
    this.input({
      type: 'open',
      id: 'r1',
      place,
      choices,
      settings: { ...SETTINGS, ...settings },
      seats: seats.map((each) => (typeof each === 'string' ? seat(each) : each)),
      message: this.message(topic, { mentionsBot: true }),
      context: context.map(([name, text]) => this.message(text, { author: { id: name, name } })),
    });
  }

  message(text, extra = {}) {
    const flags = { fromBot: false, mentionsBot: false, opensWithMention: false, direct: false };
    return { id: `m${this.batches.length}`, place, author: dana, at: this.now, text, ...flags, ...extra };
  }

  input(input) {
    const {
      events,
      state,
      privateReply: answer,
    } = decide(this.state, input, this.now, { partialReplies: this.streamed, sharedBudgets: this.sharedBudgets });
    if (events.length > 0) this.batches.push(JSON.parse(JSON.stringify({ at: this.now, events })));
    this.state = state;
    if (!this.manual) this.dispatch();
    this.answer = answer;
    return this;
  }

  dispatch() {
    const waiting = this.state.turns.find(
      (turn) => !turn.dispatched && tasksBefore(this.state, turn.call).length === 0,
    );
    if (!waiting || this.state.work.away) return;
    const { state, events } = decide(this.state, { type: 'ready', turn: waiting.n, version: this.version }, this.now, {
      sharedBudgets: this.sharedBudgets,
    });
    this.batches.push(JSON.parse(JSON.stringify({ at: this.now, events })));
    this.state = state;
    const turn = state.turns.find(({ n }) => n === waiting.n);
    if (turn) {
      const reach = promptRangeOf(state, turn);
      const stored = this.events;
      const entries = this.entries
        .filter(({ n }) => n > reach.after && n <= turn.dispatched.upTo)
        .slice(-reach.entries)
        .map((entry) => ({ ...entry, files: stored.find((event) => event.entry === entry.n)?.change?.files }));
      this.prompts.push({ seat: turn.call.seat, text: buildPrompt(state, turn, entries) });
      this.input({ type: 'session', turn: turn.n, id: `session-${turn.call.seat}` });
    }
    this.dispatch();
  }

  say(text, { repliesTo, ...extra }: Record<string, unknown> = {}) {
    return this.input({ type: 'message', message: this.message(text, extra), repliesTo });
  }

  /** The first running turn, or that of `seat`, ends with this reply. */
  reply(text, { usage, seat }: Record<string, unknown> = {}) {
    const turn = this.state.turns.find(({ call }) => seat === undefined || call.seat === seat);
    return this.input({ type: 'finished', turn: turn.n, text, usage });
  }

  fail(kind, extra = {}) {
    return this.input({
      type: 'failed',
      turn: this.state.turns[0].n,
      failure: { kind, message: 'it broke', ...extra },
    });
  }

  request(request, id = 'p1') {
    return this.input({ type: 'permission', turn: this.state.turns[0].n, id, request });
  }

  command(name, extra = {}, by = dana) {
    return this.input({ type: 'command', command: { name, ...extra }, by, place });
  }

  click(label, view = this.posts.findLast(({ buttons }) => buttons?.some((each) => each.label === label)), by = dana) {
    const { action } = view.buttons.find((each) => each.label === label);
    return this.input({ type: 'click', action: parseAction(action), by });
  }

  wait(ms) {
    this.now += ms;
    return this.input({ type: 'tick' });
  }

  /** Replies until nobody speaks, and returns who spoke. */
  playOut(text = 'ok') {
    const spoke = [];
    while (this.state.turns.length > 0) {
      spoke.push(this.speaking[0]);
      this.reply(text);
    }
    return spoke;
  }

  get events() {
    return this.batches.flatMap(({ events }) => events);
  }
  get entries() {
    return this.events.filter(({ type }) => type === 'said').map(({ entry }) => entry);
  }
  get outboxItems() {
    return this.events.filter(({ type }) => type === 'owed').map(({ errand }) => errand);
  }
  get posts() {
    return this.outboxItems.filter(({ op }) => op === 'post').map(({ view }) => view);
  }
  get notes() {
    return this.events.filter(({ type }) => type === 'noted').map(({ note }) => note.text);
  }
  get settled() {
    return this.outboxItems.filter(({ op }) => op === 'settle').map(({ panel }) => panel.text);
  }
  get pings() {
    return this.posts.flatMap(({ ping = [] }) => ping.map(({ name }) => name));
  }
  get speaking() {
    return this.state.turns.map(({ call }) => call.seat);
  }
  get queue() {
    return this.state.floor.queue.map(nameInQueue);
  }
  get card() {
    return cardOf(this.state).text;
  }
  get prompt() {
    return this.prompts.at(-1).text;
  }
}
