import { withClockStep } from './clock-step.ts';
import type { Batch, FieldChanges, Opened, RoomEvent, TurnEnded } from './events.ts';
import { reseated } from './flows/flow.ts';
import { upgradeEvent } from './format-1-events.ts';
import { isUnexplained } from './model/agent.ts';
import { dayOf } from './model/usage.ts';
import {
  memoryOf,
  type OutboxItem,
  ROOM_WIDE,
  type RoomState,
  type SeatMemory,
  seatOf,
  type Task,
  type Turn,
  turnOf,
  withoutSession,
} from './state.ts';
import { evolveTakeover } from './takeover/evolve.ts';
import { joinWithDots } from './text/format.ts';
import { turnWords } from './text/format-changes.ts';
import { withoutCut } from './turns/queue.ts';
import { withEndedTurn, withLateUsage } from './turns/spending.ts';

const THREADS_KEPT = 10;

export function applyBatch(state: RoomState | undefined, batch: Batch): RoomState {
  const next = batch.events.reduce<RoomState | undefined>((current, event) => evolve(current, event, batch.at), state);
  if (!next) throw new Error('A room log must begin with the opening of the room');
  return next;
}

export function evolve(state: RoomState | undefined, stored: RoomEvent, at: number): RoomState {
  if (stored.type === 'opened') return opened(stored, at);
  if (!state) throw new Error('A room log must begin with the opening of the room');
  const event = upgradeEvent(state, stored);
  switch (event.type) {
    case 'configured': {
      const seated = ({ seat }: { seat: string }): boolean => event.seats.some(({ name }) => name === seat);
      const grants = state.grants.filter((grant) => grant.seat === ROOM_WIDE || seated(grant));
      return {
        ...state,
        settings: event.settings,
        seats: event.seats,
        memories: state.memories.filter(seated),
        grants,
      };
    }
    case 'titled': {
      const { topicFrom: _, ...rest } = state;
      return { ...rest, topic: event.topic };
    }
    case 'ended':
      return { ...state, open: false, earlierMs: state.earlierMs + at - state.since, grants: [], questions: [] };
    case 'reopened': {
      const moved = event.place && { place: event.place, threads: [] };
      return { ...state, ...moved, open: true, since: event.since ?? at, activeAt: at };
    }
    case 'awake':
      return { ...state, awakeAt: at };
    case 'clock-stepped':
      return withClockStep(state, event.ms);
    case 'said': {
      const { n, thread } = event.entry;
      const others = state.threads.filter((other) => other !== thread);
      const threads = thread === undefined ? others : [...others, thread].slice(-THREADS_KEPT);
      return { ...state, entries: n, threads };
    }
    case 'member':
      return { ...state, members: upsert(state.members, event.member, ({ id }) => id) };
    case 'floor':
      return { ...state, floor: changed(state.floor, event.change) };
    case 'work':
      // Commit may wait for days, and the room must not close the moment it is answered.
      return { ...state, work: changed(state.work, event.change), ...('delivery' in event.change && { awakeAt: at }) };
    case 'flow':
      // An approver may take days, and the room must not close the moment they answer.
      return { ...state, flow: event.progress, activeAt: at };
    case 'reseated':
      return {
        ...state,
        choices: { ...state.choices, flow: state.choices.flow && reseated(state.choices.flow, event) },
      };
    case 'job-began':
      return { ...state, job: { since: at, place: event.place, owners: [event.owner], notes: [] } };
    case 'job':
      return state.job ? { ...state, job: { ...state.job, ...event.change } } : state;
    case 'job-ended': {
      const { job: _, ...resting } = state;
      return resting;
    }
    case 'noted':
      return noted(state, event);
    case 'checkpointed':
      return checkpointed(state, event);
    case 'turn-began': {
      const { turn } = event;
      return { ...state, turns: [...state.turns, turn], turnsBegun: turn.n, asker: turn.call.asker, activeAt: at };
    }
    case 'turn-dispatched': {
      const { upTo, briefed, before, day = dayOf(at), limit, model } = event;
      const call = turnOf(state, event.turn)?.call;
      const change = {
        ...(call && { call: withoutCut(call) }),
        dispatched: { upTo, briefed },
        startedAt: at,
        day,
        ...(before && { before }),
        ...(limit && { limit }),
        ...(model && { model }),
      };
      return changeTurn(recordPrompt(state, event.turn, upTo), event.turn, change);
    }
    case 'turn-shown':
      return changeTurn(state, event.turn, { progress: event.post });
    case 'turn-ended':
      return turnEnded(state, event, at);
    case 'turn-steered': {
      const { turn, upTo, by } = event;
      const { dispatched: { briefed = [] } = {}, steeredBy = [] } = turnOf(state, turn) ?? {};
      const change = { dispatched: { upTo, briefed }, ...(by && { steeredBy: [...steeredBy, ...by] }) };
      return changeTurn(recordPrompt(state, turn, upTo), turn, change);
    }
    case 'turn-asked': {
      const call = turnOf(state, event.turn)?.call;
      if (!call) return state;
      return changeTurn(state, event.turn, { call: { ...call, because: [...(call.because ?? []), event.entry] } });
    }
    case 'used': {
      const turn = turnOf(state, event.turn);
      if (!turn) return { ...state, ...withLateUsage(state, event, at) };
      return changeTurn(state, turn.n, { usage: event.usage, reportedAfterMs: at - turn.startedAt });
    }
    case 'task':
      return taskAdded(state, event.task, at);
    case 'task-done':
      return { ...state, tasks: state.tasks.filter(({ id }) => id !== event.task) };
    case 'amended':
    case 'audit':
    case 'budget-granted':
    case 'daily-granted':
      return state;
    case 'takeover':
    case 'handed-back':
      return evolveTakeover(state, event, at);
    case 'race':
      return { ...state, race: event.race };
    case 'race-changed':
      // A pick may take days, and the room must not close the moment it is made.
      return state.race ? { ...state, race: changed(state.race, event.change), awakeAt: at } : state;
    case 'attempt': {
      const attempts = state.race?.attempts.map((each) => (each.n === event.n ? changed(each, event.change) : each));
      return state.race && attempts ? { ...state, race: { ...state.race, attempts } } : state;
    }
    case 'setup-loaded':
      return withMemory(state, { ...memoryOf(state, event.seat), setup: event.report });
    case 'session': {
      const memory = memoryOf(state, event.seat);
      return withMemory(state, event.id === undefined ? withoutSession(memory) : { ...memory, session: event.id });
    }
    case 'requested':
      return changeTurn({ ...state, requests: [...state.requests, event.request] }, event.request.turn, {
        asked: true,
      });
    case 'answered':
      return answered(state, event, at);
    case 'inquired':
      return { ...state, inquiries: [...(state.inquiries ?? []), event.inquiry] };
    case 'inquiry': {
      const { key, change } = event;
      const inquiries = state.inquiries?.flatMap((open) =>
        open.key !== key ? open : change ? { ...open, ...change } : [],
      );
      return { ...state, inquiries, awakeAt: at };
    }
    case 'turn-told':
      return turnTold(state, event, at);
    case 'file-held':
      return { ...state, heldFiles: [...state.heldFiles, event.file] };
    case 'file-settled':
      return { ...state, heldFiles: state.heldFiles.filter(({ post }) => post !== event.post) };
    case 'channel-memory':
      return { ...state, channelMemory: { ...state.channelMemory, ...event.change } };
    case 'granted':
      return { ...state, grants: [...state.grants, event.grant] };
    case 'owed':
      return outboxItemAdded(state, event.errand);
    case 'delivered':
      return delivered(state, event);
    case 'routed':
      return routed(state, event);
    case 'readdressed':
      return readdressed(state, event);
    case 'post-deleted':
      return { ...state, shown: state.shown.filter(({ post }) => post !== event.post) };
    case 'card':
      return { ...state, card: { post: event.post, drawn: event.drawn } };
  }
}

