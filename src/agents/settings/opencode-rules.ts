import { z } from 'zod';

const permission = z.union([z.string(), z.record(z.string(), z.union([z.string(), z.record(z.string(), z.string())]))]);
export const ruleKeys = { permission: permission.optional(), tools: z.record(z.string(), z.boolean()).optional() };
export type RuleSource = z.infer<z.ZodObject<typeof ruleKeys>>;

type Rule = [pattern: string, action: string];

/**
 * What these settings deny a tool, as rules of which the last that matches decides. An exception to a denial gets
 * `action`. Only the first source that denies anything keeps its exceptions, which could otherwise undo another's rule.
 */
export function denialsOf(tool: string, action: string, sources: RuleSource[]): Rule[] {
  const lists = sources.map((source) => rulesFor(tool, source)).filter((rules) => rules.length > 0);
  const [first = [], ...others] = new Map(lists.map((rules) => [JSON.stringify(rules), rules])).values();
  const rules = [...first, ...others.flat().filter(denies)];
  // They become the keys of an object, where a repeated key would keep its first place.
  return rules
    .filter(([pattern], index) => !rules.slice(index + 1).some(([later]) => later === pattern || later === '*'))
    .map((rule) => (denies(rule) ? rule : [rule[0], action]));
}

/** A source's rules for a tool, starting at the first denial that no later `*` overrides. */
function rulesFor(tool: string, { permission: given = {}, tools = {} }: RuleSource): Rule[] {
  const switched = Object.entries(tools).map(
    ([name, isOn]): Rule => [/^(?:write|patch)$/.test(name) ? 'edit' : name, isOn ? 'allow' : 'deny'],
  );
  const all = [...switched, ...Object.entries(typeof given === 'string' ? { '*': given } : given)]
    .filter(([name]) => name === tool || (name.endsWith('*') && tool.startsWith(name.slice(0, -1))))
    .flatMap(([, value]) => Object.entries(typeof value === 'string' ? { '*': value } : value));
  const lastForAll = all.findLastIndex(([pattern]) => pattern === '*');
  const start = all.findIndex((rule, index) => index >= lastForAll && denies(rule));
  return start < 0 ? [] : all.slice(start);
}

function denies([, action]: Rule): boolean {
  return action === 'deny';
}
