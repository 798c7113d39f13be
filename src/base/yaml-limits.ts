import { CST, Lexer, Parser, parse } from 'yaml';

export const MAX_YAML_VALUES = 20_000;
export const TOO_MANY_VALUES = `The file passes the limit of ${MAX_YAML_VALUES} keys and values here. An alias counts as all that it repeats.`;
const MAX_DEPTH = 30;
/** A value with its brackets and its comma. */
const TOKENS_PER_VALUE = 3;
const UNCOUNTED = new Set<string | null>(['space', 'newline', 'comment', 'scalar']);

/** Where a text passes a limit, found without building its document, which can take seconds or overflow the stack. */
export function yamlLimitProblem(text: string): { offset: number; why: string } | undefined {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    const { offset } = parser;
    Array.from(parser.next(token));
    if (UNCOUNTED.has(CST.tokenType(token))) continue;
    if (parser.stack.filter(CST.isCollection).length > MAX_DEPTH)
      return { offset, why: `This is nested too deeply. The limit is ${MAX_DEPTH} levels.` };
    if (++tokens > MAX_YAML_VALUES * TOKENS_PER_VALUE) return { offset, why: TOO_MANY_VALUES };
  }
  return undefined;
}

/** Parses another program's YAML file, which an agent may have written. */
export function parseYaml(text: string): unknown {
  const problem = yamlLimitProblem(text);
  if (problem) throw new Error(problem.why);
  // The check for repeated keys takes quadratic time.
  return parse(text, { uniqueKeys: false, stringKeys: true });
}
