import { constants, watch } from 'node:fs';
import { opendir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { BoundedMap } from '../../../base/bounded-map.ts';
import { openWithoutLinks } from '../../../base/open-without-links.ts';
import type { ChecklistItem } from '../../../router/model/agent.ts';
import { GrowingFile } from '../../usage/growing-file.ts';
import type { ModelCall } from '../../usage/prices.ts';
import { tokenCount } from '../../usage/totals.ts';
import { checklistSchema } from '../checklist.ts';

/** A call to the model, as one of Gemini's files has it. */
export type FiledCall = { at: number; call: ModelCall; by: 'main' | 'subagent' | 'housekeeping' } & (
  | { from: 'recording'; id: string }
  | { from: 'telemetry' }
);

/** A list that the main agent has given `write_todos`, of which the protocol tells only the length. */
export interface FiledChecklist {
  at: number;
  items: ChecklistItem[];
}

/**
 * The files in which Gemini writes what each call used. The recordings of the session and of each subagent have their
 * calls at once. The telemetry also has routing and compression, but a second late.
 */
export class GeminiFiles {
  readonly #recordings = new Map<string, GrowingFile>();
  readonly #inputs = new BoundedMap<object>(MAX_INPUTS);
  /** The latest subagents' recordings. An earlier one's path stays, so that it is not opened again. */
  readonly #subagents = new Map<string, GrowingFile | undefined>();
  #folder = '';
  #session = '';
  #telemetry: GrowingFile | undefined;
  #stopWatching: (() => void) | undefined;

  /** Comes before the first prompt, while no agent can have put a link in either path. */
  async open(home: string, session: string, telemetry: string | undefined, onChange: () => void): Promise<void> {
    this.#folder = join(await realpath(home), '.gemini/tmp');
    this.#session = session;
    await this.#findRecordings();
    for (const recording of this.#files) await recording.skipToEnd();
    if (!telemetry) return;
    const path = join(await realpath(dirname(telemetry)), basename(telemetry));
    this.#telemetry = await GrowingFile.open(path, '\n}\n');
    const watcher = watch(path, onChange).on('error', () => watcher.close());
    this.#stopWatching = () => watcher.close();
  }

  resetLimits(): void {
    for (const file of this.#files) file.resetLimit();
  }

  async read(onCall: (call: FiledCall) => void, onChecklist: (list: FiledChecklist) => void): Promise<void> {
    const take = <Value>(schema: z.ZodType<Value>, record: unknown, listener: (value: Value) => void): void => {
      const { data } = schema.safeParse(record);
      if (data) listener(data);
    };
    const onMessage = (record: unknown): void => {
      take(recordedMessage, record, onCall);
      for (const call of recordedTools.safeParse(record).data?.toolCalls ?? []) {
        take(writtenTodos, call, onChecklist);
        take(mcpCall, call, ({ id, args }) => this.#inputs.has(id) || this.#inputs.set(id, args));
      }
    };
    await this.#findRecordings();
    for (const recording of this.#recordings.values()) await recording.read(/"tokens"|"write_todos"|"mcp_/, onMessage);
    const onSubagentMessage = (record: unknown): void =>
      take(recordedMessage, record, (call) => onCall({ ...call, by: 'subagent' }));
    for (const recording of this.#subagents.values()) await recording?.read(/"tokens"/, onSubagentMessage);
    await this.#telemetry?.read(new RegExp(RESPONSE_EVENT), (record) => take(responseEvent, record, onCall));
  }

  /** The input of a call to an MCP server, which is recorded before Gemini asks for leave to make it. */
  inputOf(id: string): object | undefined {
    return this.#inputs.get(id);
  }

  async close(): Promise<void> {
    this.#stopWatching?.();
    await Promise.all(this.#files.map((file) => file.close()));
  }

  get #files(): GrowingFile[] {
    return [...this.#recordings.values(), ...this.#subagents.values(), this.#telemetry].filter(
      (file) => file !== undefined,
    );
  }

  /** A session can go on in a new file, as after compression. */
  async #findRecordings(): Promise<void> {
    for (const project of await pathsIn(this.#folder, MAX_PROJECTS)) {
      for (const path of await pathsIn(join(project, 'chats'), MAX_SESSIONS)) {
        const isNew = path.endsWith(`-${this.#session.slice(0, 8)}.jsonl`) && !this.#recordings.has(path);
        const file = isNew && this.#recordings.size < MAX_RECORDINGS && (await GrowingFile.open(path, '\n'));
        if (file) this.#recordings.set(path, file);
      }
      for (const path of await pathsIn(join(project, 'chats', basename(this.#session)), MAX_SESSIONS))
        await this.#addSubagent(path);
    }
  }

  async #addSubagent(path: string): Promise<void> {
    if (!path.endsWith('.jsonl') || this.#subagents.has(path) || this.#subagents.size >= MAX_SESSIONS) return;
    this.#subagents.set(path, await GrowingFile.open(path, '\n'));
    const [oldest, file] = [...this.#subagents].at(-1 - MAX_RECORDINGS) ?? [];
    if (oldest === undefined) return;
    this.#subagents.set(oldest, undefined);
    await file?.close();
  }
}

const MAX_PROJECTS = 10;
const MAX_SESSIONS = 500;
const MAX_RECORDINGS = 20;
const MAX_INPUTS = 50;
const RESPONSE_EVENT = 'gemini_cli.api_response';

const time = z.string().transform(Date.parse);
const model = z.string().max(200);

export const recordedMessage = z
  .object({
    type: z.literal('gemini'),
    id: z.string().max(200),
    timestamp: time,
    model,
    tokens: z.object({
      input: tokenCount,
      cached: tokenCount,
      output: tokenCount,
      thoughts: tokenCount,
      tool: tokenCount,
    }),
  })
  .transform(
    ({ id, timestamp, model, tokens }): FiledCall => ({
      from: 'recording',
      by: 'main',
      id,
      at: timestamp,
      call: callOf(model, tokens),
    }),
  );

const recordedTools = z.object({ type: z.literal('gemini'), toolCalls: z.array(z.unknown()) });
const mcpCall = z.object({ id: z.string().startsWith('mcp_'), args: z.record(z.string(), z.unknown()) });
const writtenTodos = z
  .object({
    name: z.literal('write_todos'),
    status: z.literal('success'),
    timestamp: time,
    args: z.object({ todos: checklistSchema('description') }),
  })
  .transform(({ timestamp, args }): FiledChecklist => ({ at: timestamp, items: args.todos }));

const responseEvent = z
  .object({
    attributes: z.object({
      'event.name': z.literal(RESPONSE_EVENT),
      'event.timestamp': time,
      role: z.string().default('main'),
      model,
      input_token_count: tokenCount,
      cached_content_token_count: tokenCount,
      output_token_count: tokenCount,
      thoughts_token_count: tokenCount,
      tool_token_count: tokenCount,
    }),
  })
  .transform(({ attributes: event }): FiledCall => {
    const call = callOf(event.model, {
      input: event.input_token_count,
      cached: event.cached_content_token_count,
      output: event.output_token_count,
      thoughts: event.thoughts_token_count,
      tool: event.tool_token_count,
    });
    const by = event.role === 'main' || event.role === 'subagent' ? event.role : 'housekeeping';
    return { from: 'telemetry', by, at: event['event.timestamp'], call };
  });

/** `tool` is what Google's own tools, such as search, added to the prompt. */
function callOf(model: string, tokens: Record<'input' | 'cached' | 'output' | 'thoughts' | 'tool', number>): ModelCall {
  const { input, cached, output, thoughts, tool } = tokens;
  return { model, input: Math.max(0, input - cached) + tool, cached, output: output + thoughts };
}

/** The first entries of a real folder, and none where a link leads to it. */
async function pathsIn(folder: string, limit: number): Promise<string[]> {
  const paths: string[] = [];
  try {
    await (await openWithoutLinks(folder, constants.O_RDONLY | constants.O_DIRECTORY)).close();
    for await (const { name } of await opendir(folder)) if (paths.push(join(folder, name)) >= limit) break;
  } catch {
    // Gemini makes these folders when it first needs them.
  }
  return paths;
}
