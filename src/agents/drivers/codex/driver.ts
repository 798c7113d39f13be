import pDefer, { type DeferredPromise } from 'p-defer';
import { messageOf } from '../../../base/errors.ts';
import type { Access, Protection } from '../../../router/model/agent.ts';
import { AgentError, cutOff, failOutOfTurn } from '../../failures.ts';
import { shortPath } from '../../permissions/requests.ts';
import { readsRoomFolder } from '../../trust/trusted-copy.ts';
import type { CliDriver, DriverContext, TurnReporter } from '../driver.ts';
import { contextEntries } from './compaction.ts';
import { toFailure } from './failures.ts';
import { logIn } from './login.ts';
import { askBeforeMcpCalls } from './mcp-approvals.ts';
import { type CodexNotification, codexNotification, codexThread } from './messages.ts';
import { CodexReply } from './reply.ts';
import { connectRpc } from './rpc.ts';
import { CodexRequests } from './server-requests.ts';
import { addedServers, failedHook, failedServer, textInput, trustedHooks } from './trust.ts';
import { CodexUsage } from './usage.ts';

/** Drives one thread of `codex app-server`. */
export function createDriver(context: DriverContext): CliDriver {
  const { agent, access, confinement, child, cwd, env, session, source, log } = context;
  const level = accessSettings(access, confinement.kind, readsRoomFolder(context), context.outputFolder !== undefined);
  let threadId = '';
  let running: TurnState | undefined;
  const usage = new CodexUsage(source);
  /** The threads with a turn under way. A subagent has one of its own. */
  const busy = new Set<string>();

  const call = connectRpc(child, {
    notification(method, params) {
      const server = failedServer(method, params);
      if (server) return context.serverFailed?.(server);
      const hook = failedHook(method, params);
      if (hook) return context.hookFailed?.(hook);
      const { data: event } = codexNotification.safeParse(Object.assign({}, params, { method }));
      if (!event) return log.trace({ method }, 'Skipped an event');
      running?.requests.onNotification(event);
      if (event.method === 'turn/started') busy.add(event.threadId);
      if (event.method === 'turn/started' && event.threadId !== threadId) usage.addSubagent(event.threadId, call);
      if (event.method === 'turn/completed') busy.delete(event.threadId);
      if (!running && busy.size > 0) return failOutOfTurn(child);
      const isOwn = !('threadId' in event) || event.threadId === threadId;
      if (event.method === 'model/rerouted') usage.reroute(event.threadId, event.toModel);
      // Codex repeats the last total, under its old turn, when a thread is resumed.
      if (event.method === 'thread/tokenUsage/updated')
        usage.update(event.threadId, event.tokenUsage, isOwn ? running?.id === event.turnId : busy.has(event.threadId));
      else if (running && isOwn) onNotification(event, running);
    },
    request: async (id, method, params) => running?.requests.answer(id, method, params),
  });

  function onNotification(event: CodexNotification, state: TurnState): void {
    const { turn } = state;
    switch (event.method) {
      case 'turn/started':
        state.id = event.turn.id;
        for (const sendSteering of state.pendingSteering.splice(0)) sendSteering();
        return turn.session(threadId);
      case 'item/agentMessage/delta':
        return state.reply.addText(event.delta);
      case 'turn/plan/updated':
        return turn.checklist(event.plan);
      case 'error':
        return turn.restart();
      case 'item/started': {
        const { item } = event;
        if (item.type === 'userMessage') {
          state.promptKept = true;
          if (item.clientId?.startsWith(STEERING_PREFIX)) turn.steered(item.clientId.slice(STEERING_PREFIX.length));
        }
        if (item.type === 'agentMessage') state.reply.begin(item);
        if (item.type === 'commandExecution') turn.tool(item.command);
        if (item.type === 'fileChange')
          turn.tool(`Edit ${item.changes.map(({ path }) => shortPath(cwd, path)).join(', ')}`);
        if (item.type === 'mcpToolCall') turn.tool(`${item.server} ${item.tool}`);
        if (item.type === 'webSearch') turn.tool(`Search ${item.query}`);
        return;
      }
      case 'item/completed':
        if (event.item.type === 'commandExecution') turn.toolOutput(event.item.aggregatedOutput ?? '');
        if (event.item.type === 'agentMessage' || event.item.type === 'plan') state.reply.complete(event.item);
        return;
      case 'account/rateLimits/updated': {
        const spent = Object.values(event.rateLimits).filter((limit) => limit && limit.usedPercent >= 100);
        state.resetsAt = Math.max(0, ...spent.map((limit) => limit?.resetsAt ?? 0)) * 1000 || undefined;
        return;
      }
      case 'turn/completed': {
        running = undefined;
        if (busy.size > 0) failOutOfTurn(child);
        if (event.turn.status === 'completed') {
          state.reply.end();
          return state.done.resolve();
        }
        const { status, error } = event.turn;
        const stopped = { ...cutOff('other', status), promptKept: state.promptKept };
        return state.done.reject(new AgentError(error ? toFailure(error, state, turn.text !== '') : stopped));
      }
      default:
    }
  }

  function refuseOrThrow(error: unknown): never {
    const isUnconfined = confinement.kind === 'cli' && /sandbox helper failed/.test(messageOf(error));
    throw isUnconfined ? confinement.refusal(`Codex's own sandbox does not start either: ${messageOf(error)}`) : error;
  }

  return {
    async open() {
      // A turn's `permissions` and `additionalContext` are experimental, and so is a granular approval policy.
      const capabilities = { experimentalApi: true };
      await call('initialize', { clientInfo: { name: 'roomful', version: '1' }, capabilities });
      child.send({ method: 'initialized' });
      await logIn(call, env);
      const asking =
        access === 'full'
          ? addedServers(context)
          : askBeforeMcpCalls(await call('config/read', { cwd }), context.servers);
      const hooks = await trustedHooks(call, context);
      const config = hooks ? { ...asking, ...hooks } : asking;
      // The user's config could hand approvals to a model.
      const settings = { cwd, model: agent.model, approvalsReviewer: 'user', config, ...level.thread };
      if (!session) {
        const started = codexThread.parse(await call('thread/start', settings).catch(refuseOrThrow));
        threadId = started.thread.id;
        return usage.addThread(started);
      }
      threadId = session;
      const resumed = await call('thread/resume', { ...settings, threadId, excludeTurns: true }).catch((error) => {
        const lost = /no rollout found|thread not found|invalid (?:thread|session) id/i.test(messageOf(error));
        if (lost) throw new AgentError({ kind: 'session-lost', message: messageOf(error) });
        refuseOrThrow(error);
      });
      usage.addThread(codexThread.parse(resumed));
    },
    seesImages: () => true,
    run(prompt, turn, images, standing = {}) {
      const done = pDefer<void>();
      running = {
        turn,
        done,
        reply: new CodexReply(turn),
        requests: new CodexRequests(turn, cwd),
        pendingSteering: [],
        promptKept: false,
      };
      usage.beginTurn(turn);
      const imageParts = images.map(({ path }) => ({ type: 'localImage', path }));
      const input = [...textInput(prompt, context), ...imageParts];
      call('turn/start', { threadId, input, additionalContext: contextEntries(standing), ...level.turn }).catch(
        done.reject,
      );
      return done.promise;
    },
    steer(id, text) {
      const sendSteering = (): void => {
        const message = { clientUserMessageId: STEERING_PREFIX + id, input: textInput(text, context) };
        // Steering is refused once the turn is over, and then stays queued in the room.
        call('turn/steer', { threadId, expectedTurnId: running?.id, ...message }).catch((error) =>
          log.debug({ err: error }, 'The turn could not be steered'),
        );
      };
      if (running?.id) sendSteering();
      else running?.pendingSteering.push(sendSteering);
    },
    interrupt() {
      if (running?.id) call('turn/interrupt', { threadId, turnId: running.id }).catch((error) => child.fail(error));
    },
  };
}

