import type { Batch, RoomEvent } from '../../router/events.ts';
import type { RequestAnswered } from '../../router/model/audit.ts';
import type { Task } from '../../router/state.ts';
import type { AuditEntry } from './entry.ts';

// Format 1 has no audit records, and tells an answer only in the words that the channel saw. These patterns are of
// those words, and stay as they are when the bot's words change.

export type Closing = Pick<AuditEntry, 'outcome' | 'by' | 'note' | 'commit' | 'url'>;
export type Answer = Omit<RequestAnswered, 'kind' | 'by'> & Pick<AuditEntry, 'by'>;

const UNANSWERED: [RegExp, Answer['outcome']][] = [
  [/^Denied, as nobody answered/, 'expired'],
  [/^Denied, as nobody was there/, 'unattended'],
  [/^Denied, as a request of more/, 'too-long'],
  [/^Cancelled/, 'cancelled'],
];
const VERDICT =
  /^(?:Approved|Denied) by (.*)$|^(?:Allowed|Denied) for this \w+ by (.*?)(?: \((?:all of \S+ edits inside the workspace|only \S+ and this exact \w+)\))?$/s;

export function format1Answer({ turn, id, allow, reason }: RoomEvent & { type: 'answered' }): Answer {
  const outcome = UNANSWERED.find(([words]) => words.test(reason))?.[1] ?? (allow ? 'approved' : 'denied');
  return { turn, id, outcome, by: nameIn(VERDICT, reason) };
}

/** `text` is what took the question's place, and `task` is the one that the decision ended. */
export function format1Closing(entry: AuditEntry, text: string, batch: Batch, task?: Task): Closing | undefined {
  switch (entry.kind) {
    case 'check':
      return checkClosing(afterDot(text), batch);
    case 'gate':
      return gateClosing(afterDot(text), task);
    case 'file':
      return fileClosing(text.replace(/^.*? asked to post "(?:[^"\\]|\\.)*" · /s, ''));
    default:
      return deliveryClosing(entry, text, batch);
  }
}

/** Who pressed Continue, if that is what closed a budget's question. */
export function format1Granter(text: string, { events }: Batch): AuditEntry['by'] {
  if (events.some(({ type }) => type === 'budget-granted')) return undefined;
  return nameIn(/^(.*) granted one more$/s, afterDot(text));
}

export function afterDot(text: string): string {
  return text.replace(/^.*? · /s, '');
}

/** Someone's name can read like a verdict, so the events have to agree with the words. */
function checkClosing(words: string, { events }: Batch): Closing | undefined {
  const by = nameIn(VERDICT, words);
  const denied = words.startsWith('Denied');
  const agrees = (event: RoomEvent): boolean =>
    denied
      ? event.type === 'work' && event.change.unchecked === null
      : event.type === 'task' && event.task.op === 'check';
  return by && events.some(agrees) ? { outcome: denied ? 'denied' : 'approved', by } : undefined;
}

function gateClosing(words: string, task: Task | undefined): Closing {
  const approver = task?.op === 'inspect' ? task.approver : undefined;
  if (approver && words === `Approved by ${approver.name}`) return { outcome: 'approved', by: approver };
  const [reviser, rejecter] = [nameIn(/^(.*) requested changes$/s, words), nameIn(/^Rejected by (.*)$/s, words)];
  if (approver || !(reviser ?? rejecter)) return { outcome: 'void', by: approver, note: words };
  return reviser ? { outcome: 'changes-requested', by: reviser } : { outcome: 'rejected', by: rejecter };
}

function fileClosing(words: string): Closing | undefined {
  const [approver, denier] = [nameIn(VERDICT, words), nameIn(/^Not posted, as (.*) denied it$/s, words)];
  return approver ? { outcome: 'approved', by: approver } : denier && { outcome: 'denied', by: denier };
}

function deliveryClosing({ kind, commit }: AuditEntry, text: string, { events }: Batch): Closing | undefined {
  if (/ asked to \w+ · (?:that failed|Nothing was \w+\.)$/.test(text)) {
    const [note] = events.flatMap((event) =>
      event.type === 'owed' && event.errand.op === 'post' && 'text' in event.errand.view ? event.errand.view.text : [],
    );
    return { outcome: 'failed', note };
  }
  if (kind === 'push') return / pushed \w+ to \S+ on \S+\.$/.test(text) ? { outcome: 'done', commit } : undefined;
  const short = / committed .* as (\w+)\.$/s.exec(text)?.[1];
  // The whole id is only in the question about pushing it.
  const [whole] = events.flatMap((event) =>
    event.type === 'work' ? ((event.change as { offer?: { commit?: string } | null }).offer?.commit ?? []) : [],
  );
  return short === undefined ? undefined : { outcome: 'done', commit: whole ?? short };
}

function nameIn(pattern: RegExp, words: string): AuditEntry['by'] {
  const [, first, second] = pattern.exec(words) ?? [];
  const name = first ?? second;
  return name === undefined ? undefined : { name };
}
