import { ABSENT, type FileChange, isFile, isSame, type ObjectStore, type TreeEntry } from '../object-store.ts';
import type { WorktreeRecord } from '../room-record.ts';
import { type Version, versionOf } from '../versions/scan-files.ts';
import { keyOf, linesOf, madeBySetup } from './setup-files.ts';
import type { Staging } from './staging.ts';

type SetupRun = NonNullable<WorktreeRecord['setups']>[number];

/** What `setup` changed in a worktree, which no commit may hold. */
export class SetupChanges {
  readonly #store: ObjectStore;
  /** The changes from the commit that `setup` ran on to the files that it left, as git would commit them. */
  readonly #changed: Map<string, FileChange>;
  /** The result of `madeBySetup`. */
  readonly #made: Map<string, string[]>;
  /** The old path of each file that the room has renamed. */
  readonly #renamed: Map<string, string>;

  /** Reads one run's changes, only for the files in which `trees` differ from the commit that `setup` ran on. */
  static async read(
    store: ObjectStore,
    staging: Staging,
    setup: SetupRun,
    now: Version,
    trees: string[],
  ): Promise<SetupChanges> {
    const after = versionOf(store, setup.version).tree;
    const differences: FileChange[][] = [];
    for (const tree of trees) differences.push(await store.differences(setup.commit, tree));
    const touched = differences.flat();
    // Where a checkout converts line endings, every file seems changed until it is converted back.
    const raw = await store.differences(setup.commit, after);
    const counts = raw.length > 0 ? await store.lineCounts(after, now.tree) : [];
    const renamed = new Map(counts.flatMap(({ path, was }) => (was === undefined ? [] : [[path, was]])));
    const wanted = new Set([...touched.map(({ path }) => path), ...renamed.values()]);
    const candidates = raw.filter(({ path }) => wanted.has(path));
    const filtered = await staging.filtered(candidates.map(({ path }) => path));
    const files = candidates.flatMap(({ path, to }): [string, TreeEntry][] =>
      filtered.has(path) || to.mode === ABSENT ? [] : [[path, to]],
    );
    const converted =
      files.length > 0 ? await store.differences(setup.commit, await staging.add(setup.commit, files)) : [];
    const changed = [...converted, ...candidates.filter(({ to }) => to.mode === ABSENT)];
    return new SetupChanges(store, changed, await madeBySetup(store, setup.commit, touched), renamed);
  }

  private constructor(
    store: ObjectStore,
    changed: FileChange[],
    made: Map<string, string[]>,
    renamed: Map<string, string>,
  ) {
    this.#store = store;
    this.#changed = new Map(changed.map((difference) => [difference.path, difference]));
    this.#made = made;
    this.#renamed = renamed;
  }

  get isEmpty(): boolean {
    return this.#changed.size + this.#made.size === 0;
  }

  /**
   * Takes what `setup` wrote out of a file, unless a parent's file has that too. Returns undefined if it cannot be told
   * apart from the room's own change.
   */
  async without(path: string, now: TreeEntry, parents: TreeEntry[]): Promise<TreeEntry | undefined> {
    const change = this.#changeOf(path);
    if (now.mode === ABSENT && change?.to.mode !== ABSENT) return now;
    if (parents.some((parent) => isSame(parent, now))) return now;
    const later = parents.filter((parent) => parent.mode !== ABSENT && !(change && isSame(parent, change.from)));
    if (!change) return (await this.isIn(path, now, parents)) ? undefined : now;
    if (change.from.mode === ABSENT) {
      if (later.length > 0) return now;
      return change.path === path && isSame(now, change.to) ? change.from : undefined;
    }
    const { from, to } = change;
    if (isSame(now, to) && later.length === 0) return from;
    if (to.mode === ABSENT || isSame(now, from)) return now;
    if (![from, to, now].every(isFile)) return undefined;
    const id = from.id === to.id ? now.id : await this.#withoutLines(change, now.id, later.filter(isFile));
    return id === undefined ? undefined : { id, mode: now.mode === to.mode ? from.mode : now.mode };
  }

