import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import pDefer, { type DeferredPromise } from 'p-defer';
import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import { packageFile } from '../base/package-files.ts';
import type { PluginCall, ThreadRequest, ThreadResponse, ThrownError } from './protocol.ts';

// Node 20 runs no TypeScript, so the thread is the built file even when this one is not.
const THREAD_SCRIPT = packageFile('dist/plugins/thread-main.js');
/** How long a thread may take to confirm an abort. */
const STUCK_MS = 2000;

/** What a plugin threw. Its message may quote a chat message, so it is not for the log. */
export class PluginError extends Error {
  readonly thrown: ThrownError;

  constructor(thrown: ThrownError) {
    super(thrown.message);
    this.thrown = thrown;
  }
}

export type OnDriverOutput = (type: 'text' | 'usage' | 'checklist', value: unknown) => void;

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  onOutput?: OnDriverOutput;
}

/** Runs one plugin in a worker thread, so that an endless loop, a stray throw or an exit there cannot stop the bot. */
export class PluginThread {
  readonly file: string;
  /** False until the running thread has answered once. */
  loaded = false;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #calls = new Map<number, PendingCall>();
  readonly #unconfirmed = new Map<number, () => void>();
  #worker: Worker | undefined;
  #lastId = 0;
  #closed = false;
  #allConfirmed?: DeferredPromise<void>;

  constructor(file: string, clock: Clock, log: Logger) {
    this.file = file;
    this.#clock = clock;
    this.#log = log.child({ plugin: file });
  }

  /** Starts the thread if it is not running. Rejects with the signal's reason as soon as that aborts. */
  call(pluginCall: PluginCall, signal: AbortSignal, onOutput?: OnDriverOutput): Promise<unknown> {
    const id = ++this.#lastId;
    const abort = (): void => this.#abort(id, signal.reason);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#closed) throw new Error('Roomful is shutting down.');
      signal.addEventListener('abort', abort);
      this.#calls.set(id, { resolve, reject, onOutput });
      (this.#worker ??= this.#start()).postMessage({ id, ...pluginCall } satisfies ThreadRequest);
    }).finally(() => {
      signal.removeEventListener('abort', abort);
      this.#calls.delete(id);
    });
  }

  /** Logs a failed call, with what the plugin said only at debug level. */
  logFailure(what: string, error: unknown, ids: object = {}): void {
    if (!(error instanceof PluginError)) return this.#log.warn(ids, `${what}: ${(error as Error).message}`);
    const { name, at } = error.thrown;
    this.#log.warn({ ...ids, at }, `${what}: it threw ${name}. ROOMFUL_LOG_LEVEL=debug shows the message.`);
    this.#log.debug(ids, error.message);
  }

  /** Ends the thread for good. Calls are aborted first, so that a driver can end its processes. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const id of this.#calls.keys()) this.#abort(id, new Error('Roomful is shutting down.'));
    if (this.#unconfirmed.size > 0) await (this.#allConfirmed ??= pDefer()).promise;
    this.end(new Error('Roomful is shutting down.'));
  }

  /** Fails the running calls. The next call starts a new thread. */
  end(reason: unknown): void {
    // Not awaited: a thread inside a blocking system call ends only when that returns.
    void this.#worker?.terminate();
    this.#worker = undefined;
    this.loaded = false;
    for (const call of this.#calls.values()) call.reject(reason);
    for (const id of this.#unconfirmed.keys()) this.#confirm(id);
  }

  #abort(id: number, reason: unknown): void {
    const call = this.#calls.get(id);
    if (!call || !this.#worker) return;
    this.#calls.delete(id);
    call.reject(reason);
    this.#worker.postMessage({ id, op: 'abort' } satisfies ThreadRequest);
    const stuck = (): void => {
      this.#log.warn('A plugin is stuck, so its thread is ended. It is loaded again when it is next needed.');
      this.end(new Error('The plugin was stuck, and had to be ended.'));
    };
    this.#unconfirmed.set(id, this.#clock.after(STUCK_MS, stuck));
  }

  #start(): Worker {
    const worker = new Worker(THREAD_SCRIPT, { workerData: this.file, stdout: true, stderr: true, execArgv: [] });
    const end = (why: string): void => {
      if (this.#worker === worker) this.end(new Error(why));
    };
    // Printed directly, a plugin's output would break the JSON log and bypass the mask.
    for (const input of [worker.stdout, worker.stderr])
      createInterface({ input }).on('line', (line) => this.#log.info(line));
    return worker
      .on('message', (response: ThreadResponse) => this.#onResponse(response))
      .on('error', (error) =>
        end(`The plugin's thread failed with ${(error as NodeJS.ErrnoException).code ?? error.name}.`),
      )
      .on('exit', (code) => end(`The plugin exited with code ${code}.`));
  }

  #onResponse(response: ThreadResponse): void {
    if (response.type === 'stray')
      return this.logFailure('A plugin failed between calls', new PluginError(response.thrown));
    const call = this.#calls.get(response.id);
    this.loaded ||= response.type === 'done' && call !== undefined;
    if (response.type === 'aborted') this.#confirm(response.id);
    else if (response.type === 'threw') call?.reject(new PluginError(response.thrown));
    else if (response.type === 'done') call?.resolve(response.value);
    else {
      try {
        call?.onOutput?.(response.type, response.value);
      } catch (error) {
        this.#abort(response.id, error);
      }
    }
  }

  #confirm(id: number): void {
    this.#unconfirmed.get(id)?.();
    this.#unconfirmed.delete(id);
    if (this.#unconfirmed.size === 0) this.#allConfirmed?.resolve();
  }
}
