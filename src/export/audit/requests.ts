import type { Batch } from '../../router/events.ts';
import { LONGEST_REQUEST, reachOf } from '../../router/questions/permissions.ts';
import { attemptOf } from '../../router/race/state.ts';
import { attemptOfTask } from '../../router/race/tasks.ts';
import { type Grant, ROOM_WIDE, type RoomState, turnOf } from '../../router/state.ts';
import { asOneLine, asQuotation, showInvisible, visibleRequest } from '../../router/text/invisible-characters.ts';
import { iso, type LogStep } from '../replay.ts';
import type { AuditEntry } from './entry.ts';
import { type Answer, format1Answer } from './format-1-answers.ts';

export const RUN_CHECK = 'run the check';

type Asked = Pick<Answer, 'turn' | 'id' | 'task' | 'request'>;
type Subject = Omit<AuditEntry, 'at' | 'kind' | 'outcome'>;

/** Follows a room's requests, the grants that were given at them or at the check, and each use of those. */
export class RequestTrail {
  readonly #entries: Set<AuditEntry>;
  readonly #open = new Map<string, AuditEntry>();
  readonly #grants = new Map<Grant | undefined, AuditEntry>();
  /** The answers of the current decision that have no entry yet. */
  #answers = new Map<string, Answer>();
  /** The requests of running turns that have had their answer, with their text. */
  readonly #answered = new Map<string, string | undefined>();

  constructor(entries: Set<AuditEntry>) {
    this.#entries = entries;
  }

  /** `lastClosed` is the latest other question to have been answered. */
  add({ event, batch, before }: LogStep, lastClosed: AuditEntry | undefined): void {
    const at = iso(batch.at);
    if (event === batch.events[0]) this.#answers = answersIn(batch);
    if (event.type === 'requested') {
      const subject = subjectOf(before, event.request);
      const entry: AuditEntry = { at, askedAt: at, kind: 'request', outcome: 'open', ...subject };
      this.#open.set(keyOf(event.request), entry);
      this.#entries.add(entry);
    } else if (event.type === 'granted') {
      const clicked = [...this.#answers.values()].find(({ by }) => by);
      const occasion = clicked ? this.#answer(clicked, before, at) : lastClosed;
      if (occasion) this.#addGrant(event.grant, occasion);
    } else if (event.type === 'answered') this.#answer(event, before, at);
    else if (event.type === 'audit' && event.record.kind === 'request-answered') this.#answer(event.record, before, at);
  }

  /** The fields that a use takes from its grant. */
  useOf(grant: Grant | undefined): Pick<AuditEntry, 'kind' | 'by' | 'scope' | 'grantedAt'> {
    const given = this.#grants.get(grant);
    return { kind: 'use', by: given?.by, scope: given?.scope, grantedAt: given?.at };
  }

  #answer(asked: Asked, state: RoomState, at: string): AuditEntry | undefined {
    const key = keyOf(asked);
    const [answer, posted] = [this.#answers.get(key), this.#open.get(key)];
    this.#answers.delete(key);
    this.#open.delete(key);
    if (!answer) return undefined;
    const { outcome, by, explanation, task, request } = answer;
    const subject = posted ?? subjectOf(state, answer);
    // After a restart, a worker tells again of a request whose answer it has not had.
    if (!posted && task === undefined && this.#answered.has(key) && this.#answered.get(key) === subject.detail)
      return undefined;
    this.#answered.set(key, subject.detail);
    const isUse = answer.grant !== undefined || (!posted && outcome !== 'too-long');
    const grant = answer.grant === undefined ? onlyGrantOf(state, subject.agent) : state.grants[answer.grant];
    // A diff that nobody was asked about may be of a file that git ignores, which the channel is not shown.
    const isPrivate = request?.kind === 'edit' && !(grant && reachOf(grant) === 'request');
    const withheld = !posted && (isPrivate || (subject.detail ?? '').length > LONGEST_REQUEST);
    const entry: AuditEntry = {
      ...subject,
      at,
      outcome,
      ...(isUse ? this.useOf(grant) : { kind: 'request', by }),
      ...(withheld && { withheld }),
      ...(explanation && { note: [subject.note, `Denied with the reason: ${explanation}`].filter(Boolean).join('\n') }),
    };
    if (posted) this.#entries.delete(posted);
    this.#entries.add(entry);
    return entry;
  }

  #addGrant(grant: Grant, { at, kind, outcome, agent, turn, askedBy, by, what, detail }: AuditEntry): void {
    const reach = reachOf(grant);
    const covers = {
      turn: { what: 'do all that it asks, except reach a host' },
      edits: { what: 'edit any file inside the workspace' },
      request: kind === 'check' ? { what: RUN_CHECK, detail: showInvisible(grant.covers) } : { what, detail },
    }[reach];
    const holder = grant.seat !== ROOM_WIDE && { agent, turn };
    const scope = reach === 'turn' ? 'turn' : 'room';
    const entry: AuditEntry = { at, kind: 'grant', outcome, ...holder, askedBy, by, scope, ...covers };
    this.#grants.set(grant, entry);
    this.#entries.add(entry);
  }
}

function answersIn({ events }: Batch): Map<string, Answer> {
  const answers = new Map<string, Answer>();
  for (const event of events) {
    if (event.type === 'audit' && event.record.kind === 'request-answered')
      answers.set(keyOf(event.record), event.record);
    // With no id, it only notes that `allow_commands` has let the turn run something.
    else if (event.type === 'answered' && event.id !== '' && !answers.has(keyOf(event)))
      answers.set(keyOf(event), format1Answer(event));
  }
  return answers;
}

function subjectOf(state: RoomState, { turn, task, request }: Asked): Subject {
  const shown = request && visibleRequest(request);
  const what = shown ? asOneLine(shown.action) : 'a request whose text the log does not hold';
  const note = shown?.reason ? `Its reason: “${asQuotation(shown.reason)}”` : undefined;
  const text = { what, detail: shown?.detail, note };
  const call = turnOf(state, turn)?.call;
  if (task === undefined) return { agent: call?.seat, turn, askedBy: call ? [call.asker] : [], ...text };
  const found = state.tasks.find(({ id }) => id === task);
  const asker = found?.op === 'check' ? found.asker : (state.turns[0]?.call ?? state.flow)?.asker;
  const purpose = found?.op === 'check' || found?.op === 'check-attempt' ? 'For the check' : 'For `setup`';
  const seat = found && attemptOf(state, attemptOfTask(found))?.seat;
  return { askedBy: asker ? [asker] : [], ...text, note: seat ? `${purpose} of ${seat}'s attempt` : purpose };
}

/** Format 1 does not say which grant was used, so that is known only where there is no other. */
function onlyGrantOf({ grants }: RoomState, agent: string | undefined): Grant | undefined {
  const own = grants.filter(({ seat, covers }) => seat === agent || covers.startsWith('["host"'));
  return own.length === 1 ? own[0] : undefined;
}

function keyOf({ turn, id }: Asked): string {
  return `${turn} ${id}`;
}
