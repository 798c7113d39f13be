import { onApproversFound, settleCopies } from './approvers/routing.ts';
import { onCommand } from './commands/handlers.ts';
import { onDescribingInput } from './commit-text/describing-turn.ts';
import { Draft } from './draft.ts';
import type { RoomEvent } from './events.ts';
import { evolve } from './evolve.ts';
import { reportInputs } from './flows/steps.ts';
import { moveToReviewer } from './flows/stored-reviewers.ts';
import type { DecisionContext, Input, Opening } from './inputs.ts';
import { addNote } from './jobs/job.ts';
import { followJob, postProgress } from './jobs/progress.ts';
import { onTick, postCard, reopen } from './lifecycle.ts';
import { recordTurnNotes } from './memory/briefing.ts';
import { onRemembered, proposeNotes } from './memory/proposals.ts';
import { askedTopic } from './messages/asked-topic.ts';
import { addContext, hasContent } from './messages/context.ts';
import { giveUpErasing, onDeleted, onNotErased } from './messages/deletion.ts';
import { onEdited } from './messages/edits.ts';
import { onMessage, onPreviewed, recordMember, restoreWait } from './messages/person-message.ts';
import type { BotMessage } from './model/views.ts';
import { takeAnswers } from './pull-requests/follow-up/answers.ts';
import { onPolled } from './pull-requests/follow-up/polls.ts';
import { trackFollowUp } from './pull-requests/follow-up/tracking.ts';
import { offerReview } from './pull-requests/post-review.ts';
import { followGoal } from './pull-requests/sending.ts';
import { onClick } from './questions/button-handlers.ts';
import { declineUnseen, onInquiry, withdrawInquiry } from './questions/inquiries.ts';
import { onDelivered, onPostDeleted } from './questions/lost-posts.ts';
import { parkAskingStep, parkLostTurn } from './questions/parked-turns.ts';
import { onRequest, onTaskHost, withdrawRequest, withdrawTaskRequests } from './questions/permissions.ts';
import { onRaceInput } from './race/inputs.ts';
import { tasksBefore } from './race/tasks.ts';
import { memoryOf, type RoomState, seatOf, type Turn, turnOf } from './state.ts';
import { followTakeover, onTakeover } from './takeover/takeover.ts';
import { noteTarget, tellAgentsOfTarget } from './targets/target-words.ts';
import { fingerprint } from './text/card.ts';
import { withoutFileLinks } from './text/file-links.ts';
import { briefingOf } from './text/prompt.ts';
import { advance } from './turns/advance.ts';
import { onReply } from './turns/agent-reply.ts';
import { budgetWords } from './turns/budget.ts';
import { limitOfTurn, stopIfOverBudget, tellToCarryOn } from './turns/budget-holds.ts';
import { keepCutOff } from './turns/cut-off-reply.ts';
import { onFailure, onLost } from './turns/failures.ts';
import { onFiles, unseenImages } from './turns/file-posts.ts';
import { postAnnouncement } from './turns/posts.ts';
import { onUsed } from './turns/spending.ts';
import { onSteered } from './turns/steering.ts';
import { recordFolderStatus } from './workspace/checkpoints.ts';
import { recordOwnEdits } from './workspace/own-edits.ts';
import { onFolderShared, remakeFolder } from './workspace/prepare-folder.ts';
import { onTaskFailed, onTaskSucceeded } from './workspace/task-results.ts';
import { askIfWorkerAway, onNoWorker, onWorkerAway, requestWorker } from './workspace/worker-assignment.ts';

/** A smaller step of the clock is drift, and changes no wait that matters. */
const MIN_CLOCK_STEP_MS = 2000;

interface Decision {
  events: RoomEvent[];
  /** The state after the events. */
  state: RoomState;
  /** To be shown privately to whoever caused the decision. */
  privateReply?: BotMessage;
}

/** Decides what a room does about an input, with no I/O and no clock. `state` is absent only for the opening. */
export function decide(
  state: RoomState | undefined,
  input: Input,
  now: number,
  { steppedMs = 0, partialReplies, sharedBudgets }: DecisionContext = {},
): Decision {
  if (input.type === 'open') return open(input, now);
  if (!state) throw new Error('A room must be opened before anything else can happen in it');
  const draft = new Draft(state, now, partialReplies);
  draft.sharedBudgets = sharedBudgets;
  // A step back while the bot was down shows only as a stored time that is yet to come.
  const ms = Math.abs(steppedMs) >= MIN_CLOCK_STEP_MS ? steppedMs : Math.min(0, now - state.activeAt);
  if (state.open && Math.abs(ms) >= MIN_CLOCK_STEP_MS) draft.emit({ type: 'clock-stepped', ms });
  handle(draft, input);
  followTakeover(draft);
  trackFollowUp(draft, state, input);
  followGoal(draft);
  advance(draft);
  offerReview(draft);
  withdrawTaskRequests(draft);
  askIfWorkerAway(draft);
  giveUpErasing(draft);
  followJob(draft);
  settleCopies(draft);
  return draft;
}

