import type { Env, MarkdownIt, Token } from 'markdown-it';

/** Past this, the parser's tokens alone could take hundreds of megabytes. */
const LONGEST_TEXT = 100_000;
const STEPS = { atLeast: 2000, perCharacter: 3 };
/** A table fills in missing cells, and a reference repeats its address, so both can grow with the square of the text. */
const GROWTH = 10;
/** At 100 levels the parser drops the rest of the text. */
const DEEPEST = 90;

class Exhausted extends Error {}

/**
 * Gives a parser that may only work in proportion to its input, which markdown-it alone does not on quotes, tables and
 * references. It returns nothing for a text that would take more.
 */
export function boundedParser(parser: MarkdownIt): (text: string, env: Env) => Token[] | undefined {
  let left = 0;
  let mostTokens = 0;
  const spend = (excess: boolean): false => {
    if (--left < 0 || excess) throw new Exhausted();
    return false;
  };
  // Each is tried first wherever the parser looks at a line or a position, and matches nothing.
  parser.block.ruler.before(
    'table',
    'meter',
    ({ tokens, level }) => spend(tokens.length > mostTokens || level > DEEPEST),
    { alt: ['paragraph', 'reference', 'blockquote', 'list'] },
  );
  parser.inline.ruler.before('text', 'meter', () => spend(false));

  return (text, env) => {
    if (text.length > LONGEST_TEXT) return undefined;
    const allowance = STEPS.atLeast + STEPS.perCharacter * text.length;
    left = mostTokens = allowance;
    try {
      const tokens = parser.parse(text, env);
      const values = tokens.flatMap(({ children }) => children ?? []).flatMap(({ attrs }) => attrs ?? []);
      return values.reduce((sum, [, value]) => sum + String(value).length, 0) > GROWTH * allowance ? undefined : tokens;
    } catch (error) {
      if (error instanceof Exhausted) return undefined;
      throw error;
    }
  };
}
