import type { Env, MarkdownIt, Token } from 'markdown-it';

/** Past this, the parser's tokens alone could take hundreds of megabytes. */
const MAX_LENGTH = 100_000;
const STEPS = { atLeast: 2000, perCharacter: 3 };
/** A table fills in missing cells, and a reference repeats its address, so both can grow with the square of the text. */
const MAX_GROWTH = 10;
/** At 100 levels the parser drops the rest of the text. */
const MAX_DEPTH = 90;

class OverBudget extends Error {}

/**
 * Limits a parser to work in proportion to its input, which markdown-it alone exceeds on quotes, tables and references.
 * The result returns undefined for a text that would take more.
 */
export function boundedParser(parser: MarkdownIt): (text: string, env: Env) => Token[] | undefined {
  let stepsLeft = 0;
  let maxTokens = 0;
  const countStep = (excess: boolean): false => {
    if (--stepsLeft < 0 || excess) throw new OverBudget();
    return false;
  };
  // Both rules are tried first wherever the parser looks at a line or a position, and match nothing.
  parser.block.ruler.before(
    'table',
    'budget',
    ({ tokens, level }) => countStep(tokens.length > maxTokens || level > MAX_DEPTH),
    { alt: ['paragraph', 'reference', 'blockquote', 'list'] },
  );
  parser.inline.ruler.before('text', 'budget', () => countStep(false));

  return (text, env) => {
    if (text.length > MAX_LENGTH) return undefined;
    const budget = STEPS.atLeast + STEPS.perCharacter * text.length;
    stepsLeft = maxTokens = budget;
    try {
      const tokens = parser.parse(text, env);
      const values = tokens.flatMap(({ children }) => children ?? []).flatMap(({ attrs }) => attrs ?? []);
      const length = values.reduce((sum, [, value]) => sum + String(value).length, 0);
      return length > MAX_GROWTH * budget ? undefined : tokens;
    } catch (error) {
      if (error instanceof OverBudget) return undefined;
      throw error;
    }
  };
}