function open({ id, place, choices, settings, seats, message, context, liftedBudget }: Opening, now: number): Decision {
  const asked = askedTopic(message, context);
  // The context becomes the first entries.
  const about = asked ? { topic: asked.topic, topicFrom: asked.index + 1 } : { topic: message.text.trim() };
  const since = Math.min(now, message.at);
  const opened: RoomEvent = { type: 'opened', id, place, since, ...about, choices, settings, seats };
  const draft = new Draft(evolve(undefined, opened, now), now);
  draft.events.push(opened);
  if (liftedBudget) {
    const what = `Opened the room with a budget of ${budgetWords(settings.budget ?? {})}, above the config's ${budgetWords(liftedBudget)}.`;
    draft.emit({ type: 'budget-granted', by: message.author, scope: 'start', what });
  }
  draft.changeWork({ pull: choices.pull });
  requestWorker(draft);
  draft.changeFloor({ rest: 'Waiting for your first message' });
  if (choices.flow)
    draft.emit({ type: 'flow', progress: { asker: message.author, place, step: 0, round: 1, phase: 'begin' } });
  if (hasContent(message, context)) onMessage(draft, message, context);
  else {
    addContext(draft, context, message);
    recordMember(draft, message, false);
  }
  tellAgentsOfTarget(draft);
  advance(draft);
  postCard(draft);
  noteTarget(draft);
  for (const note of choices.flow?.notes ?? []) addNote(draft, place, note);
  for (const seat of seats) postAnnouncement(draft, seat);
  followJob(draft);
  return draft;
}

function handle(draft: Draft, input: Exclude<Input, Opening>): void {
  switch (input.type) {
    case 'reopen':
      return draft.state.open ? undefined : reopen(draft, input.by, input.place);
    case 'message':
      if (input.reopensAt && !draft.state.open) {
        reopen(draft, input.message.author, input.reopensAt, input.message);
        if (input.wait) restoreWait(draft, input.message, input.wait);
      }
      return draft.state.open ? onMessage(draft, input.message, input.context, input.repliesTo) : undefined;
    case 'previewed':
      return draft.state.open ? onPreviewed(draft, input.entry, input.message, input.context) : undefined;
    case 'edited':
      return onEdited(draft, input.entry, input.typed);
    case 'deleted':
      return onDeleted(draft, input.entry);
    case 'used':
      return onUsed(draft, input.by, input.usage);
    case 'cut-off':
      return keepCutOff(draft, input.ended, input.text);
    case 'task-done':
    case 'task-succeeded':
    case 'task-failed':
    case 'remembered':
      return onTask(draft, input);
    case 'memory-changed':
      return void draft.post(draft.state.place, input.view);
    case 'host': {
      const task = draft.state.tasks.find(({ id }) => id === input.wantedBy);
      return task && onTaskHost(draft, task, input.host);
    }
    case 'shared':
      return draft.state.open ? onFolderShared(draft) : undefined;
    case 'takeover':
      return onTakeover(draft, input);
    case 'command':
      return onCommand(draft, input.command, input.by, input.place);
    case 'click':
      return onClick(draft, input.action, input.by);
    case 'configure': {
      const { settings, seats } = input;
      const same = JSON.stringify([settings, seats]) === JSON.stringify([draft.state.settings, draft.state.seats]);
      return same ? undefined : draft.emit({ type: 'configured', settings, seats });
    }
    case 'lost':
      for (const turn of draft.state.turns)
        if (input.turns.includes(turn.n) && !parkLostTurn(draft, turn, input.onWorker))
          onLost(draft, turn, input.onWorker);
      return;
    case 'away':
      return onWorkerAway(draft, input.away);
    case 'no-worker':
      return onNoWorker(draft, input.missing);
    case 'delivered':
      return onDelivered(draft, input);
    case 'approvers-found':
      return onApproversFound(draft, input);
    case 'post-deleted':
      return onPostDeleted(draft, input.message);
    case 'card-drawn':
      return draft.state.card?.post === input.post ? draft.emit({ ...input, type: 'card' }) : undefined;
    case 'slow':
      return postProgress(draft, input.activity);
    case 'polled':
      return onPolled(draft, input.result);
    case 'tick':
      return draft.state.open ? onTick(draft) : undefined;
    default: {
      // Whatever an abandoned turn still says is dropped here.
      const turn = turnOf(draft.state, input.turn);
      return turn && handleTurn(draft, turn, input);
    }
  }
}

