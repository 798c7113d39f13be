import type { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import pDefer from 'p-defer';
import type { Logger } from 'pino';
import { type Clock, sleep } from '../base/clock.ts';
import { listProcesses, ProcessTree } from './process-tree.ts';

interface ChildOptions {
  /** The name of the process in messages. */
  name: string;
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** The value of `MARK_VARIABLE` in `env`. */
  mark?: string;
  inTerminal?: boolean;
  clock: Clock;
  log: Logger;
}

/** A process has ended. The message says how, and has the end of stderr. */
export class ProcessEndedError extends Error {}

/** A process in a group of its own. */
export class Child {
  readonly pid: number | undefined;
  readonly tree: ProcessTree;
  /** The exit code, once all output has been passed on. A descendant that holds the pipe is not waited for. */
  readonly exited: Promise<number | undefined>;
  /** Rejects when the process can do no more. */
  readonly broken: Promise<never>;
  /** Called on any sign of life. */
  onActivity?: () => void;

  readonly #options: ChildOptions;
  readonly #process: Pick<ChildProcess, 'stdin' | 'stdout' | 'stderr' | 'exitCode'>;
  readonly #lastErrors: string[] = [];
  readonly #flushes: (() => void)[] = [];
  readonly #failure = pDefer<never>();
  #ending: Promise<void> | undefined;
  /** Characters since `resetOutputLimit`. `noise` is stderr and the lines that are not messages. */
  #printed = { output: 0, noise: 0 };

  constructor(options: ChildOptions) {
    const { name, file, args, cwd, env, clock, log } = options;
    const stdio = options.inTerminal ? 'inherit' : 'pipe';
    const subprocess = execa(file, args, {
      cwd,
      env,
      stdio,
      extendEnv: false,
      detached: true,
      buffer: false,
      reject: false,
    });
    this.#options = options;
    this.#process = subprocess;
    this.pid = subprocess.pid;
    this.tree = new ProcessTree(subprocess.pid, options.mark);
    this.broken = this.#failure.promise;
    this.broken.catch(() => {});

    const outputs = [subprocess.stdout, subprocess.stderr].filter((output) => output !== null);
    for (const output of outputs) output.setEncoding('utf8').on('data', () => this.onActivity?.());
    subprocess.stdout?.on('data', (text: string) => this.#count('output', text));
    subprocess.stderr?.on('data', (text: string) => this.#count('noise', text));
    this.#eachLine(subprocess.stderr, MAX_ERROR_LINE_LENGTH, (raw) => {
      const line = stripVTControlCharacters(raw).trimEnd();
      log.debug({ line }, 'The agent wrote to stderr');
      if (this.#lastErrors.push(line) > ERROR_LINES) this.#lastErrors.shift();
    });

    const ended = new Promise<{ code?: number; how: string }>((resolve) => {
      subprocess.once('exit', (code, signal) =>
        resolve(code === null ? { how: `was ended by ${signal}` } : { code, how: `exited with code ${code}` }),
      );
      void subprocess.then((result) => resolve({ how: `could not start: ${result.originalMessage}` }));
    });
    this.exited = ended.then(async ({ code, how }) => {
      const drained = new AbortController();
      void Promise.allSettled(outputs.map((output) => finished(output))).then(() => drained.abort());
      await sleep(clock, DRAIN_MS, drained.signal);
      await nextTurnOfLoop();
      for (const flush of this.#flushes) flush();
      const message = [`${name} ${how}.`, ...this.#lastErrors].join('\n');
      // The last output may have ended the turn, and must be handled first.
      setImmediate(() => this.fail(new ProcessEndedError(message)));
      return code;
    });
  }

  /** Each turn may print only so much: reading without end would keep the whole bot busy. */
  resetOutputLimit(): void {
    this.#printed = { output: 0, noise: 0 };
  }

  get hasExited(): boolean {
    return this.#process.exitCode !== null;
  }

  get stderrTail(): string {
    return this.#lastErrors.join('\n');
  }

  onText(listener: (text: string) => void): void {
    this.#process.stdout?.on('data', listener);
  }

  /** Returns a function that gives the last `length` characters of stdout. */
  captureTail(length: number): () => string {
    let tail = '';
    this.onText((text) => {
      tail = (tail + text).slice(-length);
    });
    return () => tail;
  }

  /** Passes on each line of stdout that is a JSON object. Banners and the like are logged and skipped. */
  onMessage(listener: (message: object) => void): void {
    const tooLong = (): void => this.#stopReading(`a line of more than ${MAX_LINE_LENGTH / MB} MB`);
    const take = (line: string): void => {
      const message = parseObject(line);
      if (!message) {
        this.#count('noise', line);
        return this.#options.log.debug({ line }, 'Skipped a line that is not a message');
      }
      try {
        listener(message);
      } catch (error) {
        this.fail(error);
      }
    };
    if (this.#process.stdout) this.#eachLine(this.#process.stdout, MAX_LINE_LENGTH, take, tooLong);
  }

  send(message: object): void {
    if (this.#process.stdin?.writable) this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  closeInput(text = ''): void {
    if (this.#process.stdin?.writable) this.#process.stdin.end(text);
  }

  fail(error: unknown): void {
    this.#failure.reject(error);
  }

  /** Ends the process and all its descendants. */
  end(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  async #end(): Promise<void> {
    // List first: once the process has exited, its children can no longer be traced to it.
    this.tree.update(await listProcesses());
    this.closeInput();
    await this.tree.end(this.#options.clock);
    for (const stream of [this.#process.stdin, this.#process.stdout, this.#process.stderr]) stream?.destroy();
  }

  #count(kind: 'output' | 'noise', text: string): void {
    this.#printed[kind] += text.length;
    const { max, of } = OUTPUT_LIMITS[kind];
    if (this.#printed[kind] > max) this.#stopReading(`more than ${max / MB} MB of ${of} in one turn`);
  }

  #stopReading(what: string): void {
    this.fail(new Error(`The agent printed ${what}, which is past the limit.`));
    for (const output of [this.#process.stdout, this.#process.stderr]) output?.destroy();
  }

  /** A line that is too long is dropped whole, where readline would hold any length in memory. */
  #eachLine(stream: Readable | null, maxLength: number, listener: (line: string) => void, tooLong?: () => void): void {
    let line: string | undefined = '';
    const flush = (): void => {
      const whole = line;
      line = '';
      if (whole?.trim()) listener(whole);
    };
    this.#flushes.push(flush);
    stream?.on('data', (chunk: string) => {
      for (const [index, piece] of chunk.split('\n').entries()) {
        if (index > 0) flush();
        if (line === undefined) continue;
        line = line.length + piece.length > maxLength ? undefined : line + piece;
        if (line === undefined) tooLong?.();
      }
    });
  }
}

const MB = 2 ** 20;
const OUTPUT_LIMITS = { output: { max: 128 * MB, of: 'output' }, noise: { max: 16 * MB, of: 'errors and logs' } };
const MAX_LINE_LENGTH = 32 * MB;
const MAX_ERROR_LINE_LENGTH = 2000;
const ERROR_LINES = 12;
const DRAIN_MS = 150;

function parseObject(line: string): object | undefined {
  try {
    return line.trimStart().startsWith('{') ? (JSON.parse(line) as object) : undefined;
  } catch {
    return undefined;
  }
}
