import {
  type APIApplicationCommandBasicOption,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  ApplicationCommandOptionType as OptionType,
  type RESTPutAPIApplicationCommandsJSONBody,
} from 'discord.js';
import { COMMANDS, type CommandSpec } from '../../../router/commands/table.ts';
import { MAX_ROUNDS } from '../../../router/model/settings.ts';
import { shorten } from '../../cut-text.ts';
import type { Inbox } from '../../platform.ts';
import { LIMITS } from '../limits.ts';

type SuggestionKind = Parameters<Inbox['suggest']>[2];

/** To Discord, a command's subject, options and argument are all options. */
interface Field {
  name: string;
  summary: string;
  value: readonly string[] | 'text' | 'number' | 'boolean' | 'budget' | 'agents' | SuggestionKind;
  required?: boolean;
  max?: number;
}

/** An option as Discord sends it back. */
interface OptionValue {
  name: string;
  value?: string | number | boolean;
}

const SPECS: readonly CommandSpec[] = COMMANDS;

/** `/room` with a subcommand for each row of the command table, `/end`, and the entry in a message's menu. */
export function commandDefinitions(): RESTPutAPIApplicationCommandsJSONBody {
  const where = {
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
    integration_types: [ApplicationIntegrationType.GuildInstall],
  };
  const options = SPECS.map((spec) => ({
    type: OptionType.Subcommand as const,
    name: spec.name,
    description: shorten(spec.summary, LIMITS.description),
    options: fieldsOf(spec).map(optionOf),
  }));
  return [
    { name: 'room', description: 'Work with coding agents here', options, ...where },
    { name: 'end', description: 'End the room', ...where },
    { type: ApplicationCommandType.Message, name: 'Ask the agents', ...where },
  ];
}

/** Turns a subcommand into the text that would be typed after `/room`. */
export function commandLine(name: string, values: OptionValue[]): string {
  const spec = SPECS.find((each) => each.name === name);
  const valueOf = (field: Field): string => String(values.find((each) => each.name === field.name)?.value ?? '').trim();
  const options = (spec?.options ?? []).flatMap((option) => {
    const typed = valueOf(option).replace(/["“”]/g, '');
    const value = option.value === 'agents' ? (typed.match(/[^\s,]+/g) ?? []).join() : typed;
    return value === '' ? [] : [`${option.name}=${/\s/.test(value) ? `"${value}"` : value}`];
  });
  const [subject, argument] = [spec?.subject, spec?.argument].map((field) => field && valueOf(field));
  // Discord has told the options from the topic already, so a topic such as `a=b` stays one.
  return [name, subject, ...options, spec?.options && argument && '--', argument].filter(Boolean).join(' ');
}

/** The suggestions for an option, given what has been `typed` so far. */
export async function completions(
  command: string,
  option: string,
  typed: string,
  suggest: (kind: SuggestionKind) => Promise<string[]>,
): Promise<string[]> {
  const field = SPECS.filter(({ name }) => name === command)
    .flatMap(fieldsOf)
    .find(({ name }) => name === option);
  const kind = field && suggestionKindOf(field);
  if (!kind) return [];
  // In a list, only the last name is being typed.
  const done = field.value === 'agents' ? typed.split(/[\s,]+/) : [typed];
  const part = (done.pop() ?? '').trim().toLowerCase();
  return (await suggest(kind))
    .filter((name) => name.toLowerCase().includes(part) && !done.includes(name))
    .map((name) => [...done.filter(Boolean), name].join())
    .filter((value) => value.length <= LIMITS.description)
    .slice(0, LIMITS.choices);
}

/** Discord needs required options to come first. */
function fieldsOf({ subject, argument, options = [] }: CommandSpec): Field[] {
  return [...(subject ? [{ ...subject, required: true }] : []), ...(argument ? [argument] : []), ...options];
}

function suggestionKindOf({ value }: Field): SuggestionKind | undefined {
  if (typeof value !== 'string' || value === 'text' || value === 'budget') return undefined;
  if (value === 'number' || value === 'boolean') return undefined;
  return value === 'agents' ? 'agent' : value;
}

function optionOf(field: Field): APIApplicationCommandBasicOption {
  const { name, summary, value, required = false, max = MAX_ROUNDS } = field;
  const common = { name, description: shorten(summary, LIMITS.description), required };
  if (value === 'boolean') return { ...common, type: OptionType.Boolean };
  if (value === 'number') return { ...common, type: OptionType.Integer, min_value: 1, max_value: max };
  if (typeof value !== 'string') {
    return { ...common, type: OptionType.String, choices: value.map((choice) => ({ name: choice, value: choice })) };
  }
  return suggestionKindOf(field)
    ? { ...common, type: OptionType.String, autocomplete: true }
    : { ...common, type: OptionType.String };
}
