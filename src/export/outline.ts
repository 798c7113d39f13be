import { claimsOf, gapWords, locationWords, statusWords, tallyWords } from '../router/findings/words.ts';
import { OF_JUDGE } from '../router/race/state.ts';
import {
  compactNumber,
  cost,
  duration,
  joinWithDots,
  names,
  priceWords,
  tokenBreakdown,
  utcTime,
} from '../router/text/format.ts';
import { type AuditEntry, personWords } from './audit/entry.ts';
import type { TranscriptFlow } from './flow-history.ts';
import type { RaceView } from './race-view.ts';
import type { RoomEnding, Transcript, TranscriptMessage, TranscriptTurn, UsageTotals } from './transcript.ts';

/** What the Markdown and HTML exports both show. Everything but `body` is plain text. */
export interface Outline {
  title: string;
  facts: string;
  /** The usage, the flow's steps and each race's attempts, where there are any. Each has its header row first. */
  tables: string[][][];
  items: OutlineItem[];
}

export interface OutlineItem {
  /** `silent` is a turn that was stopped, or posted nothing and did not fail. A `record` is of the audit, an ending or a finding. */
  kind: TranscriptMessage['from'] | 'failure' | 'silent' | 'record';
  name: string;
  when: string;
  tint?: number;
  /** Markdown for an agent, else text as it was typed. */
  body: string;
  /** To be shown exactly. */
  code?: string;
  note: string;
}

type TimedItem = Omit<OutlineItem, 'when' | 'tint'> & { at: number; attempt?: number };

/** The title is cut, since the whole topic is the first message anyway. */
const TITLE = /^.{0,120}/u;

const KIND_WORDS: Record<AuditEntry['kind'], string> = {
  request: 'Request',
  grant: 'Grant',
  use: 'Use of a grant',
  check: 'Check',
  file: 'File',
  gate: 'Gate',
  plan: 'Plan',
  pick: 'Pick',
  commit: 'Commit',
  push: 'Push',
  'pull-request': 'Pull request',
  review: 'Review',
  budget: 'Budget',
  takeover: 'Takeover',
};

export function outlineOf(transcript: Transcript): Outline {
  const { topic, agents, mode, workspace, openedAt, open, messages, turns, audit, flow, endings, totals } = transcript;
  const unmatchedTurns = new Map<number | undefined, TranscriptTurn>(turns.map((turn) => [turn.n, turn]));
  const items = messages.map((message) =>
    messageItem(message, message.cutOff ? undefined : unmatchedTurns.get(message.turn)),
  );
  for (const { turn, cutOff } of messages) if (!cutOff) unmatchedTurns.delete(turn);
  const silent = [...unmatchedTurns.values()].filter(
    ({ outcome, usage }) => usage || !/^(?:running|put-off)$/.test(outcome),
  );
  for (const item of [
    ...audit.map(auditItem),
    ...silent.map(turnItem),
    ...noteItems(transcript),
    ...endings.flatMap(endingItems),
  ])
    items.splice(items.findLastIndex(({ at }) => at <= item.at) + 1, 0, item);
  items.push(...findingItems(transcript, items.at(-1)?.at ?? Date.parse(openedAt)));
  const ender = endings.at(-1)?.by;
  const opening = TITLE.exec(topic)?.[0] ?? '';
  const rows = [...totals.agents, ...(totals.agents.length > 1 ? [{ ...totals, name: 'In all' }] : [])];
  return {
    title: opening === topic ? topic || 'New room' : `${opening}…`,
    facts: joinWithDots(
      names(agents),
      mode,
      flow && `flow ${flow.name} (${flow.outcome ?? 'unfinished'})`,
      workspace !== undefined && `workspace ${workspace}`,
      `opened ${utcTime(Date.parse(openedAt))}`,
      open ? 'still open' : `ended${ender ? ` by ${personWords(ender)}` : ''}`,
    ),
    tables: [
      [['Agent', 'Turns', 'Time', 'Cost', 'Tokens in', 'Cached', 'Out'], ...rows.map(usageRow)],
      [['Step', 'Agents', 'How it ended'], ...(flow?.steps ?? []).map(stepRow)],
      ...(transcript.races ?? []).map(raceTable),
    ].filter((table) => table.length > 1),
    items: items.map(({ at, attempt, ...item }) => ({
      ...item,
      name: nameInRace(item, attempt),
      when: utcTime(at),
      tint: /^(?:agent|failure|silent)$/.test(item.kind)
        ? agents.find(({ name }) => name === item.name)?.tint
        : undefined,
    })),
  };
}

function messageItem(message: TranscriptMessage, turn: TranscriptTurn | undefined): TimedItem {
  const { at, from, name, text, aside, next = [], done, cutOff, files, deleted, attempt, picked } = message;
  const note = joinWithDots(
    deleted && 'this message was deleted',
    from === 'context' && 'context, not written to the room',
    from === 'room' && `a note to ${attempt === undefined ? 'the agents' : 'its author alone'}`,
    picked !== undefined && `attempt ${picked} was picked, so its last reply above was posted in the room`,
    aside && 'aside',
    files && `attached ${files.join(', ')}`,
    next.length > 0 && `→ ${next.join(', ')}`,
    done && 'done',
    cutOff && 'cut off before it had finished',
    turn && turnNote(turn),
  );
  return { at: Date.parse(at), kind: from, name, body: picked === undefined ? text : '', note, attempt };
}

