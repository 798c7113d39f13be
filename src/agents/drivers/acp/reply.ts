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

type AcpUsage = z.infer<typeof acpUsage>;

/** What an ACP agent has said and used in one turn. */
export class AcpReply {
  readonly turn: TurnReporter;
  readonly calls = new Map<string, AcpToolCall>();
  readonly #row: CatalogRow;
  readonly #add: (call: Usage) => void;
  #counted = false;
  #messageId: string | undefined;
  /** What was said since the last tool call or restart, apart from the last piece. */
  #earlier = '';
  #last: { text: string; beginsMessage: boolean } | undefined;
  /** Since the last tool call. */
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
    this.#forget();
    this.#restarted = false;
    this.turn.tool(title);
  }

  restart(): void {
    this.#forget();
    this.#restarted = true;
    this.turn.restart();
  }

  /** The CLI asked its model again, and got nothing whole. Gemini counts no tokens for a call that it gives up. */
  gaveUp(usage?: AcpUsage | null): boolean {
    return this.#restarted && (!this.#last || usage?.outputTokens === 0);
  }

  /** Adds the usage of one call of the model, less whatever of it an earlier turn has counted. */
  addUsage(usage: AcpUsage, before?: AcpUsage): void {
    const { inputIncludesCached, outputExcludesThoughts } = this.#row;
    const own = (key: keyof AcpUsage): number => Math.max(0, usage[key] - (before?.[key] ?? 0));
    const cached = own('cachedReadTokens');
    const input = own('inputTokens') + own('cachedWriteTokens') - (inputIncludesCached ? cached : 0);
    const output = own('outputTokens') + (outputExcludesThoughts ? own('thoughtTokens') : 0);
    this.#counted ||= output > 0;
    this.#add({ input: Math.max(0, input), cached, output });
  }

  get hasUsage(): boolean {
    return this.#counted;
  }

  /** Takes back and returns the last piece, if it is the CLI's own error. `failed` means that the CLI has reported one. */
  takeError(failed: boolean): string | undefined {
    if (!this.#last) return undefined;
    const { text, beginsMessage } = this.#last;
    // Words that were paid for are the model's, unless a tool call explains the cost.
    const suspect = beginsMessage && (!this.#counted || this.calls.size > 0) && this.#row.errorAsReply?.test(text);
    if (!suspect && !this.#row.definiteError?.test(text) && !(failed && text.startsWith('Error: '))) return undefined;
    this.turn.finishMessage(this.#earlier);
    this.#forget();
    return text;
  }

  #forget(): void {
    this.#earlier = '';
    this.#last = undefined;
  }
}
