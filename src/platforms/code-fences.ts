/** Prose or a fenced code block. The `raw` texts of all segments add up to the source. */
type MarkdownSegment = { kind: 'prose'; raw: string } | FencedCode;

export interface FencedCode {
  kind: 'fenced';
  raw: string;
  /** The indentation, quote marks or list marker before the opening fence. */
  prefix: string;
  info: string;
  /** The lines between the fences, without their indentation or quote marks. */
  code: string;
  closed: boolean;
}

const OPENING = /^((?:[ \t>]|[-*+] |\d{1,9}[.)] ){0,40})(`{3,}(?=[^`]*$)|~{3,})([^]*)$/;
const FIRST_RUN = /^[ \t>]*(`{3,}|~{3,})\s*$/;

/** Tells fenced code from the rest in one pass. Markdown parsers take far longer on some input, and lose positions. */
export function parseSegments(markdown: string): MarkdownSegment[] {
  const lines = markdown.split(/(?<=\n)/);
  const segments: MarkdownSegment[] = [];
  for (let index = 0; index < lines.length; ) {
    const line = lines[index] ?? '';
    const opening = OPENING.exec(line);
    const last = segments.at(-1);
    if (opening) {
      const [fenced, next] = parseFenced(lines, index, opening);
      segments.push(fenced);
      index = next;
      continue;
    }
    if (last?.kind === 'prose') last.raw += line;
    else segments.push({ kind: 'prose', raw: line });
    index++;
  }
  return segments;
}

/** Wraps `code` in a fence that none of its lines can close. */
export function fence(code: string, info = ''): string {
  const longest = { '`': 2, '~': 2 };
  for (const line of code.split('\n')) {
    const run = FIRST_RUN.exec(line)?.[1] ?? '';
    const mark = run.startsWith('~') ? '~' : '`';
    longest[mark] = Math.max(longest[mark], run.length);
  }
  const mark = info.includes('`') || longest['`'] > longest['~'] + 8 ? '~' : '`';
  const run = mark.repeat(longest[mark] + 1);
  const gap = info.startsWith(mark) ? ' ' : '';
  return `${run}${gap}${info}\n${code}${code === '' || code.endsWith('\n') ? '' : '\n'}${run}\n`;
}

/** Keeps a line of prose from opening a code block, as it might once it has been cut. */
export function escapeFence(line: string): string {
  return line.replace(OPENING, '$1\\$2$3');
}

function parseFenced(lines: string[], start: number, opening: RegExpExecArray): [FencedCode, number] {
  const [, prefix = '', run = '', info = ''] = opening;
  const quotes = prefix.split('>').length - 1;
  const indent = prefix.slice(prefix.lastIndexOf('>') + 1).length;
  const margin = new RegExp(`^(?:[ \\t]*>){${quotes}}[ \\t]{0,${indent}}`);
  let code = '';
  let closed = false;
  let index = start + 1;
  for (; index < lines.length && !closed; index++) {
    const line = lines[index] ?? '';
    // The end of a quote also ends the code in it.
    if (!margin.test(line)) break;
    const content = line.replace(margin, '');
    closed = /^ {0,3}(`+|~+)\s*$/.exec(content)?.[1]?.startsWith(run) ?? false;
    if (!closed) code += content;
  }
  return [{ kind: 'fenced', raw: lines.slice(start, index).join(''), prefix, info: info.trim(), code, closed }, index];
}
