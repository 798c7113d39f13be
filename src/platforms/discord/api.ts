import {
  DiscordAPIError,
  HTTPError,
  RateLimitError,
  REST,
  RESTEvents,
  type RequestData,
  type RouteLike,
} from 'discord.js';
import type { z } from 'zod';
import { type Clock, systemClock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Network } from '../../base/network/network.ts';
import { proxyErrorIn } from '../../base/network/proxy-errors.ts';
import { DeliveryError } from '../platform.ts';
import { PlatformClock } from '../platform-clock.ts';
import { FIXES, PLACE_CLOSED, WAIT_MS } from './error-codes.ts';
import { rateLimitedFetch } from './global-rate-limit.ts';

type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

export class DiscordError extends DeliveryError {
  /** Discord's error code, such as 50013. Zero if it gave none. */
  readonly code: number;

  constructor(kind: DeliveryError['kind'], code: number, message: string, retryAfterMs = 0) {
    super(kind, message, retryAfterMs);
    this.code = code;
    this.placeClosed = PLACE_CLOSED.includes(code);
  }
}

interface DiscordApiOptions {
  token: string;
  apiUrl: string;
  network: Network;
  clock: Clock;
  signal: AbortSignal;
  onTokenRejected(): void;
}

export const API_URL = 'https://discord.com/api';
const TIMEOUT_MS = 15_000;
const UPLOAD_MS = 120_000;
/** The SDK waits out a rate limit up to this long, which covers a channel's. The outbox waits for longer ones. */
const SHORT_WAIT_MS = 5500;
const DEFAULT_WAIT_MS = 5000;
const CLOCK_STEP_MS = 1000;
const FILE_TOO_LARGE = 'it is larger than Discord takes here (10 MB unless the server is boosted)';

/** Makes every call to Discord's HTTP API. Throws a `DiscordError`, and never repeats a call that may have worked. */
export class DiscordApi {
  readonly time: PlatformClock;
  readonly #options: DiscordApiOptions;
  readonly #rest: REST;
  #wallOffset = wallOffset();
  #tokenRejected = false;

  constructor(options: DiscordApiOptions) {
    this.#options = options;
    this.time = new PlatformClock(options.clock);
    const { network } = options;
    const limitedFetch = rateLimitedFetch(network.fetch, options.clock, options.signal);
    this.#rest = new REST({
      api: options.apiUrl,
      // Left to itself the SDK sends a post again after a 500 or a timeout, which doubles it.
      retries: 0,
      timeout: UPLOAD_MS,
      // `rateLimitedFetch` enforces this limit instead.
      globalRequestsPerSecond: Infinity,
      // Bolt brings a newer undici, which takes over the process's connections and cannot send the SDK's own forms.
      makeRequest(url, init) {
        const request = init as RequestInit;
        // Only calls with the bot's token count against its limit.
        return new Headers(request.headers).has('authorization')
          ? limitedFetch(url, request)
          : network.fetch(url, request);
      },
      rejectOnRateLimit: ({ retryAfter }) => retryAfter <= 0 || retryAfter > SHORT_WAIT_MS,
    }).setToken(options.token);
    this.#rest.on(RESTEvents.Response, (_request, { headers }) => this.time.sync(headers.get('date')));
    options.signal.addEventListener('abort', () => {
      this.#rest.clearHashSweeper();
      this.#rest.clearHandlerSweeper();
    });
  }

  async sendAndParse<Parsed>(
    schema: z.ZodType<Parsed>,
    method: Method,
    route: RouteLike,
    data?: RequestData,
  ): Promise<Parsed> {
    const parsed = schema.safeParse(await this.send(method, route, data));
    if (!parsed.success) throw new DiscordError('unclear', 0, 'Discord sent an answer that could not be read');
    return parsed.data;
  }

  async send(method: Method, route: RouteLike, data: RequestData = {}): Promise<unknown> {
    const { signal } = this.#options;
    const offset = this.#handleClockStep();
    // The SDK never takes its listener off a signal, so each request has its own.
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, data.files ? UPLOAD_MS : TIMEOUT_MS);
    signal.addEventListener('abort', abort);
    try {
      signal.throwIfAborted();
      return await this.#rest[method](route, { ...data, signal: attempt.signal });
    } catch (cause) {
      // The clock stepped back while the request waited its turn, so the wait that the SDK names is too long.
      if (cause instanceof RateLimitError && wallOffset() < offset - CLOCK_STEP_MS)
        return await this.send(method, route, data);
      if (cause instanceof DiscordAPIError && cause.status === 401 && data.auth !== false) {
        this.#tokenRejected = true;
        this.#options.onTokenRejected();
      }
      // Reported as throttling, so that posts stay in the outbox until the token has been replaced.
      if (this.#tokenRejected) throw new DiscordError('throttled', 0, 'Discord rejected the token', 60_000);
      throw toDiscordError(cause, route);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  /** Clears the SDK's rate limits when the wall clock steps back, or the SDK would wait out the whole step. */
  #handleClockStep(): number {
    const before = this.#wallOffset;
    this.#wallOffset = wallOffset();
    if (this.#wallOffset < before - CLOCK_STEP_MS) {
      this.#rest.handlers.clear();
      this.#rest.globalReset = -1;
    }
    return this.#wallOffset;
  }
}

