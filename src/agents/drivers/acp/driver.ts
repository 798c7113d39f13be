import {
  type AnyMessage,
  type ClientCapabilities,
  type ContentBlock,
  client,
  type LoadSessionResponse,
  type NewSessionRequest,
  RequestError,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { sleep } from '../../../base/clock.ts';
import { type ChecklistItem, isUnsavedSession, UNSAVED_SESSION } from '../../../router/model/agent.ts';
import { levelOptions } from '../../catalog/catalog.ts';
import { AgentError, cliError, failOutOfTurn } from '../../failures.ts';
import { checklistSchema } from '../checklist.ts';
import type { CliDriver, DriverContext, TurnReporter } from '../driver.ts';
import { elicit } from '../elicitation.ts';
import { AcpRequests, acpElicitation } from './agent-requests.ts';
import { askCursorQuestions, showCursorPlan } from './cursor-requests.ts';
import { failureOfReply, loadFailure, toFailure } from './failures.ts';
import { reportFailedHooks, reportFailedServers } from './gemini-trust.ts';
import { geminiMeter } from './gemini-usage.ts';
import { chooseModel, modelOf } from './models.ts';
import { AcpModes } from './modes.ts';
import { AcpReply } from './reply.ts';
import { CursorChecklist, openCodeChecklist } from './todo-lists.ts';
import { acpToolCall, mergeToolCall } from './tool-requests.ts';
import { type AcpUsage, acpUsage, callOf, protocolMeter, sumOfPrompts, usageUpdate } from './usage.ts';

/** Drives one session over version 1 of the Agent Client Protocol. */
export function createDriver(context: DriverContext): CliDriver {
  const { row, access, child, cwd, session, clock, log } = context;
  let sessionId = '';
  let seesImages = false;
  /** Whether the agent can load or resume a session in another process. */
  let savesSessions = true;
  /** Absent while a loaded session replays its history, old markers and all. */
  let running: AcpReply | undefined;
  let requests: AcpRequests | undefined;
  /** The usage so far, of an agent that reports a running total. */
  let total: AcpUsage | undefined;
  let prompted = false;
  let interrupted = false;
  /** Resolves once the last turn's usage is in. Its reply is reported before any work that follows it. */
  let counted = Promise.resolve();
  let ranCommand = false;
  /** Whether the room knows this session, and so will resume it. */
  let roomKnowsSession = session !== undefined && !isUnsavedSession(session);
  const source = { ...context.source };
  const meter = row.usageInFiles
    ? geminiMeter({ ...context, source }, () => sessionId)
    : protocolMeter(source, roomKnowsSession);

  const setOption = (configId: string, value: string): Promise<unknown> =>
    agent.request('session/set_config_option', { sessionId, configId, value });
  const setMode = (modeId: string): Promise<unknown> => agent.request('session/set_mode', { sessionId, modeId });
  const modes = new AcpModes({ setMode, setOption }, levelOptions(row, access));
  const cursorChecklist = new CursorChecklist();

  const readable = new ReadableStream<AnyMessage>({
    start: (controller) =>
      child.onMessage((message) => {
        // Updates are taken here, in the order printed, so that none can slip past the answer that follows it.
        const method = 'method' in message ? String(message.method) : '';
        if (method === 'cursor/update_todos') showChecklist(cursorChecklist.update(message));
        if (method === 'session/update') onUpdate(message);
        else if ('jsonrpc' in message) controller.enqueue(message as AnyMessage);
        else log.debug('Skipped a line that is not JSON-RPC');
      }),
  });
  const writable = new WritableStream<AnyMessage>({ write: (message) => child.send(message) });
  const { agent } = client({ name: 'roomful' })
    .onRequest('session/request_permission', ({ params, signal }) => requests?.permit(params, signal) ?? CANCELLED)
    .onRequest('elicitation/create', async ({ params, signal }) => {
      const asked = acpElicitation.parse(params);
      return (
        (await requests?.answer(signal, (turn, withdrawn) => elicit(turn, asked, withdrawn))) ?? { action: 'cancel' }
      );
    })
    .onRequest('cursor/ask_question', z.unknown(), ({ params, signal }) =>
      answerCursor(askCursorQuestions, params, signal),
    )
    .onRequest('cursor/create_plan', z.unknown(), ({ params, signal }) => answerCursor(showCursorPlan, params, signal))
    .connect({ readable, writable });

  function onUpdate(message: object): void {
    const params = notification.safeParse(message).data?.params;
    if (params?.update.sessionUpdate === 'usage_update')
      return params.sessionId === sessionId ? meter.onUpdate(params.update) : undefined;
    if (params?.update.sessionUpdate === 'current_mode_update') {
      if (prompted && params.sessionId === sessionId && noteMode(params.update.currentModeId)) keepLevel();
      return;
    }
    if (prompted && !running && params && isWork(params.update)) return void counted.then(() => failOutOfTurn(child));
    if (!running || params?.sessionId !== sessionId) return log.trace('Skipped an update');
    const { update } = params;
    if (update.sessionUpdate === 'plan') return running.turn.checklist(update.entries);
    // Gemini marks a retry on a thought of its own, and again on the first piece of text.
    if (update.sessionUpdate === 'agent_thought_chunk') return update._meta?.retry ? running.restart() : undefined;
    if (update.sessionUpdate === 'agent_message_chunk') {
      if (update._meta?.reset) running.restart();
      // This is how Gemini tells of its mode.
      const mode = /^\[MODE_UPDATE\] (\w+)$/.exec(update.content.text)?.[1];
      if (mode) return void noteMode(mode);
      // Qwen reports each call of the model here, and nothing at the end.
      if (update._meta?.usage) addCall(running, update._meta.usage);
      return running.addText(update.content.text, update.messageId);
    }
    running.calls.set(update.toolCallId, mergeToolCall(running.calls.get(update.toolCallId), update));
    reportSession(running.turn);
    ranCommand ||= update.kind === 'execute';
    if (update.sessionUpdate === 'tool_call') running.startTool(update.title ?? 'A tool');
    void meter.read?.();
    if (update.status !== 'completed' && update.status !== 'failed') return;
    requests?.onCallEnded(update.toolCallId);
    if (running.calls.get(update.toolCallId)?.kind === 'switch_mode') keepLevel();
    showChecklist(openCodeChecklist(update.rawOutput));
    running.turn.toolOutput((update.content ?? []).map((part) => part.content?.text ?? '').join('\n'));
  }

  function noteMode(mode: string): boolean {
    const isNew = modes.note(mode);
    running?.turn.planMode(modes.isPlanning);
    return isNew;
  }

  function showChecklist(items: ChecklistItem[] | undefined): void {
    if (items) running?.turn.checklist(items);
  }

  /** Waits for the model's first answer, as Gemini cannot load a session whose only prompt failed. */
  function reportSession(turn: TurnReporter): void {
    roomKnowsSession = true;
    turn.session(savesSessions ? sessionId : UNSAVED_SESSION + sessionId);
  }

  function addCall(reply: AcpReply, usage: AcpUsage): void {
    const call = callOf(row, usage);
    reply.hasUsage ||= call.output > 0;
    meter.onCall?.(call);
  }

  /** Answers one of Cursor's own requests. */
  async function answerCursor(answer: typeof showCursorPlan, params: unknown, signal: AbortSignal): Promise<object> {
    return (await requests?.answer(signal, (turn, withdrawn) => answer(turn, params, withdrawn))) ?? CANCELLED;
  }

  function keepLevel(): void {
    modes.keepLevel().catch((error) => child.fail(error));
  }

  /** The reason why a plan was declined follows as another prompt, within the turn. */
  async function sendPrompt(reply: AcpReply, prompt: ContentBlock[]): Promise<z.infer<typeof promptResponse>> {
    const response = promptResponse.parse(await agent.request('session/prompt', { sessionId, prompt }));
    const feedback = requests?.takeFeedback();
    // Some agents end a prompt as cancelled when a request is rejected.
    if (feedback === undefined || interrupted || !['end_turn', 'cancelled'].includes(response.stopReason))
      return response;
    reply.turn.breakParagraph();
    const next = await sendPrompt(reply, [{ type: 'text', text: `Your plan was not approved. ${feedback}` }]);
    return { ...next, usage: sumOfPrompts(row, response.usage, next.usage) };
  }

  async function openSession(): Promise<LoadSessionResponse> {
    // Anyone may answer a form, and some CLIs use one for approvals. So none whose level is enforced is offered forms.
    const clientCapabilities: ClientCapabilities = row.levels ? {} : { elicitation: { form: {} } };
    const initialized = await agent.request('initialize', { protocolVersion: 1, clientCapabilities });
    seesImages = initialized.agentCapabilities?.promptCapabilities?.image === true;
    if (row.authenticate) await authenticate(row.authenticate);
    const sessionOptions: NewSessionRequest = { cwd, mcpServers: [] };
    const { loadSession, sessionCapabilities } = initialized.agentCapabilities ?? {};
    savesSessions = Boolean(loadSession || sessionCapabilities?.resume);
    if (!session || isUnsavedSession(session)) {
      const created = await agent.request('session/new', sessionOptions);
      sessionId = created.sessionId;
      return created;
    }
    if (!savesSessions) throw new AgentError({ kind: 'session-lost', message: 'The agent cannot load a session.' });
    sessionId = session;
    const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    return agent.request<LoadSessionResponse>(method, { ...sessionOptions, sessionId }).catch((error) => {
      throw new AgentError(loadFailure(error));
    });
  }

  /** Has a time limit, because a logged-out agent waits for someone to sign in with a browser. */
  async function authenticate(methodId: string): Promise<void> {
    const done = new AbortController();
    const timeout = sleep(clock, AUTHENTICATE_MS, done.signal).then(() => {
      throw new AgentError({ kind: 'logged-out', message: 'The agent is waiting for a login.' });
    });
    await Promise.race([agent.request('authenticate', { methodId }), timeout]).finally(() => done.abort());
  }

  async function configure(opened: LoadSessionResponse): Promise<void> {
    await modes.open(opened?.modes, access === 'full');
    const newSession = (): Promise<unknown> => agent.request('session/new', { cwd, mcpServers: [] });
    await chooseModel(row, context.agent.model, sessionId === session && opened, { setOption, newSession });
  }

  return {
    async open() {
      try {
        const opened = await openSession();
        source.model ??= modelOf(opened);
        await configure(opened);
        await reportFailedServers(context);
      } catch (error) {
        throw new AgentError(toFailure(error));
      }
    },
    startsAfresh: () => !prompted && isUnsavedSession(session),
    seesImages: () => seesImages,
    mayHideWork: () => ranCommand && row.hidesJobs === true,
    async run(prompt, turn, images) {
      const reply = new AcpReply(row, turn);
      running = reply;
      requests = new AcpRequests(context, reply, meter);
      prompted = true;
      // An agent takes a leading `/` or `$` as one of its own commands.
      const text = /^\s*[/$]/.test(prompt) ? `Message:\n${prompt}` : prompt;
      const imageParts = images.map(({ mediaType, data }) => ({ type: 'image' as const, mimeType: mediaType, data }));
      try {
        await meter.begin(turn);
        await modes.beginTurn();
        if (interrupted) throw new Error('The agent was stopped.');
        const { stopReason, usage } = await sendPrompt(reply, [{ type: 'text', text }, ...imageParts]);
        const sum = usage && !reply.hasUsage ? { ...callOf(row, usage, total), summed: true } : undefined;
        reply.hasUsage ||= Boolean(sum?.output);
        running = undefined;
        counted = meter.end(sum, row.usageIsLastCall && reply.calls.size > 0).then(() => reportFailedHooks(context));
        await counted;
        if (usage && row.usageIsCumulative) total = usage;
        const failure = failureOfReply(reply, stopReason, usage);
        if (!failure || failure.kind === 'cut-off') reportSession(turn);
        if (failure) throw new AgentError(failure);
      } catch (error) {
        if (error instanceof RequestError) reply.takeError(true);
        await meter.read?.();
        throw cliError(row, toFailure(error), roomKnowsSession);
      } finally {
        running = undefined;
        requests = undefined;
      }
    },
    losesWorkIfInterrupted: () => row.cancelDropsTurn === true && Boolean(running?.calls.size),
    readUsage: meter.read,
    interrupt() {
      interrupted = true;
      agent.notify('session/cancel', { sessionId }).then(
        () => requests?.stop(),
        (error) => child.fail(error),
      );
    },
  };
}

const CANCELLED = { outcome: { outcome: 'cancelled' } } as const;
const AUTHENTICATE_MS = 30_000;

const notification = z.object({
  params: z.object({
    sessionId: z.string(),
    update: z.discriminatedUnion('sessionUpdate', [
      z.object({
        sessionUpdate: z.literal('agent_message_chunk'),
        content: z.object({ text: z.string() }),
        messageId: z.string().optional().catch(undefined),
        _meta: z.object({ usage: acpUsage.optional(), reset: z.boolean().optional() }).nullish().catch(undefined),
      }),
      z.object({ sessionUpdate: z.literal('agent_thought_chunk'), _meta: z.object({ retry: z.boolean() }).optional() }),
      z.object({ sessionUpdate: z.literal('plan'), entries: checklistSchema('content') }),
      z.object({ sessionUpdate: z.literal('current_mode_update'), currentModeId: z.string() }),
      usageUpdate,
      acpToolCall.extend({
        sessionUpdate: z.literal(['tool_call', 'tool_call_update']),
        rawOutput: z.unknown().optional(),
      }),
    ]),
  }),
});

/** A tool of the turn before may report its end or its plan late, and an empty piece only carries usage. */
function isWork(update: z.infer<typeof notification>['params']['update']): boolean {
  if (update.sessionUpdate === 'agent_message_chunk') return update.content.text !== '';
  return update.sessionUpdate !== 'tool_call_update' && update.sessionUpdate !== 'plan';
}

const promptResponse = z.object({ stopReason: z.string(), usage: acpUsage.nullish() });
