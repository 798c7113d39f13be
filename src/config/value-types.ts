import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';

// The kinds of value that a config holds. Each message completes a sentence that starts with the key.

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?) ?(ms|[smhd])/g;
const MAX_DAYS = 3650;
const DURATION_HINT = 'must be a length of time with its unit, such as 90s, 30m, 8h or 2d.';

/** YAML reads `8080` and `true` as other types, but where text is wanted they are text. */
export const text = z
  .union([z.string(), z.number(), z.boolean()], {
    error: ({ input }) =>
      input === undefined ? 'is missing.' : 'must be text. Put it in quotes if it holds ":", "[" or "{".',
  })
  .transform(String);

export const line = text
  .transform((value) => value.trim())
  .refine((value) => /^.+$/.test(value), 'must be one line of text.');

export const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false.');

/** A length of time, in milliseconds. Zero needs no unit. */
export const durationOrZero = z
  .union(
    [z.literal([0, '0']), z.string().regex(new RegExp(`^(?:${DURATION_PART.source} ?)+$`), DURATION_HINT)],
    DURATION_HINT,
  )
  .transform((value) =>
    [...String(value).matchAll(DURATION_PART)].reduce(
      (ms, [, amount, unit = '']) => ms + Number(amount) * (UNITS[unit] ?? 0),
      0,
    ),
  )
  .pipe(
    z
      .number(DURATION_HINT)
      .max(MAX_DAYS * 86_400_000, `must be at most ${MAX_DAYS}d.`)
      .transform(Math.round),
  );

export const duration = durationOrZero.refine((ms) => ms > 0, 'must be longer than zero.');

/** A number that may arrive as text: `YamlFile` keeps 2.50 as text, so that it is not spelt 2.5 where text is wanted. */
export function decimal(hint: string, { max = 1e9, zero = false, sign = '' } = {}): z.ZodType<number> {
  const number = z.number(hint).max(max, hint);
  return z.preprocess(
    (value) => {
      const digits = typeof value === 'string' && value.startsWith(sign) ? value.slice(sign.length) : value;
      return typeof digits === 'string' && /^(?:\d*\.)?\d+$/.test(digits) ? Number(digits) : digits;
    },
    zero ? number.min(0, hint) : number.positive(hint),
  );
}

const TOKENS_HINT = 'must be a whole number above zero with no separators, such as 200000, 200k or 1.5m.';

export const tokenCount = z
  .union([z.int().min(1, TOKENS_HINT), z.string().regex(/^(?:\d+|\d+(?:\.\d+)?[kKmM])$/, TOKENS_HINT)], TOKENS_HINT)
  .transform(String)
  .transform((value) => Math.round(Number.parseFloat(value) * (/m$/i.test(value) ? 1e6 : /k$/i.test(value) ? 1e3 : 1)))
  .pipe(z.int(TOKENS_HINT).min(1, TOKENS_HINT));

export function count(max: number): z.ZodType<number> {
  const hint = `must be a whole number from 1 to ${max}.`;
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int(hint).min(1, hint).max(max, hint),
  );
}

export function id(pattern: RegExp, hint: string): z.ZodType<string> {
  return z
    .union([z.string(), z.number()], hint)
    .transform(String)
    .refine((value) => pattern.test(value), hint)
    .meta({ pattern: pattern.source });
}

export function oneOf<const T extends string>(values: readonly T[]): z.ZodType<T> {
  const choice = z.enum(values, {
    error: ({ input }) =>
      input === undefined
        ? `is missing. The choices are ${values.join(', ')}.`
        : `cannot be ${JSON.stringify(input).replace(/^(.{80}).+/su, '$1…')}. ${didYouMean(typeof input === 'string' ? input : '', values)}`,
  });
  const normalize = (value: unknown): unknown =>
    typeof value === 'string' ? (values.find((each) => each === value.trim().toLowerCase()) ?? value) : value;
  return z.preprocess(normalize, choice);
}

/** A list, or its items on one line with commas between them. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .preprocess(
      (value) =>
        typeof value === 'string' || typeof value === 'number'
          ? String(value)
              .split(',')
              .map((word) => word.trim())
          : value,
      z.array(item, 'must be a list, such as [a, b].'),
    )
    .meta({ type: ['array', 'string', 'number'] });
}

/** Entries under names that the user chooses. */
export function table<T>(key: z.ZodString, value: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.record(key, value, {
    error: (issue) =>
      issue.code === 'invalid_key' ? issue.issues[0]?.message : 'must hold lines of the form "name: …".',
  });
}

type Optional<Shape extends Record<string, z.ZodType>> = { [Key in keyof Shape]?: z.output<Shape[Key]> | null };

/** Fixed keys, all optional. A key with nothing after it, as when its lines are commented out, counts as left out. */
export function section<Shape extends Record<string, z.ZodType>>(shape: Shape): z.ZodType<Optional<Shape>> {
  const keys = Object.keys(shape);
  const optional = Object.fromEntries(
    Object.entries(shape).map(([key, value]) => [key, value.nullish().meta({ description: value.description })]),
  );
  return z.strictObject(optional, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `is not a known key. ${didYouMean(issue.keys[0] ?? '', keys)}`
        : `must hold lines of the form "key: value", such as "${keys[0]}: …".`,
  }) as z.ZodType<Optional<Shape>>;
}

/** The hint that follows a word that is none of the choices. */
export function didYouMean(word: string, choices: readonly string[]): string {
  if (choices.length === 0) return 'None is defined.';
  const lower = word.toLowerCase();
  const nearest = closest(lower, choices);
  return distance(lower, nearest.toLowerCase()) <= Math.max(2, word.length / 3)
    ? `Did you mean "${nearest}"?`
    : `The nearest is "${nearest}"; the choices are ${choices.join(', ')}.`;
}

/** Drops the keys that have no value, so that the rest can be spread over defaults. */
export function withoutNullish<T extends object>(values: T): { [Key in keyof T]?: NonNullable<T[Key]> } {
  const entries = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(entries) as { [Key in keyof T]?: NonNullable<T[Key]> };
}
