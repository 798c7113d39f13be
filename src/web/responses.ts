import { attemptOfCall, raceView } from '../export/race-view.ts';
import { iso } from '../export/replay.ts';
import { raceMarks, readTranscript, totalsFor } from '../export/transcript.ts';
import type { RoomAtBatch, RoomReader } from '../rooms/room-reader.ts';
import { awaitsAnswer, isBusy, isRunning } from '../router/activity.ts';
import type { Batch, RoomEvent } from '../router/events.ts';
import { findingsOf } from '../router/findings/view.ts';
import { runningFlow, stepWords } from '../router/flows/flow.ts';
import { knownPullState } from '../router/pull-requests/follow-up/state.ts';
import { type OpenQuestion, openQuestions } from '../router/questions/open-questions.ts';
import type { OutboxItem, RoomState } from '../router/state.ts';
import { cardOf } from '../router/text/card.ts';
import { turnWords } from '../router/text/format-changes.ts';
import { nameInQueue } from '../router/turns/queue.ts';
import { spentBy } from '../router/turns/spending.ts';
import type { Notice, RoomChange, RoomDetail, RoomSummary } from './api-types.ts';

// From the log's shapes to the API's. Secrets are masked later, as the result is sent.

export function summarize({ n, state }: RoomAtBatch): RoomSummary {
  const { id, topic, place, open, floor, turns, requests, settings, seats } = state;
  const { checkout, checked, version, pull } = state.work;
  const questions = openQuestions(state);
  const { title = '', text, buttons = [] } = cardOf(state);
  return {
    id,
    n,
    topic,
    place,
    open,
    ...statusOf(state, questions),
    openQuestions: questions.map(({ kind, label, post, followsWork }) => ({
      kind,
      label,
      notice: post,
      followsWork,
    })),
    takeover: state.takeover && { by: state.takeover.by.name, agent: state.takeover.seat },
    why: floor.why,
    cutOff: floor.cutOff,
    speaking: turns.map(({ n: turn, call, startedAt }) => ({
      turn,
      agent: call.seat,
      startedAt: iso(startedAt),
      ...(awaitsAnswer(state, turn) && { asking: true }),
      attempt: attemptOfCall(call),
    })),
    queue: floor.queue.map(nameInQueue),
    approvals: requests.map(({ turn, post }) => ({ turn, notice: post })),
    card: { title, text, buttons },
    mode: settings.mode,
    flow: flowOf(state),
    findings: findingsOf(state),
    race: state.race && raceView(state.race),
    workspace: settings.workspace,
    folder: state.choices.folder,
    checkout: checkout && { folder: checkout.folder, branch: checkout.branch },
    check: checked && { passed: checked.passed, current: checked.version === version },
    pullRequest: pull && {
      number: pull.number,
      url: pull.url,
      state: knownPullState(state),
      base: pull.base,
      branch: pull.branch,
    },
    activeAt: iso(state.activeAt),
    agents: seats.map(({ name, agent, type, access, tint, displayName }) => ({
      name,
      agent,
      type,
      access,
      tint,
      displayName,
    })),
    totals: totalsFor(spentBy(state)),
  };
}

function statusOf(state: RoomState, questions: OpenQuestion[]): Pick<RoomSummary, 'status' | 'attention'> {
  const { attention, interrupts, followsWork } = questions.find((question) => question.attention) ?? {};
  if (interrupts) return { status: 'attention', attention };
  if (state.takeover && state.open && !isRunning(state)) return { status: 'paused' };
  if (isBusy(state)) return { status: 'working' };
  if (!state.open) return { status: 'ended' };
  if (state.floor.hold?.kind === 'wait') return { status: 'waiting' };
  // A question that holds nothing up must not hide a pause, which does.
  if (state.floor.paused && (!attention || followsWork)) return { status: 'paused' };
  return attention ? { status: 'attention', attention } : { status: 'resting' };
}

function flowOf(state: RoomState): RoomSummary['flow'] {
  if (!state.choices.flow) return undefined;
  const running = runningFlow(state);
  const { outcome, unchanged, capped } = state.flow ?? {};
  const step = running && stepWords(running);
  return { name: state.choices.flow.name, step, outcome, unchanged, ...(capped && { unapproved: true }) };
}

