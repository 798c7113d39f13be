import type { AgentEvent } from '../../agents/agent.ts';
import type { Clock } from '../../base/clock.ts';

/** Streamed text is sent at most this often. */
const TEXT_MS = 100;

export interface Post {
  events(bot: string, from: number, events: (AgentEvent | null)[]): void;
  /** Keeps a turn's last events where they outlast the worker. */
  ending(events: AgentEvent[]): void;
}

/** A turn on a worker. It keeps its numbered events, so that a bot that was away can have them again. */
export class HostedTurn {
  readonly ended: Promise<void>;
  running = true;
  readonly #post: Post;
  readonly #clock: Clock;
  readonly #events: (AgentEvent | null)[] = [];
  #bot = '';
  #text = '';
  #cancelFlush: (() => void) | undefined;
  #end: () => void = () => {};

  constructor(post: Post, clock: Clock) {
    this.#post = post;
    this.#clock = clock;
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  follow(bot: string, from: number): void {
    this.#bot = bot;
    if (from < this.#events.length) this.#post.events(bot, from, this.#events.slice(from));
  }

  hear(event: AgentEvent): void {
    if (event.type === 'text') {
      this.#text += event.text;
      this.#cancelFlush ??= this.#clock.after(TEXT_MS, () => this.#flush(false));
      return;
    }
    const last = event.type === 'finished' || event.type === 'failed';
    if (last || event.type === 'tool' || event.type === 'permission') this.#flush(true);
    if (last) {
      const latest = ['session', 'usage', 'steered', 'allowed', 'blocked'].flatMap(
        (type) => this.#events.findLast((each) => each?.type === type) ?? [],
      );
      this.#post.ending([...latest, event]);
    }
    this.#add(event);
    if (last) this.close();
  }

  /** A request that has been answered must not be asked again of a bot that has restarted. */
  answered(request: string): void {
    const index = this.#events.findIndex((event) => event?.type === 'permission' && event.id === request);
    if (index >= 0) this.#events[index] = null;
  }

  close(): void {
    this.running = false;
    this.#cancelFlush?.();
    this.#end();
  }

  /** Half a word waits, as half a secret could not be masked. */
  #flush(all: boolean): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    const end = all ? this.#text.length : Math.max(this.#text.lastIndexOf(' '), this.#text.lastIndexOf('\n')) + 1;
    if (end > 0) this.#add({ type: 'text', text: this.#text.slice(0, end) });
    this.#text = this.#text.slice(end);
  }

  #add(event: AgentEvent): void {
    this.#post.events(this.#bot, this.#events.push(event) - 1, [event]);
  }
}
