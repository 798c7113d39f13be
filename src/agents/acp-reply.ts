import { z } from 'zod';
import type { Usage } from '../router/agent.ts';
import type { AcpToolCall } from './acp-tools.ts';
import type { CatalogRow } from './catalog.ts';
import type { Turn } from './driver.ts';
import { count, tally } from './formats/format.ts';

export const acpUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  thoughtTokens: count,
  cachedReadTokens: count,
  cachedWriteTokens: count,
});

type AcpUsage = z.infer<typeof acpUsage>;

/** What an ACP agent has said and used in one turn. */
export class AcpReply {
  readonly turn: Turn;
  readonly calls = new Map<string, AcpToolCall>();
  spoke = false;
  readonly #row: CatalogRow;
  readonly #add: (call: Usage) => void;
  #counted = false;
  #midMessage = false;
  /** The last message, if it came in one piece and reads like the CLI's own error. */
  #suspect: string | undefined;

  constructor(row: CatalogRow, turn: Turn) {
    this.turn = turn;
    this.#row = row;
    this.#add = tally(turn);
  }

  say(text: string): void {
    if (text === '' || this.#row.notice?.test(text)) return;
    this.spoke = true;
    this.#suspect = !this.#midMessage && this.#row.errorAsReply?.test(text) ? text : undefined;
    this.#midMessage = true;
    this.turn.say(text);
  }

  tool(title: string): void {
    this.#suspect = undefined;
    this.#midMessage = false;
    this.turn.tool(title);
  }

  /** Adds the usage of one call of the model, less whatever of it an earlier turn has counted. */
  count(usage: AcpUsage, before?: AcpUsage): void {
    const { inputIncludesCached, outputExcludesThoughts } = this.#row;
    const own = (key: keyof AcpUsage): number => Math.max(0, usage[key] - (before?.[key] ?? 0));
    const cached = own('cachedReadTokens');
    const input = own('inputTokens') + own('cachedWriteTokens') - (inputIncludesCached ? cached : 0);
    const output = own('outputTokens') + (outputExcludesThoughts ? own('thoughtTokens') : 0);
    this.#counted ||= output > 0;
    this.#add({ input: Math.max(0, input), cached, output });
  }

  get counted(): boolean {
    return this.#counted;
  }

  /** An error that came as the reply. Words that were paid for are the model's, unless a tool call explains the cost. */
  get error(): string | undefined {
    return this.#counted && this.calls.size === 0 ? undefined : this.#suspect;
  }
}
