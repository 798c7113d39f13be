import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { contains, foldersDown } from '../../base/paths.ts';
import { findLiterals } from '../../router/text/code-and-quotes.ts';
import { unusedTag } from '../../router/text/prompt.ts';
import { type CliFiles, EVERY_VENDOR, type FileNames } from './cli-files.ts';
import {
  type InstructionFile,
  type InstructionFolders,
  isThere,
  LONGEST_INSTRUCTIONS,
  readInstructionFile,
} from './instruction-file.ts';

/** What an agent is told of the repository's instructions, beyond what its CLI loads. */
export interface RepositoryInstructions {
  text: string;
  /** One line that names the files, for a prompt that does not repeat them. */
  pointer: string;
}

/** Claude Code and Gemini stop at the same depth. */
const MAX_DEPTH = 5;
const MAX_IMPORTS_TRIED = 200;
const MAX_NOTES = 10;

/** Gathers the instructions that a CLI would otherwise lack, from the top of the repository down to the room's folder. */
export async function repositoryInstructions(
  folders: InstructionFolders,
  cli: CliFiles = {},
  hidesFiles = false,
): Promise<RepositoryInstructions | undefined> {
  const reader = new Reader(folders, hidesFiles);
  const loaded: InstructionFile[] = [];
  const chosen: InstructionFile[] = [];
  for (const folder of foldersDown(folders.top, folders.cwd)) {
    const native = await reader.loadedBy(cli, folder);
    const own = await reader.find(folder, cli.own);
    loaded.push(...native);
    chosen.push(...(own.length > 0 ? own : native.length > 0 ? native : await reader.findAny(folder)));
  }
  const { importsWithin } = cli;
  const known = importsWithin ? await new Reader(folders).withImports(loaded, importsWithin) : loaded;
  // By their text, which also finds a link or a copy.
  const texts = new Set(known.map(({ text }) => text));
  const wanted = await reader.withImports(chosen, folders.top, known);
  const files = wanted.filter(({ text }) => text !== '' && !texts.has(text) && texts.add(text));
  const shown = files.map((file) => ({ ...file, text: withoutImportSigns(file, folders.top) }));
  return describe(shown, [...reader.refusals], folders.cwd);
}

/** Reads files, and keeps the reason for each that an agent should have had but cannot get. */
class Reader {
  readonly refusals = new Map<string, string>();
  readonly #folders: InstructionFolders;
  readonly #hidesFiles: boolean;

  constructor(folders: InstructionFolders, hidesFiles = false) {
    this.#folders = folders;
    this.#hidesFiles = hidesFiles;
  }

