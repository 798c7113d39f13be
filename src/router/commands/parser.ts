import { LOCAL, type Place } from '../model/chat.ts';
import { MAX_ROUNDS } from '../model/settings.ts';
import type { Dimension, UsageFormat } from '../model/usage-report.ts';
import type { BotMessage } from '../model/views.ts';
import type { RoomChoices } from '../state.ts';
import { quoted } from '../text/format.ts';
import { parseBudget } from '../turns/budget.ts';
import { raceMention } from './race-sentences.ts';
import { COMMANDS, type CommandName, type CommandOption, type CommandSpec } from './table.ts';

export interface Command {
  name: CommandName;
  /** Only those that were typed, checked against the command table. Names of agents, teams and workspaces are not checked. */
  options: Pick<
    RoomChoices,
    'agents' | 'team' | 'mode' | 'rounds' | 'listen' | 'workspace' | 'branch' | 'pr' | 'budget' | 'attempts'
  > &
    Partial<Record<'flow' | 'plan' | 'review' | 'implement', string> & { thread: boolean }> &
    Partial<{ by: readonly Dimension[]; format: UsageFormat }>;
  argument: string;
}

/** `isCommand` tells a command with a mistake in it from a sentence that happens to start with a command's name. */
export type ParseResult = { command: Command } | { error: string; isCommand: boolean; subject?: string };

/** Parses what follows `/room`. */
export function parseCommand(text: string): ParseResult {
  const { word, spec, tail } = splitName(text);
  if (!spec) {
    const error = `${quoted(word)} is not a command. To open a room, type \`/room start\` and the topic. \`/room help\` lists the rest.`;
    return { error, isCommand: false };
  }

  const options: Record<string, unknown> = {};
  let rest = spec.optionsAnywhere ? optionsFirst(tail) : tail;
  let about: { subject: string } | undefined;
  if (spec.subject) {
    const [whole = '', subject] = /^([^\s=]+)(?:\s+|$)/.exec(rest) ?? [];
    if (subject === undefined) return { error: `Type it as \`${usage(spec)}\`.`, isCommand: false };
    options[spec.subject.name] = subject;
    about = { subject };
    rest = rest.slice(whole.length);
  }
  for (let match = OPTION.exec(rest); spec.options && match; match = OPTION.exec(rest)) {
    const [, key = '', list = ''] = match;
    const option = spec.options.find(({ name }) => name === key.toLowerCase());
    if (!option) {
      const keys = spec.options.map(({ name }) => name).join(', ');
      const hint = spec.optionsAnywhere ? '' : ` If that is part of the ${spec.argument?.name}, put \`--\` before it.`;
      const error = `\`${spec.name}\` has no option ${quoted(key)}. It has ${keys}.${hint}`;
      return { error, isCommand: true, ...about };
    }
    // After a name, a comma and a space begin the sentence.
    const isName = option.value === 'workspace' || option.value === 'team';
    const given = isName ? (/^\S+?,(?=\s)/.exec(list)?.[0] ?? list) : list;
    const { value, expected, typed } = parseOption(option, isName ? given.replace(/[,:;]$/, '') : given);
    if (value === undefined)
      return { error: `\`${option.name}\` must be ${expected}, not ${quoted(typed)}.`, isCommand: true, ...about };
    options[option.name] = value;
    rest = rest.slice(key.length + 1 + given.length).trimStart();
  }

  if (spec.options) rest = rest.replace(END_OF_OPTIONS, '');

  const { argument } = spec;
  const fits = rest === '' ? !argument?.required : argument && accepts(argument.value, rest);
  if (!fits) return { error: `Type it as \`${usage(spec)}\`.`, isCommand: false };
  return { command: { name: spec.name, options, argument: rest } };
}

/**
 * The command that a whole message spells, if any. A message that mentions the bot needs no `/room`; in one that does
 * not, `/room stop` reaches us as text where the platform has no slash commands, as in a Slack thread.
 */
export function findCommand(text: string, addressed: boolean): ParseResult | undefined {
  const slash = /^\s*\/(?:room\b|(?=end\s*$))/i.exec(text);
  if (slash) return parseCommand(text.slice(slash[0].length));
  if (!addressed || text.trim() === '') return undefined;
  const { spec, tail } = splitName(text);
  if (spec?.argumentsNeedSlash && tail !== '') return undefined;
  const race = raceMention(text);
  if (race) return race === 'unclear' ? { error: UNCLEAR_RACE, isCommand: true } : undefined;
  const parsed = parseCommand(text);
  return 'error' in parsed && !parsed.isCommand ? undefined : parsed;
}

