import { BoundedMap } from '../../base/bounded-map.ts';
import { type Clock, sleep } from '../../base/clock.ts';
import { Lanes } from '../../base/lanes.ts';
import type { Network } from '../../base/network/network.ts';
import { ForgeError, type RequestCounts } from '../forge.ts';
import { readStart } from './bodies.ts';
import {
  codeOf,
  rateLimitError,
  reasonIn,
  redirectError,
  statusError,
  TimeoutError,
  unreachableError,
} from './failures.ts';
import { RateLimit } from './rate-limit.ts';
import type { Call, Site } from './site.ts';

const TIMEOUT_MS = 30_000;
const DOWNLOAD_TIMEOUT_MS = 120_000;
const MAX_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];

interface Exchange<Value> {
  etag?: string;
  /** Takes a redirect to another origin, which is otherwise an error. */
  elsewhere?(url: URL): Value;
  read(response: Response): Promise<Value>;
}

/** Every request with the token goes through here: one at a time, to one origin, and never during a rate limit. */
export class Transport {
  readonly requests: RequestCounts = { all: 0, charged: 0 };
  readonly #site: Site;
  readonly #network: Network;
  readonly #clock: Clock;
  readonly #lanes = new Lanes();
  readonly #limit: RateLimit;
  /** A redirect counts against the rate limit, which every poll of a renamed repository would pay. */
  readonly #moved = new BoundedMap<string>(1000);
  #nextWrite = 0;
  #lastTimeout: ForgeError | undefined;

  constructor(site: Site, network: Network, clock: Clock) {
    this.#site = site;
    this.#network = network;
    this.#clock = clock;
    this.#limit = new RateLimit(clock);
  }

  urlOf({ path, query }: Call): string {
    return `${this.#site.api}${path}${query ? `?${new URLSearchParams(query).toString()}` : ''}`;
  }

  /** `read` gets only a success or a 304. */
  send<Value>(call: Call, exchange: Exchange<Value>): Promise<Value> {
    const { signal } = call;
    if (methodOf(call) === 'GET') return untilAborted(this.#queue(call, exchange), signal);
    const write = this.#lanes.run('write', async () => {
      const gap = this.#nextWrite - this.#clock.monotonic();
      if (gap > 0) await sleep(this.#clock, gap, signal);
      signal.throwIfAborted();
      return this.#queue(call, exchange).finally(() => {
        this.#nextWrite = this.#clock.monotonic() + this.#site.writeGapMs;
      });
    });
    return untilAborted(write, signal);
  }

  /** Fetches a link that the site gave to another origin, with no token. Undefined if that does not serve it. */
  async download<Value>(
    url: URL,
    signal: AbortSignal,
    read: (response: Response) => Promise<Value>,
  ): Promise<Value | undefined> {
    if (url.protocol !== 'https:' && url.protocol !== new URL(this.#site.api).protocol) return undefined;
    return this.#timed({ ...this.#site, url: url.origin }, DOWNLOAD_TIMEOUT_MS, signal, async (limited) => {
      const response = await this.#network.fetch(url, { signal: limited, redirect: 'manual' });
      return response.ok ? read(response) : undefined;
    });
  }

  #queue<Value>(call: Call, exchange: Exchange<Value>): Promise<Value> {
    const before = this.#lastTimeout;
    return this.#lanes.run('request', async () => {
      call.signal.throwIfAborted();
      // Otherwise the fiftieth in line would wait for fifty timeouts.
      if (this.#lastTimeout && this.#lastTimeout !== before) throw this.#lastTimeout;
      const { waitMs } = this.#limit;
      if (waitMs > 0) throw rateLimitError(this.#site, waitMs);
      let answered = false;
      const read = (response: Response): Promise<Value> => {
        answered = true;
        return exchange.read(response);
      };
      try {
        return await this.#timed(this.#site, TIMEOUT_MS, call.signal, (signal) =>
          this.#exchange({ ...call, signal }, { ...exchange, read }),
        );
      } catch (error) {
        if (!answered && error instanceof TimeoutError) this.#lastTimeout = error;
        throw error;
      }
    });
  }

  async #exchange<Value>(call: Call, exchange: Exchange<Value>): Promise<Value> {
    const [site, first, method] = [this.#site, this.urlOf(call), methodOf(call)];
    const headers = {
      ...site.headers,
      'user-agent': 'roomful',
      ...(call.accept && { accept: call.accept }),
      ...(call.body && { 'content-type': 'application/json' }),
      ...(exchange.etag && { 'if-none-match': exchange.etag }),
    };
    const body = call.body && JSON.stringify(call.body);
    let url = (method === 'GET' && this.#moved.get(first)) || first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.#request(url, { method, headers, body, signal: call.signal, redirect: 'manual' });
      const { status } = response;
      const isAnswer = response.ok || status === 304;
      const reason = isAnswer ? '' : reasonIn((await readStart(response, 20_000)).text, site);
      if (this.#limit.note(response, reason)) throw rateLimitError(site, this.#limit.waitMs);
      if (isAnswer) return exchange.read(response);
      const location = REDIRECTS.includes(status) && response.headers.get('location');
      if (!location) {
        this.#moved.delete(first);
        throw statusError(site, call, response, reason);
      }
      const next = new URL(location, url);
      if (next.origin !== new URL(site.api).origin) {
        if (exchange.elsewhere) return exchange.elsewhere(next);
        throw redirectError(site, `to ${next.origin}`);
      }
      url = next.href;
      if (status === 301 && method === 'GET') this.#moved.set(first, url);
    }
    this.#moved.delete(first);
    throw redirectError(site, 'in a circle');
  }

  /** A site may close an idle connection just as it is used again. Only a read is safe to repeat then. */
  async #request(url: string, init: RequestInit, mayRepeat = init.method === 'GET'): Promise<Response> {
    const charge = this.#site.type === 'github' ? 1 : 0;
    this.requests.all++;
    try {
      const response = await this.#network.fetch(url, init);
      if (response.status !== 304) this.requests.charged += charge;
      return response;
    } catch (error) {
      // It may have arrived.
      this.requests.charged += charge;
      if (!mayRepeat || !['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'].includes(codeOf(error))) throw error;
      return this.#request(url, init, false);
    }
  }

  async #timed<Value>(
    site: Site,
    ms: number,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    const limited = new AbortController();
    const abort = (): void => limited.abort();
    const cancel = this.#clock.after(ms, abort);
    signal.addEventListener('abort', abort);
    try {
      signal.throwIfAborted();
      return await work(limited.signal);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ForgeError) throw error;
      throw limited.signal.aborted ? new TimeoutError(site, ms) : unreachableError(site, error);
    } finally {
      cancel();
      signal.removeEventListener('abort', abort);
      // This frees the connection of a body that was not read.
      abort();
    }
  }
}

function methodOf({ method, body }: Call): string {
  return method ?? (body ? 'POST' : 'GET');
}

/** Rejects as soon as `signal` aborts, also while `work` still waits its turn. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}
