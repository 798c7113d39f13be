import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { COMMANDS } from '../../src/router/commands/table.ts';
import { decide } from '../../src/router/decide.ts';
import { applyBatch } from '../../src/router/evolve.ts';
import { BUTTONS, parseAction } from '../../src/router/questions/button-handlers.ts';
import { openInquiries } from '../../src/router/questions/inquiries.ts';
import { openQuestions } from '../../src/router/questions/open-questions.ts';
import { awaitsPick } from '../../src/router/race/state.ts';
import { answerTask, history } from './histories.ts';
import { dana } from './test-room.ts';

const { ROUTER_BATCHES, ROUTER_RUNS = 300 } = process.env;

/** Each history is played once, for all tests. */
let histories;
beforeAll(() => {
  histories = fc.sample(history, { seed: 20_262, numRuns: Number(ROUTER_RUNS) }).map(play);
  return () => void (histories = undefined);
}, 600_000);

function play({ open, steps, lastReply }) {
  const room = open();
  const decisions = [];
  const input = room.input.bind(room);
  room.input = (given) => {
    const before = room.batches.length;
    input(given);
    decisions.push({ given, batches: room.batches.slice(before), answer: room.answer });
    return room;
  };
  const afterEachStep = steps.map((act) => {
    act(room);
    return Object.create(room, { state: { value: room.state } });
  });
  delete room.input;
  return { room, afterEachStep, decisions, lastReply };
}

/** A room to play on in, which leaves the original as it is. */
const copyOf = (room) => Object.assign(Object.create(room), { batches: [...room.batches], prompts: [] });

test('the histories use every button and every command of a room to some effect', () => {
  const decisions = histories.flatMap((each) => each.decisions);
  // For a refactoring: two commits that decide alike write the same bytes.
  if (ROUTER_BATCHES)
    writeFileSync(ROUTER_BATCHES, decisions.map(({ batches, answer }) => JSON.stringify([batches, answer])).join('\n'));
  const used = new Set();
  for (const { given, batches, answer } of decisions) {
    const name = given.action?.verb ?? `/${given.command?.name}`;
    const onlyAnswers = ['/status', '/why', 'thread', 'replace', 'rejoin', 'fresh'].includes(name);
    if (batches.length > 0 || (onlyAnswers && answer)) used.add(name);
  }
  const outsideRouter = ['start', 'run', 'agents', 'usage', 'memory', 'list', 'help'];
  const commands = COMMANDS.filter(({ name }) => !outsideRouter.includes(name)).map(({ name }) => `/${name}`);
  expect([...Object.keys(BUTTONS), ...commands].filter((name) => !used.has(name))).toEqual([]);
});

test('there are never two speakers outside a panel, and nobody speaks without a seat or in an ended room', () => {
  for (const table of histories.flatMap(({ afterEachStep }) => afterEachStep)) {
    const { open, seats, settings, requests, turns } = table.state;
    if (settings.mode !== 'panel' && !table.state.flow) expect(table.speaking.length).toBeLessThanOrEqual(1);
    expect(table.speaking.filter((name) => !open || !seats.some((each) => each.name === name))).toEqual([]);
    expect(requests.filter(({ turn }) => !turns.some(({ n }) => n === turn))).toEqual([]);
  }
});

test('a turn that waits for an answer is running or parked, and nothing but what people ask goes past a parked one', () => {
  for (const { state, speaking } of histories.flatMap(({ afterEachStep }) => afterEachStep)) {
    for (const { stage, turn, call } of openInquiries(state)) {
      if (stage.kind === 'waiting') expect(state.turns.map(({ n }) => n)).toContain(turn);
      if (stage.kind !== 'parked') continue;
      expect(speaking).not.toContain(call.seat);
      expect(state.floor.hold ?? state.turns[0] ?? (state.floor.paused || undefined)).toBeDefined();
      if (call.step) expect(state.flow.phase).toBe('work');
    }
    if (state.floor.hold?.kind === 'inquiry') expect(openInquiries(state)).not.toEqual([]);
  }
});

