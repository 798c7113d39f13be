import {
  compactNumber,
  cost,
  dollars,
  duration,
  joinWithDots,
  names,
  tokenBreakdown,
  utcTime,
} from '../router/text/format.ts';
import type { Transcript, TranscriptMessage, TranscriptTurn, UsageTotals } from './transcript.ts';

/** What the Markdown and HTML exports both show. Everything but `body` is plain text. */
export interface Outline {
  title: string;
  facts: string;
  /** A table, with its header row first. */
  usage: string[][];
  items: OutlineItem[];
}

export interface OutlineItem {
  /** `silent` is a turn that was stopped, or posted nothing and did not fail. */
  kind: TranscriptMessage['from'] | 'failure' | 'silent';
  name: string;
  when: string;
  tint?: number;
  /** Markdown for an agent, else text as it was typed. */
  body: string;
  note: string;
}

type TimedItem = Omit<OutlineItem, 'when' | 'tint'> & { at: number };

/** The title is cut, since the whole topic is the first message anyway. */
const TITLE = /^.{0,120}/u;

export function outlineOf(transcript: Transcript): Outline {
  const { topic, agents, mode, workspace, openedAt, open, messages, turns, totals } = transcript;
  const unmatchedTurns = new Map<number | undefined, TranscriptTurn>(turns.map((turn) => [turn.n, turn]));
  const items = messages.map((message) =>
    messageItem(message, message.cutOff ? undefined : unmatchedTurns.get(message.turn)),
  );
  for (const { turn, cutOff } of messages) if (!cutOff) unmatchedTurns.delete(turn);
  for (const turn of unmatchedTurns.values()) {
    if (turn.outcome === 'running' || turn.outcome === 'put-off') continue;
    const item = turnItem(turn);
    items.splice(items.findLastIndex(({ at }) => at <= item.at) + 1, 0, item);
  }
  const opening = TITLE.exec(topic)?.[0] ?? '';
  const rows = [...totals.agents, ...(totals.agents.length > 1 ? [{ ...totals, name: 'In all' }] : [])];
  return {
    title: opening === topic ? topic || 'New room' : `${opening}…`,
    facts: joinWithDots(
      names(agents),
      mode,
      workspace !== undefined && `workspace ${workspace}`,
      `opened ${utcTime(Date.parse(openedAt))}`,
      open ? 'still open' : 'ended',
    ),
    usage: [['Agent', 'Turns', 'Time', 'Cost', 'Tokens in', 'Cached', 'Out'], ...rows.map(usageRow)],
    items: items.map(({ at, ...item }) => ({
      ...item,
      when: utcTime(at),
      tint: /^(?:agent|failure|silent)$/.test(item.kind)
        ? agents.find(({ name }) => name === item.name)?.tint
        : undefined,
    })),
  };
}

function messageItem(message: TranscriptMessage, turn: TranscriptTurn | undefined): TimedItem {
  const { at, from, name, text, aside, next = [], done, cutOff, files, deleted } = message;
  const note = joinWithDots(
    deleted && 'this message was deleted',
    from === 'context' && 'written before the room opened',
    from === 'room' && 'a note to the agents',
    aside && 'aside',
    files && `attached ${files.join(', ')}`,
    next.length > 0 && `→ ${next.join(', ')}`,
    done && 'done',
    cutOff && 'cut off before it had finished',
    turn && turnNote(turn),
  );
  return { at: Date.parse(at), kind: from, name, body: text, note };
}

function turnItem(turn: TranscriptTurn): TimedItem {
  const { startedAt, ms = 0, agent, outcome, error } = turn;
  const what = error ? `failed (${error.kind})` : outcome === 'finished' ? 'passed' : outcome;
  return {
    at: Date.parse(startedAt) + ms,
    kind: error ? 'failure' : 'silent',
    name: agent,
    body: error?.message ?? '',
    note: joinWithDots(what, turnNote(turn)),
  };
}

function turnNote({ ms = 0, usage }: TranscriptTurn): string {
  if (!usage) return joinWithDots(duration(ms), 'usage not reported');
  return joinWithDots(duration(ms), tokenBreakdown(usage), usage.usd === undefined ? 'unpriced' : dollars(usage.usd));
}

function usageRow({ name, usd = 0, ...spent }: UsageTotals & { name: string }): string[] {
  const { turns, ms, input, cached, output } = spent;
  return [name, String(turns), duration(ms), cost({ ...spent, usd }), ...[input, cached, output].map(compactNumber)];
}
