import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { z } from 'zod';
import { type Changes, PATHS_LISTED } from '../../router/workspace.ts';
import { isInside } from '../files.ts';
import { bytesOf, Git, gitVariables, nulEnded, textOf } from './git.ts';
import { type Candidate, heaviest, isOmitted, isTooMuch, sift } from './limits.ts';
import { type Repository, readJson, writeJson } from './record.ts';
import { sharedGit } from './repository.ts';

export interface Place {
  room: string;
  /** Real paths: the Roomful home, the room's own git folder in it, and the top of the files. */
  home: string;
  store: string;
  top: string;
  /** Git's folder for the checkout at `top`. */
  gitDir: string;
  repository: Repository;
  /** The part of the checkout that versions cover: empty, or with a slash at its end. */
  scope: string;
  env: NodeJS.ProcessEnv;
}

export interface Look {
  version: string;
  /** The files and folders that it does not hold as they are. */
  omitted: string[];
}

/** A file in a tree. One that is not there has the mode `ABSENT`. */
export interface Entry {
  mode: string;
  id: string;
}
export const ABSENT = '000000';

export interface Difference {
  path: string;
  from: Entry;
  to: Entry;
}

/**
 * A room's files as git trees. They are made in a private repository that shares only the user's objects, so none of
 * the user's hooks, filters or line-ending rules apply, and a tree holds the very bytes that were on disk.
 */
export class Versions {
  readonly place: Place;
  /** The private repository. */
  readonly own: Git;
  /** The user's repository, with the room's checkout. */
  readonly checkout: Git;
  readonly shared: Git;
  readonly refs: string;

  constructor(place: Place) {
    const { room, store, top, gitDir, repository, env } = place;
    const variables = { ...gitVariables(env), GIT_WORK_TREE: top };
    const objects = join(repository.commonDir, 'objects');
    this.place = place;
    this.own = new Git(top, { ...variables, GIT_DIR: join(store, 'private'), GIT_OBJECT_DIRECTORY: objects });
    this.checkout = new Git(top, { ...variables, GIT_DIR: gitDir });
    this.shared = sharedGit(repository, env);
    this.refs = `refs/roomful/${room}`;
  }

