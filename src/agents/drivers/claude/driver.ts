import { randomUUID } from 'node:crypto';
import pDefer, { type DeferredPromise } from 'p-defer';
import { tokensIn } from '../../../router/text/format.ts';
import { CLAUDE_TODO_TOOL } from '../../catalog/main-clis.ts';
import { AgentError, failOutOfTurn } from '../../failures.ts';
import type { CliDriver, DriverContext, TurnReporter } from '../driver.ts';
import { answerAfterCompaction, COMPACTION_HOOK } from './compaction.ts';
import { ClaudeRequests, PLAN_GATE_HOOK } from './control-requests.ts';
import { type FailureSigns, failureOfResult, noteSigns, toFailure } from './failures.ts';
import { type ClaudeMessage, claudeMessage, type ModelMessage, type StreamEvent } from './messages.ts';
import { claudeToolTitle } from './tool-requests.ts';
import { failedHook, failedServers } from './trust.ts';
import { ClaudeUsage } from './usage.ts';

/** Drives Claude Code over stream-json. The process is kept alive between turns. */
export function createDriver(context: DriverContext): CliDriver {
  const { child, cwd, source, log } = context;
  let running: TurnState | undefined;
  let prompted = false;
  let standing: Record<string, string> = {};
  const usage = new ClaudeUsage(source);
  const requests = new ClaudeRequests(context);

  child.broken.catch(() => reportUsage(true));

  child.onMessage((raw) => {
    if (answerAfterCompaction(raw, child, standing)) return;
    for (const name of failedServers(raw)) context.serverFailed?.(name);
    const hook = failedHook(raw);
    if (hook) context.hookFailed?.(hook);
    const { data: message } = claudeMessage.safeParse(raw);
    if (!message) log.debug({ type: 'type' in raw && raw.type }, 'Skipped an unknown event');
    else if (!running && isWork(message)) failOutOfTurn(child);
    else if (message.type === 'control_request')
      requests.answer(message, running?.turn).catch((error) => child.fail(error));
    else if (message.type === 'control_cancel_request') requests.withdraw(message.request_id);
    else if (running) onMessage(message, running);
    // A session that cannot be resumed is reported before any prompt.
    else if (message.type === 'result' && message.is_error) child.fail(new AgentError(toFailure(message)));
  });

  function onMessage(message: ClaudeMessage, state: TurnState): void {
    const { turn } = state;
    noteSigns(message, state);
    switch (message.type) {
      case 'system':
        if (message.permissionMode) requests.onMode(message.permissionMode, turn);
        if (message.subtype !== 'init' || !message.session_id) return;
        return turn.session(message.session_id);
      case 'user':
        for (const text of message.message ?? []) turn.toolOutput(text);
        if (message.tool_use_result && !message.parent_tool_use_id) turn.checklist(message.tool_use_result.newTodos);
        // This is the only sign that a subagent's call, or compaction, has ended.
        return askForCost('cost');
      case 'control_response': {
        const { request_id: id, response } = message.response;
        if (id === 'starting-cost') usage.setStartingCost(response.text);
        if (id !== 'cost') return;
        usage.setCost(response.text);
        return reportUsage();
      }
      case 'command_lifecycle':
        return message.state === 'started' ? confirmSteering(message.command_uuid, state) : undefined;
      case 'stream_event':
        return message.parent_tool_use_id ? undefined : onStreamEvent(message.event, turn);
      case 'assistant':
        // An API error arrives as an assistant message.
        if (message.error) return;
        countTokens(message.message);
        for (const block of message.message.content) {
          if (block.type === 'tool_use' && block.name === CLAUDE_TODO_TOOL) turn.breakParagraph();
          else if (block.type === 'tool_use') turn.tool(claudeToolTitle(block.name, block.input, cwd));
          if (block.type === 'text' && !message.parent_tool_use_id) turn.finishMessage(block.text);
        }
        return;
      case 'result': {
        usage.settle(message);
        reportUsage();
        // Steering that found no tool call to follow gets a round of its own, which belongs to this turn.
        if (state.pendingSteering.size > 0) return turn.breakParagraph();
        running = undefined;
        const failure = failureOfResult(message, state, turn.text !== '');
        return failure ? state.done.reject(new AgentError(failure)) : state.done.resolve();
      }
      default:
    }
  }

  function onStreamEvent(event: StreamEvent, turn: TurnReporter): void {
    if (event.type === 'message_start') {
      // A message that came to its end is final, so only a broken one is left to replace.
      turn.restart();
      usage.openCall(event.message?.id);
      countTokens(event.message ?? {});
    }
    turn.say(event.delta?.text ?? '');
    if (event.usage) usage.addTokens(event.usage);
    if (event.type !== 'message_stop') return;
    usage.openCall(undefined);
    askForCost('cost');
  }

  function countTokens({ id, model, usage: tokens }: ModelMessage): void {
    if (id && tokens) usage.addTokens(tokens, id, model);
  }

  /** Not `get_usage`, which is exact, but on a subscription calls Anthropic each time and holds up other requests. */
  function askForCost(id: 'starting-cost' | 'cost'): void {
    child.send({ type: 'control_request', request_id: id, request: { subtype: 'get_session_cost' } });
  }

  function reportUsage(isCutOff = false): void {
    const total = usage.total(isCutOff);
    if (tokensIn(total) > 0) running?.turn.usage(total);
  }

  function send(content: string | object[], uuid?: string): void {
    // Without `client_composed`, `/clear` in the text is obeyed and `@/any/file` is read and sent.
    child.send({ type: 'user', uuid, message: { role: 'user', content }, client_composed: true });
  }

  return {
    async open() {
      const hooks = { SessionStart: [COMPACTION_HOOK], PreToolUse: [PLAN_GATE_HOOK] };
      child.send({ type: 'control_request', request_id: 'initialize', request: { subtype: 'initialize', hooks } });
    },
    seesImages: () => true,
    run(prompt, turn, images, newStanding = {}) {
      standing = newStanding;
      const done = pDefer<void>();
      running = { turn, done, pendingSteering: new Map() };
      usage.beginTurn();
      requests.restoreMode();
      if (!prompted) askForCost('starting-cost');
      prompted = true;
      const imageParts = images.map(({ mediaType, data }) => ({
        type: 'image',
        source: { type: 'base64', media_type: mediaType, data },
      }));
      send(imageParts.length > 0 ? [...imageParts, { type: 'text', text: prompt }] : prompt);
      return done.promise;
    },
    steer(id, text) {
      if (!running) return;
      const uuid = randomUUID();
      running.pendingSteering.set(uuid, id);
      send(text, uuid);
    },
    interrupt() {
      reportUsage(true);
      running?.pendingSteering.clear();
      // Steering that is still queued would otherwise start the next round.
      const request = { subtype: 'interrupt', cancel_queued: true };
      child.send({ type: 'control_request', request_id: 'stop', request });
    },
  };
}

interface TurnState extends FailureSigns {
  turn: TurnReporter;
  done: DeferredPromise<void>;
  /** The ids of steering messages that Claude has yet to take up, by their uuid. */
  pendingSteering: Map<string, string>;
}

/** Whether a message shows that Claude is working. The status arrives before the model is called. */
function isWork(message: ClaudeMessage): boolean {
  if (message.type === 'system') return message.status === 'requesting' || message.status === 'compacting';
  if (message.type === 'control_request') return message.request.subtype === 'can_use_tool';
  return message.type === 'stream_event' || message.type === 'assistant';
}

function confirmSteering(uuid: string, { pendingSteering, turn }: TurnState): void {
  const id = pendingSteering.get(uuid);
  pendingSteering.delete(uuid);
  if (id !== undefined) turn.steered(id);
}
