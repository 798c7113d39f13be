import pDefer from 'p-defer';
import type { AgentEvent } from '../../agents/agent.ts';
import type { Clock } from '../../base/clock.ts';
import type { Mask } from '../../base/secrets/mask.ts';
import { maskRequest } from './mask-request.ts';

/** Streamed text is sent at most this often. */
const FLUSH_MS = 100;

interface TurnBufferDeps {
  clock: Clock;
  mask: Mask;
  publish(bot: string, from: number, events: (AgentEvent | null)[]): void;
  /** Keeps a turn's last events where they outlast the worker. */
  saveEnding(events: AgentEvent[]): void;
}

/** Keeps the numbered events of a turn on a worker, so that they can be replayed to a bot that was away. */
export class TurnBuffer {
  readonly #end = pDefer<void>();
  readonly ended = this.#end.promise;
  running = true;
  /** The run of the bot that last followed the turn. */
  bot = '';
  readonly #deps: TurnBufferDeps;
  readonly #events: (AgentEvent | null)[] = [];
  /** The reply so far, and the masked part of it that has been sent. */
  #text = '';
  #sent = '';
  #cancelFlush: (() => void) | undefined;

  constructor(deps: TurnBufferDeps) {
    this.#deps = deps;
  }

  follow(bot: string, from: number): void {
    this.bot = bot;
    if (from < this.#events.length) this.#deps.publish(bot, from, this.#events.slice(from));
  }

  push(event: AgentEvent): void {
    if (event.type === 'text') {
      this.#text = event.replaces ? event.text : this.#text + event.text;
      this.#cancelFlush ??= this.#deps.clock.after(FLUSH_MS, () => this.#flush(false));
      return;
    }
    const last = event.type === 'finished' || event.type === 'failed';
    if (last || ['tool', 'permission', 'inquiry'].includes(event.type)) this.#flush(true);
    if (event.type === 'withdrawn') this.markAnswered(event.id);
    if (event.type === 'checklist') this.#forget('checklist');
    if (last) {
      const latest = ['session', 'setup', 'usage', 'steered', 'allowed', 'blocked'].flatMap(
        (type) => this.#events.findLast((each) => each?.type === type) ?? [],
      );
      const unanswered = this.#events.flatMap((each) => (each?.type === 'inquiry' && !each.waits ? each : []));
      this.#deps.saveEnding([...latest, ...unanswered, event]);
    }
    this.#add(event.type === 'permission' ? { ...event, request: maskRequest(event.request, this.#deps.mask) } : event);
    if (last) this.close();
  }

  /** Drops an answered request or inquiry, so that a restarted bot is not asked it again. */
  markAnswered(request: string): void {
    const index = this.#events.findIndex(
      (event) => (event?.type === 'permission' || event?.type === 'inquiry') && event.id === request,
    );
    if (index >= 0) this.#events[index] = null;
  }

  close(): void {
    this.running = false;
    this.#cancelFlush?.();
    this.#end.resolve();
  }

  /** Sends new text. The reply is masked whole, as a key spans pieces. Half a word waits: it may be half a secret. */
  #flush(all: boolean): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    const masked = this.#deps.mask(this.#text);
    const words = Math.max(masked.lastIndexOf(' '), masked.lastIndexOf('\n')) + 1;
    const sent = this.#sent;
    const continues = masked.startsWith(sent);
    this.#sent = all ? masked : masked.slice(0, Math.max(words, continues ? sent.length : 0));
    if (this.#sent === sent) return;
    if (continues) return this.#add({ type: 'text', text: this.#sent.slice(sent.length) });
    this.#forget('text');
    this.#add({ type: 'text', text: this.#sent, replaces: true });
  }

  /** Drops the events that the next one replaces. */
  #forget(type: AgentEvent['type']): void {
    for (const [index, event] of this.#events.entries()) if (event?.type === type) this.#events[index] = null;
  }

  #add(event: AgentEvent): void {
    this.#deps.publish(this.bot, this.#events.push(event) - 1, [event]);
  }
}
