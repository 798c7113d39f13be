import { escapeTerminal, escapeTerminalJson } from '../../base/terminal.ts';
import { LOCAL } from '../../router/model/chat.ts';
import type { Period } from '../period.ts';
import { csvTable, textTable } from '../table.ts';
import { type AuditEntry, type NamedPerson, personWords } from './entry.ts';

export interface AuditRow extends AuditEntry {
  room: string;
  platform: string;
  channel: string;
  thread?: string;
  /** A workspace's name, or the folder of a room that was opened from the host's shell. */
  workspace?: string;
}

/** This is also the JSON output, so a field here can never be taken away. */
export interface AuditReport {
  version: 1;
  period: Period;
  records: AuditRow[];
  leftOut: {
    unreadable: { room: string; problem: string }[];
    /** How many rooms `retention` has ever removed, and those of them that are known to have had turns in the period. */
    removed: { count: number; rooms: string[] };
    /** Records that a filter on a person's id cannot judge, as they name someone without one. */
    withoutId: number;
  };
}

export type AuditFormat = 'table' | 'json' | 'csv';

const HEADER = ['TIME (UTC)', 'ROOM', 'PLACE', 'WORKSPACE', 'KIND', 'OUTCOME', 'ASKED BY', 'ANSWERED BY', 'WHAT'];
const CSV_START = ['at', 'askedAt', 'kind', 'outcome', 'platform', 'channel', 'thread', 'room', 'workspace'] as const;
const CSV_PEOPLE = ['askedById', 'askedByName', 'byId', 'byName'];
const CSV_END = [
  'agent',
  'turn',
  'scope',
  'grantedAt',
  'commit',
  'branch',
  'remote',
  'what',
  'detail',
  'note',
  'url',
] as const;

export function renderAudit(report: AuditReport, format: AuditFormat): string {
  if (format === 'json') return `${escapeTerminalJson(JSON.stringify(report, undefined, 2))}\n`;
  if (format === 'csv') return csvTable([[...CSV_START, ...CSV_PEOPLE, ...CSV_END], ...report.records.map(csvRow)]);
  return report.records.length > 0 ? toTable(report.records) : '';
}

function csvRow(row: AuditRow): (string | number | undefined)[] {
  const cells = (people: NamedPerson[]): string[] => [
    people.map(({ id }) => id ?? 'unknown').join(', '),
    people.map(({ name }) => name).join(', '),
  ];
  return [
    ...CSV_START.map((key) => row[key]),
    ...cells(row.askedBy),
    ...cells(row.by ? [row.by] : []),
    ...CSV_END.map((key) => row[key]),
  ];
}

/** A record's whole text goes under its line, behind a mark, so that none of it can pass for another record. */
function toTable(rows: AuditRow[]): string {
  const [header, ...lines] = textTable([HEADER, ...rows.map(tableRow)]).split('\n');
  const under = (mark: string, text: string | undefined): string =>
    text ? `${escapeTerminal(text).replace(/^/gm, `    ${mark} `)}\n` : '';
  const records = rows.map(({ detail, note }, n) => `${lines[n]}\n${under('|', detail)}${under('#', note)}`);
  return `${header}\n${records.join('')}`;
}

function tableRow(row: AuditRow): string[] {
  const { at, room, platform, channel, workspace, kind, scope, outcome, askedBy, by, agent, what, commit } = row;
  return [
    at.slice(0, 19).replace('T', ' '),
    room,
    // A local room's channel is a hash that nobody has seen.
    platform === LOCAL ? LOCAL : `${platform}/${channel}`,
    workspace ?? '-',
    scope ? `${kind} (${scope})` : kind,
    outcome,
    askedBy.map(personWords).join(', ') || '-',
    by ? personWords(by) : '-',
    [agent, what, row.url ?? commit].filter((part) => part !== undefined).join(': '),
  ];
}
