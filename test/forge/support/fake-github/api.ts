import { createHash } from 'node:crypto';
import type { Answer, Call } from '../front.ts';
import { notFound, Refusal, type Repository } from './repository.ts';
import type { Spec } from './spec.ts';

export const HOURLY_LIMIT = 5000;
const HOUR = 3_600_000;

/** What GitHub does around every operation: the token, the rate limit, pages and ETags. */
export function apiOf(repo: Repository, routes, { site, token, now, violations }, spec: Spec | undefined) {
  const patterns = Object.keys(routes).map((route) => ({
    route,
    pattern: new RegExp(
      `^${route.replace(/\{(\w+)\}/g, (_, name) => `(?<${name}>${name === 'basehead' ? '.' : '[^/]'}+)`)}$`,
    ),
  }));
  const usage = { charged: 0, used: 0, resetAt: 0 };

  function renew() {
    if (now() >= usage.resetAt) Object.assign(usage, { used: 0, resetAt: now() + HOUR });
  }

  function operate(call: Call, url: URL): Answer {
    const line = `${call.method} ${url.pathname.slice('/api/v3'.length)}`;
    const { route, pattern } = patterns.find((each) => each.pattern.test(line)) ?? {};
    if (!route) throw new Error('the fake has no such operation');
    const params = Object.fromEntries(
      Object.entries(pattern.exec(line).groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]),
    );
    const body = call.body.length > 0 ? JSON.parse(call.body.toString()) : undefined;
    const wrong = spec?.request(route, url.searchParams, body);
    if (wrong) throw new Error(wrong);

    let result;
    try {
      if (params.owner && `${params.owner}/${params.repo}`.toLowerCase() !== 'acme/shop') notFound();
      repo.sync();
      const number = params.pull_number ?? params.issue_number;
      const pull = number && repo.pull(number);
      result = routes[route]({ params, pull, body, query: url.searchParams, accept: call.headers.accept ?? '' });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      result = refusal(error);
    }
    if (result.list) result = pageOf(result, url);
    const { status = 200, headers, text } = result;
    if (text !== undefined) return { status, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: text };
    const answer = json({ status, headers, body: result.body });
    const fault = spec?.answer(route, status, answer.body && JSON.parse(answer.body));
    if (fault) throw new Error(`the fake's answer is wrong: ${fault}`);
    return answer;
  }

  function serve(call: Call): Answer {
    if (!call.headers['user-agent'])
      return json(refusal(new Refusal(403, 'Please make sure your request has a User-Agent header')));
    if (/^(?:Bearer|token) (.*)$/i.exec(call.headers.authorization ?? '')?.[1] !== token)
      return json(refusal(new Refusal(401, 'Bad credentials')));
    renew();
    let answer;
    if (usage.used >= HOURLY_LIMIT) answer = json(refusal(new Refusal(403, 'API rate limit exceeded for user ID 1.')));
    else {
      try {
        answer = withEtag(call, operate(call, new URL(call.path, site)));
      } catch (error) {
        violations.push(`${call.method} ${call.path}: ${error.message}`);
        answer = json(refusal(new Refusal(400, error.message)));
      }
      if (answer.status !== 304) Object.assign(usage, { used: usage.used + 1, charged: usage.charged + 1 });
    }
    const limits = {
      'x-ratelimit-limit': HOURLY_LIMIT,
      'x-ratelimit-used': usage.used,
      'x-ratelimit-remaining': HOURLY_LIMIT - usage.used,
      'x-ratelimit-reset': Math.ceil(usage.resetAt / 1000),
      'x-ratelimit-resource': 'core',
    };
    return { ...answer, headers: { ...answer.headers, ...limits, date: new Date(now()).toUTCString() } };
  }

  return {
    serve,
    charged: () => usage.charged,
    leave(requests: number) {
      renew();
      usage.used = HOURLY_LIMIT - requests;
    },
  };
}

const refusal = ({ status, message, errors }: Refusal) => ({
  status,
  body: { message, errors, documentation_url: 'https://docs.github.com/rest', status: String(status) },
});

const json = ({ status, headers = {}, body }) => ({
  status,
  headers: { ...headers, 'content-type': 'application/json; charset=utf-8' },
  body: JSON.stringify(body),
});

function pageOf({ list, wrap = (items) => items }, url: URL) {
  const size = Math.min(100, Number(url.searchParams.get('per_page') ?? 30));
  const page = Number(url.searchParams.get('page') ?? 1);
  const last = Math.ceil(list.length / size);
  const others = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  const link = Object.entries(others).map(([rel, number]) => {
    const other = new URL(url);
    other.searchParams.set('page', String(number));
    return `<${other.href}>; rel="${rel}"`;
  });
  return {
    body: wrap(list.slice((page - 1) * size, page * size)),
    headers: link.length > 0 ? { link: link.join(', ') } : {},
  };
}

/** The tag is of the body alone, so a full page keeps its tag when the next page appears. */
function withEtag({ method, headers }: Call, answer: Answer): Answer {
  if (method !== 'GET' || answer.status !== 200) return answer;
  const etag = `W/"${createHash('sha1').update(answer.body).digest('hex')}"`;
  if (headers['if-none-match'] === etag) return { status: 304, headers: { etag } };
  return { ...answer, headers: { ...answer.headers, etag } };
}
