import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import type { PermissionRequest } from '../model/agent.ts';
import type { RequestAnswered } from '../model/audit.ts';
import { type Click, UNATTENDED } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import { type Grant, type PendingApproval, ROOM_WIDE, type RoomState, type Task, type Turn, turnOf } from '../state.ts';
import { duration } from '../text/format.ts';
import { asOneLine, asQuotation, visibleRequest } from '../text/invisible-characters.ts';
import { callToReason, DENY_WITH_REASON, recordDenial, withReason } from './reasons.ts';

const DEADLINE_MS = 15 * 60_000;
/** A request is shown whole, and a much longer one would still be going out when its time is up. */
export const LONGEST_REQUEST = 200_000;
const LONGEST_AGENT_REASON = 400;
const WORKSPACE_EDITS = 'edits';
/** In place of a turn's number, for a request of `setup` or the check. */
const NO_TURN = 0;

type Unasked = Omit<PendingApproval, 'post' | 'deadline'>;
type Verdict = Pick<RequestAnswered, 'outcome' | 'by' | 'explanation' | 'grant'> & { reason: string };

export function onRequest(draft: Draft, turn: Turn, id: string, request: PermissionRequest): void {
  const { seat, place, asker } = turn.call;
  const ping = turn.asked ? [] : [asker];
  const known = earlierAnswer(draft.state, { turn: turn.n, request });
  if (known) return emitAnswer(draft, { turn: turn.n, id, request }, known);
  if (request.kind === 'host') return askForHost(draft, { turn: turn.n, id, request }, place, ping);
  const { action, detail, reason = '' } = visibleRequest(request);
  if (detail.length > LONGEST_REQUEST) {
    const reason = `Denied, as a request of more than ${LONGEST_REQUEST.toLocaleString('en')} characters is too long to show. Ask for it in smaller parts`;
    addNote(draft, place, `${seat} asked to ${asOneLine(action)} · ${reason}.`);
    return emitAnswer(draft, { turn: turn.n, id, request }, { outcome: 'too-long', reason });
  }
  // Cut between words, so that no secret is halved before it is masked.
  const short =
    reason.length > LONGEST_AGENT_REASON ? reason.slice(0, LONGEST_AGENT_REASON).replace(/\S*$/, '…') : reason;
  const why = asQuotation(short);
  const text = [
    `${seat} wants to ${asOneLine(action)}.${why ? ` Its reason: “${why}”` : ''}`,
    `Allow for this turn covers all that ${seat} asks until it replies. Allow for this room covers ${scope(seat, request)}.`,
  ].join('\n');
  const post = draft.ask(place, { text, code: detail, ping }, [
    'approve',
    'deny',
    DENY_WITH_REASON,
    ['Allow for this turn', 'turn'],
    ['Allow for this room', 'allow'],
  ]);
  draft.emit({ type: 'requested', request: { turn: turn.n, id, request, post, deadline: draft.now + DEADLINE_MS } });
}

/** Asks whether the workspace's `setup`, or its check, may reach a host. */
export function onTaskHost(draft: Draft, task: Task, host: string): void {
  const { requests, turns, members, flow, place: home } = draft.state;
  const pending = { turn: NO_TURN, task: task.id, id: `${task.id} ${host}`, request: hostRequest(host) };
  if (requests.some(({ id }) => id === pending.id)) return;
  // A diff can run `setup` in a room that has ended, where no button works.
  if (!draft.state.open) return recordAnswer(draft, pending, { outcome: 'denied', reason: 'The room has ended' });
  const known = earlierAnswer(draft.state, pending);
  if (known) return recordAnswer(draft, pending, known);
  const { asker = members[0], place = home } = task.op === 'check' ? task : (turns[0]?.call ?? flow ?? {});
  askForHost(draft, pending, place, asker && !requests.some((open) => open.task === task.id) ? [asker] : []);
}

export function hostRequest(host: string): PermissionRequest {
  return { kind: 'host', action: `reach ${host}`, detail: host };
}

/** What a grant for this request alone compares: the true text or its digest, never what a mask has left. */
export function exactGrantKey({ kind, action, detail, digest }: PermissionRequest): string {
  return JSON.stringify(digest === undefined ? [kind, action, detail] : [kind, digest]);
}