function opened(event: Opened, at: number): RoomState {
  const { type: _, ...setup } = event;
  return {
    ...setup,
    memories: [],
    prompted: [],
    attachedUpTo: 0,
    open: true,
    earlierMs: 0,
    activeAt: at,
    entries: 0,
    threads: [],
    members: [],
    floor: {
      queue: [],
      paused: false,
      idle: false,
      run: 0,
      named: false,
      interjections: [],
      offers: [],
      rest: '',
      why: '',
    },
    turns: [],
    turnsBegun: 0,
    requests: [],
    heldFiles: [],
    questions: [],
    grants: [],
    spent: [],
    stopped: [],
    work: {},
    tasks: [],
    tasksBegun: 0,
    outbox: [],
    errands: 0,
    shown: [],
  };
}

function changed<Fields extends object>(fields: Fields, change: FieldChanges<Fields>): Fields {
  return Object.fromEntries(Object.entries({ ...fields, ...change }).filter(([, value]) => value !== null)) as Fields;
}

function checkpointed(state: RoomState, event: RoomEvent & { type: 'checkpointed' }): RoomState {
  const { turn, version, changes, seat } = event;
  const outbox = state.outbox.map((item) =>
    item.op === 'post' && item.turn === turn && item.view.kind === 'reply'
      ? { ...item, view: { ...item.view, footer: joinWithDots(item.view.footer, turnWords(changes)) } }
      : item,
  );
  const memories = state.memories.map((memory) => (memory.seat === seat ? { ...memory, version } : memory));
  return { ...state, outbox, memories };
}

