import { createParser } from 'eventsource-parser';
import { ApiError } from '../../api-error.ts';
import { MAX_BODY_BYTES, type PostResult, type StreamEvent, TOO_LARGE } from '../../api-types.ts';

const REQUEST_MS = 30_000;
/** The bot sends a heartbeat every 20 s, so this much silence is a dead connection. */
const SILENCE_MS = 50_000;

/** The page's client of the control API. It fetches streams, as `EventSource` would put the token in the address. */
export class PageClient {
  /** A sign-in's key. Only `signIn` is called with the token itself. */
  readonly key: string;

  constructor(key: string) {
    this.key = key;
  }

  /** Trades the token for a sign-in key. A client that has a key keeps it. */
  async signIn(): Promise<PageClient> {
    const { key } = await this.json<{ key: string }>('/sign-in', { method: 'POST' });
    return new PageClient(key);
  }

  /** The request goes on if the tab is closed. */
  async signOut(): Promise<void> {
    await this.#send('/sign-out', { method: 'POST', keepalive: true });
  }

  async json<Result>(path: string, init?: RequestInit): Promise<Result> {
    const signal = AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(init?.signal ? [init.signal] : [])]);
    return (await this.#send(path, { ...init, signal })).json() as Promise<Result>;
  }

  async blob(path: string): Promise<Blob> {
    return (await this.#send(path)).blob();
  }

  async post(path: string, body: { id: string; [field: string]: unknown }): Promise<PostResult> {
    const json = new Blob([JSON.stringify(body)], { type: 'application/json' });
    // The bot would refuse the body in mid-upload, which looks like a lost connection.
    if (json.size > MAX_BODY_BYTES) throw new ApiError(413, TOO_LARGE);
    return this.json(path, { method: 'POST', body: json });
  }

  /** Yields a stream's events. It never returns, but throws when the stream ends, falls silent or `signal` aborts. */
  async *events(path: string, signal: AbortSignal): AsyncGenerator<StreamEvent> {
    const closed = new AbortController();
    const startTimer = (): number => setTimeout(() => closed.abort(), SILENCE_MS);
    const events: StreamEvent[] = [];
    const parser = createParser({
      onEvent: ({ event, data }) => events.push({ event, data: JSON.parse(data) as unknown } as StreamEvent),
    });
    let timer = startTimer();
    try {
      const { body } = await this.#send(path, { signal: AbortSignal.any([signal, closed.signal]) });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk = await reader?.read(); chunk?.done === false; chunk = await reader?.read()) {
        clearTimeout(timer);
        timer = startTimer();
        parser.feed(chunk.value);
        yield* events.splice(0);
      }
      throw new Error('The stream has ended.');
    } finally {
      clearTimeout(timer);
      closed.abort();
    }
  }

  async #send(path: string, init?: RequestInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.key}` };
    const response = await fetch(`api${path}`, { ...init, headers });
    if (response.ok) return response;
    // A proxy's own error page is not JSON.
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new ApiError(response.status, error ?? `The bot cannot be reached (HTTP ${response.status}).`);
  }
}

/** `crypto.randomUUID` is missing on plain HTTP beyond localhost. */
export function newId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

export function errorText(error: unknown): string {
  return error instanceof ApiError ? error.message : 'The bot cannot be reached.';
}

/** The bot does not know the token or the key. */
export function isUnauthorized(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}
