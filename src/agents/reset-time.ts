/** The wait, in milliseconds, that words such as "will reset after 2h5m10s" or "try again in 3 days" name. */
export function waitIn(message: string): number | undefined {
  const parts = [...(WAIT.exec(message)?.[1] ?? '').matchAll(new RegExp(AMOUNT, 'gi'))];
  const unitMs = (unit: string): number => (/^(?:ms|milli)/.test(unit) ? 1 : (UNIT_MS[unit.charAt(0)] ?? 0));
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * unitMs(unit.toLowerCase()), 0);
  return Math.round(ms) || undefined;
}

/** The time that Anthropic's "regain access on 2027-02-01 at 00:00 UTC" or Codex's "try again at 1:55 PM" names. */
export function timeIn(message: string, now: number): number | undefined {
  const [, date, time] = UTC_TIME.exec(message) ?? [];
  if (date) return Date.parse(`${date}T${time}Z`) || undefined;
  const [, day, year, clock] = LOCAL_TIME.exec(message) ?? [];
  if (!clock) return undefined;
  // Codex writes the host's local time, leaves out today's date, and drops the seconds.
  return Date.parse(`${day ? `${day} ${year}` : new Date(now).toDateString()} ${clock}`) + 60_000 || undefined;
}

const UNIT_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const AMOUNT = '(\\d+(?:\\.\\d+)?) ?(ms|(?:milli)?seconds?|secs?|minutes?|mins?|hours?|days?|[dhms])(?![a-z])';
const WAIT = new RegExp(`(?:resets?|retry|try again) (?:after|in) ((?:${AMOUNT},? ?){1,4})`, 'i');
const UTC_TIME = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
const LOCAL_TIME = /try again at (?:([a-z]{3} \d{1,2})[a-z]{2}, (\d{4}) )?(\d{1,2}:\d\d [AP]M)/i;
