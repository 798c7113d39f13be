import type { Mask } from '../../base/secrets/mask.ts';
import type { Batch } from '../../router/events.ts';
import { runningFlow } from '../../router/flows/flow.ts';
import type { AuditRecord } from '../../router/model/audit.ts';
import type { Person } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { answerWords } from '../../router/pull-requests/follow-up/answers.ts';
import { attemptOf, openRace } from '../../router/race/state.ts';
import type { RoomState, Task } from '../../router/state.ts';
import { asOneLine, showInvisible } from '../../router/text/invisible-characters.ts';
import { checkCommand } from '../../router/workspace/check-command.ts';
import { iso, type LogStep } from '../replay.ts';
import { deliveredIn, deliveryEntry, reviewEntry } from './deliveries.ts';
import { type AuditEntry, maskEntry } from './entry.ts';
import { afterDot, type Closing, format1Closing, format1Granter } from './format-1-answers.ts';
import { addPick } from './picks.ts';
import { RequestTrail, RUN_CHECK } from './requests.ts';
import { addTakeover } from './takeovers.ts';
import { WorkAskers } from './work-askers.ts';

/** Works out a room's audit entries from its log, one event at a time. */
export class AuditTrail {
  /** In the order in which they were last changed. */
  readonly #entries = new Set<AuditEntry>();
  readonly #requests = new RequestTrail(this.#entries);
  readonly #askers = new WorkAskers();
  /** What waits for an answer or a result, by the post of its question. */
  readonly #open = new Map<number, AuditEntry>();
  /** The question that the current decision has closed, and the task that it has ended. */
  lastClosed: AuditEntry | undefined;
  #endedTask: Task | undefined;

  /** The entries in time order, with secrets masked. */
  entries(mask: Mask): AuditEntry[] {
    return [...this.#entries].map((entry) => maskEntry(entry, mask)).sort(byTime);
  }

  add(step: LogStep): void {
    const { event, batch, before, after } = step;
    if (event === batch.events[0]) this.lastClosed = this.#endedTask = undefined;
    this.#requests.add(step, this.lastClosed);
    this.#askers.add(step);
    switch (event.type) {
      case 'task-done':
        this.#endedTask = before.tasks.find(({ id }) => id === event.task);
        return;
      case 'floor':
        return this.#onCheckAsked(step);
      case 'flow':
        return this.#onGateAsked(step);
      case 'work':
        return this.#onAnswerAsked(step);
      case 'file-held': {
        const { post, seat, source } = event.file;
        const asker = this.#endedTask?.op === 'collect' ? this.#endedTask.asker : after.flow?.asker;
        const what = `post the file ${asOneLine(showInvisible(source))}`;
        return this.#ask(step, post, { kind: 'file', agent: seat, askedBy: listOf(asker), what });
      }
      case 'inquired': {
        const { post, turn, call, inquiry } = event.inquiry;
        if (inquiry.kind !== 'plan') return;
        const about = { agent: call.seat, turn, askedBy: [call.asker], detail: showInvisible(inquiry.markdown) };
        return this.#ask(step, post, { kind: 'plan', what: 'carry out a plan', ...about });
      }
      case 'task':
        return this.#onTask(step, event.task);
      case 'audit':
        return this.#onRecord(step, event.record);
      case 'race-changed':
        return addPick(this.#entries, step);
      case 'takeover':
      case 'handed-back':
        return addTakeover(this.#entries, step);
      case 'budget-granted':
        return this.#addBudget(step, { by: event.by, scope: event.scope, what: event.what }, event.person);
      case 'owed':
        if (event.errand.op === 'settle') this.#onSettled(step, event.errand.post, event.errand.panel.text);
        return;
      default:
    }
  }

  #onCheckAsked(step: LogStep): void {
    const { hold, question } = step.after.floor;
    if (hold?.kind !== 'check' || hold.failing || question === undefined) return;
    const detail = showInvisible(questionOf(step.after, question)?.code ?? '');
    const what = openRace(step.after) ? `${RUN_CHECK} on each attempt of the race` : RUN_CHECK;
    this.#ask(step, question, { kind: 'check', askedBy: [hold.asker], what, detail });
  }

  #onAnswerAsked(step: LogStep): void {
    const { pull } = step.after.work;
    const { asker, round } = pull?.followUp ?? {};
    if (round?.post === undefined || round.post === step.before.work.pull?.followUp?.round?.post) return;
    const about = { agent: round.seat, askedBy: listOf(asker), url: pull?.url, detail: answerWords(round).trim() };
    this.#ask(step, round.post, { kind: 'pull-request', what: `answer on #${pull?.number}`, ...about });
  }

  #onGateAsked(step: LogStep): void {
    const running = runningFlow(step.after);
    if (!running?.progress.gate) return;
    const what = `go on after step ${running.step.name} of flow ${running.flow.name}`;
    this.#ask(step, running.progress.gate.post, { kind: 'gate', askedBy: [running.progress.asker], what });
  }