  /** Records the files as they are now. While nothing changes, this is one git process. */
  async take(): Promise<Look> {
    const { top, gitDir } = this.place;
    const [last, lastFile] = [await this.open(), this.#file('private/last.json')];
    const list = (): Promise<string[]> => this.#files(this.own, '--others', '--modified', '--exclude-standard');
    let listed = await list();
    const index = statSync(join(gitDir, 'index'), { throwIfNoEntry: false });
    const stamp = `${index?.mtimeMs} ${index?.size}`;
    if (last && last.stamp === stamp && listed.length === 0 && last.forced.length === 0) {
      return { version: last.version, omitted: [] };
    }
    // If this is cut off, the index is ahead of `version`.
    if (last) writeJson(lastFile, { ...last, stamp: '' });

    let forced = last?.forced ?? [];
    if (last?.stamp !== stamp || listed.some((path) => posix.basename(path) === '.gitignore')) {
      forced = await this.#followIgnoreRules();
      if (last) listed = await list();
    }
    const sifted = sift(top, new Set([...listed, ...forced]));
    const taken = await this.#withinLimits(sifted.taken, sifted.omitted);
    const paths = (there: boolean): string[] => taken.flatMap(({ path, stats }) => (!!stats === there ? [path] : []));
    await this.#drop(paths(false));
    // `--refresh` notes files that were only touched, which would otherwise be read again at every look.
    const add = ['update-index', '-q', '--refresh', '--add', '--remove', '--replace', '-z', '--stdin'];
    if (paths(true).length > 0) await this.own.run(add, nulEnded(paths(true)));
    const version = await this.own.run(['write-tree']);

    if (version !== last?.version) await this.keep({ [`seen/${version}`]: version });
    this.#note(version, last?.version, taken, sifted.omitted);
    writeJson(lastFile, { version, stamp, forced });
    return { version, omitted: sifted.omitted };
  }

  /** What a tree cannot hold: the paths left out of it, and permissions other than the usual ones. */
  notesOn(version: string): z.infer<typeof notes> {
    return readJson(this.#file(`notes/${version}.json`), notes) ?? { omitted: [], modes: [] };
  }

  async changes(from: string, to: string): Promise<Changes | undefined> {
    if (from === to) return undefined;
    const lines = await this.own.list(['diff-tree', '-r', '-z', '--numstat', '--no-renames', from, to, '--']);
    const rows = lines.map((line) => line.split('\t'));
    const sum = (column: number): number => rows.reduce((all, row) => all + (Number(row[column]) || 0), 0);
    const paths = rows.slice(0, PATHS_LISTED).map((row) => this.nameOf(row.slice(2).join('\t')));
    return rows.length > 0 ? { files: rows.length, added: sum(0), removed: sum(1), paths } : undefined;
  }

  /** Takes pairs of trees, and lists their differences in that order. Submodules are not files. */
  async differences(...pairs: [string, string][]): Promise<Difference[]> {
    const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
    const raw = await this.own.run(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules', '--stdin'], input);
    return Array.from(raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g), (match) => {
      const [, fromMode = '', toMode = '', fromId = '', toId = '', path = ''] = match;
      return { path, from: { mode: fromMode, id: fromId }, to: { mode: toMode, id: toId } };
    });
  }

  /** The tree with each of these paths as it was before. */
  async reverted(tree: string, differences: Difference[]): Promise<string> {
    const git = await this.spareIndex(this.own, tree);
    const entries = differences.map(({ path, from }) => `${from.mode} ${from.id}\t${path}`);
    await git.run(['update-index', '-z', '--index-info'], nulEnded(entries));
    return git.run(['write-tree']);
  }

  /** The same repository with a throwaway index that holds this tree. */
  async spareIndex(git: Git, tree: string): Promise<Git> {
    const file = this.#file('spare-index');
    for (const stale of [file, `${file}.lock`]) rmSync(stale, { force: true });
    const spare = git.with({ GIT_INDEX_FILE: file });
    await spare.run(['read-tree', tree]);
    return spare;
  }

  /** Sets refs under the room's own, or deletes those with no value. They name trees, so `git log --all` shows none. */
  async keep(refs: Record<string, string | undefined>): Promise<void> {
    const lines = Object.entries(refs).map(([name, id]) => {
      // Only this room writes here, one call at a time, so a lock is left from a crash.
      rmSync(join(this.place.repository.commonDir, this.refs, `${name}.lock`), { force: true });
      return id ? `update ${this.refs}/${name} ${id}\n` : `delete ${this.refs}/${name}\n`;
    });
    if (lines.length > 0) await this.shared.run(['update-ref', '--no-deref', '--stdin'], lines.join(''));
  }

  async kept(): Promise<Map<string, string>> {
    const lines = await this.shared.run(['for-each-ref', '--format=%(refname:lstrip=3) %(objectname)', this.refs]);
    return new Map(Array.from(lines.matchAll(/^(\S+) (\w+)$/gm), ([, name = '', id = '']) => [name, id]));
  }

  /** A path as people see it, from the room's folder. */
  nameOf(path: string): string {
    const name = posix.relative(`/${this.place.repository.prefix}`, `/${textOf(path)}`) || '.';
    return path.endsWith('/') ? `${name}/` : name;
  }

  /** Makes the next version start from an empty index. */
  reset(): void {
    rmSync(this.#file('private'), { recursive: true, force: true });
  }

  /** Makes the private repository if need be, and gives what the last look found. */
  async open(): Promise<z.infer<typeof lastLook> | undefined> {
    const folder = this.#file('private');
    rmSync(join(folder, 'index.lock'), { force: true });
    const last = readJson(join(folder, 'last.json'), lastLook);
    if (last && existsSync(join(folder, 'index'))) return last;
    const format = await this.shared.run(['rev-parse', '--show-object-format']);
    const copied = (await this.checkout.ask(['config', '-z', '--get-regexp', COPIED_SETTINGS])) ?? '';
    const settings = Array.from(copied.matchAll(/core\.(\w+)\n([^\0]*)/g), ([, key, value = '']) => {
      return `${key} = ${JSON.stringify(textOf(value))}\n`;
    });
    this.reset();
    for (const name of ['refs', 'info']) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/none\n');
    writeFileSync(
      join(folder, 'config'),
      `${PRIVATE_CONFIG}${settings.join('')}[extensions]\nobjectFormat = ${format}\n`,
    );
    // This file outranks every .gitattributes. `!diff` keeps one from hiding a change as binary.
    writeFileSync(join(folder, 'info/attributes'), '* -text !eol !filter -ident !working-tree-encoding !diff\n');
    symlinkSync(join(this.place.repository.commonDir, 'info/exclude'), join(folder, 'info/exclude'));
    return undefined;
  }

  async #files(git: Git, ...which: string[]): Promise<string[]> {
    const { top, home, scope } = this.place;
    const hidden = isInside(top, home) ? `${relative(top, home)}/` : undefined;
    const skip = hidden ? [`--exclude=/${hidden.replace(/[\\*?[ ]/g, String.raw`\$&`)}`] : [];
    const paths = await git.list(['ls-files', '-z', ...which, ...skip, '--', scope || '.']);
    return hidden ? paths.filter((path) => !path.startsWith(bytesOf(hidden))) : paths;
  }

  /** Drops files that have come to be ignored, and gives the ignored ones that count because git tracks them. */
  async #followIgnoreRules(): Promise<string[]> {
    const ignoredIn = (git: Git): Promise<string[]> => this.#files(git, '--cached', '--ignored', '--exclude-standard');
    const [forced, held] = await Promise.all([ignoredIn(this.checkout), ignoredIn(this.own)]);
    const tracked = new Set(forced);
    await this.#drop(held.filter((path) => !tracked.has(path)));
    return forced;
  }

  async #drop(paths: string[]): Promise<void> {
    if (paths.length > 0) await this.own.run(['update-index', '--force-remove', '-z', '--stdin'], nulEnded(paths));
  }

