import { type Logger as BoltLogger, LogLevel, webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.ts';
import type { Network } from '../../base/network/network.ts';
import { proxyErrorIn } from '../../base/network/proxy-errors.ts';
import { DeliveryError } from '../platform.ts';
import type { PlatformClock } from '../platform-clock.ts';
import { BAD_TOKEN, HOLDS, MAY_HAVE_WORKED, PLACE_CLOSED } from './error-codes.ts';

/** Makes every call to Slack's Web API. Tries once, and throws a `SlackError`. */
export interface SlackApi {
  <Result>(request: (client: webApi.WebClient) => Promise<Result>): Promise<Result>;
  /** Posts to an address that Slack has handed out. The address carries its own permission, so no token is sent. */
  postToUrl(
    url: string,
    type: string,
    body: RequestInit['body'],
    closing: AbortSignal,
    timeoutMs?: number,
  ): Promise<void>;
}

export class SlackError extends DeliveryError {
  /** Slack's error code, such as `not_in_channel`. Empty if Slack gave none. */
  readonly code: string;

  constructor(kind: DeliveryError['kind'], code: string, message: string, retryAfterMs = 0) {
    super(kind, message, retryAfterMs);
    this.code = code;
    this.placeClosed = PLACE_CLOSED.test(code);
    this.onlyHere = HOLDS.get(code)?.onlyHere ?? false;
  }
}

export { BAD_TOKEN };

export const API_URL = 'https://slack.com/api/';
export const TIMEOUT_MS = 15_000;
const DEFAULT_WAIT_MS = 5000;

/** Left to itself the SDK retries for half an hour, which doubles posts and reorders edits. */
export function clientOptions(
  slackApiUrl: string,
  signal: AbortSignal,
  time: PlatformClock | undefined,
  network: Network,
): webApi.WebClientOptions {
  return {
    slackApiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    async fetch(url, init) {
      const response = await request(network, url, init, signal);
      time?.sync(response.headers.get('date'));
      return response;
    },
  };
}

export function createApi(client: webApi.WebClient, onBadToken: (code: string) => void, network: Network): SlackApi {
  const api: SlackApi = async (call) => {
    try {
      return await call(client);
    } catch (cause) {
      const error = toSlackError(cause);
      if (BAD_TOKEN.test(error.code)) onBadToken(error.code);
      throw error;
    }
  };
  api.postToUrl = async (url, type, body, closing, timeoutMs) => {
    const init = { method: 'POST', headers: { 'content-type': type }, body };
    const response = await request(network, url, init, closing, timeoutMs).catch((error: unknown) => {
      throw toSlackError(error);
    });
    if (!response.ok) throw fromStatus(response.status, Number(response.headers.get('retry-after')));
  };
  return api;
}

/** Makes a request and reads its whole response. Gives up after `timeoutMs`, or when `closing` aborts. */
async function request(
  network: Network,
  url: string | URL,
  init: RequestInit | undefined,
  closing: AbortSignal,
  timeoutMs = TIMEOUT_MS,
): Promise<Response> {
  closing.throwIfAborted();
  // `AbortSignal.any` would leave a trace of every request on the long-lived signal.
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(() => attempt.abort(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
  closing.addEventListener('abort', abort);
  try {
    const response = await network.fetch(url, { ...init, signal: attempt.signal });
    return new Response((await response.text()) || null, response);
  } finally {
    clearTimeout(timer);
    closing.removeEventListener('abort', abort);
  }
}

export function toSlackError(error: unknown): SlackError {
  if (error instanceof SlackError) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) return fromStatus(429, error.retryAfter);
  if (error instanceof webApi.WebAPIHTTPError) return fromStatus(error.statusCode);
  if (!(error instanceof webApi.WebAPIPlatformError)) {
    const original = error instanceof webApi.WebAPIRequestError ? error.original : error;
    const cause = original instanceof Error ? (original.cause ?? original) : original;
    return new SlackError(
      'unclear',
      '',
      proxyErrorIn(original)?.message ?? `Slack did not answer (${messageOf(cause)})`,
    );
  }
  const { error: code, response_metadata: metadata } = error.data;
  // The SDK reports a body that is not JSON, such as a proxy's page, as if it were an error code.
  if (!/^\w{1,80}$/.test(code)) return new SlackError('unclear', '', 'Slack sent an answer that could not be read');
  if (/^rate_?limited$/.test(code)) return fromStatus(429, metadata?.retryAfter);
  // Reported as throttling, so that posts stay in the outbox until the token has been replaced.
  if (BAD_TOKEN.test(code)) return new SlackError('throttled', code, `Slack rejected the token (${code})`, 60_000);
  const hold = HOLDS.get(code);
  if (hold) return new SlackError('throttled', code, `${hold.reason} (${code})`, hold.waitMs);
  if (MAY_HAVE_WORKED.test(code)) return new SlackError('unclear', code, `Slack failed (${code})`);
  return new SlackError('refused', code, `Slack refused (${code})`);
}

function fromStatus(status: number, retryAfter?: number): SlackError {
  if (status !== 429) {
    return new SlackError(status >= 500 || status === 408 ? 'unclear' : 'refused', '', `Slack answered HTTP ${status}`);
  }
  const wait = retryAfter ? retryAfter * 1000 : DEFAULT_WAIT_MS;
  return new SlackError('throttled', 'ratelimited', 'Slack asked to slow down', wait);
}

export function isRefusal(error: unknown, codes = /^/): error is SlackError {
  return error instanceof SlackError && error.kind === 'refused' && codes.test(error.code);
}

/** A `catch` handler that drops a refusal with one of these codes, and throws anything else. */
export function ignoreRefusal(codes: RegExp): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, codes)) throw error;
  };
}

/** The SDK's lines can quote messages, so they are all debug lines. Whatever matters is logged by the caller. */
export function sdkLogger(log: Logger): BoltLogger {
  const write = (...args: unknown[]): void => {
    if (!log.isLevelEnabled('debug')) return;
    const line = args.map(messageOf).join(' ');
    log.debug({ from: 'bolt' }, line.replace(/\b(?:xox[a-z]|xapp)-[\w-]+|(?<=ticket=)[\w-]+/g, '[secret]'));
  };
  const ignore = (): void => {};
  return {
    debug: write,
    info: write,
    warn: write,
    error: write,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.INFO,
  };
}
