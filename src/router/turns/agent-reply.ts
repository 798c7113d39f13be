import type { Draft } from '../draft.ts';
import { isWrittenFromReply, runningFlow } from '../flows/flow.ts';
import { recordStepReply, takeBareVerdict } from '../flows/verdicts.ts';
import { addNote } from '../jobs/job.ts';
import type { Usage } from '../model/agent.ts';
import { type Call, mayWrite, type QueueItem, type Turn } from '../state.ts';
import { duration, joinWithDots, usageWords } from '../text/format.ts';
import { NO_CHANGE } from '../text/format-changes.ts';
import { isPass, readMarkers } from '../text/markers.ts';
import { mentionedSeats, resolveNames, type Target } from '../text/names.ts';
import { endTurn } from './floor.ts';
import { attach, holdFailed, postReply, unknownNameWords } from './posts.ts';
import { calls, enqueue, nameInQueue } from './queue.ts';
import { tellWhatWasRefused } from './refused-prompts.ts';

/** Posts an agent's reply, and queues whoever it names. */
export function onReply(draft: Draft, turn: Turn, raw: string, usage: Usage | undefined): void {
  const { call } = turn;
  const used = joinWithDots(duration(draft.now - turn.startedAt), usageWords(usage), readOnlyWords(draft, turn));
  tellWhatWasRefused(draft, call);
  if (call.panel) {
    const { text, files } = readMarkers(raw, 'markdown');
    const footer = joinWithDots(text === '' && 'no reply', used);
    const answer = { call, turn: turn.n, text, footer, ...(files.length > 0 && { files }) };
    draft.changeFloor({ answers: [...(draft.floor.answers ?? []), answer], lastSpeaker: null });
  } else if (runningFlow(draft.state)) speakInFlow(draft, turn, raw, used);
  else if (draft.state.settings.mode === 'free-form' && isPass(raw)) pass(draft, call);
  else speak(draft, turn, raw, used);
  endTurn(draft, turn, { outcome: 'finished', usage });
}

/** A turn that may write gets these words from its checkpoint. */
function readOnlyWords({ state }: Draft, turn: Turn): string | false {
  if (!state.work.checkout?.git || mayWrite(state, turn)) return false;
  const step = turn.call.step ? runningFlow(state)?.step : undefined;
  return step && isWrittenFromReply(step) ? `for ${step.output}` : NO_CHANGE;
}

function speak(draft: Draft, { call, n }: Turn, raw: string, used: string): void {
  const { text, ...markers } = readMarkers(raw, 'markdown');
  const { targets, unknown } = resolveNames(draft.state, markers.next);
  const named = targets.flatMap((target) => toQueueItems(target, call));
  const next = [...new Set(named.map(nameInQueue))];
  const misdirected = unknown.length > 0 && named.length === 0;
  const done = markers.done && named.length === 0 && !misdirected;

  const unanswered = named.filter((item) => !answered(draft, item));
  let queue = enqueue(draft.floor.queue, unanswered);
  // What people asked for during the turn stands, whatever the agent says.
  if (misdirected) queue = queue.filter((item) => item.by === 'person');
  if (done) queue = queue.filter((item) => item.by !== 'mode' || item.seat !== call.seat);
  const [head] = queue;
  const awaited = head?.kind === 'wait' && named.includes(head) ? head : undefined;
  if (awaited) queue = queue.with(0, { ...awaited, pinged: true });

  draft.addEntry({ at: draft.now, from: 'agent', name: call.seat, text, next, done, turn: n });
  const unpinged = next.filter((name) => !awaited || name !== nameInQueue(awaited));
  const footer = joinWithDots(unpinged.length > 0 && `→ ${unpinged.join(', ')}`, done && 'done', used);
  const ping = awaited && [awaited.person ?? awaited.asker];
  if (raw.trim() === '') addNote(draft, call.place, `${call.seat} ended its turn without a reply (${footer}).`);
  else postReply(draft, call.seat, call.place, { markdown: text, footer, ping }, n);
  attach(draft, call, markers.files);
  if (unknown.length > 0) addNote(draft, call.place, unknownNameWords(draft.state, call.seat, unknown));

  let what = raw.trim() === '' ? 'gave no reply' : 'named nobody';
  if (named.length > 0) what = `handed over to ${next.join(', ')}`;
  else if (misdirected) what = 'named someone who is not here';
  else if (done) what = 'is done';
  const then = head ? `${nameInQueue(head)} is next` : 'nobody else is queued, so people have the floor';
  draft.changeFloor({ doneIn: done ? call.place : null });
  draft.changeFloor({ queue, run: draft.floor.run + 1, passes: null, lastSpeaker: call.seat });
  draft.explain(`${call.seat} ${what}`, `${call.seat} ${what}; ${then}.`);
  if (draft.state.settings.mode === 'reactive') noteSpeaker(draft, call.seat, text, done);
}

/** The flow decides who is next, so only `[FILE: …]` has a meaning. */
function speakInFlow(draft: Draft, { call, n }: Turn, raw: string, used: string): void {
  const { text, files } = readMarkers(raw, 'markdown');
  const step = call.step ? runningFlow(draft.state)?.step : undefined;
  draft.changeFloor({ run: draft.floor.run + 1, lastSpeaker: call.seat });
  if (takeBareVerdict(draft, { call, turn: n, text, footer: used })) return;
  if (step?.access === 'read-only' && text === '')
    return holdFailed(draft, [{ call, text: `${call.seat} ended step ${step.name} without a reply.` }]);
  if (step) recordStepReply(draft, call.seat, text);
  draft.addEntry({ at: draft.now, from: 'agent', name: call.seat, text, turn: n });
  postReply(draft, call.seat, call.place, { markdown: text, footer: joinWithDots(step?.name, used) }, n);
  attach(draft, call, files);
}

function pass(draft: Draft, { seat }: Call): void {
  const { queue, run, passes = 0 } = draft.floor;
  const asked = new Set([seat, ...queue.filter(({ by }) => by === 'mode').map(nameInQueue)]);
  const over = passes + 1 >= asked.size;
  const what = passes + 1 >= draft.state.seats.length ? 'every agent passed' : `${seat} passed`;
  draft.changeFloor({
    queue: over ? queue.filter(({ by }) => by !== 'mode') : queue,
    run: run + 1,
    passes: passes + 1,
  });
  draft.explain(what, `In free-form mode, ${what}.`);
}

function noteSpeaker(draft: Draft, seat: string, text: string, done: boolean): void {
  const { spoke = [], finished = [] } = draft.floor;
  draft.changeFloor({
    spoke: [...spoke.filter((name) => name !== seat), seat],
    mentioned: mentionedSeats(draft.state.seats, text, 'markdown'),
    finished: [...finished.filter((name) => name !== seat), ...(done ? [seat] : [])],
  });
}

function toQueueItems(target: Target, call: Call): QueueItem[] {
  const { seat, asker, place } = call;
  if (target.kind === 'agent') return target.seat === seat ? [] : calls([target.seat], 'agent', call);
  return [{ kind: 'wait', by: 'agent', seat, asker, place, pinged: false, person: target.person }];
}

/** Someone who wrote during the turn has answered already. */
function answered({ floor }: Draft, item: QueueItem): boolean {
  return item.kind === 'wait' && floor.interjections.some(({ person }) => !item.person || item.person.id === person);
}