export function isHostAllowed(state: RoomState, host: string): boolean {
  return earlierAnswer(state, { turn: NO_TURN, request: hostRequest(host) })?.outcome === 'approved';
}

/** What a grant holds for, or `request` if that is only the request at which it was given. */
export function reachOf({ seat, covers }: Grant): 'turn' | 'edits' | 'request' {
  if (seat === ROOM_WIDE) return 'request';
  return covers === WORKSPACE_EDITS ? 'edits' : /^turn \d+$/.test(covers) ? 'turn' : 'request';
}

export function onRequestClick(draft: Draft, click: Click): boolean {
  const waiting = draft.state.requests.filter(({ post }) => post === click.ref);
  const [pending] = waiting;
  if (!pending) return false;
  applyVerdict(draft, pending, click);
  if (click.reason === undefined) return true;
  const what = `the request of ${askerOf(draft.state, pending).replace(/^The /, 'the ')} to ${requestWords(pending.request)}`;
  const attempt = turnOf(draft.state, pending.turn)?.call.attempt;
  const entry = recordDenial(draft, click.by, what, click.reason, attempt);
  for (const { turn } of waiting) {
    const call = turnOf(draft.state, turn)?.call;
    // Several seats take such a step unseen by each other, and each only once.
    if (call && !(call.step && call.panel) && call.attempt === undefined) callToReason(draft, call, entry);
  }
  return true;
}

function applyVerdict(draft: Draft, pending: PendingApproval, { verb, by, choice, reason: explanation }: Click): void {
  const { request, turn } = pending;
  const isHost = request.kind === 'host';
  if (choice === UNATTENDED && verb === 'deny')
    return answer(draft, pending, { outcome: 'unattended', by, reason: 'Denied, as nobody was there to answer' });
  const outcome = verb === 'deny' ? 'denied' : 'approved';
  if (!isHost && (verb === 'approve' || verb === 'deny'))
    return answer(draft, pending, {
      outcome,
      by,
      explanation,
      reason: `${verb === 'approve' ? 'Approved' : 'Denied'} by ${by.name}`,
    });

  const seat = isHost ? ROOM_WIDE : askerOf(draft.state, pending);
  const forTurn = verb === 'turn' && !isHost;
  const covers = forTurn ? wholeTurn(turn) : coverage(request);
  draft.emit({ type: 'granted', grant: { seat, covers, ...(verb === 'deny' && { denied: true }) } });
  const words = `${verb === 'deny' ? 'Denied' : 'Allowed'} for this ${forTurn ? 'turn' : 'room'} by ${by.name}`;
  const reason = isHost || forTurn ? words : `${words} (${scope(seat, request)})`;
  for (const other of draft.state.requests) {
    const known = earlierAnswer(draft.state, other);
    if (known)
      answer(draft, other, { ...(other.post === pending.post ? { outcome, by, explanation } : known), reason });
  }
}

export function expireRequests(draft: Draft): void {
  const reason = `Denied, as nobody answered in ${duration(DEADLINE_MS)}`;
  answerAll(draft, ({ deadline }) => deadline <= draft.now, { outcome: 'expired', reason });
}

export function withdrawRequests(draft: Draft, turn: number): void {
  answerAll(draft, (pending) => pending.turn === turn, {
    outcome: 'cancelled',
    reason: 'Cancelled, as the turn ended',
  });
}

export function withdrawRequest(draft: Draft, { n, call }: Turn, id: string): void {
  answerAll(draft, (pending) => pending.turn === n && pending.id === id, {
    outcome: 'cancelled',
    reason: `Cancelled, as ${call.seat} withdrew it`,
  });
}

/** Closes the questions of a `setup` or a check that has ended, or was stopped. */
export function withdrawTaskRequests(draft: Draft): void {
  const { tasks } = draft.state;
  answerAll(draft, ({ task }) => task !== undefined && !tasks.some(({ id }) => id === task), {
    outcome: 'cancelled',
    reason: 'Cancelled, as it has ended',
  });
}

function answerAll(draft: Draft, matches: (pending: PendingApproval) => boolean, verdict: Verdict): void {
  for (const pending of draft.state.requests.filter(matches)) answer(draft, pending, verdict);
}