export function changesIn(batch: Batch): RoomChange[] {
  const { at, events } = batch;
  const replies = events.flatMap((event) =>
    event.type === 'owed' && event.errand.op === 'post' && event.errand.view.kind === 'reply'
      ? [{ id: event.errand.id, seat: event.errand.seat, ...event.errand.view }]
      : [],
  );
  const spoken = new Set<number>();
  return events.flatMap((event, index): RoomChange[] => {
    if (event.type === 'owed') return spoken.has(event.errand.id) ? [] : postChanges(event.errand, at);
    if (event.type === 'noted') {
      const { text, code } = event.note;
      return [{ type: 'notice', kind: 'notice', id: event.id, at: iso(at), text, code }];
    }
    if (event.type !== 'said') return otherChanges(event, events[index + 1]);
    const { n, from, name, text, aside, next, done, cutOff, turn } = event.entry;
    const reply =
      from === 'agent' ? replies.find(({ seat, markdown }) => seat === name && markdown === text) : undefined;
    if (reply) spoken.add(reply.id);
    const shown = reply && {
      displayName: reply.name,
      footer: reply.footer,
      ping: reply.ping?.map((each) => each.name),
    };
    const marks = { aside, next, done, cutOff, turn, ...raceMarks(event.entry, batch) };
    return [{ type: 'message', n, at: iso(event.entry.at), from, name, text, ...marks, ...shown }];
  });
}

function postChanges(item: OutboxItem, at: number): RoomChange[] {
  if (item.op === 'settle')
    return item.echo ? [] : [{ type: 'settled', id: item.post, text: item.panel.text, code: item.panel.code }];
  if (item.op === 'remove') return [{ type: 'settled', id: item.post }];
  if (item.op === 'edit' && item.panel.kind === 'question') {
    const { title, text, code, buttons } = item.panel;
    return [{ type: 'notice', kind: 'question', id: item.post, at: iso(at), title, text, code, buttons }];
  }
  if (item.op !== 'post' || item.echo) return [];
  const { view } = item;
  const base = { type: 'notice', kind: 'notice', id: item.id, at: iso(at) } as const;
  if (view.kind === 'file') return [{ ...base, text: view.caption, file: view.fileName }];
  if (view.kind === 'reply') {
    const { name: title, markdown, footer } = view;
    // An attempt's reply is quoted, so that it cannot pass for the result that follows it.
    return [{ ...base, title, ...(footer ? { text: footer, code: markdown } : { text: markdown }) }];
  }
  const { kind, title, text, code, buttons } = view;
  return kind === 'notice' || kind === 'question' ? [{ ...base, kind, title, text, code, buttons }] : [];
}

function otherChanges(event: RoomEvent, next: RoomEvent | undefined): RoomChange[] {
  switch (event.type) {
    case 'amended': {
      const { entry: n, change } = event;
      if (change === 'deleted') return [{ type: 'amended', n, deleted: true }];
      return [{ type: 'amended', n, text: change.text, files: change.files?.map(({ name }) => name) }];
    }
    case 'turn-began': {
      const { n, call, startedAt } = event.turn;
      return [
        {
          type: 'turn',
          n,
          agent: call.seat,
          outcome: 'running',
          startedAt: iso(startedAt),
          attempt: attemptOfCall(call),
        },
      ];
    }
    case 'turn-dispatched':
    case 'turn-steered':
      return [{ type: 'turn', n: event.turn, read: event.upTo }];
    case 'turn-told':
      return event.entries.length > 0 ? [{ type: 'turn', n: event.turn, read: Math.max(...event.entries) }] : [];
    case 'turn-ended': {
      const { turn: n, seat: agent, outcome, ms, usage, failure } = event;
      const error = failure && { kind: failure.kind, message: failure.message };
      return [{ type: 'turn', n, agent, outcome, ms, usage, error }];
    }
    case 'checkpointed': {
      // An attempt's report comes straight after the checkpoint of its turn.
      const attempt = next?.type === 'attempt' ? next.n : undefined;
      return [{ type: 'turn', n: event.turn, changed: turnWords(event.changes), attempt }];
    }
    case 'used':
      return [{ type: 'turn', n: event.turn, usage: event.usage }];
    default:
      return [];
  }
}

/** The room up to its batch `n`, so that following on from there misses and repeats nothing. */
export async function roomDetail(roomReader: RoomReader, room: RoomAtBatch): Promise<RoomDetail> {
  const notices = new Map<number, Notice>();
  async function* batches(): AsyncGenerator<Batch> {
    let left = room.n;
    for await (const batch of roomReader.log(room.state.id).batches()) {
      if (left-- === 0) return;
      for (const change of changesIn(batch)) trackNotice(notices, change);
      yield batch;
    }
  }
  const { messages = [], turns = [] } = (await readTranscript(batches(), (text) => text)) ?? {};
  const all = [...notices.values()];
  return {
    room: summarize(room),
    messages,
    turns,
    notices: all,
    questions: all.filter(({ kind }) => kind === 'question'),
  };
}

function trackNotice(notices: Map<number, Notice>, change: RoomChange): void {
  if (change.type === 'notice') {
    const { type: _, ...notice } = change;
    notices.set(notice.id, notice);
  } else if (change.type === 'settled') {
    const { id, text, code } = change;
    const at = notices.get(id)?.at;
    if (at === undefined || text === undefined) notices.delete(id);
    else notices.set(id, { id, at, kind: 'notice', text, code });
  }
}
