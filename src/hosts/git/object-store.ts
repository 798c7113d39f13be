import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { type Changes, PATHS_LISTED, type Paths } from '../../router/model/workspace.ts';
import { writeIfChanged } from './json-files.ts';
import type { Repository } from './room-record.ts';
import { Git, gitVariables, lineEnded, nulEnded, textOf } from './run-git.ts';

interface RepoPaths {
  room: string;
  /** The branch of the room's worktree. */
  branch: string;
  /** Real paths: the Roomful home, the room's own git folder in it, and the top of the files. */
  home: string;
  folder: string;
  top: string;
  /** Git's folder for the checkout at `top`. */
  gitDir: string;
  repository: Repository;
  /** The part of the checkout that versions cover: empty, or with a slash at its end. */
  scope: string;
  env: NodeJS.ProcessEnv;
}

/** A file in a git tree. `permissions` are recorded only where they are unusual. */
export const entrySchema = z.object({ mode: z.string(), id: z.string(), permissions: z.number().optional() });
export type TreeEntry = z.infer<typeof entrySchema>;
export const ABSENT = '000000';
export const LINK = '120000';
export const SUBMODULE = '160000';
export const NO_FILE: TreeEntry = { mode: ABSENT, id: '' };

export interface FileChange {
  path: string;
  from: TreeEntry;
  to: TreeEntry;
}

/** Whether an entry is a regular file, and not a link or a submodule. */
export function isFile({ mode }: TreeEntry): boolean {
  return mode.startsWith('100');
}

export function isSame(a: TreeEntry, b: TreeEntry): boolean {
  return a.mode === b.mode && (a.mode === ABSENT || a.id === b.id);
}

/** Pairs each file's path with its entry before or after the change. */
export function entriesOf(files: FileChange[], side: 'from' | 'to'): [string, TreeEntry][] {
  return files.map((file) => [file.path, file[side]]);
}

/**
 * A room's private git objects, in the Roomful home. The store reads the user's objects and never writes there. It has
 * no refs and no garbage collection, so every object stays until the room is removed.
 */
export class ObjectStore {
  readonly paths: RepoPaths;
  /** The private repository, for objects. None of the user's hooks, filters or line-ending rules apply in it. */
  readonly own: Git;
  /** As `own`, with the room's files as the work tree. */
  readonly files: Git;
  /** The user's repository and the room's checkout, but with new objects going to the store. */
  readonly checkout: Git;
  /** As `checkout`, for commits alone. */
  readonly history: Git;
  /** The user's repository as it is, for refs. This still works when the checkout has been removed. */
  readonly shared: Git;

