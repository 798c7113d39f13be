import type { Readable, Writable } from 'node:stream';
import * as clack from '@clack/prompts';
import { escapeTerminal } from '../../../base/terminal.ts';
import { INTERRUPTED } from '../../signals.ts';

export interface PromptStreams {
  input: Readable & { isTTY?: boolean };
  output: Writable;
}

export class Cancelled extends Error {
  override name = 'Cancelled';
}

export interface PromptChoice {
  value: string;
  label: string;
  hint?: string;
}

const EDGES = { intro: clack.intro, outro: clack.outro, cancel: clack.cancel };

/** The questions and messages of `init`. Each question throws `Cancelled` on Ctrl-C. */
export class Prompts {
  /** False with `--yes`, when no question may be asked. */
  readonly interactive: boolean;
  readonly #io: PromptStreams;

  constructor(io: PromptStreams, interactive: boolean) {
    this.#io = io;
    this.interactive = interactive;
  }

  say(kind: 'info' | 'success' | 'warn' | 'error', ...lines: string[]): void {
    clack.log[kind](escapeTerminal(lines.join('\n')), this.#io);
  }

  frame(edge: keyof typeof EDGES, text: string): void {
    EDGES[edge](escapeTerminal(text), this.#io);
  }

  /** Prints a link on a line of its own with nothing before it, so that it can be clicked or copied whole. */
  link(url: string): void {
    this.#io.output.write(`\n${url}\n\n`);
  }

  /** Shows a spinner until `work` settles. The spinner also hides a token that is pasted too early. */
  async withSpinner<Result>(label: string, work: Promise<Result>): Promise<Result> {
    const spinner = this.interactive ? clack.spinner({ ...this.#io, withGuide: false }) : undefined;
    // On Ctrl-C the spinner ends the process, and would exit with 0.
    const interrupted = (): void => {
      process.exitCode = INTERRUPTED;
    };
    if (spinner) process.once('exit', interrupted);
    spinner?.start(label);
    try {
      return await work;
    } finally {
      spinner?.clear();
      process.off('exit', interrupted);
    }
  }

  confirm(message: string, initialValue = true): Promise<boolean> {
    return answer(clack.confirm({ ...this.#io, message: escapeTerminal(message), initialValue }));
  }

  async text(message: string, problem: (typed: string) => string | undefined, initialValue?: string): Promise<string> {
    const validate = (typed = ''): string | undefined => problem(typed.trim());
    return (await answer(clack.text({ ...this.#io, message, initialValue, validate }))).trim();
  }

  async secret(message: string, problem: (typed: string) => string | undefined): Promise<string> {
    const validate = (typed = ''): string | undefined => problem(typed);
    return (await answer(clack.password({ ...this.#io, message, validate, clearOnError: true }))) ?? '';
  }

  select(message: string, options: PromptChoice[], initialValue?: string): Promise<string> {
    return answer(clack.select({ ...this.#io, message, options, initialValue }));
  }

  search(message: string, options: PromptChoice[]): Promise<string | undefined> {
    return answer(clack.autocomplete({ ...this.#io, message, options, maxItems: 8 }));
  }

  multiselect(message: string, options: PromptChoice[], initialValues: string[]): Promise<string[]> {
    return answer(clack.multiselect({ ...this.#io, message, options, initialValues }));
  }
}

async function answer<Value>(question: Promise<Value | typeof clack.CANCEL_SYMBOL>): Promise<Value> {
  const value = await question;
  if (clack.isCancel(value)) throw new Cancelled();
  return value;
}
