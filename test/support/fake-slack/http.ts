import { randomUUID } from 'node:crypto';
import { readBody } from '../loopback.ts';
import { serveFile } from './files.ts';
import { METHODS } from './methods.ts';
import { Refusal, type Workspace } from './workspace.ts';

export const TOKENS = { bot: 'xoxb-0000-fake-bot-token', app: 'xapp-1-fake-app-token' };
const POST_BURST = 6;

/** `throttle` is HTTP 429, `crash` HTTP 500, `lost` does the work and cuts the connection. `error` comes inside a 200. */
export type Fault = 'throttle' | 'crash' | 'lost' | { error: string };

/** The Web API, `response_url` and the file host. */
export function createHttp(slack: Workspace, origin: string) {
  const requests: { method: string; body: string; args: Record<string, unknown> }[] = [];
  const faults = [];
  const holds = new Map<string, Promise<void>>();
  const revoked = new Set<string>();
  const responseUrls = new Map();
  const calls = new Map<string, number[]>();
  const postsDue = new Map<string, number>();

  /** Seconds to wait if the call is over Slack's limit. */
  function overLimit(method: string, channel: string) {
    const now = slack.clock.now();
    if (method === 'chat.postMessage') {
      const due = Math.max(postsDue.get(channel) ?? 0, now) + 1000;
      if (due - now > POST_BURST * 1000) return 1;
      postsDue.set(channel, due);
      return 0;
    }
    const recent = (calls.get(method) ?? []).filter((at) => at > now - 60_000);
    const most = method === 'apps.connections.open' ? 50 : METHODS[method]?.perMinute;
    if (recent.length >= most) return Math.ceil((recent[0] + 60_000 - now) / 1000);
    calls.set(method, [...recent, now]);
    return 0;
  }

  function call(method: string, token: string, args) {
    if (!Object.values(TOKENS).includes(token)) throw new Refusal('invalid_auth');
    if (revoked.has(token)) throw new Refusal('token_revoked');
    if ((method === 'apps.connections.open') !== (token === TOKENS.app)) throw new Refusal('not_allowed_token_type');
    if (method === 'apps.connections.open') {
      const warning = { response_metadata: { messages: ['[WARN] Socket Mode is not turned on.'] } };
      const url = origin.replace('http', 'ws') + slack.sockets.ticket();
      return { url, ...(!slack.manifest.settings.socket_mode_enabled && warning) };
    }
    if (!METHODS[method]) throw new Refusal('unknown_method', 'there is no such method');
    const { takes, scope, run } = METHODS[method];
    const unknown = Object.keys(args).find((name) => !takes.split(' ').includes(name));
    if (unknown) throw new Refusal('invalid_arguments', `it takes no ${unknown}`);
    if (scope) slack.need(scope);
    return run(slack, args);
  }

  function respond(path: string, args) {
    const url = responseUrls.get(path);
    if (!url || url.uses++ >= 5 || slack.clock.now() > url.expires) throw new Refusal('expired_url');
    if (args.response_type === 'in_channel') throw new Refusal('not_private', 'everyone would see the answer');
    if (url.click && args.replace_original !== false)
      throw new Refusal('replaced', 'the clicked message would be replaced');
    slack.admit(args);
    slack.privateReply(url.channel, url.person, args);
    return {};
  }

  async function handle(request, response) {
    const bytes = await readBody(request);
    const body = bytes.toString();
    if (/^\/(?:files-pri|upload|signin)/.test(request.url)) {
      const method = request.url.split('/')[1];
      requests.push({ method, body, args: {} });
      await holds.get(method);
      return serveFile(slack, request.url, request.headers.authorization === `Bearer ${TOKENS.bot}`, bytes, response);
    }
    const isApi = request.url.startsWith('/api/');
    const method = isApi ? request.url.slice('/api/'.length) : 'response_url';
    const args = isApi ? Object.fromEntries(new URLSearchParams(body)) : JSON.parse(body);
    for (const name of ['blocks', 'metadata']) if (isApi && args[name]) args[name] = JSON.parse(args[name]);
    requests.push({ method, body, args });
    await holds.get(method);

    const answer = (status: number, json: object, headers = {}) => {
      response.writeHead(status, {
        date: new Date(slack.clock.now()).toUTCString(),
        'content-type': 'application/json',
        'x-oauth-scopes': [...slack.scopes].join(','),
        ...headers,
      });
      response.end(JSON.stringify(json));
    };
    const throttle = (seconds: number) => answer(429, { ok: false, error: 'ratelimited' }, { 'retry-after': seconds });
    const planned = faults.find((item) => item.method === method && item.times > 0 && item.when(JSON.stringify(args)));
    if (planned) planned.times--;
    if (planned?.fault === 'throttle') return throttle(planned.retryAfter);
    if (planned?.fault === 'crash') return answer(500, {});
    if (planned?.fault.error) return answer(200, { ok: false, error: planned.fault.error });
    const wait = overLimit(method, args.channel);
    if (wait) {
      slack.violations.push(`${method} went over its rate limit`);
      return throttle(wait);
    }
    try {
      const token = request.headers.authorization?.replace('Bearer ', '');
      const result = isApi ? call(method, token, args) : respond(request.url, args);
      if (planned?.fault === 'lost') request.socket.destroy();
      else answer(200, { ok: true, ...result });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.why) slack.violations.push(`${method}: ${error.message}: ${error.why}`);
      answer(isApi ? 200 : 404, { ok: false, error: error.message });
    }
  }

  return {
    requests,
    faults,
    holds,
    revoked,
    handle,
    responseUrl(channel: string, person: string, click: boolean) {
      const path = `/respond/${randomUUID()}`;
      responseUrls.set(path, { channel, person, click, uses: 0, expires: slack.clock.now() + 30 * 60_000 });
      return origin + path;
    },
  };
}
