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
  parseDocument,
} from 'yaml';
import type { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';

export type KeyPath = readonly PropertyKey[];

const MOST_PROBLEMS = 10;
const MOST_VALUES = 20_000;
const MOST_ALIASES = 1000;

const FENCE_HINT = 'The file starts with ```, as when it is copied from a page or a chat. Remove those lines.';

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
  RESOURCE_EXHAUSTION: 'This is nested too deeply.',
  MULTIPLE_DOCS: 'A second "---" starts another document. Remove it.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around a value that holds ": ".',
  TAG_RESOLVE_FAILED: 'Put quotes around a value that starts with "!".',
};

/** A YAML file that knows the line of each key, and gathers what is wrong so that one message can tell it all. */
export class Source {
  readonly file: string;
  /** Is told of each other file or folder that the result depends on, before it is read. */
  readonly reading: (path: string) => void;
  readonly #userHome: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #problems: { line: number; text: string }[] = [];

  constructor(text: string, file: string, userHome: string, reading: (path: string) => void = () => {}) {
    this.file = file;
    this.reading = reading;
    this.#userHome = userHome;
    // The parser does not end a line at a lone CR, so a first comment would swallow the whole file.
    const lines = text.replace(/\r\n?/g, '\n');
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
    // It looks like a space, and to YAML it is a letter.
    const hardSpace = /^[ -]*(?:\w+: *)?\u00a0/m.exec(lines);
    if (fence) this.#add(0, FENCE_HINT);
    else if (hardSpace)
      this.#add(hardSpace.index, 'This line has a no-break space, as in text from a web page. Retype its spaces.');
    else if (fault) this.#add(fault.pos[0], SYNTAX_HINTS[fault.code] ?? `This is not valid YAML: ${fault.message}.`);
    this.check();
    this.#walk();
    this.check();
  }

  read<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#data());
    if (result.success) return result.data;
    for (const issue of result.error.issues.flatMap(withinSection)) {
      this.report(
        issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path,
        issue.message,
      );
    }
    throw this.#error();
  }

  /** Makes a path from the file absolute. */
  resolve(path: string): string {
    return /^~(?:\/|$)/.test(path) ? join(this.#userHome, path.slice(1)) : resolve(dirname(this.file), path);
  }

  /** `predicate` completes a sentence that starts with the key. */
  report(path: KeyPath, predicate: string): void {
    const keys = path.filter((key) => typeof key === 'string').join('.') || 'The file';
    const last = path.at(-1);
    this.#add(this.#offsetOf(path), `${keys}${typeof last === 'number' ? ` (item ${last + 1})` : ''} ${predicate}`);
  }

  /** Throws if anything has been reported. */
  check(): void {
    if (this.#problems.length > 0) throw this.#error();
  }

  #data(): unknown {
    try {
      return this.#document.toJS({ maxAliasCount: -1 }) ?? {};
    } catch (error) {
      throw new SetupError(`${this.file}: ${messageOf(error)}.`);
    }
  }

  /** Keeps each value as it is spelt, finds repeated keys, and refuses a file that its aliases would blow up. */
  #walk(): void {
    const sizes = new Map<string, number>();
    let values = 0;
    let aliases = 0;
    const step = (node: unknown): void => {
      if (isPair(node)) [node.key, node.value].forEach(step);
      if (!isNode(node)) return;
      const refuse = (why: string): never => {
        this.#add(node.range?.[0] ?? 0, why);
        throw this.#error();
      };
      const before = values++;
      // An alias inside its own anchor has no end.
      if (node.anchor) sizes.set(node.anchor, Number.POSITIVE_INFINITY);
      if (isAlias(node)) {
        if (++aliases > MOST_ALIASES) refuse(`The file has more than the limit of ${MOST_ALIASES} aliases.`);
        values +=
          sizes.get(node.source) ?? refuse('No anchor has this name. Put quotes around a value that starts with "*".');
      } else if (isScalar(node)) {
        // A long id, 007 and 1.10 would all come back from a number spelt differently.
        const converted = typeof node.value === 'number' || typeof node.value === 'boolean';
        if (converted && String(node.value) !== node.source) node.value = node.source;
        values += (node.source?.length ?? 0) / 100;
      } else if (isCollection(node)) node.items.forEach(step);
      if (isMap(node)) this.#checkKeys(node.items.map(({ key }) => key));
      if (node.anchor) sizes.set(node.anchor, values - before);
      if (values > MOST_VALUES) {
        refuse(
          `The file passes the limit of ${MOST_VALUES} keys and values here. An alias counts as all that it repeats.`,
        );
      }
    };
    step(this.#document.contents);
  }

  #checkKeys(keys: unknown[]): void {
    const seen = new Set<unknown>();
    for (const key of keys.filter(isScalar)) {
      if (seen.has(key.source)) this.#add(key.range?.[0] ?? 0, 'This key is already set above. Keep one of the two.');
      if (key.source !== '<<') seen.add(key.source);
    }
  }

  #add(offset: number, text: string): void {
    this.#problems.push({ line: Math.max(1, this.#lines.linePos(offset).line), text });
  }

  #error(): SetupError {
    const lines = this.#problems
      .toSorted((a, b) => a.line - b.line)
      .map(({ line, text }) => `${this.file}:${line}: ${text}`);
    const more = lines.length > MOST_PROBLEMS ? [`… and ${lines.length - MOST_PROBLEMS} more.`] : [];
    return new SetupError([...lines.slice(0, MOST_PROBLEMS), ...more].join('\n'));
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

/** Where a key takes a word or a section, and has a section, the mistakes are that section's own. */
function withinSection(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  const inner = issue.code === 'invalid_union' ? (issue.errors.at(-1) ?? []) : [];
  const isSection = inner.some(({ code, path }) => code === 'unrecognized_keys' || path.length > 0);
  return isSection ? inner.map((each) => ({ ...each, path: [...issue.path, ...each.path] })) : [issue];
}