/** Changes only when the wall clock steps. The SDK reads the system's clock, whichever was passed in. */
function wallOffset(): number {
  return systemClock.now() - systemClock.monotonic();
}

/** Whether Discord refused with one of these codes, or with any code if none is given. */
export function isRefusal(error: unknown, ...codes: number[]): error is DiscordError {
  return (
    error instanceof DiscordError && error.kind === 'refused' && (codes.length === 0 || codes.includes(error.code))
  );
}

/** Resolves to undefined if Discord refuses with one of these codes. */
export function ignoreRefusal<Result>(call: Promise<Result>, ...codes: number[]): Promise<Result | undefined> {
  return call.catch((error: unknown) => {
    if (isRefusal(error, ...codes)) return undefined;
    throw error;
  });
}

/** The SDK's errors hold the request, and with it a webhook's token, so none of them is passed on. */
function toDiscordError(error: unknown, route: RouteLike): DiscordError {
  if (error instanceof RateLimitError) {
    return throttled(
      0,
      'Discord asked to slow down',
      error.retryAfter || DEFAULT_WAIT_MS,
      error.global ? undefined : route,
    );
  }
  if (error instanceof HTTPError || (error instanceof DiscordAPIError && error.status === 408)) {
    return new DiscordError('unclear', 0, `Discord answered HTTP ${error.status}`);
  }
  if (!(error instanceof DiscordAPIError)) {
    const cause = error instanceof Error && error.name === 'AbortError' ? 'timed out' : messageOf(error);
    return new DiscordError('unclear', 0, proxyErrorIn(error)?.message ?? `Discord did not answer (${cause})`);
  }
  const code = Number(error.code) || 0;
  if (error.status === 413) return new DiscordError('refused', code, FILE_TOO_LARGE);
  const reason = code ? error.message.replaceAll('\n', ': ') : `HTTP ${error.status}`;
  const waitMs = WAIT_MS.get(code);
  if (waitMs) return throttled(code, `Discord asked to wait (${reason})`, waitMs, route);
  const fix = FIXES.get(code);
  return new DiscordError('refused', code, `Discord refused (${reason})${fix ? `. ${fix}` : ''}`);
}

/** Discord counts a route's calls for each channel or thread. A webhook's count for all the threads of its channel. */
function throttled(code: number, message: string, waitMs: number, route: RouteLike | undefined): DiscordError {
  const error = new DiscordError('throttled', code, message, waitMs);
  error.onlyHere = route?.startsWith('/channels/') ?? false;
  return error;
}
