import { dirname, join, resolve } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { messageOf, SetupError } from '../base/errors.ts';

export type KeyPath = readonly PropertyKey[];

const MOST_PROBLEMS = 10;

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
  DUPLICATE_KEY: 'This key is already set above. Keep one of the two.',
  MULTIPLE_DOCS: 'A second "---" starts another document. Remove it.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around a value that holds ": ".',
  TAG_RESOLVE_FAILED: 'Put quotes around a value that starts with "!".',
};

/** A YAML file that knows the line of each key, and gathers what is wrong so that one message can tell it all. */
export class Source {
  readonly file: string;
  readonly #userHome: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #problems: { line: number; text: string }[] = [];

  constructor(text: string, file: string, userHome: string) {
    this.file = file;
    this.#userHome = userHome;
    // The parser does not end a line at a lone CR, so a first comment would swallow the whole file.
    const lines = text.replace(/\r\n?/g, '\n');
    this.#document = parseDocument(lines, { lineCounter: this.#lines, prettyErrors: false, merge: true });
    // Later syntax errors mostly follow from the first.
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    if (fault) this.#add(fault.pos[0], SYNTAX_HINTS[fault.code] ?? `This is not valid YAML: ${fault.message}.`);
    // It looks like a space, and to YAML it is a letter.
    const hardSpace = /^[ -]*(?:\w+: *)?\u00a0/m.exec(lines);
    if (hardSpace)
      this.#add(hardSpace.index, 'This line has a no-break space, as in text from a web page. Retype its spaces.');
    this.check();
    visit(this.#document, {
      // A long id, 007 and 1.10 would all come back from a number spelt differently.
      Scalar(_, node) {
        const converted = typeof node.value === 'number' || typeof node.value === 'boolean';
        if (converted && String(node.value) !== node.source) node.value = node.source;
      },
    });
  }

  read<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.#data());
    if (result.success) return result.data;
    for (const issue of result.error.issues) {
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
    const keys = path.filter((key) => typeof key === 'string').join('.') || 'The config';
    const last = path.at(-1);
    this.#add(this.#offsetOf(path), `${keys}${typeof last === 'number' ? ` (item ${last + 1})` : ''} ${predicate}`);
  }

  /** Throws if anything has been reported. */
  check(): void {
    if (this.#problems.length > 0) throw this.#error();
  }

  #data(): unknown {
    try {
      return this.#document.toJS() ?? {};
    } catch (error) {
      throw new SetupError(`${this.file}: ${messageOf(error)}. Put quotes around a value that starts with "*".`);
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