  constructor(paths: RepoPaths) {
    const { top, gitDir, repository, env } = paths;
    this.paths = paths;
    const objects = {
      GIT_OBJECT_DIRECTORY: this.file('private/objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(repository.commonDir, 'objects')),
    };
    this.shared = new Git(repository.commonDir, { ...gitVariables(env), GIT_DIR: repository.commonDir });
    this.history = this.shared.with(objects);
    this.checkout = this.history.with({ GIT_DIR: gitDir, GIT_WORK_TREE: top }, top);
    this.own = this.history.with({ GIT_DIR: this.file('private'), GIT_WORK_TREE: paths.folder }, paths.folder);
    this.files = this.own.with({ GIT_WORK_TREE: top }, top);
  }

  file(name: string): string {
    return join(this.paths.folder, name);
  }

  /** Makes the private repository, or ties it to a repository that has moved. */
  async create(): Promise<void> {
    const folder = this.file('private');
    const format = await this.shared.run(['rev-parse', '--show-object-format']);
    const copied = (await this.shared.tryRun(['config', '-z', '--get-regexp', COPIED_SETTINGS])) ?? '';
    const settings = Array.from(copied.matchAll(/core\.(\w+)\n([^\0]*)/g), ([, key, value = '']) => {
      return `${key} = ${JSON.stringify(textOf(value))}\n`;
    });
    for (const name of ['refs', 'info', 'objects/pack'])
      mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
    this.setHead(undefined);
    writeFileSync(join(folder, 'config'), `${CONFIG}${settings.join('')}[extensions]\nobjectFormat = ${format}\n`);
    // This file outranks every .gitattributes. `!diff` keeps one from hiding a change as binary.
    writeFileSync(join(folder, 'info/attributes'), '* -text !eol !filter -ident !working-tree-encoding !diff\n');
    rmSync(join(folder, 'info/exclude'), { force: true });
    symlinkSync(join(this.paths.repository.commonDir, 'info/exclude'), join(folder, 'info/exclude'));
  }

  setHead(commit: string | undefined): void {
    writeIfChanged(this.file('private/HEAD'), `${commit ?? 'ref: refs/heads/none'}\n`);
  }

  /** Makes a commit whose id depends only on its tree and parents. */
  deterministicCommit(tree: string, parents: string[] = []): Promise<string> {
    const person = 'Roomful <roomful@localhost> 0 +0000';
    const lines = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${person}`, `committer ${person}`];
    return this.own.run(['hash-object', '-w', '-t', 'commit', '--stdin'], `${lineEnded(lines)}\n`);
  }

  emptyTree(): Promise<string> {
    return this.own.run(['hash-object', '-t', 'tree', '--stdin']);
  }

  /** Copies in the objects that only the user's repository has, since that may drop them or be replaced. */
  async keep(ids: string[]): Promise<void> {
    const loose = (id: string): string => this.file(`private/objects/${id.slice(0, 2)}/${id.slice(2)}`);
    const borrowed = [...new Set(ids)].filter((id) => !existsSync(loose(id)));
    if (borrowed.length === 0) return;
    await this.history.run(
      ['pack-objects', '--quiet', '--window=0', this.file('private/objects/pack/pack')],
      lineEnded(borrowed),
    );
  }

  /** Copies in every object that it takes to go from one tree to the other, either way. */
  async keepBetween(from: string, to: string): Promise<void> {
    if (from === to) return;
    const entries = (await this.differences(from, to, '-t')).flatMap((each) => [each.from, each.to]);
    const ids = entries.flatMap(({ mode, id }) => (mode === ABSENT || mode === SUBMODULE ? [] : [id]));
    await this.keep([from, to, ...ids]);
  }

  /** Lists the objects of the commits that these arguments of `git rev-list` select. */
  objectsOf(...revisions: string[]): Promise<string[]> {
    return this.history.lines(['rev-list', '--objects', '--no-object-names', '--missing=allow-promisor', ...revisions]);
  }

  /** Copies a commit of the store, and nothing else, into the user's repository. */
  async publish(commit: string): Promise<void> {
    const ids = await this.objectsOf(commit, '--not', '--branches', '--remotes', '--tags');
    if (ids.length === 0) return;
    await this.withTemporaryFolder(async (folder) => {
      const name = await this.history.run(['pack-objects', '--quiet', join(folder, 'new')], lineEnded(ids));
      await this.shared.run(['unpack-objects', '-q'], { file: join(folder, `new-${name}.pack`) });
    });
  }

  async differences(from: string, to: string, ...flags: string[]): Promise<FileChange[]> {
    if (from === to) return [];
    const raw = await this.own.run([...DIFF, '--no-renames', ...flags, from, to, '--']);
    return Array.from(raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g), (match) => {
      const [, fromMode = '', toMode = '', fromId = '', toId = '', path = ''] = match;
      return { path, from: { mode: fromMode, id: fromId }, to: { mode: toMode, id: toId } };
    });
  }

  /** Counts each file's changed lines, as `git diff --numstat` does. `was` is a renamed file's old path. */
  async lineCounts(from: string, to: string): Promise<LineCount[]> {
    if (from === to) return [];
    const raw = await this.own.run([...DIFF, '-M', '--numstat', from, to, '--']);
    return Array.from(raw.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g), (match) => {
      const [, added, removed, was, path = ''] = match;
      return { path, was, added: Number(added) || 0, removed: Number(removed) || 0 };
    });
  }

  summarizeCounts(counts: LineCount[]): Changes {
    const total = (column: 'added' | 'removed'): number => counts.reduce((all, row) => all + row[column], 0);
    return { ...this.summarizePaths(counts.map(({ path }) => path)), added: total('added'), removed: total('removed') };
  }

  summarizePaths(listed: string[]): Paths {
    const all = [...new Set(listed)];
    return { files: all.length, paths: all.slice(0, PATHS_LISTED).map((path) => this.displayPath(path)) };
  }

  /** A path as people see it, relative to the room's folder. */
  displayPath(path: string): string {
    const name = posix.relative(`/${this.paths.repository.prefix}`, `/${textOf(path)}`) || '.';
    return path.endsWith('/') ? `${name}/` : name;
  }

  /** Returns `git` with a throwaway index, which holds a tree and these entries over it. */
  async temporaryIndex(git: Git, tree: string | undefined, entries: Iterable<[string, TreeEntry]> = []): Promise<Git> {
    const file = this.file(git === this.own ? 'own-index' : 'spare-index');
    for (const stale of [file, `${file}.lock`]) rmSync(stale, { force: true });
    const temporary = git.with({ GIT_INDEX_FILE: file });
    if (tree) await temporary.run(['read-tree', '--no-sparse-checkout', tree]);
    const all = [...entries];
    const zeros = '0'.repeat((tree ?? all.find(([, { id }]) => id)?.[1].id ?? '').length);
    const lines = all.map(([path, { mode, id }]) => `${mode} ${mode === ABSENT ? zeros : id}\t${path}`);
    if (zeros && lines.length > 0) await temporary.run(['update-index', '-z', '--index-info'], nulEnded(lines));
    return temporary;
  }

  async treeWith(tree: string | undefined, entries: Iterable<[string, TreeEntry]>): Promise<string> {
    return (await this.temporaryIndex(this.own, tree, entries)).run(['write-tree', '--missing-ok']);
  }

  /** Makes two trees that hold only these files, before and after their change. */
  async treesOf(files: FileChange[]): Promise<{ from: string; to: string }> {
    const treeOf = (side: 'from' | 'to'): Promise<string> => this.treeWith(undefined, entriesOf(files, side));
    return { from: await treeOf('from'), to: await treeOf('to') };
  }

  /** Writes these files, byte for byte, below an existing folder. */
  async writeOut(folder: string, entries: [string, TreeEntry][]): Promise<void> {
    const temporary = await this.temporaryIndex(this.own, undefined, entries);
    await temporary.with({ GIT_WORK_TREE: folder }, folder).run(['checkout-index', '--all']);
  }

  /** Runs a job with an empty folder, which is removed afterwards. */
  async withTemporaryFolder<Result>(job: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = this.file('scratch');
    await rm(folder, { recursive: true, force: true });
    mkdirSync(folder, { mode: 0o700 });
    return job(folder).finally(() => rm(folder, { recursive: true, force: true }));
  }
}

export interface LineCount {
  path: string;
  was?: string;
  added: number;
  removed: number;
}

const DIFF = ['diff-tree', '-r', '-z', '--ignore-submodules=none'];
const COPIED_SETTINGS = String.raw`^core\.(excludesfile|ignorecase|precomposeunicode)$`;
const CONFIG = `[core]
repositoryFormatVersion = 1
fileMode = true
symlinks = true
trustCtime = true
checkStat = default
sparseCheckout = false
`;
