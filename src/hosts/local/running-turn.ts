import type { AgentEvent } from '../../agents/agent.ts';
import type { TurnReporter } from '../../agents/drivers/driver.ts';
import { AgentError, refusal } from '../../agents/failures.ts';
import { decideByPolicy, type PermissionDecision, type PermissionPolicy } from '../../agents/permissions/policy.ts';
import type { Clock } from '../../base/clock.ts';
import type { SandboxDenials } from '../../process/sandbox/explain-denials.ts';
import { LONGEST_REPLY, type PermissionRequest, type Usage } from '../../router/model/agent.ts';
import { hostRequest } from '../../router/questions/permissions.ts';
import { readMarkers } from '../../router/text/markers.ts';

export interface RunningTurnOptions {
  policy: PermissionPolicy;
  /** Those of the turn's sandbox, once that has started. */
  blocks: () => SandboxDenials | undefined;
  timeoutMs: number;
  clock: Clock;
  emit: (event: AgentEvent) => void;
  fail: (error: unknown) => void;
}

/** What is the same in every driver's turn: the reply, the open requests and the silence timeout. */
export class RunningTurn implements TurnReporter {
  readonly #options: RunningTurnOptions;
  readonly #requests = new Map<string, (verdict: PermissionDecision) => void>();
  readonly #hosts = new Map<string, Promise<boolean>>();
  #asked = 0;
  #lastTool = '';
  #settled = '';
  #draft = '';
  #paused = false;
  /** The draft is shown only until there is something to put in its place. */
  #abandoned = false;
  /** How much was settled when the turn was last steered. */
  #steeredAt = 0;
  #closed = false;
  #session: string | undefined;
  #stopTimer: (() => void) | undefined;

  constructor(options: RunningTurnOptions) {
    this.#options = options;
    this.alive();
  }

  get text(): string {
    const text = this.#settled + this.#draft;
    return this.#steeredAt > 0 ? overrule(text.slice(0, this.#steeredAt), text.slice(this.#steeredAt)) : text;
  }

  get sessionId(): string | undefined {
    return this.#session;
  }

  say(text: string): void {
    if (text === '' || this.#closed) return;
    if (this.#abandoned) this.#redraft('');
    if (!this.#fits(this.#draft.length + text.length)) return;
    const gap = this.#paused && this.#settled !== '' && !this.#settled.endsWith('\n\n') ? '\n\n' : '';
    this.#paused = false;
    this.#settled += gap;
    this.#draft += text;
    this.#emit({ type: 'text', text: gap + text });
  }

  finishMessage(text: string): void {
    if (this.#closed || !this.#fits(text.length)) return;
    this.#abandoned = false;
    if (text.startsWith(this.#draft)) this.say(text.slice(this.#draft.length));
    else this.#redraft(text);
    this.#settled += text;
    this.#draft = '';
  }

  restart(): void {
    this.#abandoned = true;
  }

  breakParagraph(): void {
    this.finishMessage(this.#abandoned ? '' : this.#draft);
    this.#paused = true;
  }

  toolOutput(text: string): void {
    this.#options.blocks()?.scanOutput(text, this.#lastTool);
    this.reportBlocks();
  }

  /** At once, since a person may stop an agent that is getting nowhere. */
  reportBlocks(): void {
    this.blocked(this.#closed ? [] : (this.#options.blocks()?.take() ?? []));
  }

  blocked(reasons: string[]): void {
    if (reasons.length > 0) this.#emit({ type: 'blocked', reasons });
  }

  tool(title: string): void {
    this.#lastTool = title;
    this.breakParagraph();
    this.#emit({ type: 'tool', title: title.replace(/\s+/g, ' ').trim() });
  }

  usage(usage: Usage): void {
    this.#emit({ type: 'usage', usage });
  }

  session(id: string): void {
    if (id !== this.#session) this.#emit({ type: 'session', id });
    this.#session = id;
  }

  steered(id: string): void {
    // Half a message could hold an open code fence, which would swallow the marker of the next.
    this.#redraft('');
    this.#paused = true;
    this.#steeredAt = this.#settled.length;
    this.#emit({ type: 'steered', id });
  }

  blind(fit?: number): void {
    this.#emit({ type: 'blind', fit });
  }

  /** All the connections to one host wait for one answer. */
  askHost(host: string): Promise<boolean> {
    const known = this.#hosts.get(host);
    if (known || this.#closed || this.#hosts.size >= MOST_HOSTS) return known ?? Promise.resolve(false);
    const answer = this.ask(hostRequest(host)).then(({ allow }) => allow);
    this.#hosts.set(host, answer);
    return answer;
  }

  async ask(request: PermissionRequest): Promise<PermissionDecision> {
    const verdict = await decideByPolicy(this.#options.policy, request);
    if (verdict?.allow && verdict.byRule) this.#emit({ type: 'allowed' });
    if (verdict && !this.#closed) return verdict;
    if (this.#requests.size >= MOST_REQUESTS) {
      this.#options.fail(new Error(`The agent asked for more than ${MOST_REQUESTS} approvals at once.`));
    }
    return new Promise((resolve) => {
      const id = String(++this.#asked);
      this.#requests.set(id, resolve);
      this.alive();
      this.#emit({ type: 'permission', id, request });
    });
  }

  /** Whether this request, or without `id` any, waits for its answer. */
  isAsking(id?: string): boolean {
    return id === undefined ? this.#requests.size > 0 : this.#requests.has(id);
  }

  answer(id: string, verdict: PermissionDecision): void {
    if (this.#closed) return;
    this.#requests.get(id)?.(verdict);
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

  /** Nothing is reported or answered after this: a denial would send the agent back to its model. */
  close(): void {
    this.#closed = true;
    this.#stopTimer?.();
    this.#requests.clear();
  }

  #redraft(text: string): void {
    this.#abandoned = false;
    if (text === this.#draft) return;
    this.#draft = text;
    this.#emit({ type: 'text', text: this.text, replaces: true });
  }

  /** Fails the turn unless a message of this length can follow what is settled. */
  #fits(length: number): boolean {
    if (this.#settled.length + length <= LONGEST_REPLY) return true;
    const message = `The reply grew past the limit of ${LONGEST_REPLY.toLocaleString('en')} characters.`;
    this.#options.fail(refusal(message, 'Ask for a shorter answer, or for the long part as a file.'));
    return false;
  }

  #emit(event: AgentEvent): void {
    if (!this.#closed) this.#options.emit(event);
  }
}

/** An answer that was complete before a person's correction no longer decides who is next, or that the work is done. */
function overrule(before: string, after: string): string {
  const [early, late] = [readMarkers(before, 'markdown'), readMarkers(after, 'markdown')];
  const stale = early.done || (early.next.length > 0 && (late.done || late.next.length > 0));
  if (!stale || after.trim() === '') return before + after;
  return [early.text, ...early.files.map((path) => `[FILE: ${path}]`), after.trimStart()].filter(Boolean).join('\n\n');
}

const MOST_REQUESTS = 50;
const MOST_HOSTS = 20;
