import { z } from 'zod';
import type { ModelSource } from '../../usage/prices.ts';
import { callCounter, outputWithReasoning } from '../../usage/totals.ts';
import type { TurnReporter } from '../driver.ts';
import type { CodexThread, CodexTokens } from './messages.ts';
import type { RpcCall } from './rpc.ts';

/** Turns the running totals of Codex's threads into calls. A subagent has a thread of its own. */
export class CodexUsage {
  readonly #source: ModelSource;
  readonly #totals = new Map<string, CodexTokens>();
  readonly #models = new Map<string, { model?: string; tier?: string }>();
  /** The models that OpenAI has put in the place of a thread's own, for this turn. */
  readonly #rerouted = new Map<string, string>();
  /** The lookups of subagents' models that are under way. */
  readonly #lookups = new Map<string, Promise<void>>();
  #count: ReturnType<typeof callCounter> | undefined;

  constructor(source: ModelSource) {
    // Only the thread knows its model, and a subagent's may be another.
    this.#source = { ...source, model: undefined };
  }

  addThread({ thread, model, modelProvider = '', serviceTier }: CodexThread): void {
    if (!LOCAL_PROVIDER.test(modelProvider)) this.#models.set(thread.id, { model, tier: serviceTier });
  }

  /** Codex announces no subagent's thread, so its model is asked for. If that fails, its tokens have no price. */
  addSubagent(threadId: string, call: RpcCall): void {
    const lookup = call('thread/read', { threadId })
      .then((answer) => {
        const { thread } = subagentThread.parse(answer);
        this.addThread({ ...thread, thread });
      })
      .catch(() => {})
      .finally(() => this.#lookups.delete(threadId));
    this.#lookups.set(threadId, lookup);
  }

  reroute(thread: string, model: string): void {
    this.#rerouted.set(thread, model);
  }

  beginTurn(turn: TurnReporter): void {
    this.#count = callCounter(turn, this.#source);
    this.#rerouted.clear();
  }

  /** Counts what a thread's total has gained, if that `belongs` to the running turn. */
  update(thread: string, { total, last }: Record<'total' | 'last', CodexTokens>, belongs: boolean): void {
    const lookup = this.#lookups.get(thread);
    if (lookup) return void lookup.then(() => this.update(thread, { total, last }, belongs));
    const before = this.#totals.get(thread);
    this.#totals.set(thread, total);
    if (!belongs) return;
    const gain = (key: keyof CodexTokens): number => (before ? Math.max(0, total[key] - before[key]) : last[key]);
    const [prompt, cached] = [gain('inputTokens'), gain('cachedInputTokens')];
    const output = outputWithReasoning({
      prompt,
      output: gain('outputTokens'),
      reasoning: gain('reasoningOutputTokens'),
      total: gain('totalTokens'),
    });
    const own = this.#models.get(thread);
    this.#count?.({
      model: this.#rerouted.get(thread) ?? own?.model,
      tier: own?.tier,
      input: Math.max(0, prompt - cached),
      cached,
      output,
      cacheWrites: gain('cacheWriteInputTokens'),
    });
  }
}

const subagentThread = z.object({ thread: z.object({ id: z.string(), model: z.string(), modelProvider: z.string() }) });

/** A model there can go by any name, and has no price. */
export const LOCAL_PROVIDER = /ollama|lmstudio|^oss$/i;
