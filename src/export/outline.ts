import { breakdown, cost, count, dollars, dotted, duration, moment, names, tokensIn } from '../router/words.ts';
import type { Attempt, Said, Totals, Transcript } from './transcript.ts';

/** What the Markdown and HTML exports both show. Everything but `body` is plain text. */
export interface Outline {
  title: string;
  facts: string[];
  items: Item[];
}

export interface Item {
  kind: Said['from'] | 'failure';
  name: string;
  when: string;
  tint?: number;
  /** Markdown for an agent, else text as it was typed. */
  body: string;
  note: string;
}

export function outlineOf({
  topic,
  agents,
  mode,
  workspace,
  openedAt,
  open,
  messages,
  turns,
  totals,
}: Transcript): Outline {
  const attempts = new Map(turns.map((turn) => [turn.n, turn]));
  const said = new Set(messages.map(({ turn }) => turn));
  const tintOf = (name: string): number | undefined => agents.find((agent) => agent.name === name)?.tint;
  const spoken = messages.map(({ at, from, name, text, aside, next, done, turn, files }) => {
    const attempt = turn === undefined ? undefined : attempts.get(turn);
    const note = dotted(
      from === 'context' && 'written before the room opened',
      aside && 'aside',
      files && `attached ${files.join(', ')}`,
      next !== undefined && next.length > 0 && `→ ${next.join(', ')}`,
      done && 'done',
      attempt && attemptWords(attempt),
    );
    return { at, kind: from, name, body: text, note, tint: from === 'agent' ? tintOf(name) : undefined };
  });
  const silent = turns
    .filter(({ n, outcome }) => !said.has(n) && outcome !== 'running' && outcome !== 'put-off')
    .map((attempt) => ({
      at: new Date(Date.parse(attempt.startedAt) + (attempt.ms ?? 0)).toISOString(),
      kind: 'failure' as const,
      name: attempt.agent,
      body: attempt.error?.message ?? '',
      note: dotted(
        attempt.error?.kind ?? (attempt.outcome === 'finished' ? 'passed' : attempt.outcome),
        attemptWords(attempt),
      ),
    }));
  const items: (Omit<Item, 'when'> & { at: string })[] = [...spoken];
  for (const item of silent) items.splice(items.findLastIndex(({ at }) => at <= item.at) + 1, 0, item);
  return {
    title: topic || 'New room',
    facts: [
      dotted(
        names(agents),
        mode,
        workspace !== undefined && `workspace ${workspace}`,
        `opened ${moment(Date.parse(openedAt))}`,
        open ? 'still open' : 'ended',
      ),
      ...[...totals.agents, { ...totals, name: 'In all' }].map((each) => `${each.name}: ${totalWords(each)}`),
    ],
    items: items.map(({ at, ...item }) => ({ ...item, when: moment(Date.parse(at)) })),
  };
}

function attemptWords({ ms = 0, usage }: Attempt): string {
  if (!usage) return dotted(duration(ms), 'usage not reported');
  return dotted(duration(ms), breakdown(usage), usage.usd === undefined ? 'unpriced' : dollars(usage.usd));
}

function totalWords({ usd = 0, ...rest }: Totals): string {
  const spent = { ...rest, usd };
  return dotted(count(spent.turns, 'turn'), duration(spent.ms), tokensIn(spent) > 0 && breakdown(spent), cost(spent));
}
