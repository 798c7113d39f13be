import { dirname, join, resolve } from 'node:path';
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
} from 'yaml';
import type { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';
import { LONGEST_REFUSAL, truncateMiddle } from '../base/truncate.ts';
import { MAX_YAML_VALUES, TOO_MANY_VALUES, yamlLimitProblem } from '../base/yaml-limits.ts';
import { readConfigText } from './read-text.ts';

export type KeyPath = readonly PropertyKey[];

const MAX_SHOWN_PROBLEMS = 10;
/** Checking stops after this many problems, as more would only take time. */
const MAX_PROBLEMS = 100;
const MAX_PROBLEM_LENGTH = 500;
const MAX_ALIASES = 1000;

const FENCE_HINT = 'The file starts with ```, as when it is copied from a page or a chat. Remove those lines.';
const KEY_HINT = 'A key cannot be a list or a map. Put quotes around a value that starts with "{" or "[".';

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
  MULTIPLE_DOCS: 'A second "---" starts another document. Remove it.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around a value that holds ": ".',
  TAG_RESOLVE_FAILED: 'Put quotes around a value that starts with "!".',
};

/** A YAML file that knows the line of each key, and collects its problems so that one error lists them all. */
export class YamlFile {
  readonly file: string;
  /** Called with each other file or folder that the result depends on, before it is read. */
  readonly onRead: (path: string) => void;
  readonly #userHome: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #texts = new Map<string, string | undefined>();
  readonly #problems: { line: number; text: string }[] = [];

