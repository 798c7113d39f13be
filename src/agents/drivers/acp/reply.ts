import { z } from 'zod';
import type { Usage } from '../../../router/model/agent.ts';
import type { CatalogRow } from '../../catalog/catalog.ts';
import type { TurnReporter } from '../driver.ts';
import { tokenCount, usageAdder } from '../exec/output-format.ts';
import type { AcpToolCall } from './tool-requests.ts';

export const acpUsage = z.object({
  inputTokens: tokenCount,
  outputTokens: tokenCount,
  thoughtTokens: tokenCount,
  cachedReadTokens: tokenCount,
  cachedWriteTokens: tokenCount,
});

export type AcpUsage = z.infer<typeof acpUsage>;

/** The text, tool calls and token usage of one turn of an ACP agent. */
export class AcpReply {
  readonly turn: TurnReporter;
  readonly calls = new Map<string, AcpToolCall>();
  /** Whether any output token has been counted. */
  hasUsage = false;
  readonly #row: CatalogRow;
  readonly #add: (call: Usage) => void;
  #messageId: string | undefined;
  /** The text since the last tool call or restart, without the last chunk. */
  #earlier = '';
  #last: { text: string; beginsMessage: boolean } | undefined;
  /** Whether the CLI has restarted its reply since the last tool call. */
  #restarted = false;

  constructor(row: CatalogRow, turn: TurnReporter) {
    this.turn = turn;
    this.#row = row;
    this.#add = usageAdder(turn);
  }

  addText(text: string, messageId?: string): void {
    if (this.#row.retryNotice?.test(text)) return this.restart();
    if (text === '' || this.#row.notice?.test(text)) return;
    this.#earlier += this.#last?.text ?? '';
    this.#last = { text, beginsMessage: !this.#last || messageId !== this.#messageId };
    this.#messageId = messageId;
    this.turn.say(text);
  }

  startTool(title: string): void {
    this.#clearText();
    this.#restarted = false;
    this.turn.tool(title);
  }

  restart(): void {
    this.#clearText();
    this.#restarted = true;
    this.turn.restart();
  }

  /** Whether the CLI retried its model and got no whole reply. Gemini counts no tokens for a call that it gives up. */
  gaveUp(usage?: AcpUsage | null): boolean {
    return this.#restarted && (!this.#last || usage?.outputTokens === 0);
  }

  /** Adds the usage of one model call, less what an earlier turn has counted. */
  addUsage(usage: AcpUsage, before?: AcpUsage): void {
    const { inputIncludesCached, outputExcludesThoughts } = this.#row;
    const own = (key: keyof AcpUsage): number => Math.max(0, usage[key] - (before?.[key] ?? 0));
    const cached = own('cachedReadTokens');
    const input = own('inputTokens') + own('cachedWriteTokens') - (inputIncludesCached ? cached : 0);
    const output = own('outputTokens') + (outputExcludesThoughts ? own('thoughtTokens') : 0);
    this.hasUsage ||= output > 0;
    this.#add({ input: Math.max(0, input), cached, output });
  }

  /** Removes and returns the last chunk, if it is the CLI's own error. `failed` is set if the CLI reported one. */
  takeError(failed: boolean): string | undefined {
    if (!this.#last) return undefined;
    const { text, beginsMessage } = this.#last;
    // Text that used output tokens came from the model, unless a tool call explains those tokens.
    const suspect = beginsMessage && (!this.hasUsage || this.calls.size > 0) && this.#row.errorAsReply?.test(text);
    if (!suspect && !this.#row.definiteError?.test(text) && !(failed && text.startsWith('Error: '))) return undefined;
    this.turn.finishMessage(this.#earlier);
    this.#clearText();
    return text;
  }

  #clearText(): void {
    this.#earlier = '';
    this.#last = undefined;
  }
}
