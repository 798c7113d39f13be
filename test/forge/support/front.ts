import type { IncomingHttpHeaders } from 'node:http';
import { listen, readBody } from '../../support/loopback.ts';
import { until } from '../../support/wait.ts';

export interface Call {
  method: string;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Answer {
  status: number;
  headers?: Record<string, string | string[] | undefined>;
  body?: string | Buffer;
}

export type Front = Awaited<ReturnType<typeof startFront>>;

/** The address at which the bot and its git reach a forge. It records each request, and can fail or hold it. */
export async function startFront({ onTestFinished }, serve: (call: Call) => Answer | Promise<Answer>) {
  const { server, origin } = await listen();
  const requests: { line: string; headers: IncomingHttpHeaders; body: string; status?: number }[] = [];
  const pushes: { from: string; to: string; ref: string }[] = [];
  const holds = new Set<{ pattern: RegExp; when: string; wait(): Promise<boolean> }>();
  const refusals = new Set<{ pattern: RegExp; answer: Answer | undefined }>();

  /** Says whether the request goes on. */
  async function pass(line: string, when: string) {
    const hold = [...holds].find((each) => each.when === when && each.pattern.test(line));
    return !hold || (holds.delete(hold) && hold.wait());
  }

  async function answer(call: Call): Promise<Answer | undefined> {
    const line = `${call.method} ${call.path}`;
    const isApi = call.path.startsWith('/api/');
    const seen = { line, headers: call.headers, body: isApi ? call.body.toString() : '', status: undefined };
    requests.push(seen);
    const refusal = [...refusals].find(({ pattern }) => pattern.test(line));
    if (refusal) {
      seen.status = refusal.answer?.status;
      return refusal.answer;
    }
    // Git first asks without a password.
    const counts = isApi || call.headers.authorization !== undefined;
    if (counts && !(await pass(line, 'before'))) return undefined;
    const result = await serve(call);
    seen.status = result.status;
    if (call.path.endsWith('/git-receive-pack')) pushes.push(...acceptedPushes(call, result));
    return !counts || (await pass(line, 'after')) ? result : undefined;
  }

  server.on('request', async (request, response) => {
    const body = await readBody(request).catch(() => undefined);
    const result =
      body && (await answer({ method: request.method, path: request.url, headers: request.headers, body }));
    if (result) response.writeHead(result.status, result.headers).end(result.body);
    else response.destroy();
  });
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  function refuse(pattern: RegExp, answer?: Answer) {
    const refusal = { pattern, answer };
    refusals.add(refusal);
    return () => void refusals.delete(refusal);
  }

  return {
    /** The site. */
    url: origin,
    /** What reached the site, from the bot and its git. A `line` is like `POST /api/v1/repos/acme/shop/pulls`. */
    requests,
    /** The pushes that the bot's git made and the forge took. */
    pushes,
    /** Gives this answer to every request whose line matches, or with none breaks the connection. Returns its end. */
    refuse,
    /** The API and git answer 503. Returns its end. */
    down: () => refuse(/./, { status: 503, body: 'Service Unavailable' }),
    /** The API answers 429. Returns its end. */
    rateLimit: (seconds = 60) =>
      refuse(/ \/api\//, {
        status: 429,
        headers: { 'retry-after': String(seconds), 'content-type': 'application/json' },
        body: JSON.stringify({ message: 'You have exceeded a secondary rate limit.' }),
      }),
    /** Holds the next request whose line matches, before the forge gets it or after it has acted on it. */
    hold(pattern: RegExp, when: 'before' | 'after' = 'after') {
      let settle: ((goesOn: boolean) => void) | undefined;
      holds.add({ pattern, when, wait: () => new Promise((resolve) => (settle = resolve)) });
      return {
        isHeld: () => settle !== undefined,
        reached: () => until(() => settle !== undefined, 90_000),
        release: () => settle(true),
        /** Breaks the connection. */
        drop: () => settle(false),
      };
    },
  };
}

function acceptedPushes({ body }: Call, answer: Answer) {
  const commands = body.toString('latin1').matchAll(/[0-9a-f]{4}([0-9a-f]{40}) ([0-9a-f]{40}) (refs\/[^\0\n]+)/g);
  return [...commands]
    .map(([, from, to, ref]) => ({ from, to, ref }))
    .filter(({ ref }) => answer.body?.includes(`ok ${ref}\n`));
}
