import { z } from 'zod';
import type { AgentQuestion, QuestionAnswer } from '../../router/model/inquiry.ts';

export type FormValue = string | number | boolean | string[];

/** One property of a form's schema, as a question. */
export interface FormField {
  name: string;
  question: AgentQuestion;
  /** Whether it takes free text that is named like a password or a key. */
  isSecret: boolean;
  /** The value of an answer, which is absent if the field is left out, or what is wrong with that answer. */
  read(answer: QuestionAnswer): { value?: FormValue } | { problem: string };
}

const text = z.string().nullish();
const number = z.number().nullish();
const titled = z.array(z.object({ const: z.string(), title: text, description: text })).nullish();
const options = z.object({
  enum: z.array(z.string()).nullish(),
  enumNames: z.array(z.string()).nullish(),
  oneOf: titled,
  anyOf: titled,
});

/** The kinds of property that MCP and ACP allow in a form. */
const property = options.extend({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array']),
  title: text,
  description: text,
  default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).nullish(),
  format: text,
  pattern: text,
  writeOnly: z.boolean().nullish(),
  minLength: number,
  maxLength: number,
  minimum: number,
  maximum: number,
  minItems: number,
  maxItems: number,
  items: options.nullish(),
});
type Property = z.infer<typeof property>;

const form = z.object({
  properties: z.record(z.string(), property).nullish(),
  required: z.array(z.string()).nullish(),
});

interface Option {
  value: string | boolean;
  label: string;
  description?: string;
}

/** Reads a form's JSON Schema. Returns nothing if it has a field that no question can fill. */
export function formFields(schema: unknown): FormField[] | undefined {
  const { data } = form.safeParse(schema);
  if (!data) return undefined;
  const properties = Object.entries(data.properties ?? {});
  if (properties.some(([, each]) => each.type === 'array' && optionsOf(each).length === 0)) return undefined;
  return properties.map(([name, each]) => toField(name, each, data.required?.includes(name) ?? false));
}

export function namesSecret(words: string): boolean {
  return SECRET.test(words.replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' '));
}

const SECRET =
  /\b(?:pass ?(?:word|phrase|code)s?|passwd|secrets?|token|credentials?|(?:api|access|private) ?keys?|pin|otp|cvv|cvc|card number)\b/i;

const FORMATS = new Map<unknown, { words: string; schema: z.ZodType }>([
  ['email', { words: 'an email address', schema: z.email() }],
  ['uri', { words: 'a URL', schema: z.url() }],
  ['date', { words: 'a date, as in 2026-01-31', schema: z.iso.date() }],
  ['date-time', { words: 'a time, as in 2026-01-31T09:00:00Z', schema: z.iso.datetime({ offset: true }) }],
]);

function toField(name: string, field: Property, required: boolean): FormField {
  const { type, title, description, minimum, maximum } = field;
  const all = optionsOf(field);
  const fallback = field.default ?? undefined;
  const isNumber = type === 'number' || type === 'integer';
  const rules = rulesOf(field);
  const labelOf = (value: unknown): string => all.find((each) => each.value === value)?.label ?? String(value);
  const hints = [
    ...rules.map(({ words }) => words),
    // A server's pattern could take for ever to match, so the server checks it.
    ...(field.pattern ? [`matching ${field.pattern}`] : []),
    ...(fallback === undefined ? [] : [`default: ${[fallback].flat().map(labelOf).join(', ') || 'none'}`]),
  ];
  const words = description || title || name;
  const question: AgentQuestion = {
    text: hints.length > 0 ? `${words} (${hints.join('; ')})` : words,
    ...(description && { header: title || name }),
    choices: all.map(({ label, description: about }) => ({ label, ...(about && { description: about }) })),
    ...(all.length > 0 && { choicesOnly: true }),
    ...(type === 'array' && { multiple: true }),
    ...((!required || fallback !== undefined) && { optional: true }),
    ...(isNumber && { number: { integer: type === 'integer', min: minimum ?? undefined, max: maximum ?? undefined } }),
  };
  const isSecret = field.format === 'password' || field.writeOnly === true || namesSecret(`${name} ${title ?? ''}`);
  return {
    name,
    question,
    isSecret: isSecret && type === 'string' && all.length === 0,
    read({ picked, text: typed }) {
      const values = picked.flatMap((index) => all[index]?.value ?? []);
      const given = all.length > 0 ? values[0] : typed;
      if (given === undefined) return question.optional ? { value: fallback } : { problem: 'an answer' };
      const value = type === 'array' ? values.map(String) : isNumber ? Number(given) : given;
      const broken = rules.find(({ holds }) => !holds(value));
      return broken ? { problem: broken.words } : { value };
    },
  };
}

function optionsOf(field: Property): Option[] {
  if (field.type === 'boolean')
    return [
      { value: true, label: 'Yes' },
      { value: false, label: 'No' },
    ];
  const { enum: values, enumNames, oneOf, anyOf } = (field.type === 'array' ? field.items : field) ?? {};
  if (values) return values.map((value, index) => ({ value, label: enumNames?.[index] || value }));
  return (oneOf ?? anyOf ?? []).map(({ const: value, title, description }) => ({
    value,
    label: title || value,
    ...(description && { description }),
  }));
}

interface Rule {
  words: string;
  holds: (value: FormValue) => boolean;
}

/** What the schema demands beyond that which the room checks itself. */
function rulesOf({ type, format, minLength, maxLength, minItems, maxItems }: Property): Rule[] {
  const [min, max, unit] = type === 'array' ? [minItems, maxItems, 'choice'] : [minLength, maxLength, 'character'];
  const counted = (count: number): string => `${count} ${unit}${count === 1 ? '' : 's'}`;
  // JSON Schema counts code points.
  const size = (value: FormValue): number => (Array.isArray(value) ? value : Array.from(String(value))).length;
  const shape = FORMATS.get(format);
  const rules: Rule[] = [];
  if (shape) rules.push({ words: shape.words, holds: (value) => shape.schema.safeParse(value).success });
  if (min) rules.push({ words: `at least ${counted(min)}`, holds: (value) => size(value) >= min });
  if (max) rules.push({ words: `at most ${counted(max)}`, holds: (value) => size(value) <= max });
  return rules;
}
