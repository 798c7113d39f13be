import {
  type AnyMessage,
  client,
  type LoadSessionResponse,
  type NewSessionRequest,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Failure } from '../router/agent.ts';
import { type AcpToolCall, acpToolCall, requestOf } from './acp-tools.ts';
import type { Driver, Launch, Turn } from './driver.ts';
import { AgentError, kindOf } from './failures.ts';
import { areAttachments } from './permissions.ts';

/** Version 1 of the Agent Client Protocol, with one session. */
export function createDriver({ row, access, child, cwd, session, files, log }: Launch): Driver {
  let sessionId = '';
  let seesImages = false;
  /** Absent while a loaded session replays its history, old markers and all. */
  let running: { turn: Turn; calls: Map<string, AcpToolCall>; spoke: boolean } | undefined;

  /** The protocol wants open requests answered after a cancel. */
  const withdrawals = new Set<() => void>();

  const readable = new ReadableStream<AnyMessage>({
    start: (controller) =>
      child.onMessage((message) => {
        // Updates are taken here, in the order printed, so that none can slip past the answer that follows it.
        if ('method' in message && message.method === 'session/update') follow(message);
        else if ('jsonrpc' in message) controller.enqueue(message as AnyMessage);
        else log.debug('Skipped a line that is not JSON-RPC');
      }),
  });
  const writable = new WritableStream<AnyMessage>({ write: (message) => child.send(message) });
  const { agent } = client({ name: 'roomful' })
    .onRequest('session/request_permission', ({ params }) => answer(params))
    .connect({ readable, writable });

  function follow(message: object): void {
    const params = notification.safeParse(message).data?.params;
    if (!running || params?.sessionId !== sessionId) return log.trace('Skipped an update');
    const { update } = params;
    if (update.sessionUpdate === 'agent_message_chunk') {
      running.spoke = true;
      return running.turn.say(update.content.text);
    }
    running.calls.set(update.toolCallId, { ...running.calls.get(update.toolCallId), ...update });
    if (update.sessionUpdate === 'tool_call') running.turn.tool(update.title ?? 'A tool');
  }

  async function answer({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const call = { ...running?.calls.get(toolCall.toolCallId), ...acpToolCall.parse(toolCall) };
    const withdrawn = new Promise<void>((resolve) => withdrawals.add(resolve));
    const paths = call.kind === 'read' ? (call.locations ?? []).map(({ path }) => path) : [];
    const verdict = areAttachments(files, paths)
      ? running && { allow: true }
      : await Promise.race([running?.turn.ask(requestOf(call, cwd)), withdrawn]);
    // The `always` options are never chosen, because they change the CLI's own settings.
    const option = verdict && options.find(({ kind }) => kind === (verdict.allow ? 'allow_once' : 'reject_once'));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  async function openSession(): Promise<LoadSessionResponse> {
    const hello = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
    seesImages = hello.agentCapabilities?.promptCapabilities?.image === true;
    const place: NewSessionRequest = { cwd, mcpServers: [] };
    if (!session) {
      const made = await agent.request('session/new', place);
      sessionId = made.sessionId;
      return made;
    }
    sessionId = session;
    const method = hello.agentCapabilities?.sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    return agent.request<LoadSessionResponse>(method, { ...place, sessionId }).catch((error) => {
      // Each agent has its own code for an unknown session.
      const failure = failureIn(error);
      throw new AgentError(failure.kind === 'logged-out' ? failure : { ...failure, kind: 'session-lost' });
    });
  }

  return {
    async open() {
      try {
        const modes = (await openSession())?.modes;
        // Some agents start in a mode that does not ask.
        const asks = modes?.availableModes.some(({ id }) => id === 'default');
        if (access !== 'full' && asks && modes?.currentModeId !== 'default') {
          await agent.request('session/set_mode', { sessionId, modeId: 'default' });
        }
      } catch (error) {
        throw new AgentError(failureIn(error));
      }
    },
    seesImages: () => seesImages,
    async run(prompt, turn, images) {
      const state = { turn, calls: new Map<string, AcpToolCall>(), spoke: false };
      running = state;
      // An agent takes a leading `/` or `$` as one of its own commands.
      const text = /^\s*[/$]/.test(prompt) ? `Message:\n${prompt}` : prompt;
      const pictures = images.map(({ mediaType, data }) => ({ type: 'image' as const, mimeType: mediaType, data }));
      try {
        const response = await agent.request('session/prompt', {
          sessionId,
          prompt: [{ type: 'text', text }, ...pictures],
        });
        const { stopReason, usage } = promptResponse.parse(response);
        if (usage) {
          const cached = usage.cachedReadTokens;
          const input = usage.inputTokens + usage.cachedWriteTokens - (row.inputIncludesCached ? cached : 0);
          const output = usage.outputTokens + (row.outputExcludesThoughts ? usage.thoughtTokens : 0);
          turn.usage({ input: Math.max(0, input), cached, output });
        }
        // Not sooner: Gemini cannot load a session whose only prompt failed.
        if (stopReason === 'end_turn' || state.spoke) return turn.session(sessionId);
        // Gemini ends a turn this way when the prompt would not fit.
        const kind = stopReason === 'max_tokens' ? 'context-full' : 'crashed';
        throw new AgentError({ kind, message: `The agent stopped without a reply (${stopReason}).` });
      } catch (error) {
        throw new AgentError(failureIn(error));
      } finally {
        running = undefined;
        withdrawals.clear();
      }
    },
    interrupt() {
      agent.notify('session/cancel', { sessionId }).then(
        () => withdrawals.forEach((withdraw) => withdraw()),
        (error) => child.fail(error),
      );
    },
  };
}

const AUTH_REQUIRED = -32000;

const notification = z.object({
  params: z.object({
    sessionId: z.string(),
    update: z.discriminatedUnion('sessionUpdate', [
      z.object({ sessionUpdate: z.literal('agent_message_chunk'), content: z.object({ text: z.string() }) }),
      acpToolCall.extend({ sessionUpdate: z.literal(['tool_call', 'tool_call_update']) }),
    ]),
  }),
});

const count = z.number().catch(0);
const promptResponse = z.object({
  stopReason: z.string(),
  usage: z
    .object({
      inputTokens: count,
      outputTokens: count,
      thoughtTokens: count,
      cachedReadTokens: count,
      cachedWriteTokens: count,
    })
    .nullish(),
});

const errorData = z.object({ details: z.string() });

function failureIn(error: unknown): Failure {
  if (error instanceof AgentError) return error.failure;
  if (!(error instanceof RequestError)) throw error;
  const details = errorData.safeParse(error.data).data?.details ?? (error.data ? JSON.stringify(error.data) : '');
  const message = details ? `${error.message}: ${details}` : error.message;
  // Gemini uses the HTTP status as the code.
  return { kind: error.code === AUTH_REQUIRED ? 'logged-out' : kindOf(message, error.code), message };
}
