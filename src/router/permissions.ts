import type { PermissionRequest } from './agent.ts';
import type { Person } from './chat.ts';
import type { Draft } from './draft.ts';
import { type Request, type Turn, turnOf } from './state.ts';
import { duration } from './words.ts';

const DEADLINE_MS = 15 * 60_000;
/** A request is shown whole, and a much longer one would still be going out when its time is up. */
const LONGEST_REQUEST = 200_000;
const WORKSPACE_EDITS = 'edits';

export function onRequest(draft: Draft, turn: Turn, id: string, request: PermissionRequest): void {
  const { seat, place, asker } = turn.call;
  // A worker tells of its open requests again when the bot has restarted.
  if (draft.state.requests.some((open) => open.turn === turn.n && open.id === id)) return;
  if (isGranted(draft, seat, request)) {
    return draft.emit({ type: 'answered', turn: turn.n, id, allow: true, reason: 'Allowed for this room' });
  }
  if (request.detail.length > LONGEST_REQUEST) {
    const reason = `Denied, as a request of more than ${LONGEST_REQUEST.toLocaleString('en')} characters is too long to show. Ask for it in smaller parts`;
    draft.tell(place, `${seat} asked to ${request.action} · ${reason}.`);
    return draft.emit({ type: 'answered', turn: turn.n, id, allow: false, reason });
  }
  const text = `${seat} wants to ${request.action}. Allow for this room covers ${scope(seat, request)}.`;
  const post = draft.ask(place, { text, code: request.detail, ping: [asker] }, [
    ['Approve', 'approve'],
    ['Deny', 'deny'],
    ['Allow for this room', 'allow'],
  ]);
  draft.emit({ type: 'requested', request: { turn: turn.n, id, request, post, deadline: draft.now + DEADLINE_MS } });
}

export function onVerdict(draft: Draft, pending: Request, verb: 'approve' | 'allow' | 'deny', by: Person): void {
  if (verb !== 'allow') {
    return answer(draft, pending, verb === 'approve', `${verb === 'approve' ? 'Approved' : 'Denied'} by ${by.name}`);
  }
  const seat = seatAsking(draft, pending);
  draft.emit({ type: 'granted', grant: { seat, covers: coverage(pending.request) } });
  for (const other of draft.state.requests) {
    if (!isGranted(draft, seatAsking(draft, other), other.request)) continue;
    answer(draft, other, true, `Allowed for this room by ${by.name} (${scope(seat, pending.request)})`);
  }
}

export function expireRequests(draft: Draft): void {
  for (const pending of draft.state.requests) {
    if (pending.deadline <= draft.now)
      answer(draft, pending, false, `Denied, as nobody answered in ${duration(DEADLINE_MS)}`);
  }
}

export function withdrawRequests(draft: Draft, turn: number): void {
  for (const pending of draft.state.requests) {
    if (pending.turn === turn) answer(draft, pending, false, 'Cancelled, as the turn ended');
  }
}

function answer(draft: Draft, pending: Request, allow: boolean, reason: string): void {
  const { kind, action, detail } = pending.request;
  // Shown whole or not at all: a cut could hide the dangerous part, or halve a secret before it is masked.
  const what = kind === 'command' && /^[^`\n]{1,160}$/.test(detail) ? `run \`${detail}\`` : action;
  draft.settle(pending.post, `${seatAsking(draft, pending)} asked to ${what} · ${reason}`);
  draft.emit({ type: 'answered', turn: pending.turn, id: pending.id, allow, reason });
}

function seatAsking(draft: Draft, { turn }: Request): string {
  return turnOf(draft.state, turn)?.call.seat ?? '';
}

function isGranted(draft: Draft, seat: string, request: PermissionRequest): boolean {
  return draft.state.grants.some((grant) => grant.seat === seat && grant.covers === coverage(request));
}

function coverage({ kind, inside, action, detail }: PermissionRequest): string {
  return kind === 'edit' && inside ? WORKSPACE_EDITS : JSON.stringify([kind, action, detail]);
}

function scope(seat: string, request: PermissionRequest): string {
  if (coverage(request) === WORKSPACE_EDITS) return `all of ${seat}'s edits inside the workspace`;
  return `only ${seat} and this exact ${request.kind === 'command' ? 'command' : 'request'}`;
}