/** A note replaces an earlier one with the same words, and a pass of the check replaces an earlier pass. */
function noted(state: RoomState, { id, note, posted }: RoomEvent & { type: 'noted' }): RoomState {
  const { job } = state;
  if (!job || posted) return { ...state, errands: id };
  const earlier = job.notes.filter(({ text, passed }) => text !== note.text && !(passed && note.passed));
  return { ...state, errands: id, job: { ...job, notes: [...earlier, note] } };
}

function answered(state: RoomState, event: RoomEvent & { type: 'answered' }, at: number): RoomState {
  const requests = state.requests.filter(({ turn, id }) => turn !== event.turn || id !== event.id);
  const waited = requests.length < state.requests.length && turnOf(state, event.turn);
  const change = { ...(event.allow && { allowed: true }), ...(waited && { answeredAfterMs: at - waited.startedAt }) };
  return changeTurn({ ...state, requests }, event.turn, change);
}

/** The turn has read on as far as nothing else lies between its prompt and its answers. */
function turnTold(state: RoomState, { turn: n, entries }: RoomEvent & { type: 'turn-told' }, at: number): RoomState {
  const turn = turnOf(state, n);
  if (!turn?.dispatched) return state;
  const told = [...(turn.told ?? []), ...entries];
  let { upTo } = turn.dispatched;
  while (told.includes(upTo + 1)) upTo++;
  const change = { told, dispatched: { ...turn.dispatched, upTo }, answeredAfterMs: at - turn.startedAt };
  return changeTurn(recordPrompt(state, n, Math.max(upTo, ...entries)), n, change);
}

function changeTurn(state: RoomState, n: number, change: Partial<Turn>): RoomState {
  return { ...state, turns: state.turns.map((turn) => (turn.n === n ? { ...turn, ...change } : turn)) };
}

function taskAdded(state: RoomState, task: Task, at: number): RoomState {
  return {
    ...state,
    tasks: [...state.tasks, task],
    tasksBegun: task.id,
    ...(task.op === 'check' && { activeAt: at }),
    ...(task.op === 'fetch' && { attachedUpTo: Math.max(state.attachedUpTo, task.entry) }),
    ...(task.op === 'erase' && { prompted: state.prompted.filter(({ seat }) => !task.seats.includes(seat)) }),
  };
}

function recordPrompt(state: RoomState, turn: number, upTo: number): RoomState {
  const seat = turnOf(state, turn)?.call.seat;
  if (seat === undefined || state.prompted.some((each) => each.seat === seat && each.upTo >= upTo)) return state;
  return { ...state, prompted: upsert(state.prompted, { seat, upTo }, (each) => each.seat) };
}

