import { basename } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Clock } from '../base/clock.ts';
import { messageOf, SetupError } from '../base/errors.ts';
import { CHECKLIST_STATUSES, type ChecklistItem, LONGEST_REPLY, type Usage } from '../router/model/agent.ts';
import type { PluginCall, PluginExports } from './protocol.ts';
import { type OnDriverOutput, PluginError, PluginThread } from './thread.ts';
import type { Message, Verdict } from './types.ts';

const LOAD_TIMEOUT_S = 30;
const MIDDLEWARE_TIMEOUT_S = 5;
const MAX_REASON_LENGTH = 1000;
const SYNTAX_HINT = '\n`node --check FILE` shows the line. Node reads a file as an ES module if its name ends in .mjs.';

const amount = z.number().nonnegative();
const usageSchema = z.object({ input: amount, output: amount, cached: amount.default(0), usd: amount.optional() });
const checklistSchema = z.array(z.object({ text: z.string(), status: z.enum(CHECKLIST_STATUSES) }));
const verdictSchema = z
  .union([
    z.object({ reject: z.string().trim().min(1) }),
    z
      .object({ text: z.string().max(LONGEST_REPLY), reject: z.undefined().optional() })
      .transform(({ text }) => ({ text })),
  ])
  .nullish();

/** A verdict, or a failure. `failed` is a sentence that names the plugin and how it failed, and never quotes the message. */
export type MiddlewareResult = Verdict | { failed: string };

/** Where a driver's reply goes. */
export interface ReplySink {
  say(text: string): void;
  alive(): void;
  usage(usage: Usage): void;
  checklist(items: ChecklistItem[]): void;
}

/** The loaded plugins. Everything that they return is validated here. */
export class Plugins {
  closed = false;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #threads: PluginThread[] = [];
  readonly #middleware: PluginThread[] = [];
  readonly #drivers = new Map<string, PluginThread>();

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  /** The agent types that the plugins add. */
  get types(): string[] {
    return [...this.#drivers.keys()];
  }

  get hasMiddleware(): boolean {
    return this.#middleware.length > 0;
  }

  /** Loads a plugin, or throws a `SetupError`. `builtIn` are the agent types that exist already. */
  async add(file: string, builtIn: readonly string[]): Promise<void> {
    const thread = new PluginThread(file, this.#clock, this.#log);
    this.#threads.push(thread);
    const refuse = (why: string): SetupError => new SetupError(`The plugin ${file} cannot be loaded. ${why}`);
    const { types, middleware } = await this.#load(thread).catch((error: unknown) => {
      const { name = 'Error', at } = error instanceof PluginError ? error.thrown : {};
      const hint = name === 'SyntaxError' ? SYNTAX_HINT : '';
      throw refuse(`${name === 'Error' ? '' : `${name}: `}${messageOf(error)}${at ? ` (${at})` : ''}${hint}`);
    });
    for (const type of types) {
      const owner = builtIn.includes(type) ? 'Roomful' : this.#drivers.get(type)?.file;
      if (owner) throw refuse(`It adds the type "${type}", which ${owner} already has. Rename the driver.`);
      this.#drivers.set(type, thread);
    }
    if (middleware) this.#middleware.push(thread);
  }

  /** Passes a message through each middleware in turn. A middleware that fails holds the text back, and this never rejects. */
  async runMiddleware(message: Message): Promise<MiddlewareResult> {
    const { room, from } = message;
    let { text } = message;
    for (const thread of this.#middleware) {
      let stage = 'could not be loaded again';
      try {
        // Reloading must not use up the time that the middleware has for the message.
        if (!thread.loaded) await this.#reload(thread);
        stage = 'failed';
        const call = { op: 'middleware', message: { ...message, text } } as const;
        const answer = await this.#callWithTimeout(MIDDLEWARE_TIMEOUT_S, thread, call);
        const { success, data: verdict } = verdictSchema.safeParse(answer);
        if (!success)
          throw new Error(
            `It must return nothing, { reject: "why" } or { text } of at most ${LONGEST_REPLY} characters.`,
          );
        if (verdict && 'reject' in verdict) {
          this.#log.info({ plugin: thread.file, room, from }, 'A plugin rejected a message');
          return {
            reject: verdict.reject.length > MAX_REASON_LENGTH ? 'Its reason is too long to show.' : verdict.reject,
          };
        }
        text = verdict?.text ?? text;
      } catch (error) {
        thread.logFailure(`A message was held back, because a middleware ${stage}`, error, { room });
        // A plugin's own error may quote the text that is being held back.
        const why = error instanceof PluginError ? 'It threw an error.' : messageOf(error);
        return { failed: `The plugin ${basename(thread.file)} ${stage}. ${why}` };
      }
    }
    return { text };
  }

  /** Runs a driver's turn, and resolves when the reply is complete. The caller times the turn, and aborts `signal`. */
  async runDriver(call: PluginCall & { op: 'drive' }, id: string, sink: ReplySink, signal: AbortSignal): Promise<void> {
    const thread = this.#drivers.get(call.type);
    if (!thread) throw new Error(`No loaded plugin adds the type "${call.type}".`);
    const onOutput: OnDriverOutput = (type, value) => {
      sink.alive();
      if (type === 'usage') {
        const { data } = usageSchema.safeParse(value);
        if (!data) throw new Error('The driver must report usage as { input, output }, with no number below zero.');
        sink.usage(data);
      } else if (type === 'checklist') {
        const { data } = checklistSchema.safeParse(value);
        if (!data)
          throw new Error('The driver must report a checklist as [{ text, status }], with pending, active or done.');
        sink.checklist(data);
      } else if (typeof value === 'string') sink.say(value);
      else
        throw new Error(`The driver must return or yield strings, and gave ${value === null ? 'null' : typeof value}.`);
    };
    try {
      onOutput('text', await thread.call(call, signal, onOutput));
    } catch (error) {
      if (!signal.aborted) thread.logFailure('A driver failed', error, { room: call.turn.room, turn: id });
      throw error;
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.#threads.map((thread) => thread.close()));
  }

  #load(thread: PluginThread): Promise<PluginExports> {
    return this.#callWithTimeout(LOAD_TIMEOUT_S, thread, { op: 'load' }) as Promise<PluginExports>;
  }

  /** Loads a middleware again. A thread caches a failed import, so it is ended and the next message reads the file again. */
  async #reload(thread: PluginThread): Promise<void> {
    try {
      const { middleware } = await this.#load(thread);
      if (!middleware) throw new Error('It no longer has a middleware.');
    } catch (error) {
      thread.end(error);
      throw error;
    }
  }

  #callWithTimeout(seconds: number, thread: PluginThread, call: PluginCall): Promise<unknown> {
    const timeout = new AbortController();
    const cancel = this.#clock.after(seconds * 1000, () =>
      timeout.abort(new Error(`It did not answer in ${seconds} s.`)),
    );
    return thread.call(call, timeout.signal).finally(cancel);
  }
}