test('every run of turns ends within the cap, whatever the agents say', () => {
  for (const { room, lastReply } of histories) {
    const table = copyOf(room);
    const { maxTurns, mode } = table.state.settings;
    // A race takes at most two turns for each attempt, and the judge's.
    const racing = table.state.race ? 2 * table.state.race.attempts.length + 1 : 0;
    let left = maxTurns + racing + (mode === 'panel' ? table.state.seats.length - 1 : 0);
    while (table.speaking.length > 0 && left-- > 0) table.reply(lastReply);
    // The turn that writes a commit's text does not count towards the cap, and no reply to it calls anyone.
    if (table.state.turns.some(({ call }) => call.describes)) table.reply(lastReply);
    expect(table.speaking).toEqual([]);
  }
});

test('replaying the stored log gives the same state', () => {
  for (const { room: table } of histories) {
    expect(table.batches.reduce(applyBatch, undefined)).toEqual(table.state);
  }
});

test('once a room has ended, every question it asked has been collapsed', () => {
  for (const { room } of histories) {
    const table = copyOf(room);
    table.command('end');
    while (table.state.tasks.length > 0 && !table.state.work.away) answerTask(table, 1);
    const { outboxItems } = table;
    const open = outboxItems.filter(
      ({ id, view }) => view?.kind === 'question' && !outboxItems.some(({ post }) => post === id),
    );
    expect(open).toEqual([]);
  }
});

test('a room has at most one progress message, and none once it rests', () => {
  for (const { room } of histories) {
    const live = new Set();
    for (const { id, op, post, view } of room.outboxItems) {
      if (view?.kind === 'progress') live.add(id);
      if (op === 'remove' || op === 'settle') live.delete(post);
      expect(live.size).toBeLessThanOrEqual(1);
    }
    expect([...live]).toEqual([room.state.job?.progress ?? []].flat());
  }
  for (const { state } of histories.flatMap(({ afterEachStep }) => afterEachStep)) {
    const { turns, tasks, floor, flow, job } = state;
    if (turns.length > 0) expect(job).toBeDefined();
    else if (tasks.length === 0 && !floor.hold && !floor.paused && !flow?.gate && !awaitsPick(state))
      expect(job).toBeUndefined();
  }
});

test('every posted question but Finished is of a known kind, and shows on the card of a room at rest', () => {
  for (const table of histories.flatMap(({ afterEachStep }) => afterEachStep)) {
    const { questions, turns, tasks } = table.state;
    const open = openQuestions(table.state);
    const known = [...open, ...tasks].map(({ post }) => post);
    expect(questions.filter(({ post, view }) => !known.includes(post) && view.buttons[0].label !== 'End')).toEqual([]);
    if (turns.length + tasks.length > 0) continue;
    for (const { words, label } of open) expect(table.card).toContain(words?.(table.state) ?? label);
  }
});

test('whatever holds a room up is shown by /room status, with buttons that all work', () => {
  for (const { room: table } of histories) {
    const { open, floor, requests, heldFiles, flow, work, turns, tasks } = table.state;
    if (!open) continue;
    const { questions = [] } = table.command('status').answer;
    const asked = [
      ...openInquiries(table.state),
      ...requests,
      ...heldFiles,
      ...floor.offers,
      flow?.gate,
      table.state.race,
      work.asking,
      work.reviewOffer,
      work.stranded,
      work.pull?.followUp?.round,
    ];
    const posts = [...asked, work.delivery, work.delivery?.offer].flatMap((each) => each?.post ?? []);
    expect(questions).toHaveLength(
      new Set(posts).size + Number(floor.hold !== undefined && !['wait', 'inquiry'].includes(floor.hold.kind)),
    );
    for (const { action, asks } of questions.flatMap(({ buttons }) => buttons)) {
      const needsQuiet =
        /^(?:commit|keep|push|open|update|confirm|pass|revise|reject|pick|diffs|judge|rerun|discard):/.test(action);
      if (needsQuiet && turns.length + tasks.length > 0) continue;
      const click = { ...parseAction(action), reason: asks && 'Not like that.' };
      const { events, privateReply } = decide(table.state, { type: 'click', action: click, by: dana }, table.now);
      if (click.verb === 'submit' && privateReply?.text.startsWith('Nothing is picked')) continue;
      expect(events, action).not.toEqual([]);
    }
  }
});
