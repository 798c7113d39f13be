import { stripVTControlCharacters } from 'node:util';
import type { Logger } from 'pino';
import { type Clock, sleep } from '../base/clock.ts';
import type { CheckResult } from '../router/model/workspace.ts';
import { duration } from '../router/text/format.ts';
import type { ProcessTracker } from './process-tracker.ts';
import { type StartOptions, startProcess } from './start.ts';

export interface CommandOptions {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  sandbox?: StartOptions['sandbox'];
  /** The timeout starts again after each question about a host. */
  timeoutMs: number;
  signal: AbortSignal;
  /** For output that code reads: if the command passes, this much of it is kept as it is, and not just a few lines. */
  rawCharacters?: number;
}

/** Runs commands that may take long or start others, so that neither they nor a crash leave a process behind. */
export class CommandRunner {
  readonly #tracker: ProcessTracker;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #running = new Set<() => void>();
  #closed = false;

  constructor(tracker: ProcessTracker, clock: Clock, log: Logger) {
    this.#tracker = tracker;
    this.#clock = clock;
    this.#log = log;
  }

  /** Rejects if the signal aborts or the host closes, because that says nothing about the command. */
  async run(options: CommandOptions): Promise<CheckResult & { blocked: string[] }> {
    const { argv, cwd, env, sandbox, timeoutMs, signal, rawCharacters } = options;
    this.#refuseIfStopped(signal);
    const [clock, folder] = [this.#clock, this.#tracker.newFolder()];
    const began = clock.monotonic();
    const over = new AbortController();
    const stop = (): void => over.abort();
    let cancelTimeout = (): void => {};
    let questions = 0;
    const answers = new Map<string, Promise<boolean>>();
    const askOnce = async (host: string): Promise<boolean> => {
      questions++;
      cancelTimeout();
      const allowed = await sandbox?.ask(host).catch(() => false);
      if (--questions === 0 && !over.signal.aborted) cancelTimeout = clock.after(timeoutMs, stop);
      return allowed === true;
    };
    const ask = (host: string): Promise<boolean> => {
      const answer = answers.get(host) ?? (answers.size < MAX_HOSTS ? askOnce(host) : Promise.resolve(false));
      answers.set(host, answer);
      return answer;
    };
    const { child, mark, denials } = await startProcess({
      file: '/bin/sh',
      // One pipe for both outputs keeps their lines in order.
      args: ['-c', 'exec "$@" 2>&1', 'sh', ...argv],
      cwd,
      env,
      sandbox: sandbox && { ...sandbox, ask },
      folder,
      mark: this.#tracker.announce(folder),
      clock,
      log: this.#log,
    });
    const printed = child.captureTail(rawCharacters ?? BUFFER_CHARACTERS);
    child.closeInput();

    let exit: { code: number | undefined } | undefined;
    void child.exited.then((code) => {
      if (!over.signal.aborted) exit = { code };
      stop();
    });
    cancelTimeout = clock.after(timeoutMs, stop);
    if (signal.aborted || this.#closed) stop();
    signal.addEventListener('abort', stop);
    this.#running.add(stop);
    let ms: number;
    try {
      await this.#tracker.track(folder, { child, mark });
      while (!over.signal.aborted) {
        await sleep(clock, WATCH_MS, over.signal);
        await this.#tracker.refresh();
      }
      ms = clock.monotonic() - began;
    } finally {
      cancelTimeout();
      signal.removeEventListener('abort', stop);
      this.#running.delete(stop);
      await child.end();
      this.#tracker.forget(folder);
    }
    if (!exit) this.#refuseIfStopped(signal);
    const ended = exit?.code === undefined ? 'was ended by a signal' : `exited with code ${exit.code}`;
    const how = exit ? ended : `was stopped after ${duration(timeoutMs)}`;
    const passed = exit?.code === 0;
    // Bubblewrap's own errors go to stderr.
    const output = passed && rawCharacters ? printed() : outputTail(`${printed()}${child.stderrTail}`);
    denials?.scanOutput(printed());
    const blocked = denials?.take() ?? [];
    const explained = passed ? [] : blocked.map((reason) => `Roomful: ${reason}`);
    return { passed, how, output: [output, ...explained].filter(Boolean).join('\n'), ms, blocked };
  }

  close(): void {
    this.#closed = true;
    for (const stop of this.#running) stop();
  }

  #refuseIfStopped(signal: AbortSignal): void {
    if (this.#closed) throw new Error('Roomful is shutting down.');
    if (signal.aborted) throw new Error('The command was stopped.');
  }
}

const MAX_HOSTS = 50;
const WATCH_MS = 1000;
const BUFFER_CHARACTERS = 64_000;
const OUTPUT_LINES = 60;
const OUTPUT_CHARACTERS = 4000;

function outputTail(printed: string): string {
  const text = stripVTControlCharacters(printed)
    .trimEnd()
    .split('\n')
    .slice(-OUTPUT_LINES)
    // A progress bar redraws its line.
    .map((line) => (line.trimEnd().split('\r').at(-1) ?? '').replace(/[^\P{Cc}\t]/gu, ''))
    .join('\n');
  if (text.length <= OUTPUT_CHARACTERS) return text;
  const cut = text.indexOf('\n', text.length - OUTPUT_CHARACTERS - 1);
  return cut < 0 ? text.slice(-OUTPUT_CHARACTERS).replace(/^\p{Cs}/u, '') : text.slice(cut + 1);
}
