import type { Draft } from '../draft.ts';
import type { Person } from '../model/chat.ts';
import { withoutUnseen } from '../text/without-unseen.ts';
import { type Finding, type Severity, withinLimit } from './finding.ts';
import { severityOf } from './read-review.ts';

export const HOW_TO_EDIT =
  'To change the list, write `drop 2, 3`, `keep 2`, `dispute 2`, `change 2 to low` or `change 2: other words`.';

const STATUS_OF = { drop: 'dropped', keep: 'open', dispute: 'disputed' } as const;
const VERB = '(?:please )?(drop|keep|dispute|change) (?:findings? )?';
const EDIT = new RegExp(
  String.raw`^${VERB}(#?\d+(?:(?:,? and |, ?| )#?\d+){0,99})(?: to (\w+))?(?:,? please)?(?:[.!]|(?::|[,.] | [-—–]|,? (?=because ))\s*(.*))?$`,
  'i',
);
/** The next edit is on a line of its own, or follows a number or a severity. */
const BETWEEN = new RegExp(
  String.raw`\n|(?<=\d|\d to \w{1,9})(?:[,;.]|,? and) (?=${VERB}#?\d)`.replace('(drop', '(?:drop'),
  'i',
);

type Edit = { numbers: number[] } & (
  | { status: (typeof STATUS_OF)[keyof typeof STATUS_OF]; text: string }
  | { changed: { severity?: Severity; text?: string } }
);

/**
 * Applies what a person wrote to the list, if it is nothing but edits such as "drop 2". Anything else is for the agents.
 * An edit that names no finding is refused whole.
 */
export function editFindings(draft: Draft, by: Person, message: string): 'changed' | 'refused' | undefined {
  const { findings } = draft.state.work;
  const edits = readEdits(message);
  if (!findings?.list.length || edits.length === 0) return undefined;
  const unknown = edits
    .flatMap(({ numbers }) => numbers)
    .find((n) => !findings.list.some(({ number }) => number === n));
  if (unknown !== undefined) {
    draft.replyPrivately(`There is no finding ${unknown}, so nothing changed. The last is ${findings.list.length}.`);
    return 'refused';
  }
  const apply = (finding: Finding, edit: Edit): Finding => {
    if (!edit.numbers.includes(finding.number)) return finding;
    if ('changed' in edit) return { ...finding, changed: { ...finding.changed, ...edit.changed } };
    const { status, text } = edit;
    return { ...finding, ruling: { status, text, by: by.name, from: 'person' } };
  };
  draft.changeWork({ findings: { ...findings, list: findings.list.map((finding) => edits.reduce(apply, finding)) } });
  return 'changed';
}

/** The parts of a message that its edits put on the list, and that must go if it is deleted. */
export function wordsInEdits(message: string): string[] {
  return readEdits(message).flatMap((edit) => ('changed' in edit ? edit.changed.text : edit.text) ?? []);
}

function readEdits(message: string): Edit[] {
  const parts = withoutUnseen(message)
    .split(BETWEEN)
    .filter((part) => part.trim() !== '');
  const edits = parts.flatMap((part) => readEdit(part) ?? []);
  return edits.length === parts.length ? edits : [];
}

function readEdit(words: string): Edit | undefined {
  const [, verb, listed, level, rest = ''] = EDIT.exec(words.trim().replace(/^`(.*)`$/, '$1')) ?? [];
  if (!verb || !listed) return undefined;
  const numbers = (listed.match(/\d+/g) ?? []).map(Number);
  const text = withinLimit(rest);
  const action = verb.toLowerCase() as keyof typeof STATUS_OF | 'change';
  if (action !== 'change') return level === undefined ? { numbers, status: STATUS_OF[action], text } : undefined;
  if (level === undefined) return text && words.includes(`${listed}:`) ? { numbers, changed: { text } } : undefined;
  const severity = severityOf(level);
  return severity && { numbers, changed: { severity } };
}
