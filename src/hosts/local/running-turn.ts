import { isDeepStrictEqual } from 'node:util';
import type { AgentEvent } from '../../agents/agent.ts';
import type { TurnReporter } from '../../agents/drivers/driver.ts';
import { AgentError, refusal } from '../../agents/failures.ts';
import {
  decideBeforePlan,
  decideByPolicy,
  type PermissionDecision,
  type PermissionPolicy,
} from '../../agents/permissions/policy.ts';
import type { Clock } from '../../base/clock.ts';
import type { SandboxDenials } from '../../process/sandbox/explain-denials.ts';
import { type ChecklistItem, LONGEST_REPLY, type PermissionRequest, type Usage } from '../../router/model/agent.ts';
import type { Inquiry, InquiryAnswer, QuestionAnswer, QuestionSet } from '../../router/model/inquiry.ts';
import { hostRequest } from '../../router/questions/permissions.ts';
import { readMarkers } from '../../router/text/markers.ts';

interface RunningTurnOptions {
  policy: PermissionPolicy;
  /** The denials of the turn's sandbox, once that has started. */
  denials: () => SandboxDenials | undefined;
  /** The agent's plan of an earlier turn was not approved. */
  owesPlan?: boolean;
  timeoutMs: number;
  clock: Clock;
  emit: (event: AgentEvent) => void;
  fail: (error: unknown) => void;
}

/** A person's decision. Questions are allowed with their `answers`. */
export type Decision = PermissionDecision & { answers?: QuestionAnswer[] };

/** The part of a turn that every driver shares: the reply, the open requests and the silence timeout. */
export class RunningTurn implements TurnReporter {
  readonly #options: RunningTurnOptions;
  readonly #requests = new Map<string, (decision: Decision) => void>();
  readonly #hosts = new Map<string, Promise<boolean>>();
  #asked = 0;
  #lastTool = '';
  #checklist: ChecklistItem[] = [];
  #finished = '';
  #draft = '';
  #needsBreak = false;
  /** Whether the draft is shown only until there is new text to replace it. */
  #abandoned = false;
  /** The length of the finished text when the turn was last steered. */
  #steeredAt = 0;
  /** The length of the finished text where commentary begins. */
  #commentaryAt: number | undefined;
  #inPlanMode = false;
  /** A plan that is not approved, and whether it was shown in this turn. */
  #unapproved: { shown: boolean } | undefined;
  #closed = false;
  #session: string | undefined;
  #usage: Usage | undefined;
  #stopTimer: (() => void) | undefined;

  constructor(options: RunningTurnOptions) {
    this.#options = options;
    if (options.owesPlan) this.#unapproved = { shown: false };
    this.alive();
  }