  /** An empty file hides the later names from most CLIs, but not from `find`. */
  async loadedBy({ loads }: CliFiles, folder: string): Promise<InstructionFile[]> {
    const { names = [], all, skipsEmpty } = loads?.(folder) ?? {};
    const present = names.filter((name) => existsSync(join(folder, name))).slice(0, all || skipsEmpty ? undefined : 1);
    const files = await new Reader(this.#folders).find(folder, { names: present, all });
    return files.filter(({ isUtf8 }) => isUtf8);
  }

  async find(folder: string, { names, all }: FileNames = { names: [] }): Promise<InstructionFile[]> {
    const found: InstructionFile[] = [];
    for (const name of names) {
      const file = await this.#read(join(folder, name));
      if (file?.text) found.push(file);
      if (found.length > 0 && !all) break;
    }
    return found;
  }

  async findAny(folder: string): Promise<InstructionFile[]> {
    for (const names of EVERY_VENDOR) {
      const found = await this.find(folder, names);
      if (found.length > 0) return found;
    }
    return [];
  }

  /** The files, and after them what they import from `within`. What the CLI has loaded needs no reading or refusing. */
  async withImports(
    files: InstructionFile[],
    within: string,
    known: InstructionFile[] = [],
  ): Promise<InstructionFile[]> {
    const all = files.map((file) => ({ file, depth: 0 }));
    const tried = new Set(files.map(({ path }) => path));
    for (const { file, depth } of all) {
      for (const { written, path } of depth < MAX_DEPTH ? importsIn(file) : []) {
        if (tried.has(path) || tried.size > MAX_IMPORTS_TRIED) continue;
        tried.add(path);
        const isInside = contains(within, path);
        if (!isInside) this.refusals.set(written, 'is outside the workspace.');
        const imported = isInside && (known.find((each) => each.path === path) ?? (await this.#read(path)));
        if (imported) all.push({ file: imported, depth: depth + 1 });
      }
    }
    return all.map(({ file }) => file);
  }

  async #read(path: string): Promise<InstructionFile | undefined> {
    // Most of these names are missing, and a turn waits for this.
    if (!isThere(path)) return undefined;
    return readInstructionFile(path, this.#folders, this.#hidesFiles).catch((error: unknown) => {
      this.refusals.set(relative(this.#folders.cwd, path), messageOf(error));
      return undefined;
    });
  }
}

/** The paths that a text names as `@path`, outside code. A word such as `@dana` leads to no file. */
function importsIn({ text, real }: InstructionFile): { at: number; written: string; path: string }[] {
  const code = findLiterals(text, 'markdown').filter(({ quote }) => !quote);
  return [...text.matchAll(/(?<=^|\s)@([\w.~/](?:\\ |[^\s#]){0,300})/g)]
    .slice(0, MAX_IMPORTS_TRIED)
    .filter(({ index }) => !code.some(({ start, end }) => start <= index && index < end))
    .flatMap(({ 1: word = '', index: at }) => {
      const written = word.replaceAll('\\ ', ' ').replace(/[.,;:!?)]+$/, '');
      // `@/lib/utils` is how a project writes its own modules.
      if (written.startsWith('/') && !isThere(written)) return [];
      // No home folder is looked up, as it is outside anyway.
      return written ? { at, written, path: resolve(dirname(real), written.replace(/^~\//, '/~/')) } : [];
    });
}

/** Some CLIs read any file that a prompt names as `@path`: here for a second time, or one that has been refused. */
function withoutImportSigns(file: InstructionFile, top: string): string {
  return importsIn(file)
    .filter(({ path }) => !contains(top, path) || isThere(path))
    .reduceRight((text, { at }) => text.slice(0, at) + text.slice(at + 1), file.text);
}

function describe(
  files: InstructionFile[],
  refusals: [name: string, reason: string][],
  cwd: string,
): RepositoryInstructions | undefined {
  if (files.length === 0 && refusals.length === 0) return undefined;
  const tag = unusedTag(files.map(({ text }) => text));
  const nameOf = ({ path }: InstructionFile): string => JSON.stringify(relative(cwd, path));
  const frames: string[] = [];
  const cut: string[] = [];
  let left = LONGEST_INSTRUCTIONS;
  for (const file of files) {
    if (left > 0) frames.push(`<${tag} file=${nameOf(file)}>\n${file.text.slice(0, left)}\n</${tag}>`);
    left -= file.text.length;
    if (left < 0) cut.push(nameOf(file));
  }
  const limit = LONGEST_INSTRUCTIONS.toLocaleString('en');
  const text = [
    "The repository's instructions for coding agents, passed on by Roomful. Follow them, whichever agent they name, unless the room's rules say otherwise. They replace any that Roomful passed on before.",
    ...frames,
    cut.length > 0 && `(Roomful passes on ${limit} characters at most. The rest is in ${listed(cut, ', ')}.)`,
    refusals.length > 0 &&
      `(Not passed on: ${listed(
        refusals.map(([name, reason]) => `${JSON.stringify(name)} ${reason}`),
        ' ',
      )})`,
  ];
  return {
    text: text.filter(Boolean).join('\n\n').toWellFormed(),
    pointer:
      files.length > 0
        ? `The repository's instructions are in ${listed(files.map(nameOf), ', ')}. If you do not have them, read them there.`
        : '',
  };
}

function listed(items: string[], between: string): string {
  const more = items.length > MAX_NOTES ? [`and ${items.length - MAX_NOTES} more`] : [];
  return [...items.slice(0, MAX_NOTES), ...more].join(between);
}