/** Asks about a host. All who wait for that host share one question. */
function askForHost(draft: Draft, pending: Unasked, place: Place, ping: Person[]): void {
  const { request } = pending;
  const open = draft.state.requests.find((other) => coverage(other.request) === coverage(request));
  const text = `${askerOf(draft.state, pending)} wants to reach \`${asOneLine(visibleRequest(request).detail)}\`, outside the sandbox. Either answer holds for the whole room. Once it is allowed, anything in the room can be sent there.`;
  const post = open?.post ?? draft.ask(place, { text, ping }, [['Allow host', 'allow'], 'deny', DENY_WITH_REASON]);
  draft.emit({ type: 'requested', request: { ...pending, post, deadline: open?.deadline ?? draft.now + DEADLINE_MS } });
}

function answer(draft: Draft, pending: PendingApproval, verdict: Verdict): void {
  if (draft.state.requests.filter(({ post }) => post === pending.post).length === 1) {
    const outcome = withReason(verdict.reason, verdict.explanation);
    draft.settle(
      pending.post,
      `${askerOf(draft.state, pending)} asked to ${requestWords(pending.request)} · ${outcome}`,
    );
  }
  emitAnswer(draft, pending, verdict);
}

/** Completes "asked to …". */
function requestWords(request: PermissionRequest): string {
  const { kind, action, detail } = visibleRequest(request);
  // Shown whole or not at all: a cut could hide the dangerous part, or halve a secret before it is masked.
  const isShort = kind === 'command' && /^[^`\n]{1,160}$/.test(detail);
  return isShort ? `run \`${detail}\`` : kind === 'host' ? `reach \`${asOneLine(detail)}\`` : asOneLine(action);
}

function emitAnswer(draft: Draft, asked: Unasked | PendingApproval, verdict: Verdict): void {
  const { outcome, explanation } = verdict;
  const reason = explanation === undefined ? verdict.reason : `${verdict.reason}, who wrote: ${explanation}`;
  recordAnswer(draft, asked, verdict);
  draft.emit({ type: 'answered', turn: asked.turn, id: asked.id, allow: outcome === 'approved', reason });
}

function recordAnswer(draft: Draft, asked: Unasked | PendingApproval, verdict: Verdict): void {
  const { outcome, by, explanation, grant } = verdict;
  const about = 'post' in asked ? { turn: asked.turn, id: asked.id } : asked;
  draft.emit({ type: 'audit', record: { kind: 'request-answered', ...about, outcome, by, explanation, grant } });
}

function askerOf(state: RoomState, { turn, task }: Pick<PendingApproval, 'turn' | 'task'>): string {
  if (task === undefined) return turnOf(state, turn)?.call.seat ?? '';
  const op = state.tasks.find(({ id }) => id === task)?.op;
  return op === undefined ? '`setup` or the check' : op.startsWith('check') ? 'The check' : "The workspace's `setup`";
}

/** What an approver has already said for the turn or the room. A whole turn's grant opens no host. */
function earlierAnswer(
  state: RoomState,
  { turn, request }: Pick<PendingApproval, 'turn' | 'request'>,
): Verdict | undefined {
  const isHost = request.kind === 'host';
  const seat = isHost ? ROOM_WIDE : askerOf(state, { turn });
  const wanted = isHost ? [coverage(request)] : [coverage(request), wholeTurn(turn)];
  const index = state.grants.findIndex((each) => each.seat === seat && wanted.includes(each.covers));
  const grant = state.grants[index];
  if (!grant) return undefined;
  const reason = `${grant.denied ? 'Denied' : 'Allowed'} for this ${reachOf(grant) === 'turn' ? 'turn' : 'room'}`;
  return { outcome: grant.denied ? 'denied' : 'approved', grant: index, reason };
}

function wholeTurn(turn: number): string {
  return `turn ${turn}`;
}

function coverage(request: PermissionRequest): string {
  return request.kind === 'edit' && request.inside ? WORKSPACE_EDITS : exactGrantKey(request);
}

function scope(seat: string, request: PermissionRequest): string {
  if (coverage(request) === WORKSPACE_EDITS) return `all of ${seat}'s edits inside the workspace`;
  return `only ${seat} and this exact ${request.kind === 'command' ? 'command' : 'request'}`;
}
