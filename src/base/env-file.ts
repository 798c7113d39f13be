import { parse } from 'dotenv';

/**
 * The variables in the text of a `.env`. The default parser takes quadratic time over blank lines, and the fast one over
 * Unicode's line separators.
 */
export function parseEnv(text: string): Record<string, string> {
  return parse(text.replace(/[\u2028\u2029]/g, '\n'), { fast: true });
}