function handleTurn(draft: Draft, turn: Turn, input: Extract<Input, { turn: number }>): void {
  const { seat, place, attempt } = turn.call;
  if (onDescribingInput(draft, turn, input) || onRaceInput(draft, turn, input)) return;
  switch (input.type) {
    case 'ready': {
      if (tasksBefore(draft.state, turn.call).length > 0 || draft.state.work.away) return;
      if (input.missing) return void remakeFolder(draft);
      if (moveToReviewer(draft, turn)) return;
      // The wait may have been long. A panel that is under way is stopped by its next model call.
      const underWay = draft.state.turns.some(({ dispatched }) => dispatched) || draft.floor.answers;
      if (!underWay && stopIfOverBudget(draft, turn)) return;
      recordOwnEdits(draft, place, input.edits);
      if (attempt === undefined) recordFolderStatus(draft, place, input);
      reportInputs(draft, place, input);
      tellToCarryOn(draft, turn);
      if (input.memory) recordTurnNotes(draft, place, input.memory);
      const briefed = briefingOf(draft.state, turn, input.memory?.notes).map(fingerprint);
      const upTo = (turn.call.step ? draft.state.flow?.blindAt : undefined) ?? draft.state.entries;
      const budget = { day: draft.sharedBudgets?.today, limit: limitOfTurn(draft, turn) };
      const setUp = { before: input.version, model: seatOf(draft.state, seat)?.picked };
      return draft.emit({ type: 'turn-dispatched', turn: turn.n, upTo, briefed, ...setUp, ...budget });
    }
    case 'goes-on':
      if (input.usage) onUsed(draft, turn.n, input.usage);
      return void stopIfOverBudget(draft, turnOf(draft.state, turn.n) ?? turn, input.tools);
    case 'steered':
      return onSteered(draft, turn, input.upTo);
    case 'blind':
      return addNote(draft, place, unseenImages(seat, input.fit));
    case 'allowed':
      if (turn.allowed) return;
      return draft.emit({ type: 'answered', turn: turn.n, id: '', allow: true, reason: 'Allowed by the config' });
    case 'blocked': {
      const text = `In ${seat}'s turn: ${input.reasons.join('\n')}`;
      draft.tellAgents(text, attempt);
      return addNote(draft, place, text);
    }
    case 'setup':
      if (JSON.stringify(memoryOf(draft.state, seat).setup) === JSON.stringify(input.report)) return;
      return draft.emit({ type: 'setup-loaded', seat, report: input.report });
    case 'session':
      if (memoryOf(draft.state, seat).session === input.id) return;
      return draft.emit({ type: 'session', seat, id: input.id });
    case 'permission':
      return onRequest(draft, turn, input.id, input.request);
    case 'inquiry':
      return onInquiry(draft, turn, input.id, input.inquiry, input.waits);
    case 'inquiry-blocked':
      return declineUnseen(draft, turn, input.id, input.kind, input.problem);
    case 'withdrawn':
      withdrawRequest(draft, turn, input.id);
      return withdrawInquiry(draft, turn, input.id);
    case 'finished': {
      const text = takeAnswers(draft, turn, withoutFileLinks(input.text, draft.state.work.checkout?.folder));
      if (!parkAskingStep(draft, turn, text, input.usage)) onReply(draft, turn, text, input.usage);
      return proposeNotes(draft, turn.call, text);
    }
    case 'failed':
      return onFailure(draft, turn, input);
  }
}

function onTask(draft: Draft, input: Extract<Input, { task: number }>): void {
  const task = draft.state.tasks.find(({ id }) => id === input.task);
  if (!task) return;
  draft.emit({ type: 'task-done', task: task.id });
  if (input.type === 'task-succeeded') onTaskSucceeded(draft, input.result);
  else if (task.op === 'remember') onRemembered(draft, task, input);
  else if (task.op === 'fetch' || task.op === 'collect') onFiles(draft, task, 'files' in input ? input.files : []);
  else if (input.type !== 'task-failed' || task.op === 'discard' || task.op === 'takeover') return;
  else if (task.op === 'redact' || task.op === 'erase') onNotErased(draft, task, input.problem);
  else onTaskFailed(draft, task, input);
}
