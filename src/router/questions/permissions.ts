import type { Draft } from '../draft.ts';
import type { PermissionRequest } from '../model/agent.ts';
import { type Click, UNATTENDED } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import { type PendingApproval, ROOM_WIDE, type RoomState, type Task, type Turn, turnOf } from '../state.ts';
import { duration } from '../text/format.ts';
import { asOneLine, visibleRequest } from '../text/invisible-characters.ts';

const DEADLINE_MS = 15 * 60_000;
/** A request is shown whole, and a much longer one would still be going out when its time is up. */
const LONGEST_REQUEST = 200_000;
const LONGEST_REASON = 400;
const WORKSPACE_EDITS = 'edits';
/** In place of a turn's number, for a request of `setup` or the check. */
const NO_TURN = 0;

type Unasked = Omit<PendingApproval, 'post' | 'deadline'>;

export function onRequest(draft: Draft, turn: Turn, id: string, request: PermissionRequest): void {
  const { seat, place, asker } = turn.call;
  // A worker tells of its open requests again when the bot has restarted.
  if (draft.state.requests.some((open) => open.turn === turn.n && open.id === id)) return;
  const ping = turn.asked ? [] : [asker];
  const known = earlierAnswer(draft.state, { turn: turn.n, request });
  if (known) return draft.emit({ type: 'answered', turn: turn.n, id, ...known });
  if (request.kind === 'host') return askForHost(draft, { turn: turn.n, id, request }, place, ping);
  const { action, detail, reason = '' } = visibleRequest(request);
  if (detail.length > LONGEST_REQUEST) {
    const reason = `Denied, as a request of more than ${LONGEST_REQUEST.toLocaleString('en')} characters is too long to show. Ask for it in smaller parts`;
    draft.postNotice(place, `${seat} asked to ${asOneLine(action)} · ${reason}.`);
    return draft.emit({ type: 'answered', turn: turn.n, id, allow: false, reason });
  }
  // Cut between words, so that no secret is halved before it is masked.
  const short = reason.length > LONGEST_REASON ? reason.slice(0, LONGEST_REASON).replace(/\S*$/, '…') : reason;
  // With a quotation mark it could end the quotation, and go on as the bot.
  const why = asOneLine(short.replace(/[`"“”„‟″＂]/g, "'"));
  const text = [
    `${seat} wants to ${asOneLine(action)}.${why ? ` Its reason: “${why}”` : ''}`,
    `Allow for this turn covers all that ${seat} asks until it replies. Allow for this room covers ${scope(seat, request)}.`,
  ].join('\n');
  const post = draft.ask(place, { text, code: detail, ping }, [
    'approve',
    'deny',
    ['Allow for this turn', 'turn'],
    ['Allow for this room', 'allow'],
  ]);
  draft.emit({ type: 'requested', request: { turn: turn.n, id, request, post, deadline: draft.now + DEADLINE_MS } });
}

/** Asks whether the workspace's `setup`, or its check, may reach a host. */
export function onTaskHost(draft: Draft, task: Task, host: string): void {
  const { requests, turns, members, place: home } = draft.state;
  const pending = { turn: NO_TURN, task: task.id, id: `${task.id} ${host}`, request: hostRequest(host) };
  if (earlierAnswer(draft.state, pending) || requests.some(({ id }) => id === pending.id)) return;
  const { asker = members[0], place = home } = task.op === 'check' ? task : (turns[0]?.call ?? {});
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
  return earlierAnswer(state, { turn: NO_TURN, request: hostRequest(host) })?.allow === true;
}

export function onRequestClick(draft: Draft, click: Click): boolean {
  const pending = draft.state.requests.find(({ post }) => post === click.ref);
  if (pending) applyVerdict(draft, pending, click);
  return pending !== undefined;
}

function applyVerdict(draft: Draft, pending: PendingApproval, { verb, by, choice }: Click): void {
  const { request, turn } = pending;
  const isHost = request.kind === 'host';
  if (choice === UNATTENDED && verb === 'deny')
    return answer(draft, pending, false, 'Denied, as nobody was there to answer');
  if (!isHost && (verb === 'approve' || verb === 'deny'))
    return answer(draft, pending, verb === 'approve', `${verb === 'approve' ? 'Approved' : 'Denied'} by ${by.name}`);

  const seat = isHost ? ROOM_WIDE : askerOf(draft.state, pending);
  const forTurn = verb === 'turn' && !isHost;
  const covers = forTurn ? wholeTurn(turn) : coverage(request);
  draft.emit({ type: 'granted', grant: { seat, covers, ...(verb === 'deny' && { denied: true }) } });
  const words = `${verb === 'deny' ? 'Denied' : 'Allowed'} for this ${forTurn ? 'turn' : 'room'} by ${by.name}`;
  for (const other of draft.state.requests) {
    const known = earlierAnswer(draft.state, other);
    if (known) answer(draft, other, known.allow, isHost || forTurn ? words : `${words} (${scope(seat, request)})`);
  }
}

export function expireRequests(draft: Draft): void {
  denyAll(draft, ({ deadline }) => deadline <= draft.now, `Denied, as nobody answered in ${duration(DEADLINE_MS)}`);
}

export function withdrawRequests(draft: Draft, turn: number): void {
  denyAll(draft, (pending) => pending.turn === turn, 'Cancelled, as the turn ended');
}

/** Closes the questions of a `setup` or a check that has ended, or was stopped. */
export function withdrawTaskRequests(draft: Draft): void {
  const { tasks } = draft.state;
  denyAll(
    draft,
    ({ task }) => task !== undefined && !tasks.some(({ id }) => id === task),
    'Cancelled, as it has ended',
  );
}

function denyAll(draft: Draft, matches: (pending: PendingApproval) => boolean, reason: string): void {
  for (const pending of draft.state.requests.filter(matches)) answer(draft, pending, false, reason);
}

/** Asks about a host. All who wait for that host share one question. */
function askForHost(draft: Draft, pending: Unasked, place: Place, ping: Person[]): void {
  const { request } = pending;
  const open = draft.state.requests.find((other) => coverage(other.request) === coverage(request));
  const text = `${askerOf(draft.state, pending)} wants to reach \`${asOneLine(visibleRequest(request).detail)}\`, outside the sandbox. Either answer holds for the whole room. Once it is allowed, anything in the room can be sent there.`;
  const post = open?.post ?? draft.ask(place, { text, ping }, [['Allow host', 'allow'], 'deny']);
  draft.emit({ type: 'requested', request: { ...pending, post, deadline: open?.deadline ?? draft.now + DEADLINE_MS } });
}

function answer(draft: Draft, pending: PendingApproval, allow: boolean, reason: string): void {
  const { kind, action, detail } = visibleRequest(pending.request);
  // Shown whole or not at all: a cut could hide the dangerous part, or halve a secret before it is masked.
  const isShort = kind === 'command' && /^[^`\n]{1,160}$/.test(detail);
  const what = isShort ? `run \`${detail}\`` : kind === 'host' ? `reach \`${asOneLine(detail)}\`` : asOneLine(action);
  if (draft.state.requests.filter(({ post }) => post === pending.post).length === 1)
    draft.settle(pending.post, `${askerOf(draft.state, pending)} asked to ${what} · ${reason}`);
  draft.emit({ type: 'answered', turn: pending.turn, id: pending.id, allow, reason });
}

function askerOf(state: RoomState, { turn, task }: Pick<PendingApproval, 'turn' | 'task'>): string {
  if (task === undefined) return turnOf(state, turn)?.call.seat ?? '';
  const op = state.tasks.find(({ id }) => id === task)?.op;
  return op === undefined ? '`setup` or the check' : op === 'check' ? 'The check' : "The workspace's `setup`";
}

/** What an approver has already said for the turn or the room. A whole turn's grant opens no host. */
function earlierAnswer(
  state: RoomState,
  { turn, request }: Pick<PendingApproval, 'turn' | 'request'>,
): { allow: boolean; reason: string } | undefined {
  const isHost = request.kind === 'host';
  const seat = isHost ? ROOM_WIDE : askerOf(state, { turn });
  const wanted = isHost ? [coverage(request)] : [coverage(request), wholeTurn(turn)];
  const grant = state.grants.find((each) => each.seat === seat && wanted.includes(each.covers));
  const span = grant?.covers === wholeTurn(turn) ? 'turn' : 'room';
  return grant && { allow: !grant.denied, reason: `${grant.denied ? 'Denied' : 'Allowed'} for this ${span}` };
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