  async #withinLimits(files: Candidate[], omitted: string[]): Promise<Candidate[]> {
    if (!isTooMuch(files)) return files;
    const known = new Set([...(await this.#files(this.checkout)), ...(await this.#files(this.own))]);
    const heavy = new Set(heaviest(files.filter(({ path }) => !known.has(path))));
    omitted.push(...heavy);
    return files.filter(({ path }) => known.has(path) || !isOmitted(heavy, path));
  }

  #note(version: string, previous: string | undefined, taken: Candidate[], omitted: string[]): void {
    const modes = new Map(previous ? this.notesOn(previous).modes : []);
    for (const { path, stats } of taken) {
      if (stats?.isFile() && !USUAL_MODES.includes(stats.mode & 0o777)) modes.set(path, stats.mode & 0o777);
      else modes.delete(path);
    }
    if (modes.size + omitted.length === 0) return;
    const all = new Set([...this.notesOn(version).omitted, ...omitted]);
    writeJson(this.#file(`notes/${version}.json`), { omitted: [...all], modes: [...modes] });
  }

  #file(name: string): string {
    return join(this.place.store, name);
  }
}

/** A version comes from a room's log, and goes on a command line. */
export function checkedVersion(version: string): string {
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(version)) throw new Error(`"${version}" is not a git id.`);
  return version;
}

const lastLook = z.object({ version: z.string(), stamp: z.string(), forced: z.array(z.string()) });
const notes = z.object({ omitted: z.array(z.string()), modes: z.array(z.tuple([z.string(), z.number()])) });
const USUAL_MODES = [0o644, 0o664, 0o755, 0o775];
const COPIED_SETTINGS = String.raw`^core\.(excludesfile|ignorecase|precomposeunicode|sharedrepository)$`;
const PRIVATE_CONFIG = `[core]
repositoryFormatVersion = 1
fileMode = true
symlinks = true
ignoreStat = false
sparseCheckout = false
`;
