import { isDeepStrictEqual } from 'node:util';
import type { AgentEvent } from '../../agents/agent.ts';
import type { TurnReporter } from '../../agents/drivers/driver.ts';
import { AgentError } from '../../agents/failures.ts';
import {
  decideBeforePlan,
  decideByPolicy,
  type PermissionDecision,
  type PermissionPolicy,
} from '../../agents/permissions/policy.ts';
import type { ToolRequest } from '../../agents/permissions/requests.ts';
import type { Clock } from '../../base/clock.ts';
import type { SandboxDenials } from '../../process/sandbox/explain-denials.ts';
import { type ChecklistItem, type Usage } from '../../router/model/agent.ts';
import type { Inquiry, InquiryAnswer, QuestionAnswer, QuestionSet } from '../../router/model/inquiry.ts';
import { hostRequest } from '../../router/questions/permissions.ts';
import { oneLine } from '../../router/text/format.ts';
import { type ReplyOptions, StreamedReply } from './streamed-reply.ts';

interface RunningTurnOptions extends ReplyOptions {
  policy: PermissionPolicy;
  /** The denials of the turn's sandbox, once that has started. */
  denials: () => SandboxDenials | undefined;
  /** The agent's plan of an earlier turn was not approved. */
  owesPlan?: boolean;
  timeoutMs: number;
  clock: Clock;
}

/** A person's decision. Questions are allowed with their `answers`. */
export type Decision = PermissionDecision & { answers?: QuestionAnswer[] };

/** The part of a turn that every driver shares: what it reports, its open requests and the silence timeout. */
export class RunningTurn extends StreamedReply implements TurnReporter {
  readonly #options: RunningTurnOptions;
  readonly #requests = new Map<string, (decision: Decision) => void>();
  readonly #hosts = new Map<string, Promise<boolean>>();
  #asked = 0;
  #lastTool = '';
  #checklist: ChecklistItem[] = [];
  #inPlanMode = false;
  /** A plan that is not approved, and whether it was shown in this turn. */
  #unapproved: { shown: boolean } | undefined;
  #session: string | undefined;
  #usage: Usage | undefined;
  #stopTimer: (() => void) | undefined;

  constructor(options: RunningTurnOptions) {
    super(options);
    this.#options = options;
    if (options.owesPlan) this.#unapproved = { shown: false };
    this.alive();
  }

  get sessionId(): string | undefined {
    return this.#session;
  }

  /** The latest total, which can still grow once the turn is closed. */
  get used(): Usage | undefined {
    return this.#usage;
  }

  toolOutput(text: string): void {
    this.#options.denials()?.scanOutput(text, this.#lastTool);
    this.reportDenials();
  }

  /** Reports the sandbox's denials at once, since a person may stop an agent that is getting nowhere. */
  reportDenials(): void {
    this.blocked(this.closed ? [] : (this.#options.denials()?.take() ?? []));
  }

  blocked(reasons: string[]): void {
    if (reasons.length > 0) this.emit({ type: 'blocked', reasons });
  }

  tool(title: string): void {
    this.#lastTool = title;
    this.breakParagraph();
    this.emit({ type: 'tool', title: oneLine(title) });
  }

  checklist(given: ChecklistItem[]): void {
    const items = given.map(({ text, status }) => ({ text: oneLine(text), status })).filter(({ text }) => text !== '');
    if (isDeepStrictEqual(items, this.#checklist)) return;
    this.#checklist = items;
    this.emit({ type: 'checklist', items });
  }

  usage(usage: Usage): void {
    if (isDeepStrictEqual(usage, this.#usage)) return;
    this.#usage = usage;
    this.emit({ type: 'usage', usage });
  }

  session(id: string): void {
    if (id !== this.#session) this.emit({ type: 'session', id });
    this.#session = id;
  }

  steered(id: string): void {
    this.markSteered();
    this.emit({ type: 'steered', id });
  }

  blind(fit?: number): void {
    this.emit({ type: 'blind', fit });
  }

  /** Asks whether a network host may be reached. All the connections to one host wait for one answer. */
  askHost(host: string): Promise<boolean> {
    const known = this.#hosts.get(host);
    if (known || this.closed || this.#hosts.size >= MAX_HOSTS) return known ?? Promise.resolve(false);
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

  async ask(asked: ToolRequest, withdrawn?: AbortSignal, onlyReads = false): Promise<PermissionDecision> {
    const { policy } = this.#options;
    const result = this.isPlanning
      ? await decideBeforePlan(policy, asked, { shown: this.#unapproved?.shown === true, onlyReads })
      : ((await decideByPolicy(policy, asked)) ?? asked);
    if ('allow' in result && !this.closed) {
      if (result.allow && result.byRule) this.emit({ type: 'allowed' });
      return result;
    }
    const { files: _, ...request } = 'allow' in result ? asked : result;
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
    this.emit({ type: 'inquiry', id: String(++this.#asked), inquiry, waits: false });
  }

  /** Whether this request, or without `id` any, waits for its answer. */
  isAsking(id?: string): boolean {
    return id === undefined ? this.#requests.size > 0 : this.#requests.has(id);
  }

  answer(id: string, decision: Decision): void {
    if (this.closed) return;
    this.#requests.get(id)?.(decision);
    if (this.#requests.delete(id)) this.alive();
  }

  /** Restarts the silence timeout, which does not run while a person is being asked. */
  alive(): void {
    this.#stopTimer?.();
    if (this.closed || this.#requests.size > 0) return;
    const { clock, timeoutMs, fail } = this.#options;
    this.#stopTimer = clock.after(timeoutMs, () => {
      const time = timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000} min` : `${timeoutMs / 1000} s`;
      fail(new AgentError({ kind: 'timed-out', message: `The agent was silent for ${time}.` }));
    });
  }

  /** Closes the turn. Nothing is reported or answered afterwards: a denial would send the agent back to its model. */
  close(): void {
    this.closed = true;
    this.#stopTimer?.();
    this.#requests.clear();
  }

  async #waitForPerson(event: (id: string) => AgentEvent, withdrawn: AbortSignal | undefined): Promise<Decision> {
    if (withdrawn?.aborted && !this.closed) return WITHDRAWN;
    if (this.#requests.size >= MAX_REQUESTS) {
      this.#options.fail(new Error(`The agent asked for more than ${MAX_REQUESTS} approvals at once.`));
    }
    const id = String(++this.#asked);
    const decided = new Promise<Decision>((resolve) => this.#requests.set(id, resolve));
    const withdraw = (): void => {
      if (!this.isAsking(id)) return;
      this.answer(id, WITHDRAWN);
      this.emit({ type: 'withdrawn', id });
    };
    withdrawn?.addEventListener('abort', withdraw, { once: true });
    this.alive();
    this.emit(event(id));
    return decided.finally(() => withdrawn?.removeEventListener('abort', withdraw));
  }
}

const WITHDRAWN: Decision = { allow: false, reason: 'The request was withdrawn.' };
const MAX_REQUESTS = 50;
const MAX_HOSTS = 20;