function turnEnded(state: RoomState, event: TurnEnded, at: number): RoomState {
  const { call, dispatched, before: version } = turnOf(state, event.turn) ?? {};
  // A CLI that was cut off may have taken in a later message without confirming it.
  const unsure = dispatched && event.outcome !== 'finished' && seatOf(state, event.seat)?.steerable;
  const { prompted } = unsure ? recordPrompt(state, event.turn, state.entries) : state;
  const turns = state.turns.filter(({ n }) => n !== event.turn);
  const next = { ...state, ...withEndedTurn(state, event, at), prompted, activeAt: at, turns };
  // A prompt that was cancelled or lost may be missing from the session, so it is sent again.
  if (!dispatched || !(event.outcome === 'finished' || event.failure)) return next;
  const { upTo: seen, briefed } = dispatched;
  const { failures = 0, ...memory } = memoryOf(state, event.seat);
  const read = { seen, briefed, ...(version && { version }) };
  if (event.failure) {
    const { kind, promptKept } = event.failure;
    return withMemory(next, { ...memory, ...(promptKept && read), failures: failures + Number(isUnexplained(kind)) });
  }
  const withheld = call?.withheld && { withheld: [...(memory.withheld ?? []), call.withheld] };
  return withMemory(next, { ...memory, ...read, answered: seen, ...withheld });
}

function withMemory(state: RoomState, memory: SeatMemory): RoomState {
  return { ...state, memories: upsert(state.memories, memory, ({ seat }) => seat) };
}

function outboxItemAdded(state: RoomState, item: OutboxItem): RoomState {
  const next = { ...state, outbox: [...state.outbox, item], errands: item.id };
  if (item.op === 'settle' || item.op === 'remove')
    return { ...next, questions: state.questions.filter(({ post }) => post !== item.post) };
  if (item.op === 'edit' && item.panel.kind === 'question') {
    const questions = state.questions.map((each) => (each.post === item.post ? { ...each, view: item.panel } : each));
    return { ...next, questions };
  }
  if (item.op !== 'post' || item.view.kind !== 'question') return next;
  return { ...next, questions: [...state.questions, { post: item.id, place: item.place, view: item.view }] };
}

function delivered(state: RoomState, event: RoomEvent & { type: 'delivered' }): RoomState {
  const { errand: id, message, moved } = event;
  const item = state.outbox.find((each) => each.id === id);
  const outbox = state.outbox.filter((each) => each !== item);
  if (item?.op === 'post' && item.keep && message !== undefined) {
    const place = moved ? state.place : item.place;
    const asks = item.view.kind === 'question' || state.channelMemory?.proposals?.some(({ post }) => post === id);
    const shown = { post: id, place, message, ...(asks && { question: true }) };
    return { ...state, outbox, shown: [...state.shown, shown] };
  }
  if (item?.op === 'settle' && item.quotes !== undefined) {
    const shown = state.shown.map((each) => (each.post === item.post ? { ...each, quotes: item.quotes } : each));
    return { ...state, outbox, shown };
  }
  if (item?.op === 'settle' || item?.op === 'remove') {
    const triesAgain = event.refusal !== undefined && outbox.some((each) => 'post' in each && each.post === item.post);
    return { ...state, outbox, shown: state.shown.filter(({ post }) => triesAgain || post !== item.post) };
  }
  if (item?.op === 'direct' && message !== undefined && event.place)
    return { ...state, outbox, shown: [...state.shown, { post: id, place: event.place, message }] };
  if (item?.op === 'settle-direct')
    return { ...state, outbox, shown: state.shown.filter(({ post }) => post !== item.copy) };
  return { ...state, outbox };
}

function routed(state: RoomState, { post, route }: RoomEvent & { type: 'routed' }): RoomState {
  const { routes = [], alerted = [] } = state;
  if (!route) return { ...state, routes: routes.filter((each) => each.post !== post) };
  return {
    ...state,
    routes: upsert(routes, route, (each) => String(each.post)),
    alerted: [...new Set([...alerted, ...route.present.map(({ id }) => id)])],
  };
}

function readdressed(state: RoomState, { post, ping, note }: RoomEvent & { type: 'readdressed' }): RoomState {
  const outbox = state.outbox.map((item) => {
    if (item.id !== post || item.op !== 'post' || item.view.kind === 'file') return item;
    if (item.view.kind === 'reply') return { ...item, view: { ...item.view, ping } };
    const text = note === undefined ? item.view.text : `${item.view.text}\n${note}`;
    return { ...item, view: { ...item.view, ping, text } };
  });
  return { ...state, outbox };
}

function upsert<Item>(items: Item[], item: Item, key: (item: Item) => string): Item[] {
  const index = items.findIndex((each) => key(each) === key(item));
  return index < 0 ? [...items, item] : items.with(index, item);
}