  /** One click can start several of these tasks in a row, and each gets an entry. */
  #onTask(step: LogStep, task: Task): void {
    if (task.op === 'review') return this.#ask(step, task.post, reviewEntry(step.after, task));
    if (task.op !== 'commit' && task.op !== 'push' && task.op !== 'open') return;
    const before = this.#open.get(task.post);
    const done = before && deliveredIn(step.batch, before);
    if (done) this.#closeStep(task.post, step.batch, done);
    const askedBy = this.#askers.since(task.op);
    this.#ask(step, task.post, { outcome: 'started', askedBy, ...deliveryEntry(step.after, task) });
  }

  #closeStep(post: number, batch: Batch, closing: Closing): void {
    const kind = this.#open.get(post)?.kind;
    this.#close(post, batch, closing);
    if (closing.outcome === 'done' && (kind === 'commit' || kind === 'push')) this.#askers.delivered(kind);
  }

  #onRecord({ event, batch, before }: LogStep, record: AuditRecord): void {
    if (record.kind === 'question-closed') {
      const { post, outcome, by, reason } = record;
      const asked = this.#open.get(post);
      // The step has succeeded, and it is the next one that could not begin.
      const done = asked && deliveredIn(batch, asked);
      if (done) return this.#closeStep(post, batch, done);
      const check = showInvisible(checkCommand(before) ?? '');
      const isOtherCheck = asked?.kind === 'check' && outcome === 'approved' && asked.detail !== check;
      const note = isOtherCheck ? `By then the config's check was: ${check || 'none'}` : reason;
      return this.#close(post, batch, { outcome, by, note });
    }
    if (record.kind !== 'check-allowed') return;
    const grant = before.grants[record.grant];
    // One decision can start the checks of several attempts, each after its own record.
    const task = batch.events.slice(batch.events.indexOf(event)).find((each) => each.type === 'task')?.task;
    const seat = task?.op === 'check-attempt' ? attemptOf(before, task.attempt)?.seat : undefined;
    const asker = task?.op === 'check' ? task.asker : before.flow?.asker;
    const what = seat === undefined ? RUN_CHECK : `${RUN_CHECK} on ${seat}'s attempt`;
    const check = { askedBy: listOf(asker), what, detail: showInvisible(grant?.covers ?? '') };
    this.#entries.add({ at: iso(batch.at), outcome: 'approved', ...check, ...this.#requests.useOf(grant) });
  }

  /** Closes a question that no record has closed. */
  #onSettled(step: LogStep, post: number, text: string): void {
    const { batch, before } = step;
    const { hold, question } = before.floor;
    const by = hold?.kind === 'budget' && question === post ? format1Granter(text, batch) : undefined;
    if (by) {
      const scope = batch.events.some(({ type }) => type === 'daily-granted') ? 'day' : 'room';
      const detail = questionOf(before, post)?.text;
      return this.#addBudget(step, { by, scope, what: 'Granted one more budget.', detail });
    }
    const entry = this.#open.get(post);
    if (!entry) return;
    // A worker that stopped answering may have committed or pushed first.
    const unanswered: Closing = {
      outcome: entry.outcome === 'started' ? 'unknown' : 'cancelled',
      note: afterDot(text),
    };
    const closing = deliveredIn(batch, entry) ?? format1Closing(entry, text, batch, this.#endedTask) ?? unanswered;
    this.#closeStep(post, batch, closing);
  }

  #addBudget(
    { batch, before }: LogStep,
    grant: Pick<AuditEntry, 'by' | 'scope' | 'what' | 'detail'>,
    person?: Person,
  ): void {
    const asker = grant.scope === 'start' ? grant.by : (person ?? before.floor.queue[0]?.asker);
    this.#entries.add({ at: iso(batch.at), kind: 'budget', outcome: 'approved', askedBy: listOf(asker), ...grant });
  }

  #ask(
    { batch, after }: LogStep,
    post: number,
    about: Pick<AuditEntry, 'kind' | 'askedBy' | 'what'> & Partial<AuditEntry>,
  ): void {
    if (this.#open.has(post)) return;
    const at = iso(batch.at);
    const entry: AuditEntry = { at, askedAt: at, outcome: 'open', detail: questionOf(after, post)?.text, ...about };
    this.#open.set(post, entry);
    this.#entries.add(entry);
  }

  #close(post: number, batch: Batch, closing: Closing): void {
    const entry = this.#open.get(post);
    if (!entry) return;
    this.lastClosed = { ...entry, at: iso(batch.at), ...closing, by: closing.by ?? entry.by };
    this.#open.delete(post);
    this.#entries.delete(entry);
    this.#entries.add(this.lastClosed);
  }
}

export function byTime(a: { at: string }, b: { at: string }): number {
  return a.at < b.at ? -1 : Number(a.at > b.at);
}

function questionOf({ questions }: RoomState, post: number): BotMessage | undefined {
  return questions.find((question) => question.post === post)?.view;
}

function listOf<Item>(item: Item | undefined): Item[] {
  return item === undefined ? [] : [item];
}
