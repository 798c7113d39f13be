import { readBody } from '../loopback.ts';
import { Refusal } from './content.ts';
import { type Guild, TOKEN } from './guild.ts';
import { ROUTES } from './routes.ts';
import type { SpecCheck } from './spec.ts';

/** `throttle` is HTTP 429, `crash` HTTP 500, `lost` does the work and cuts the connection. `error` is a 403. */
export type Fault = 'throttle' | 'crash' | 'lost' | { error: string; code?: number };

const SIGN_IN = '<!DOCTYPE html><title>Sign in to this network</title>';
const PATTERNS = new Map(ROUTES.map(({ path }) => [path, new RegExp(`^${path.replace(/\{\w+\}/g, '([^/]+)')}$`)]));
/** Requests and seconds, for each channel or webhook. Discord publishes none of them; they are as others report. */
const BUCKETS = {
  'POST /channels/{channel_id}/messages': [5, 5],
  'PATCH /channels/{channel_id}/messages/{message_id}': [5, 5],
  'DELETE /channels/{channel_id}/messages/{message_id}': [5, 1],
  'PUT /channels/{channel_id}/messages/{message_id}/reactions/{emoji_name}/@me': [1, 0.25],
  'POST /webhooks/{webhook_id}/{webhook_token}': [5, 2],
};

/** The HTTP API and the file host. */
export function createHttp(guild: Guild, violations: string[], rateLimits: boolean, spec?: SpecCheck) {
  const requests: { method: string; path: string; body: string; args }[] = [];
  const faults = [];
  const holds = new Map<string, Promise<void>>();
  const state = { revoked: false };
  const windows = new Map<string, { until: number; used: number }>();

  function spend(key: string, most: number, seconds: number) {
    const now = guild.clock.now();
    if (!(windows.get(key)?.until > now)) windows.set(key, { until: now + seconds * 1000, used: 0 });
    const window = windows.get(key);
    return { left: most - ++window.used, wait: (window.until - now) / 1000 };
  }

  const isOld = (id: string) => guild.clock.now() - Number(BigInt(id) >> 22n) - 1_420_070_400_000 > 3_600_000;

  /** The headers that tell of the route's limit, with `retry-after` if the request is over any limit. */
  function limits(route, [major, token]: string[]) {
    const headers = {};
    const over = ({ left, wait }) => left < 0 && Object.assign(headers, { 'retry-after': Math.ceil(wait) });
    if (!route.open && over(spend('all', 50, 1))) return { ...headers, 'x-ratelimit-global': 'true' };
    const [most, seconds] = BUCKETS[route.path] ?? [];
    if (!most) return headers;
    const bucket = spend(`${route.path} ${major} ${route.open && token}`, most, seconds);
    if (!over(bucket) && route.open && route.name === 'post') over(spend(`webhook ${major}`, 30, 60));
    return {
      ...headers,
      'x-ratelimit-limit': most,
      'x-ratelimit-remaining': Math.max(0, bucket.left),
      'x-ratelimit-reset-after': bucket.wait,
      'x-ratelimit-bucket': Buffer.from(route.path).toString('hex'),
    };
  }

  async function serveFile(request, response, id: string) {
    requests.push({ method: 'download', path: request.url, body: '', args: {} });
    if (request.headers.authorization) violations.push('The file host was sent a token');
    await holds.get('download');
    const file = guild.files.get(id);
    if (!file || file.broken === 'missing') return response.writeHead(404).end('This content is no longer available.');
    if (file.broken === 'sign-in') return response.writeHead(200, { 'content-type': 'text/html' }).end(SIGN_IN);
    response.writeHead(200, { 'content-type': file.type }).end(file.content);
  }

  async function handle(request, response) {
    const url = new URL(request.url, guild.origin);
    if (url.pathname.startsWith('/attachments/')) return serveFile(request, response, url.pathname.split('/')[2]);
    const line = `${request.method} ${decodeURIComponent(url.pathname).replace('/api/v10', '')}`;
    const partsOf = ({ path }) => PATTERNS.get(path).exec(line)?.slice(1);
    const route = ROUTES.find((each) => partsOf(each) && (each.when?.(partsOf(each)) ?? true));
    const bytes = await readBody(request);
    const { body, files } = await decode(bytes, request.headers['content-type']);
    const query = Object.fromEntries(url.searchParams);
    const method = files.length > 0 ? 'upload' : route.name;
    requests.push({ method, path: line, body: bytes.toString(), args: body });
    const problem = spec?.(route.path, query, body);
    if (problem) violations.push(`${route.path} breaks the OpenAPI file: ${problem}`);
    await holds.get(method);

    const headers = rateLimits ? limits(route, partsOf(route)) : {};
    const answer = (status: number, json?: object, more = {}) => {
      const date = new Date(guild.clock.now()).toUTCString();
      response.writeHead(status, { date, ...(json && { 'content-type': 'application/json' }), ...headers, ...more });
      response.end(JSON.stringify(json));
    };
    const throttle = (seconds: number) =>
      answer(429, { message: 'You are being rate limited.', retry_after: seconds }, { 'retry-after': seconds });
    // What only the bot's own fields hold, such as a nonce, is not what a test means by `containing`.
    const words = Object.values(body ?? {}).filter((value) => value !== body.nonce);
    const planned = faults.find((item) => item.method === method && item.times > 0 && item.when(JSON.stringify(words)));
    if (planned) planned.times--;
    if (planned?.fault === 'throttle') return throttle(planned.retryAfter);
    if (planned?.fault === 'crash') return answer(500, { message: '500: Internal Server Error', code: 0 });
    if (planned?.fault.error) return answer(403, { message: planned.fault.error, code: planned.fault.code ?? 50013 });
    if ('retry-after' in headers) {
      violations.push(`${route.path} went over its rate limit`);
      return throttle(Number(headers['retry-after']));
    }
    // No header tells of this limit beforehand, so meeting it is no violation. Its size is as others report.
    const old =
      rateLimits && route.name === 'edit' && isOld(partsOf(route)[1]) && spend(`old ${partsOf(route)[0]}`, 3, 20);
    if (old && old.left < 0) {
      const message = 'Maximum number of edits to messages older than 1 hour reached.';
      return answer(429, { message, code: 30046, retry_after: old.wait }, { 'retry-after': Math.ceil(old.wait) });
    }
    try {
      const { authorization } = request.headers;
      if (route.open && authorization) violations.push(`${route.path} needs no bot token`);
      if (!route.open && (state.revoked || authorization !== `Bot ${TOKEN}`))
        throw new Refusal(401, 0, '401: Unauthorized');
      const result = route.run(guild, partsOf(route) as [string, string, string], { body, files, query });
      if (planned?.fault === 'lost') request.socket.destroy();
      else answer(result ? 200 : 204, result || undefined);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.why) violations.push(`${route.path}: ${error.message}: ${error.why}`);
      answer(error.status, { message: error.message, code: error.code });
    }
  }

  return { requests, faults, holds, state, handle };
}

async function decode(bytes: Buffer, type = '') {
  if (!type.startsWith('multipart/'))
    return { body: bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined, files: [] };
  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
  const body = JSON.parse(form.get('payload_json') as string);
  const files = body.attachments.map(async ({ id, filename }) => ({
    name: filename,
    content: Buffer.from(await (form.get(`files[${id}]`) as File).arrayBuffer()),
  }));
  return { body, files: await Promise.all(files) };
}