  constructor(text: string, file: string, userHome: string, onRead: (path: string) => void = () => {}) {
    this.file = file;
    this.onRead = onRead;
    this.#userHome = userHome;
    // The parser does not end a line at a lone CR, so a first comment would swallow the whole file.
    const lines = text.replace(/\r\n?/g, '\n');
    const excess = yamlLimitProblem(lines);
    if (excess) throw new SetupError(`${file}:${lines.slice(0, excess.offset).split('\n').length}: ${excess.why}`);
    // The parser's own check of keys takes quadratic time, and cannot tell two long ids apart.
    this.#document = parseDocument(lines, {
      lineCounter: this.#lines,
      prettyErrors: false,
      merge: true,
      uniqueKeys: false,
    });
    // Later syntax errors mostly follow from the first.
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    const fence = /^\s*```/.test(lines);
    // A no-break space looks like a space, but to YAML it is a letter.
    const noBreakSpace = /^[ -]*(?:\w+: *)?\u00a0/m.exec(lines);
    if (fence) this.#add(0, FENCE_HINT);
    else if (noBreakSpace)
      this.#add(noBreakSpace.index, 'This line has a no-break space, as in text from a web page. Retype its spaces.');
    else if (fault) this.#add(fault.pos[0], SYNTAX_HINTS[fault.code] ?? `This is not valid YAML: ${fault.message}.`);
    this.throwIfInvalid();
    this.#walk();
    this.throwIfInvalid();
  }

  read<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#data());
    if (result.success) return result.data;
    for (const issue of result.error.issues.flatMap(withinSection)) {
      const unknownKey = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
      this.report([...issue.path, ...unknownKey], issue.message);
    }
    throw this.#error();
  }

  /** Makes a path from the file absolute. */
  resolve(path: string): string {
    return /^~(?:\/|$)/.test(path) ? join(this.#userHome, path.slice(1)) : resolve(dirname(this.file), path);
  }

  /** The text of a file that this one names, read once however often it is named. */
  textOf(file: string): string | undefined {
    if (!this.#texts.has(file)) {
      this.onRead(file);
      this.#texts.set(file, readConfigText(file)?.replaceAll('\r\n', '\n').trim());
    }
    return this.#texts.get(file);
  }

  /** Records a problem. `predicate` completes a sentence that starts with the key. Throws once there are too many. */
  report(path: KeyPath, predicate: string): void {
    const keys = path.filter((key) => typeof key === 'string').join('.') || 'The file';
    const last = path.at(-1);
    this.#add(this.#offsetOf(path), `${keys}${typeof last === 'number' ? ` (item ${last + 1})` : ''} ${predicate}`);
  }

  throwIfInvalid(): void {
    if (this.#problems.length > 0) throw this.#error();
  }

  #data(): unknown {
    try {
      return this.#document.toJS({ maxAliasCount: -1 }) ?? {};
    } catch (error) {
      throw new SetupError(`${this.file}: ${truncateMiddle(messageOf(error), MAX_PROBLEM_LENGTH)}.`);
    }
  }

  /** Keeps each value as it is spelt, finds repeated keys, and refuses a file that its aliases or keys would blow up. */
  #walk(): void {
    const sizes = new Map<string, number>();
    const anchored = new Map<string, Node>();
    let values = 0;
    let aliases = 0;
    const refuse = (node: Node, why: string): never => {
      this.#add(node.range?.[0] ?? 0, why);
      throw this.#error();
    };
    const visit = (node: unknown): void => {
      if (isPair(node)) {
        const { key, value } = node;
        const isComplex = isAlias(key) ? isCollection(anchored.get(key.source)) : isCollection(key);
        if (isComplex && isNode(key)) refuse(key, KEY_HINT);
        [key, value].forEach(visit);
      }
      if (!isNode(node)) return;
      if (node.anchor) anchored.set(node.anchor, node);
      const before = values++;
      // An alias inside its own anchor has no end.
      if (node.anchor) sizes.set(node.anchor, Number.POSITIVE_INFINITY);
      if (isAlias(node)) {
        if (++aliases > MAX_ALIASES) refuse(node, `The file has more than the limit of ${MAX_ALIASES} aliases.`);
        values +=
          sizes.get(node.source) ??
          refuse(node, 'No anchor has this name. Put quotes around a value that starts with "*".');
      } else if (isScalar(node)) {
        // A long id, 007 and 1.10 would all come back from a number spelt differently.
        const converted = typeof node.value === 'number' || typeof node.value === 'boolean';
        if (converted && String(node.value) !== node.source) node.value = node.source;
        const { source = '' } = node;
        // Text with commas may be read as a list.
        values += source.length / 100 + source.split(',').length - 1;
      } else if (isCollection(node)) node.items.forEach(visit);
      if (isMap(node)) this.#checkKeys(node.items.map(({ key }) => key));
      if (node.anchor) sizes.set(node.anchor, values - before);
      if (values > MAX_YAML_VALUES) refuse(node, TOO_MANY_VALUES);
    };
    visit(this.#document.contents);
  }

  #checkKeys(keys: unknown[]): void {
    const seen = new Set<unknown>();
    for (const key of keys.filter(isScalar)) {
      if (seen.has(key.source)) this.#add(key.range?.[0] ?? 0, 'This key is already set above. Keep one of the two.');
      if (key.source !== '<<') seen.add(key.source);
    }
  }

  #add(offset: number, text: string): void {
    this.#problems.push({
      line: Math.max(1, this.#lines.linePos(offset).line),
      text: truncateMiddle(text, MAX_PROBLEM_LENGTH),
    });
    if (this.#problems.length === MAX_PROBLEMS) throw this.#error();
  }

  #error(): SetupError {
    const lines = this.#problems
      .toSorted((a, b) => a.line - b.line)
      .map(({ line, text }) => `${this.file}:${line}: ${text}`);
    let length = 0;
    const shown = lines
      .slice(0, MAX_SHOWN_PROBLEMS)
      .filter((line, index) => (length += line.length + 1) < LONGEST_REFUSAL - 50 || index === 0);
    const left = lines.length - shown.length;
    const more = left > 0 ? [`… and ${lines.length >= MAX_PROBLEMS ? 'at least ' : ''}${left} more.`] : [];
    return new SetupError([...shown, ...more].join('\n'));
  }

  /** Where the deepest part of the path that the file spells out begins. */
  #offsetOf(path: KeyPath): number {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const start = pair?.key ?? node;
      if (isNode(start) && start.range) offset = start.range[0];
    }
    return offset;
  }
}

/** Unwraps a union's error. Where a key takes a word or a section, and has a section, the mistakes are that section's. */
function withinSection(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const inner = issue.code === 'invalid_union' ? (issue.errors.at(-1) ?? []) : [];
  const isSection = inner.some(({ code, path }) => code === 'unrecognized_keys' || path.length > 0);
  return isSection ? inner.map((each) => ({ ...each, path: [...issue.path, ...each.path] })) : [issue];
}