  get text(): string {
    const text = this.#finished + this.#draft;
    return this.#steeredAt > 0
      ? withoutStaleMarkers(text.slice(0, this.#steeredAt), text.slice(this.#steeredAt))
      : text;
  }

  get sessionId(): string | undefined {
    return this.#session;
  }

  /** The latest total, which can still grow once the turn is closed. */
  get used(): Usage | undefined {
    return this.#usage;
  }

  say(text: string): void {
    if (text === '' || this.#closed) return;
    if (this.#abandoned) this.#replaceDraft('');
    if (!this.#fits(this.#draft.length + text.length)) return;
    const gap = this.#needsBreak && this.#finished !== '' && !this.#finished.endsWith('\n\n') ? '\n\n' : '';
    this.#needsBreak = false;
    this.#finished += gap;
    this.#draft += text;
    this.#emit({ type: 'text', text: gap + text });
  }

  finishMessage(text: string): void {
    if (this.#closed || !this.#fits(text.length)) return;
    this.#abandoned = false;
    if (text.startsWith(this.#draft)) this.say(text.slice(this.#draft.length));
    else this.#replaceDraft(text);
    this.#finished += text;
    this.#draft = '';
  }

  restart(): void {
    this.#abandoned = true;
  }

  breakParagraph(): void {
    this.finishMessage(this.#abandoned ? '' : this.#draft);
    this.#needsBreak = true;
  }

  markCommentary(): void {
    this.#commentaryAt ??= this.#finished.length;
  }

  dropCommentary(): void {
    if (this.#commentaryAt === undefined) return;
    this.#finished = this.#finished.slice(0, this.#commentaryAt);
    this.#steeredAt = Math.min(this.#steeredAt, this.#commentaryAt);
    this.#commentaryAt = undefined;
    this.#draft = '';
    this.#needsBreak = true;
    this.#emit({ type: 'text', text: this.text, replaces: true });
  }

  toolOutput(text: string): void {
    this.#options.denials()?.scanOutput(text, this.#lastTool);
    this.reportDenials();
  }

  /** Reports the sandbox's denials at once, since a person may stop an agent that is getting nowhere. */
  reportDenials(): void {
    this.blocked(this.#closed ? [] : (this.#options.denials()?.take() ?? []));
  }

  blocked(reasons: string[]): void {
    if (reasons.length > 0) this.#emit({ type: 'blocked', reasons });
  }

  tool(title: string): void {
    this.#lastTool = title;
    this.breakParagraph();
    this.#emit({ type: 'tool', title: oneLine(title) });
  }

  checklist(given: ChecklistItem[]): void {
    const items = given.map(({ text, status }) => ({ text: oneLine(text), status })).filter(({ text }) => text !== '');
    if (isDeepStrictEqual(items, this.#checklist)) return;
    this.#checklist = items;
    this.#emit({ type: 'checklist', items });
  }

  usage(usage: Usage): void {
    if (isDeepStrictEqual(usage, this.#usage)) return;
    this.#usage = usage;
    this.#emit({ type: 'usage', usage });
  }

  session(id: string): void {
    if (id !== this.#session) this.#emit({ type: 'session', id });
    this.#session = id;
  }

  steered(id: string): void {
    // Half a message could hold an open code fence, which would swallow the marker of the next.
    this.#replaceDraft('');
    this.#needsBreak = true;
    this.#steeredAt = this.#finished.length;
    this.#emit({ type: 'steered', id });
  }

  blind(fit?: number): void {
    this.#emit({ type: 'blind', fit });
  }

  /** Asks whether a network host may be reached. All the connections to one host wait for one answer. */
  askHost(host: string): Promise<boolean> {
    const known = this.#hosts.get(host);
    if (known || this.#closed || this.#hosts.size >= MAX_HOSTS) return known ?? Promise.resolve(false);
    const answer = this.ask(hostRequest(host)).then(({ allow }) => allow);
    this.#hosts.set(host, answer);
    return answer;
  }

  get isPlanning(): boolean {
    return this.#inPlanMode || this.#unapproved !== undefined;
  }

  planMode(isOn: boolean): void {
    this.#inPlanMode = isOn;
  }

  async ask(asked: PermissionRequest, withdrawn?: AbortSignal, onlyReads = false): Promise<PermissionDecision> {
    const { policy } = this.#options;
    const result = this.isPlanning
      ? await decideBeforePlan(policy, asked, { shown: this.#unapproved?.shown === true, onlyReads })
      : ((await decideByPolicy(policy, asked)) ?? asked);
    if ('allow' in result && !this.#closed) {
      if (result.allow && result.byRule) this.#emit({ type: 'allowed' });
      return result;
    }
    const request = 'allow' in result ? asked : result;
    return this.#waitForPerson((id) => ({ type: 'permission', id, request }), withdrawn);
  }

  async inquire(inquiry: Inquiry, withdrawn?: AbortSignal): Promise<InquiryAnswer> {
    if (inquiry.kind === 'plan') this.#unapproved = { shown: true };
    const decision = await this.#waitForPerson((id) => ({ type: 'inquiry', id, inquiry, waits: true }), withdrawn);
    if (!decision.allow) return { kind: 'declined', reason: decision.reason };
    if (inquiry.kind === 'plan') {
      this.#unapproved = undefined;
      this.#inPlanMode = false;
    }
    return decision.answers ? { kind: 'answered', answers: decision.answers } : { kind: 'approved' };
  }

  inquireWithoutWaiting(inquiry: QuestionSet): void {
    this.#emit({ type: 'inquiry', id: String(++this.#asked), inquiry, waits: false });
  }

  /** Whether this request, or without `id` any, waits for its answer. */
  isAsking(id?: string): boolean {
    return id === undefined ? this.#requests.size > 0 : this.#requests.has(id);
  }

  answer(id: string, decision: Decision): void {
    if (this.#closed) return;
    this.#requests.get(id)?.(decision);
    if (this.#requests.delete(id)) this.alive();
  }

  /** Restarts the silence timeout, which does not run while a person is being asked. */
  alive(): void {
    this.#stopTimer?.();
    if (this.#closed || this.#requests.size > 0) return;
    const { clock, timeoutMs, fail } = this.#options;
    this.#stopTimer = clock.after(timeoutMs, () => {
      const time = timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000} min` : `${timeoutMs / 1000} s`;
      fail(new AgentError({ kind: 'timed-out', message: `The agent was silent for ${time}.` }));
    });
  }

  /** Closes the turn. Nothing is reported or answered afterwards: a denial would send the agent back to its model. */
  close(): void {
    this.#closed = true;
    this.#stopTimer?.();
    this.#requests.clear();
  }

  async #waitForPerson(event: (id: string) => AgentEvent, withdrawn: AbortSignal | undefined): Promise<Decision> {
    if (withdrawn?.aborted && !this.#closed) return WITHDRAWN;
    if (this.#requests.size >= MAX_REQUESTS) {
      this.#options.fail(new Error(`The agent asked for more than ${MAX_REQUESTS} approvals at once.`));
    }
    const id = String(++this.#asked);
    const decided = new Promise<Decision>((resolve) => this.#requests.set(id, resolve));
    const withdraw = (): void => {
      if (!this.isAsking(id)) return;
      this.answer(id, WITHDRAWN);
      this.#emit({ type: 'withdrawn', id });
    };
    withdrawn?.addEventListener('abort', withdraw, { once: true });
    this.alive();
    this.#emit(event(id));
    return decided.finally(() => withdrawn?.removeEventListener('abort', withdraw));
  }

  #replaceDraft(text: string): void {
    this.#abandoned = false;
    if (text === this.#draft) return;
    this.#draft = text;
    this.#emit({ type: 'text', text: this.text, replaces: true });
  }

  /** Fails the turn unless a message of this length can follow the finished text. */
  #fits(length: number): boolean {
    if (this.#finished.length + length <= LONGEST_REPLY) return true;
    const message = `The reply grew past the limit of ${LONGEST_REPLY.toLocaleString('en')} characters.`;
    this.#options.fail(refusal(message, 'Ask for a shorter answer, or for the long part as a file.'));
    return false;
  }

  #emit(event: AgentEvent): void {
    if (!this.#closed) this.#options.emit(event);
  }
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Drops the markers from before a person's correction, which no longer decide who is next or that the work is done. */
function withoutStaleMarkers(before: string, after: string): string {
  const [early, late] = [readMarkers(before, 'markdown'), readMarkers(after, 'markdown')];
  const stale = early.done || (early.next.length > 0 && (late.done || late.next.length > 0));
  if (!stale || after.trim() === '') return before + after;
  return [early.text, ...early.files.map((path) => `[FILE: ${path}]`), after.trimStart()].filter(Boolean).join('\n\n');
}

const WITHDRAWN: Decision = { allow: false, reason: 'The request was withdrawn.' };
const MAX_REQUESTS = 50;
const MAX_HOSTS = 20;