function nameInRace({ kind, name }: Pick<OutlineItem, 'kind' | 'name'>, attempt: number | undefined): string {
  if (attempt === undefined) return name;
  if (attempt === OF_JUDGE) return `${name}, ranking the attempts`;
  return `${name}, ${kind === 'room' ? 'to' : 'in'} attempt ${attempt}`;
}

/** Leaves out a note that the agents were told in the same words. */
function noteItems({ notes, messages }: Transcript): TimedItem[] {
  const told = new Set(messages.filter(({ from }) => from === 'room').map(({ text }) => text));
  return notes
    .filter(({ text }) => !told.has(text))
    .map(({ at, text }) => ({
      at: Date.parse(at),
      kind: 'room',
      name: 'Roomful',
      body: text,
      note: 'a note to people',
    }));
}

function turnItem(turn: TranscriptTurn): TimedItem {
  const { startedAt, ms = 0, agent, outcome, error, attempt } = turn;
  const finished = turn.describes ? 'described the change' : 'passed';
  const what = error ? `failed (${error.kind})` : outcome === 'finished' ? finished : outcome;
  return {
    at: Date.parse(startedAt) + ms,
    kind: error ? 'failure' : 'silent',
    name: agent,
    attempt,
    body: error?.message ?? '',
    note: joinWithDots(what, turnNote(turn)),
  };
}

function turnNote({ ms, step, round = 1, usage, usageIncomplete, outcome }: TranscriptTurn): string {
  const taken = joinWithDots(
    step && `step ${step}${round > 1 ? `, round ${round}` : ''}`,
    ms !== undefined && duration(ms),
  );
  if (!usage) return joinWithDots(taken, 'usage not reported');
  const atLeast = usageIncomplete || outcome === 'running' ? 'at least ' : '';
  return joinWithDots(taken, `${atLeast}${tokenBreakdown(usage)}`, priceWords(usage, atLeast));
}

function auditItem(entry: AuditEntry): TimedItem {
  const { at, kind, outcome, scope, agent, what, detail, withheld, askedBy, by, commit } = entry;
  const note = joinWithDots(
    askedBy.length > 0 && `work asked for by ${askedBy.map(personWords).join(', ')}`,
    by && `${kind === 'use' ? 'granted' : 'answered'} by ${personWords(by)}`,
    scope && kind !== 'budget' && `for the ${scope}`,
    commit && `commit ${commit}`,
    entry.note,
    withheld && 'its text was never posted, and is only in roomful audit',
  );
  const name = `${KIND_WORDS[kind]}: ${outcome.replace('-', ' ')}`;
  return { at: Date.parse(at), kind: 'record', name, body: agent ? `${agent}: ${what}` : what, code: detail, note };
}

function endingItems({ at, by, resumedAt, resumedBy }: RoomEnding): TimedItem[] {
  const item = (time: string, name: string): TimedItem => ({
    at: Date.parse(time),
    kind: 'record',
    name,
    body: '',
    note: '',
  });
  const ended = item(at, by ? `Ended by ${personWords(by)}` : 'Closed, as no turn was taken');
  return resumedAt ? [ended, item(resumedAt, `Resumed${resumedBy ? ` by ${personWords(resumedBy)}` : ''}`)] : [ended];
}

/** The findings close the transcript, as they stand at its end. */
function findingItems({ findings }: Transcript, at: number): TimedItem[] {
  if (!findings) return [];
  const items = findings.items.map((item) => ({
    name: joinWithDots(`Finding ${item.number}: ${item.severity}`, locationWords(item)),
    body: '',
    code: claimsOf(item)
      .map(({ claim, agents }) => `${agents.join(', ')}: ${claim}`)
      .join('\n'),
    note: joinWithDots(statusWords(item), item.posted && 'posted'),
  }));
  const body = [tallyWords(findings), ...gapWords(findings)].join(' ');
  const tally = { name: 'Findings', body, note: joinWithDots(...findings.posted) };
  return [tally, ...items].map((item) => ({ at, kind: 'record', ...item }));
}

function stepRow({ name, agents, gate, runs }: TranscriptFlow['steps'][number]): string[] {
  const outcomes = runs.map(({ outcome }) => outcome.replace('-', ' ')).join(', then ');
  return [gate ? `${name}, with a gate` : name, agents.join(', ') || 'the check', outcomes || 'not reached'];
}

function raceTable({ attempts, picked, by, unattended }: RaceView): string[][] {
  const picker = unattended ? `by ${by}'s roomful run --yes` : `by ${by}`;
  const rows = attempts.map(({ n, seat, agent, label, rank }) => [
    String(n),
    seat === agent ? seat : `${seat} (${agent})`,
    label,
    String(rank ?? '–'),
    n === picked ? picker : 'no',
  ]);
  return [['Attempt', 'Agent', 'Result', 'Rank', 'Picked'], ...rows];
}

function usageRow({ name, usd = 0, ...spent }: UsageTotals & { name: string }): string[] {
  const { turns, ms, input, cached, output } = spent;
  return [name, String(turns), duration(ms), cost({ ...spent, usd }), ...[input, cached, output].map(compactNumber)];
}
