/** With a little text around it, this fits two messages of Discord, whose limit is the lowest. */
export const LONGEST_REFUSAL = 3000;

/**
 * Leaves out the middle of a long text, since a refusal begins with the cause and ends with the fix. No word is cut, as
 * the mask would not know half of a secret.
 */
export function truncateMiddle(text: string, maxLength = LONGEST_REFUSAL): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  const head = text
    .slice(0, half)
    .split(/(?<=\s)/)
    .slice(0, -1);
  const tail = text
    .slice(-half)
    .split(/(?=\s)/)
    .slice(1);
  return `${head.join('')}…${tail.join('')}`;
}
