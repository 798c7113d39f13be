import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { areAttachments } from '../../permissions/ordinary-files.ts';
import { areInOutput } from '../../permissions/output-files.ts';
import type { DriverContext, TurnReporter } from '../driver.ts';
import { OpenRequests } from '../open-requests.ts';
import { geminiMcpRequest, geminiMcpTool, isGeminiPlan, readGeminiPlan, writesGeminiPlan } from './gemini-requests.ts';
import type { AcpReply } from './reply.ts';
import { type AcpToolCall, acpRequest, acpToolCall, mergeToolCall } from './tool-requests.ts';
import type { UsageMeter } from './usage.ts';

export const acpElicitation = z
  .object({ mode: z.string().nullish(), message: z.string(), requestedSchema: z.unknown().optional() })
  .transform(({ requestedSchema, ...rest }) => ({ ...rest, schema: requestedSchema }));

/** Answers the requests that an ACP agent sends in one turn. */
export class AcpRequests {
  readonly #context: DriverContext;
  readonly #reply: AcpReply;
  readonly #meter: UsageMeter;
  readonly #calls = new OpenRequests();
  readonly #stopped = new AbortController();
  /** Why a plan was declined. An answer to a request has no room for that, so it waits for the prompt's end. */
  #feedback: string | undefined;

  constructor(context: DriverContext, reply: AcpReply, meter: UsageMeter) {
    this.#context = context;
    this.#reply = reply;
    this.#meter = meter;
  }

  /** The protocol wants open requests answered after a cancel. */
  stop(): void {
    this.#stopped.abort();
  }

  /** An agent that gives up waiting may say only that the call has failed. */
  onCallEnded(id: string): void {
    this.#calls.withdraw(id);
  }

  takeFeedback(): string | undefined {
    const feedback = this.#feedback;
    this.#feedback = undefined;
    return feedback;
  }

  /** Resolves to nothing if the agent cancels its request, or the turn is stopped. */
  async answer<Answer>(
    cancelled: AbortSignal,
    work: (turn: TurnReporter, withdrawn: AbortSignal) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    const withdrawn = AbortSignal.any([cancelled, this.#stopped.signal]);
    if (withdrawn.aborted) return undefined;
    const givenUp = new Promise<undefined>((resolve) => withdrawn.addEventListener('abort', () => resolve(undefined)));
    return Promise.race([givenUp, work(this.#reply.turn, withdrawn)]);
  }

  async permit(
    { toolCall, options }: RequestPermissionRequest,
    cancelled: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const call = mergeToolCall(this.#reply.calls.get(toolCall.toolCallId), acpToolCall.parse(toolCall));
    const allowed = await this.#calls.answer(call.toolCallId, (ended) =>
      this.answer(AbortSignal.any([cancelled, ended]), (turn, withdrawn) =>
        this.#decide(call, toolCall._meta, turn, withdrawn),
      ),
    );
    // The `always` options are never chosen, because they change the CLI's own settings.
    const option =
      allowed !== undefined && options.find(({ kind }) => kind === (allowed ? 'allow_once' : 'reject_once'));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  async #decide(call: AcpToolCall, meta: unknown, turn: TurnReporter, withdrawn: AbortSignal): Promise<boolean> {
    const { row, cwd, env, files, outputFolder } = this.#context;
    const isGemini = row.usageInFiles === true;
    const read = this.#meter.read?.();
    const mcp = geminiMcpTool(meta);
    if (mcp) {
      await read;
      return (await turn.ask(geminiMcpRequest(mcp, call, this.#meter.inputOf?.(call.toolCallId)), withdrawn)).allow;
    }
    if (isGemini && writesGeminiPlan(call, env)) return true;
    if (isGemini && isGeminiPlan(call)) return this.#showPlan(readGeminiPlan(call, env, cwd), turn, withdrawn);
    const plan = call.kind === 'switch_mode' && planIn(call);
    if (plan) return this.#showPlan(plan, turn, withdrawn);
    const paths = call.kind === 'read' ? (call.locations ?? []).map(({ path }) => path) : [];
    const onlyReads = ['read', 'search', 'fetch', 'think'].includes(call.kind ?? '');
    if (areAttachments(files, paths) || areInOutput(outputFolder, paths)) return true;
    return (await turn.ask(acpRequest(call, cwd), withdrawn, onlyReads)).allow;
  }

  async #showPlan(markdown: string | undefined, turn: TurnReporter, withdrawn: AbortSignal): Promise<boolean> {
    if (markdown === undefined) {
      turn.blocked(["The agent's plan could not be read from its file, so it was not approved."]);
      return false;
    }
    // The mode that follows a plan can write.
    if (this.#context.access === 'read-only') {
      turn.breakParagraph();
      turn.finishMessage(markdown);
      turn.breakParagraph();
      return false;
    }
    // The agent has yet to hear what was wrong with its last plan.
    if (this.#feedback !== undefined) return false;
    const answer = await turn.inquire({ kind: 'plan', markdown }, withdrawn);
    if (answer.kind === 'declined' && !withdrawn.aborted) this.#feedback = answer.reason;
    return answer.kind === 'approved';
  }
}

const planInput = z.object({ plan: z.string() });

/** The protocol puts a plan in the content of the call that ends planning. Some agents have it only in the input. */
function planIn({ content, rawInput }: AcpToolCall): string {
  const texts = (content ?? []).flatMap((part) => part.content?.text ?? []);
  return (planInput.safeParse(rawInput).data?.plan ?? texts.join('\n\n')).trim();
}
