import type { Command } from 'unbash';

/** Where a here-document's `<<WORD` stands in a line that has lost its text, and where its closing line does. */
interface Marks {
  pos: number;
  end: number;
  closing: { pos: number; end: number };
}

const OPENING = /<< ?(['"]?)(\w+)\1/g;
/** Bash uses some control characters as marks of its own, and drops them before it looks for the closing line. */
const CONTROL = /(?![\t\n\r])\p{Cc}/u;

/**
 * Gives a line in which each here-document is replaced by an empty input, so that the rest can be judged as any line is.
 * Undefined if a shell could take any of that text for more than text. The text may be long, so `parse` never gets it.
 */
export async function withoutHereDocuments(
  written: string,
  parse: (line: string) => Promise<Command[] | undefined>,
): Promise<string | undefined> {
  if (!written.includes('<<')) return written;
  const { line = '', marks = [] } = withoutTexts(written) ?? {};
  const commands = await parse(line);
  const found = commands?.flatMap(({ redirects }) => redirects.filter((each) => each.type === 'HereDoc'));
  // What looks like an opening may be in quotes, and what follows it is then no text.
  const isConfirmed = ({ pos, end, closing }: Marks, index: number): boolean =>
    found?.[index]?.pos === pos && found[index].end === end && found[index].closing?.pos === closing.pos;
  if (found?.length !== marks.length || !marks.every(isConfirmed)) return undefined;
  return marks.reduceRight(
    (rest, { pos, end, closing }) =>
      `${rest.slice(0, pos)}</dev/null${rest.slice(end, closing.pos)}${rest.slice(closing.end)}`,
    line,
  );
}

/** Cuts out the lines between each opening and its closing line. */
function withoutTexts(written: string): { line: string; marks: Marks[] } | undefined {
  const marks: Marks[] = [];
  let [line, position] = ['', 0];
  for (const { 0: opening, 1: quote, 2: word = '', index } of written.matchAll(OPENING)) {
    if (index < position) continue;
    const start = written.indexOf('\n', index) + 1;
    const stop = start && `${written}\n`.indexOf(`\n${word}\n`, start - 1) + 1;
    const text = written.slice(start, stop);
    if (stop === 0 || CONTROL.test(text) || (!quote && /[$`\\]/.test(text))) return undefined;
    const pos = line.length + index - position;
    line += written.slice(position, start);
    marks.push({ pos, end: pos + opening.length, closing: { pos: line.length, end: line.length + word.length + 1 } });
    position = stop;
  }
  return { line: line + written.slice(position), marks };
}