interface TurnState {
  turn: TurnReporter;
  done: DeferredPromise<void>;
  id?: string;
  reply: CodexReply;
  requests: CodexRequests;
  /** Steering that waits for the turn's id. */
  pendingSteering: (() => void)[];
  promptKept: boolean;
  resetsAt?: number;
}

/** A thread starts read-only, and each turn widens it: Codex trusts, and so obeys, the repository of one that can write. */
function accessSettings(
  access: Access,
  protection: Protection,
  readsFolder: boolean,
  hasOutput: boolean,
): { thread: object; turn?: object } {
  const asks = access === 'ask' || access === 'edit';
  const unasked = granularPolicy(access !== 'read-only');
  if (readsFolder) return { thread: { sandbox: 'danger-full-access', approvalPolicy: unasked } };
  const toOutput = hasOutput ? { permissions: 'roomful-output' } : undefined;
  // Codex's permission profiles take the place of a sandbox mode.
  if (protection === 'cli') {
    const thread = { approvalPolicy: access === 'read-only' ? unasked : 'on-request' };
    return { thread, turn: access === 'auto' ? { permissions: 'roomful-write' } : toOutput };
  }
  // Codex's own sandbox cannot start inside Roomful's, whose mounts set the level.
  if (protection === 'sandbox' || access === 'auto' || access === 'full') {
    const thread = { sandbox: 'read-only', approvalPolicy: asks ? 'untrusted' : unasked };
    return { thread, turn: { sandboxPolicy: { type: 'dangerFullAccess' } } };
  }
  // `workspace-write` would let any command change the workspace unasked, which is wider than `edit`.
  return { thread: { sandbox: 'read-only', approvalPolicy: asks ? 'on-request' : unasked }, turn: toOutput };
}

/**
 * Stands in for `never`, under which Codex declines a server's forms unseen and, with its own sandbox off, makes any MCP
 * call. The requests that it lets through are settled by the level.
 */
function granularPolicy(mayAct: boolean): object {
  const acting = { sandbox_approval: mayAct, skill_approval: mayAct, request_permissions: mayAct };
  return { granular: { ...acting, rules: false, mcp_elicitations: true } };
}

const STEERING_PREFIX = 'steering-';
