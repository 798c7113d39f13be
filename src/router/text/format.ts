import type { Access, Protection, Usage } from '../model/agent.ts';
import type { Charged } from '../model/budget.ts';
import { MAX_FILE_BYTES } from '../model/chat.ts';
import type { Spent } from '../model/usage.ts';
import type { Seat } from '../state.ts';

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 1) return '<1 s';
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 120) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
}

const COMPACT = { notation: 'compact', maximumFractionDigits: 1 } as const;
// Made when first needed: the first formatter loads several megabytes of locale data, which no start should wait for.
let list: Intl.ListFormat | undefined;
let compact: Intl.NumberFormat | undefined;

export function tokens(n: number): string {
  return `${compactNumber(n)} tokens`;
}

export function compactNumber(n: number): string {
  compact ??= new Intl.NumberFormat('en', COMPACT);
  return compact.format(n).replace('K', 'k');
}

export function tokenBreakdown(usage: Usage): string {
  return `${tokens(tokensIn(usage))} (${compactNumber(usage.input)} in, ${compactNumber(usage.cached)} cached, ${compactNumber(usage.output)} out)`;
}

/** What one turn used, for its footer. */
export function usageWords(usage: Usage | undefined): string {
  if (!usage) return 'usage not reported';
  if (tokensIn(usage) === 0 && !usage.usd) return '';
  const bound = usage.incomplete ? 'at least ' : '';
  return joinWithDots(bound + tokens(tokensIn(usage)), priceWords(usage, bound));
}

/** What one turn cost. `bound` goes before the dollars. */
export function priceWords({ usd, unpricedTokens }: Usage, bound: string): string {
  if (usd === undefined) return 'unpriced';
  return `${bound}${dollars(usd)}${unpricedTokens ? ` and ${compactNumber(unpricedTokens)} unpriced tokens` : ''}`;
}

export function tokensIn({ input, cached, output }: Pick<Usage, 'input' | 'cached' | 'output'>): number {
  return input + cached + output;
}

export function unpricedTokensIn(usage: Usage): number {
  return usage.usd === undefined ? tokensIn(usage) : (usage.unpricedTokens ?? 0);
}

/** A cost is never rounded down to nothing. */
export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

/** Adds up. A sign of -1 takes the part at its place away. */
export function total(spent: Charged[], signs: (1 | -1)[] = []): Charged {
  const sum = (field: keyof Charged): number =>
    spent.reduce((all, each, n) => all + (each[field] ?? 0) * (signs[n] ?? 1), 0);
  const silentMs = sum('silentMs');
  return {
    turns: sum('turns'),
    input: sum('input'),
    cached: sum('cached'),
    output: sum('output'),
    usd: sum('usd'),
    unpriced: sum('unpriced'),
    unpricedTokens: sum('unpricedTokens'),
    unreported: sum('unreported'),
    cutOff: sum('cutOff'),
    ms: sum('ms'),
    ...(silentMs !== 0 && { silentMs }),
  };
}

/** An unknown cost is said to be unknown, never shown as zero. */
export function cost({
  usd,
  unpriced,
  unreported,
  cutOff,
}: Pick<Spent, 'usd' | 'unpriced' | 'unreported' | 'cutOff'>): string {
  const parts = [
    usd > 0 && `${cutOff > 0 ? 'at least ' : ''}${dollars(usd)}`,
    unpriced > 0 && count(unpriced, 'unpriced turn'),
    unreported > 0 && `${count(unreported, 'turn')} not reported`,
  ];
  list ??= new Intl.ListFormat('en-GB');
  return list.format(parts.filter((part) => part !== false));
}

/** The same for every reader, whatever their time zone. */
export function utcTime(at: number): string {
  return `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export function sizeWords(text: string): string {
  return `${count(text.split('\n').length, 'line')} and ${compactNumber(text.length)} characters`;
}

export function joinWithDots(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

const ACCESS_WORDS: Record<Access, string> = {
  'read-only': 'read-only',
  ask: 'asks before changing anything',
  edit: 'edits the workspace, asks for the rest',
  auto: 'works unasked',
  full: 'full access, never asks',
};

const PROTECTION_WORDS: Record<Protection, string> = {
  sandbox: 'inside the sandbox',
  cli: "no sandbox, held by its CLI's own permissions",
  none: 'no sandbox',
  refused: 'cannot start, as there is no sandbox',
};

export function accessWords(seat: Pick<Seat, 'access' | 'enforced' | 'protection'>): string {
  const { access, enforced, protection } = seat;
  const level = enforced ? ACCESS_WORDS[access] : `${ACCESS_WORDS[access]} (declared, not enforced)`;
  if (!protection) return level;
  return `${level}${access === 'auto' && protection === 'sandbox' ? '' : ','} ${PROTECTION_WORDS[protection]}`;
}

/** What a person typed, for a refusal. A long text is not cut, as the mask would not know half of a secret. */
export function quoted(text: string): string {
  return text.length > 200 ? `"…" (${text.length} characters)` : `"${text}"`;
}

/** Cuts between words, so that no secret is halved before it is masked. */
export function cutAtWord(text: string, longest: number): string {
  return text.length > longest ? text.slice(0, Math.max(0, longest - 1)).replace(/\S*$/, '…') : text;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** A Markdown code block whose fence is longer than any run of backticks in the text. */
export function codeBlock(text: string, language = ''): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return `${fence}${language}\n${text}\n${fence}`;
}

export function names(items: { name: string }[]): string {
  return items.map(({ name }) => name).join(', ');
}

export const TOO_LARGE = `is larger than the limit of ${MAX_FILE_BYTES / 1024 / 1024} MB.`;
