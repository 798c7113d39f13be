import OpenAI, { APIConnectionError, APIError } from 'openai';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { Network } from '../../../base/network/network.ts';
import { proxyErrorIn } from '../../../base/network/proxy-errors.ts';
import type { Failure } from '../../../router/model/agent.ts';
import type { AgentConfig } from '../../agent.ts';
import { AgentError, classifyError, cutOff, refusedIfSilent } from '../../failures.ts';
import type { ModelCall } from '../../usage/prices.ts';
import { outputWithReasoning, tokenCount, usageOf } from '../../usage/totals.ts';
import type { TurnReporter } from '../driver.ts';
import { type ApiEndpoint, endpointOf } from './endpoint.ts';

/** Streams one chat completion, with no tools and no memory. Resolves when the reply is complete. */
export async function callApi(
  agent: AgentConfig,
  env: NodeJS.ProcessEnv,
  prompt: string,
  turn: TurnReporter,
  signal: AbortSignal,
): Promise<void> {
  const endpoint = endpointOf(agent, env);
  const network = new Network({ ...env, ...agent.env });
  const unparsed = { bytes: 0 };
  const client = new OpenAI({
    baseURL: endpoint.url,
    // The client insists on a key, but only `transport` decides what is sent.
    apiKey: 'unused',
    fetch: transport(network, endpoint, unparsed),
    // The room retries, and the host times the turn.
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: 'off',
  });
  let finishReason: string | undefined;
  let spoke = false;
  try {
    const stream = await client.chat.completions.create(
      {
        model: agent.model ?? '',
        messages: [{ role: 'user', content: prompt }],
        temperature: agent.temperature,
        // OpenAI's reasoning models refuse the older name, and many other servers know only that one.
        [endpoint.isOpenAi ? 'max_completion_tokens' : 'max_tokens']: agent.maxTokens,
        stream: true,
        stream_options: { include_usage: true },
      },
      { signal },
    );
    for await (const raw of stream) {
      unparsed.bytes = 0;
      turn.alive();
      const { choices, usage } = chunk.safeParse(raw).data ?? {};
      const { delta, finish_reason } = choices?.[0] ?? {};
      const text = delta?.content || delta?.refusal || '';
      turn.say(text);
      spoke ||= text !== '';
      finishReason = finish_reason || finishReason;
      if (usage) turn.usage(usageOf(callOf(usage), { model: agent.model, endpoints: [endpoint.url] }));
    }
  } catch (error) {
    throw new AgentError(toFailure(error, endpoint, network));
  }
  if (!finishReason && spoke)
    throw new AgentError({ kind: 'unavailable', message: `${endpoint.url} broke off its reply.` });
  if (!finishReason) throw new Error(`${endpoint.url} did not stream a chat completion.`);
  if (NATURAL_END.test(finishReason)) return;
  if (finishReason === 'content_filter') throw new AgentError(refusedIfSilent(cutOff('filter', finishReason), spoke));
  const fix = finishReason === 'length' ? `Raise \`agents.${agent.name}.max_tokens\`.` : undefined;
  if (spoke) throw new AgentError({ ...cutOff(finishReason === 'length' ? 'length' : 'other', finishReason), fix });
  throw new AgentError({ kind: 'crashed', message: `The model stopped without a reply (${finishReason}).`, fix });
}

/** OpenAI says `stop`. Other servers pass on their model's own word. */
const NATURAL_END = /^(?:stop|stop_sequence|end|end_turn|eos|eos_token|complete)$/i;

/** The client holds an event, or an error's body, in memory until it is whole. */
const MAX_EVENT_BYTES = 2 ** 20;
const PROXY_STATUSES = [403, 502, 503, 504];
const REDIRECTS = [301, 302, 303, 307, 308];

const count = z.number().nonnegative();
const tokens = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: tokenCount,
  prompt_tokens_details: z.object({ cached_tokens: tokenCount, cache_write_tokens: tokenCount }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: tokenCount }).nullish(),
});
const chunk = z.object({
  choices: z
    .array(
      z.object({
        delta: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }).nullish(),
        finish_reason: z.string().nullish(),
      }),
    )
    .nullish(),
  usage: tokens.nullish().catch(undefined),
});

function callOf(usage: z.infer<typeof tokens>): ModelCall {
  const {
    prompt_tokens: prompt,
    completion_tokens: output,
    total_tokens: total,
    prompt_tokens_details: details,
  } = usage;
  const cached = Math.min(details?.cached_tokens ?? 0, prompt);
  // Some endpoints show their reasoning in the total alone.
  const reasoning = Math.max(usage.completion_tokens_details?.reasoning_tokens ?? 0, total - prompt - output);
  return {
    input: prompt - cached,
    cached,
    output: outputWithReasoning({ prompt, output, reasoning, total }),
    cacheWrites: details?.cache_write_tokens,
  };
}

/** A `fetch` that follows no redirect and sets its own headers, since the client adds any from `OPENAI_*` variables. */
function transport(network: Network, { key }: ApiEndpoint, unparsed: { bytes: number }): typeof fetch {
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  return async (url, init) => {
    // Not `redirect: 'error'`, with which Node's fetch loses its signal in a garbage collection and never hangs up.
    const response = await network.fetch(url, { ...init, headers, redirect: 'manual' });
    if (REDIRECTS.includes(response.status)) {
      await response.body?.cancel();
      throw new Error('unexpected redirect');
    }
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        unparsed.bytes += bytes.length;
        if (unparsed.bytes <= MAX_EVENT_BYTES) return controller.enqueue(bytes);
        controller.error(new Error(`The endpoint sent more than ${MAX_EVENT_BYTES / 2 ** 20} MB in one piece.`));
      },
    });
    return new Response(response.body?.pipeThrough(limit), response);
  };
}

function toFailure(error: unknown, { url, keyFix }: ApiEndpoint, network: Network): Failure {
  const blocked = proxyErrorIn(error);
  if (blocked) return { kind: 'crashed', message: `Could not reach ${url}. ${blocked.message}.` };
  if (error instanceof APIConnectionError || !(error instanceof APIError)) {
    const what = error instanceof APIConnectionError ? 'reach' : 'read the reply from';
    const cause = rootCause(error);
    const kind = classifyError(cause) === 'unavailable' ? 'unavailable' : 'crashed';
    return { kind, message: `Could not ${what} ${url}: ${cause}` };
  }
  // An error in mid-stream has no status, though some servers give one as its code.
  const kind = classifyError(`${error.type} ${error.code} ${error.message}`, error.status ?? Number(error.code));
  // Without TLS there is no tunnel, and a proxy's own answer looks like the endpoint's.
  const proxy = url.startsWith('http:') && PROXY_STATUSES.includes(Number(error.status)) && network.proxyFor(url);
  const proxyFix =
    proxy && `This may be the answer of ${proxy.label}. To go around it, add ${new URL(url).hostname} to NO_PROXY.`;
  const fix = [proxyFix, kind === 'logged-out' && keyFix].filter(Boolean).join(' ');
  return { kind, message: error.message, ...(fix && { fix }) };
}

function rootCause(error: unknown): string {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  return cause ? rootCause(cause) : messageOf(error);
}