export function helpMessage({ platform }: Place): BotMessage {
  const inThreads = platform === 'slack' ? ' In a thread, that is the only way.' : '';
  const specs: readonly CommandSpec[] = COMMANDS;
  const commands = specs.flatMap((spec, index) => [
    `\`${usage(spec)}\` ${spec.summary}`,
    ...(spec.options ?? [])
      .filter((option) => !specs.slice(0, index).some(({ options }) => options?.includes(option)))
      .map(
        ({ name, value, summary }) =>
          `    \`${name}=${typeof value === 'string' ? (value === 'boolean' ? 'true' : '…') : value.join('|')}\` ${summary}`,
      ),
  ]);
  const text = [
    "Just write to talk. Start with an agent's name to pick who answers, or with `//` to wake nobody.",
    ...commands,
    ...(platform === LOCAL ? [] : [`Each command also works as a mention: \`@Roomful stop\`.${inThreads}`, KEYS_HELP]),
  ].join('\n');
  return { kind: 'notice', title: 'Roomful commands', text };
}

const UNCLEAR_RACE =
  'That may not be meant as a race, which pays for several attempts, so nothing was run. For a race, write `run race -- THE JOB`. For an ordinary request, put `--` before the text.';
const KEYS_HELP = 'So do the keys of `start`: `@Roomful workspace=NAME …`.';
// Phones and keyboards of other languages have quotes of their own, and turn `--` into a dash.
const OPTION = /^([a-z_]+)=(["“”„«][^"“”»]*["“”»]|(?:,[^\S\n]*|[^\s,])*)/i;
const QUOTES = /^["“”„«]\s?(.*?)\s?["“”»]$|^['‘’‚](.*)['‘’]$/s;
export const END_OF_OPTIONS = /^(?:--|—)(?:\s+|$)/;

function splitName(text: string): { word: string; spec?: CommandSpec & { name: CommandName }; tail: string } {
  const [, word = '', tail = ''] = /^\s*(\S*)\s*([\s\S]*)$/.exec(text) ?? [];
  const wanted = word === '' ? 'help' : word.toLowerCase().replace(/(?<=\w)[.!?]$/, '');
  return { word, spec: COMMANDS.find(({ name }) => name === wanted), tail: tail.trim() };
}

/** Turns `7d by=day` into `by=day 7d`. */
function optionsFirst(text: string): string {
  const words = text.replace(/, +/g, ',').split(/\s+/);
  return [...words.filter((word) => OPTION.test(word)), ...words.filter((word) => !OPTION.test(word))].join(' ');
}

function accepts(kind: string | readonly string[], word: string): boolean {
  return typeof kind === 'string'
    ? kind === 'text' || kind === 'model' || !/\s/.test(word)
    : kind.includes(word.toLowerCase());
}

function usage({ name, subject, options, argument }: CommandSpec): string {
  if (name === 'end') return '/end';
  const shown = argument && (typeof argument.value === 'string' ? argument.name : argument.value.join('|'));
  const tail = shown && (argument.required ? shown.toUpperCase() : `[${shown}]`);
  return ['/room', name, subject?.name.toUpperCase(), options && '[key=value …]', tail].filter(Boolean).join(' ');
}

/** Gives no `value` if the text is not what is `expected`. */
export function parseOption(option: CommandOption, given: string): { value: unknown; expected: string; typed: string } {
  const typed = given.replace(QUOTES, '$1$2').replace(/\p{Cf}|(?<=,)\s+/gu, '');
  return { ...parseValue(option, typed), typed };
}

function parseValue(
  { value: kind, many, max = MAX_ROUNDS }: CommandOption,
  text: string,
): { value: unknown; expected: string } {
  const word = text.toLowerCase();
  if (typeof kind !== 'string') {
    if (!many) return { value: kind.find((each) => each === word), expected: `one of ${kind.join(', ')}` };
    const values = [...new Set(word.split(','))];
    const valid = values.every((each) => kind.includes(each));
    return { value: valid ? values : undefined, expected: `one or more of ${kind.join(', ')}` };
  }
  switch (kind) {
    case 'boolean':
      return { value: [true, false].find((each) => String(each) === word), expected: 'true or false' };
    case 'budget':
      return {
        value: parseBudget(text),
        expected: 'dollars as in 5 or 2.50, tokens as in 200k-tokens, or time as in 30min',
      };
    case 'number': {
      const valid = /^[1-9]\d*$/.test(text) && Number(text) <= max;
      return { value: valid ? Number(text) : undefined, expected: `a whole number from 1 to ${max}` };
    }
    case 'text':
      return { value: text || undefined, expected: 'given a value' };
    case 'agents':
      return { value: text === '' ? undefined : text.split(',').filter(Boolean), expected: 'a name' };
    default:
      return { value: text || undefined, expected: 'a name' };
  }
}
