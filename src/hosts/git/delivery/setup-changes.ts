import type { WorktreeRecord } from '../record.ts';
import { ABSENT, type Difference, type Entry, isSame, type Store } from '../store.ts';
import { type Version, versionOf } from '../versions/versions.ts';
import { madeBySetup } from './setup-files.ts';
import type { Staging } from './staging.ts';

type Setup = NonNullable<WorktreeRecord['setup']>;

/** What `setup` changed in a worktree, which no commit may hold. */
export class SetupChanges {
  readonly #store: Store;
  /** From the commit that it ran on to what it left, as git would commit that. */
  readonly #changed: Map<string, Difference>;
  /** New files that are one of its own, whether ignored, moved or copied. */
  readonly #made: Set<string>;

  /** It knows only of `touched`, which are changes from the commit that `setup` ran on. */
  static async read(store: Store, staging: Staging, setup: Setup, touched: Difference[]): Promise<SetupChanges> {
    const wanted = new Set(touched.map(({ path }) => path));
    // Where a checkout converts line endings, every file seems changed until it is converted back.
    const raw = await store.differences(setup.commit, versionOf(store, setup.version).tree);
    const candidates = raw.filter(({ path }) => wanted.has(path));
    const filtered = await staging.filtered(candidates.map(({ path }) => path));
    const files = candidates.flatMap(({ path, to }): [string, Entry][] =>
      filtered.has(path) || to.mode === ABSENT ? [] : [[path, to]],
    );
    const converted =
      files.length > 0 ? await store.differences(setup.commit, await staging.add(setup.commit, files)) : [];
    const changed = [...converted, ...candidates.filter(({ to }) => to.mode === ABSENT)];
    const made = await madeBySetup(
      store,
      touched.filter(({ from }) => from.mode === ABSENT),
    );
    return new SetupChanges(store, changed, made);
  }

  private constructor(store: Store, changed: Difference[], made: Set<string>) {
    this.#store = store;
    this.#changed = new Map(changed.map((difference) => [difference.path, difference]));
    this.#made = made;
  }

  get isEmpty(): boolean {
    return this.#changed.size + this.#made.size === 0;
  }

  touches(path: string): boolean {
    return this.#changed.has(path) || this.#made.has(path);
  }

  /** A file without what `setup` wrote in it. Nothing if that cannot be told apart from the room's own change. */
  async without(path: string, now: Entry): Promise<Entry | undefined> {
    const change = this.#changed.get(path);
    if (!change) return this.#made.has(path) && now.mode !== ABSENT ? undefined : now;
    const { from, to } = change;
    if (isSame(now, to)) return from;
    if (now.mode === ABSENT || to.mode === ABSENT || isSame(now, from)) return now;
    if (![from, to, now].every(({ mode }) => mode.startsWith('100'))) return undefined;
    const id = from.id === to.id ? now.id : await this.#withoutLines(from.id, to.id, now.id);
    return id === undefined ? undefined : { id, mode: now.mode === to.mode ? from.mode : now.mode };
  }

  /** Whether a commit's file has something that `setup` wrote. */
  async isIn(path: string, entry: Entry): Promise<boolean> {
    const change = this.#changed.get(path);
    if (entry.mode === ABSENT || !change) return entry.mode !== ABSENT && this.#made.has(path);
    if (isSame(entry, change.to)) return true;
    const before = new Set(await this.#lines(change.from));
    const written = new Set((await this.#lines(change.to)).filter((line) => line !== '' && !before.has(line)));
    return (await this.#lines(entry)).some((line) => written.has(line));
  }

  async #lines({ mode, id }: Entry): Promise<string[]> {
    return mode.startsWith('100') ? (await this.#read(id)).split('\n').map((line) => line.trim()) : [];
  }

  #read(id: string): Promise<string> {
    return this.#store.own.run(['cat-file', 'blob', id]);
  }

  /** Unlike a merge, it copes with a change on the very next line. */
  async #withoutLines(originalId: string, afterSetupId: string, nowId: string): Promise<string | undefined> {
    const texts = [await this.#read(originalId), await this.#read(afterSetupId), await this.#read(nowId)];
    if (texts.some((text) => text.includes('\0'))) return undefined;
    const [original = [], , lines = []] = texts.map((text) => (text === '' ? [] : text.replace(/\n$/, '').split('\n')));
    const room = await this.#hunks(afterSetupId, nowId);
    for (const hunk of (await this.#hunks(afterSetupId, originalId)).reverse()) {
      const wanted = original.slice(hunk.newAt, hunk.newAt + hunk.newCount);
      const twin = room.find(({ at, count }) => at === hunk.at && count === hunk.count);
      if (twin && lines.slice(twin.newAt, twin.newAt + twin.newCount).join('\n') === wanted.join('\n')) continue;
      if (room.some(({ at, count }) => at < hunk.at + hunk.count && hunk.at < at + count)) return undefined;
      const above = room.filter(({ at, count }) => at + count <= hunk.at);
      const at = above.reduce((line, { count, newCount }) => line + newCount - count, hunk.at);
      lines.splice(at, hunk.count, ...wanted);
    }
    const [ended, endedAfterSetup, endedNow] = texts.map((text) => text.endsWith('\n'));
    const end = lines.length > 0 && (endedNow === endedAfterSetup ? ended : endedNow) ? '\n' : '';
    return this.#store.own.run(['hash-object', '-w', '--stdin'], lines.join('\n') + end);
  }

  /** Lines count from 0. */
  async #hunks(from: string, to: string): Promise<{ at: number; count: number; newAt: number; newCount: number }[]> {
    const flags = ['-U0', '--inter-hunk-context=0', '--ignore-space-at-eol', '--no-color', '--no-ext-diff', '--text'];
    const diff = await this.#store.own.run(['diff', ...flags, from, to, '--']);
    return Array.from(diff.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g), (match) => {
      const [line = 0, count = 1, newLine = 0, newCount = 1] = match.slice(1).map((n) => (n ? Number(n) : undefined));
      return { at: count === 0 ? line : line - 1, count, newAt: newCount === 0 ? newLine : newLine - 1, newCount };
    });
  }
}

/** The files that the room renamed, each with its earlier path, so that a new name does not let `setup`'s lines in. */
export async function renamedSince(store: Store, setup: Setup, now: Version): Promise<Map<string, string>> {
  const counts = await store.counts(versionOf(store, setup.version).tree, now.tree);
  return new Map(counts.flatMap(({ path, was }) => (was === undefined ? [] : [[path, was]])));
}
