import { hash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Lanes } from '../base/lanes.ts';
import { type AgentScore, type AttemptScore, addAttempt } from '../router/race/scores.ts';
import { DAMAGED, type Records } from './records.ts';

const ROOMS_PER_PAGE = 8;
const PAGES_PER_READ = 16;

const turnSchema = z.object({
  turn: z.int(),
  agent: z.string(),
  usd: z.number(),
  unpriced: z.int(),
  unreported: z.int(),
  cutOff: z.int(),
});
const attemptSchema = z.object({
  n: z.int(),
  turns: z.array(turnSchema),
  result: z.enum(['passed', 'own-tests', 'failed', 'unchecked', 'unchanged']).optional(),
  picked: z.boolean().optional(),
});
const pageSchema = z.array(z.object({ room: z.string(), attempts: z.array(attemptSchema) }));

type Page = z.infer<typeof pageSchema>;

/** A workspace's totals. With `damaged`, they leave out some rooms. */
export interface Scores {
  agents: AgentScore[];
  damaged: boolean;
}

interface PageIndex {
  pageOf: Map<string, number>;
  /** The page that new rooms go to. Every page before it exists. */
  last: number;
}

/**
 * The attempts of each workspace's races. It holds no text, and retention leaves it alone. A room's attempts are all on
 * one page, so that any change, such as a pick that moves, is one write of a small record.
 */
export class Scoreboard {
  readonly #records: Records;
  readonly #lanes = new Lanes();
  /** By workspace. Only the one process that writes has any. */
  readonly #indexes = new Map<string, PageIndex>();

  constructor(records: Records) {
    this.#records = records;
  }

  async read(workspace: string): Promise<Scores> {
    const lines = new Map<string, AgentScore>();
    let damaged = false;
    for await (const { page } of this.#pages(workspace)) {
      if (page === DAMAGED) damaged = true;
      else for (const attempt of page.flatMap(({ attempts }) => attempts)) addAttempt(lines, attempt);
    }
    return { agents: [...lines.values()], damaged };
  }

  /** Changes a room's attempts, and writes only if they then differ. */
  update(workspace: string, room: string, change: (known: AttemptScore[]) => AttemptScore[]): Promise<void> {
    return this.#lanes.run(workspace, async () => {
      const index = this.#indexes.get(workspace) ?? (await this.#readIndex(workspace));
      const { n, page } = await this.#pageFor(workspace, room, index);
      const known = page.find((row) => row.room === room)?.attempts ?? [];
      const attempts = change(known);
      if (isDeepStrictEqual(attempts, known)) return;
      // Noted first, since a write that is reported as failed may have been stored.
      index.pageOf.set(room, n);
      await this.#records.set(pageKey(workspace, n), [...page.filter((row) => row.room !== room), { room, attempts }]);
    });
  }

  /** The room's page, or one with space for it. A damaged page is never replaced, so that the totals go on saying so. */
  async #pageFor(workspace: string, room: string, index: PageIndex): Promise<{ n: number; page: Page }> {
    const read = async (n: number): Promise<Page | typeof DAMAGED> =>
      (await this.#records.get(pageKey(workspace, n), pageSchema)) ?? [];
    const own = index.pageOf.get(room);
    if (own !== undefined) {
      const page = await read(own);
      if (page !== DAMAGED) return { n: own, page };
    }
    for (; ; index.last++) {
      const page = await read(index.last);
      if (page !== DAMAGED && page.length < ROOMS_PER_PAGE) return { n: index.last, page };
    }
  }

  async #readIndex(workspace: string): Promise<PageIndex> {
    const index: PageIndex = { pageOf: new Map(), last: 0 };
    for await (const { n, page } of this.#pages(workspace)) {
      index.last = n;
      if (page !== DAMAGED) for (const { room } of page) index.pageOf.set(room, n);
    }
    this.#indexes.set(workspace, index);
    return index;
  }

  async *#pages(workspace: string): AsyncGenerator<{ n: number; page: Page | typeof DAMAGED }> {
    for (let n = 0; ; ) {
      const keys = Array.from({ length: PAGES_PER_READ }, (_, index) => pageKey(workspace, n + index));
      for (const page of await this.#records.getMany(keys, pageSchema)) {
        if (page === undefined) return;
        yield { n: n++, page };
      }
      // SQLite answers without waiting, and years of races must not hold up the other rooms.
      await setImmediate();
    }
  }
}

/** A workspace may be a folder's path, of any length and with any characters. */
function pageKey(workspace: string, n: number): string {
  return `scores/${hash('sha256', workspace).slice(0, 16)}/${n}`;
}