  /** Whether a file has something that `setup` wrote, and that none of these parents has. */
  async isIn(path: string, entry: TreeEntry, parents: TreeEntry[] = []): Promise<boolean> {
    const change = this.#changeOf(path);
    if (entry.mode === ABSENT || parents.some((parent) => isSame(parent, entry))) return false;
    if (!change) {
      const lines = this.#made.get(keyOf(path, entry));
      if (!lines?.length) return lines !== undefined;
      const known = new Set((await Promise.all(parents.map((parent) => this.#lines(parent)))).flat());
      return lines.some((line) => !known.has(line));
    }
    if (isSame(entry, change.to)) return true;
    return (await this.#writtenLines(change, entry, parents)).includes(true);
  }

  async isWhollyIn(path: string, entry: TreeEntry): Promise<boolean> {
    const change = this.#changeOf(path);
    const found = change ? await this.#writtenLines(change, entry, []) : [];
    return found.length > 0 && !found.includes(false);
  }

  /** For each line that `setup` wrote and no parent has, whether a file has it. */
  async #writtenLines({ from, to }: FileChange, entry: TreeEntry, parents: TreeEntry[]): Promise<boolean[]> {
    const before = new Set((await Promise.all([from, ...parents].map((each) => this.#lines(each)))).flat());
    const now = new Set(await this.#lines(entry));
    return (await this.#lines(to)).filter((line) => line !== '' && !before.has(line)).map((line) => now.has(line));
  }

  #changeOf(path: string): FileChange | undefined {
    return this.#changed.get(path) ?? this.#changed.get(this.#renamed.get(path) ?? path);
  }

  async #lines(entry: TreeEntry): Promise<string[]> {
    return isFile(entry) ? linesOf(await this.#read(entry.id)) : [];
  }

  #read(id: string): Promise<string> {
    return this.#store.own.run(['cat-file', 'blob', id]);
  }

  /** Reverts `setup`'s lines in a file. Unlike a merge, this copes with a change on the very next line. */
  async #withoutLines({ from, to }: FileChange, nowId: string, parents: TreeEntry[]): Promise<string | undefined> {
    const texts = [await this.#read(from.id), await this.#read(to.id), await this.#read(nowId)];
    if (texts.some((text) => text.includes('\0'))) return undefined;
    const [original = [], , now = []] = texts.map((text) => (text === '' ? [] : text.replace(/\n$/, '').split('\n')));
    const lines = [...now];
    const room = await this.#hunks(to.id, nowId);
    const inParents = await Promise.all(parents.map(({ id }) => this.#hunks(to.id, id)));
    for (const hunk of (await this.#hunks(to.id, from.id)).reverse()) {
      const covers = ({ at, count }: Hunk): boolean => at <= hunk.at && hunk.at + hunk.count <= at + count;
      const overlaps = ({ at, count }: Hunk): boolean => at < hunk.at + hunk.count && hunk.at < at + count;
      // The same change has been committed since, as when two people update a lock file.
      if (inParents.some((hunks) => !hunks.some((each) => covers(each) || overlaps(each)))) continue;
      const wanted = original.slice(hunk.newAt, hunk.newAt + hunk.newCount);
      const putsBack = ({ newAt, newCount }: Hunk): boolean => {
        const written = `\n${now.slice(newAt, newAt + newCount).join('\n')}\n`;
        return wanted.length === 0 ? newCount === 0 : written.includes(`\n${wanted.join('\n')}\n`);
      };
      if (room.some((each) => covers(each) && putsBack(each))) continue;
      if (room.some(overlaps)) return undefined;
      const above = room.filter(({ at, count }) => at + count <= hunk.at);
      const at = above.reduce((line, { count, newCount }) => line + newCount - count, hunk.at);
      lines.splice(at, hunk.count, ...wanted);
    }
    const [ended, endedAfterSetup, endedNow] = texts.map((text) => text.endsWith('\n'));
    const end = lines.length > 0 && (endedNow === endedAfterSetup ? ended : endedNow) ? '\n' : '';
    return this.#store.own.run(['hash-object', '-w', '--stdin'], lines.join('\n') + end);
  }

  async #hunks(from: string, to: string): Promise<Hunk[]> {
    const flags = ['-U0', '--inter-hunk-context=0', '--ignore-space-at-eol', '--no-color', '--no-ext-diff', '--text'];
    const diff = await this.#store.own.run(['diff', ...flags, from, to, '--']);
    return Array.from(diff.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g), (match) => {
      const [line = 0, count = 1, newLine = 0, newCount = 1] = match.slice(1).map((n) => (n ? Number(n) : undefined));
      return { at: count === 0 ? line : line - 1, count, newAt: newCount === 0 ? newLine : newLine - 1, newCount };
    });
  }
}

/** A hunk of a diff. Lines count from 0. */
interface Hunk {
  at: number;
  count: number;
  newAt: number;
  newCount: number;
}
