import type { Mask } from '../../base/secrets/mask.ts';
import type { QuestionClosed, RequestAnswered } from '../../router/model/audit.ts';

/** One row of the audit. This is also its JSON and a transcript's, so a field here can never be taken away. */
export interface AuditEntry {
  /** When it was answered or done. For what is still open, when it was asked. */
  at: string;
  askedAt?: string;
  kind:
    | 'request'
    | 'grant'
    | 'use'
    | 'check'
    | 'file'
    | 'gate'
    | 'plan'
    | 'pick'
    | 'commit'
    | 'push'
    | 'pull-request'
    | 'review'
    | 'budget'
    | 'takeover';
  outcome: RequestAnswered['outcome'] | QuestionClosed['outcome'] | 'open' | 'started' | 'done' | 'unknown';
  /** A few words, as in "run a command". */
  what: string;
  /** The whole command, diff or question. */
  detail?: string;
  /** The channel was not shown `detail`, and may not read it, so a transcript leaves it out. */
  withheld?: true;
  note?: string;
  agent?: string;
  turn?: number;
  /** Who asked for the work. A commit or a push can hold several people's. */
  askedBy: NamedPerson[];
  /** Who answered. For a use, who gave the grant. */
  by?: NamedPerson;
  /** How far a grant holds, or which budget was lifted. */
  scope?: 'turn' | 'room' | 'start' | 'day' | 'person';
  grantedAt?: string;
  commit?: string;
  branch?: string;
  remote?: string;
  /** The address of the pull request that was opened, or of the review that was posted. */
  url?: string;
}

/** Without `id`, the log holds only the name. */
export interface NamedPerson {
  id?: string;
  name: string;
}

export function maskEntry(entry: AuditEntry, mask: Mask): AuditEntry {
  const { at, askedAt, kind, outcome, agent, turn, askedBy, by, scope, grantedAt, withheld, commit } = entry;
  const { what, detail, note, branch, remote, url } = entry;
  const text = (value: string | undefined): string | undefined => value && mask(value);
  // Each field is named, so that the JSON has one order.
  return {
    at,
    askedAt,
    kind,
    outcome,
    agent,
    turn,
    askedBy: askedBy.map((person) => maskPerson(person, mask)),
    by: by && maskPerson(by, mask),
    scope,
    grantedAt,
    what: mask(what),
    detail: text(detail),
    withheld,
    note: text(note),
    commit,
    branch: text(branch),
    remote: text(remote),
    url: text(url),
  };
}

/** The control API's callers choose their own ids. */
export function maskPerson({ id, name }: NamedPerson, mask: Mask): NamedPerson {
  return { id: id && mask(id), name: mask(name) };
}

export function personWords({ id, name }: NamedPerson): string {
  return `${name} (${id ?? 'id unknown'})`;
}

export function peopleIn({ askedBy, by }: AuditEntry): NamedPerson[] {
  return by ? [...askedBy, by] : askedBy;
}
