import { z } from 'zod';
import type { Clock } from '../../base/clock.ts';
import type { Network } from '../../base/network/network.ts';
import type { RequestCounts } from '../forge.ts';
import { readEnd, readStart } from './bodies.ts';
import { EtagCache } from './etag-cache.ts';
import { parseJson, unless, unreadableError } from './failures.ts';
import { LOG_BYTES, plainLog } from './job-log.ts';
import type { Call, Site } from './site.ts';
import { Transport } from './transport.ts';

const MAX_BYTES = 20 * 1024 * 1024;
const MAX_PAGES = 100;

const user = z.object({ login: z.string() });

/** One site's API under one token. A schema must accept its own output, since that is what the cache keeps. */
export class Client {
  readonly site: Site;
  readonly #transport: Transport;
  readonly #cache = new EtagCache();
  #login: string | undefined;

  constructor(site: Site, network: Network, clock: Clock) {
    this.site = site;
    this.#transport = new Transport(site, network, clock);
  }

  get requests(): Readonly<RequestCounts> {
    return this.#transport.requests;
  }

  /** Whose token it is. */
  async login(signal: AbortSignal): Promise<string> {
    this.#login ??= (await this.json({ path: '/user', to: 'read whose token it is', signal }, user)).login;
    return this.#login;
  }

  async json<Value>(call: Call, schema: z.ZodType<Value>): Promise<Value> {
    return (await this.answer(call, schema)).value;
  }

  async answer<Value>(call: Call, schema: z.ZodType<Value>): Promise<{ value: Value; headers: Headers }> {
    const url = this.#transport.urlOf(call);
    const cached = call.body ? undefined : this.#cache.get(url);
    return this.#transport.send(call, {
      etag: cached?.etag,
      read: async (response) => {
        const same = response.status === 304 ? cached : undefined;
        const { text, cut } = same ? { text: same.json, cut: false } : await readStart(response, MAX_BYTES);
        if (cut) throw unreadableError(this.site, call, 'is larger than 20 MB');
        const parsed = schema.safeParse(parseJson(text));
        if (!parsed.success) {
          const field = parsed.error.issues[0]?.path.join('.');
          throw unreadableError(this.site, call, field ? `has no valid "${field}"` : 'is not from its API');
        }
        const { headers } = same ?? response;
        const etag = headers.get('etag');
        if (etag && !call.body) this.#cache.set(url, same ?? { etag, headers, json: JSON.stringify(parsed.data) });
        return { value: parsed.data, headers };
      },
    });
  }

  list<Item>(call: Call, item: z.ZodType<Item>): Promise<Item[]> {
    return this.pages(call, z.array(item), (items) => items);
  }

  /** All pages of a list. It counts them itself and follows no `Link`, which behind a proxy may name another origin. */
  async pages<Page, Item>(call: Call, schema: z.ZodType<Page>, itemsOf: (page: Page) => Item[]): Promise<Item[]> {
    const { parameter, size } = this.site.page;
    const all: Item[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const query = { ...call.query, [parameter]: String(size), page: String(page) };
      const { value, headers } = await this.answer({ ...call, query }, schema);
      const items = itemsOf(value);
      all.push(...items);
      // A full page keeps its ETag when a next one appears, and Gitea has no `Link` on some lists.
      const hasMore =
        items.length >= size ||
        /rel="next"/.test(headers.get('link') ?? '') ||
        Number(headers.get('x-total-count')) > all.length;
      if (!hasMore || items.length === 0) return all;
    }
    throw unreadableError(this.site, call, `has more than ${MAX_PAGES} pages`);
  }

  /** As much of a text as fits in memory. */
  text(call: Call): Promise<string> {
    return this.#transport.send(call, { read: async (response) => (await readStart(response, MAX_BYTES)).text });
  }

  /** The end of a job's log. Undefined if it has expired, or the token may not read it. */
  async log(call: Call): Promise<string | undefined> {
    const read = async (response: Response): Promise<string> => plainLog(await readEnd(response, LOG_BYTES));
    const found = await unless(
      [403, 404, 410],
      this.#transport.send<string | URL>(call, { read, elsewhere: (url) => url }),
    );
    return (found instanceof URL ? await this.#transport.download(found, call.signal, read) : found) || undefined;
  }
}
