import { filtersOf, withoutFilters } from '../filters.ts';
import { ABSENT, NO_FILE, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { bytesOf, type Git, nulEnded } from '../run-git.ts';

/** An entry of git's index. A conflict has `stages` above 0. Git does not check a `flagged` file for changes. */
export interface IndexEntry extends TreeEntry {
  stages: number[];
  flagged: boolean;
}

/** Stages files as the user's `git add` would, but writes only to the store, and runs no filter but Git LFS. */
export class Staging {
  readonly git: Git;
  readonly #store: ObjectStore;
  readonly #filters: string[];

  static async open(store: ObjectStore, checkout = store.checkout): Promise<Staging> {
    return new Staging(store, checkout, await filtersOf(checkout));
  }

  private constructor(store: ObjectStore, checkout: Git, filters: string[]) {
    this.#store = store;
    this.#filters = filters;
    this.git = checkout.with(withoutFilters(filters, [['lfs.storage', store.file('lfs')]]));
  }

  /** Reads an index. For a conflict, the entry is our side. */
  async index(git = this.git): Promise<Map<string, IndexEntry>> {
    const index = new Map<string, IndexEntry>();
    for (const line of await git.list(['ls-files', '-z', '-v', '--stage'])) {
      const tab = line.indexOf('\t');
      const [[tag, mode = '', id = '', stage], path] = [line.slice(0, tab).split(' '), line.slice(tab + 1)];
      const earlier = index.get(path);
      const stages = [...(earlier?.stages ?? []), Number(stage)];
      index.set(path, { mode, id, flagged: tag !== 'H' && tag !== 'M', ...(stage === '3' && earlier), stages });
    }
    return index;
  }

  /** Finds the paths that need a filter which is not run, each with that filter's name. */
  async filtered(paths: string[]): Promise<Map<string, string>> {
    if (this.#filters.length === 0 || paths.length === 0) return new Map();
    const answers = await this.git.run(['check-attr', '-z', '--stdin', 'filter'], nulEnded(paths));
    const all = Array.from(answers.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g), ([, path = '', filter = '']) => {
      return [path, filter] as const;
    });
    return new Map(all.filter(([, filter]) => this.#filters.map(bytesOf).includes(filter)));
  }

  /**
   * Adds files of a version to a tree or an index, and returns the new tree. The repository's rules on line endings and
   * encodings apply. No file of the checkout is read, so the tree holds what the version does.
   */
  async add(onto: string | Map<string, TreeEntry>, files: [string, TreeEntry][]): Promise<string> {
    const store = this.#store;
    const there = files.filter(([, { mode }]) => mode !== ABSENT);
    const gone = files.flatMap(([path, { mode }]): [string, TreeEntry][] => (mode === ABSENT ? [[path, NO_FILE]] : []));
    return store.withTemporaryFolder(async (folder) => {
      if (there.length > 0) await store.writeOut(folder, there);
      const git = this.git.with({ GIT_WORK_TREE: folder }, folder);
      const spare = await (typeof onto === 'string'
        ? store.temporaryIndex(git, onto, gone)
        : store.temporaryIndex(git, undefined, [...onto, ...gone]));
      if (there.length > 0)
        await spare.run(['update-index', '--add', '--replace', '-z', '--stdin'], nulEnded(there.map(([path]) => path)));
      // A partial clone lacks the files that its checkout does not have.
      return spare.run(['write-tree', '--missing-ok']);
    });
  }
}
