/** Agents write CommonMark. People write in a chat box, where a fence can open anywhere and a quote ends with its line. */
export type Dialect = 'markdown' | 'chat';

/** A stretch of code or quotation, in which a marker is only text. */
export interface Literal {
  start: number;
  end: number;
  inline: boolean;
  /** Set for a quotation in Markdown. */
  quote?: true;
}

/**
 * Finds the code and quotations in a text, in order. CommonMark parsers take quadratic time on nested input, and this
 * runs on every hand-off, so it reads only the few constructs that matter, in one pass.
 */
export function findLiterals(text: string, dialect: Dialect): Literal[] {
  return dialect === 'chat' ? chatLiterals(text) : markdownLiterals(text);
}

const CHAT_LITERAL = /(```[\s\S]*?```|^>>>[\s\S]*|^>(?:```[\s\S]*?```|[^`\n]+|`)*)|``[^`\n][^\n]*?``|`[^`\n]+`/gm;

function chatLiterals(text: string): Literal[] {
  return Array.from(text.matchAll(CHAT_LITERAL), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    inline: match[1] === undefined,
  }));
}

const LIST_MARKER = /(?:[-*+]|\d{1,9}[.)])(?: {1,4}(?! )| )/y;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^#{1,6}(?: |$)/;
const RULE = /^(?:-[- ]{2,}-|---|\*[* ]{2,}\*|\*\*\*|_{3,}|=+)$/;

function markdownLiterals(text: string): Literal[] {
  const literals: Literal[] = [];
  /** The column at which each open list item's content starts. */
  const items: number[] = [];
  let emptyItem = false;
  let fence: { mark: string; column: number } | undefined;
  let paragraph: { start: number; end: number; quoted: boolean } | undefined;

  const closeParagraph = (): void => {
    if (paragraph?.quoted) literals.push({ start: paragraph.start, end: paragraph.end, inline: false, quote: true });
    else if (paragraph) addCodeSpans(literals, text, paragraph.start, paragraph.end);
    paragraph = undefined;
  };

  for (const { 0: raw, index: start } of text.matchAll(/^.*$/gm)) {
    const end = start + raw.length;
    const line = raw.replaceAll('\t', '    ').trimEnd();
    const indent = line.search(/[^ ]/);
    if (indent < 0) {
      closeParagraph();
      if (emptyItem) items.pop();
      emptyItem = false;
      continue;
    }
    emptyItem = false;
    if (fence && indent >= fence.column) {
      literals.push({ start, end, inline: false });
      if (indent - fence.column < 4 && closes(line.slice(indent), fence.mark)) fence = undefined;
      continue;
    }
    fence = undefined;

    const outside = items.findIndex((column) => column > indent);
    const depth = outside < 0 ? items.length : outside;
    const indented = indent - (items[depth - 1] ?? 0) >= 4;
    const opened = indented || RULE.test(line.slice(indent)) ? [] : listColumns(line, indent);
    const content = line.slice(opened.at(-1) ?? indent);
    const mark = FENCE.exec(content)?.[0];
    const standsAlone = HEADING.test(content) || RULE.test(content);
    const quoted = content.startsWith('>');

    // Under a line of prose, a bare list marker is more prose, or the underline of a heading.
    const bare = paragraph && !paragraph.quoted && depth === items.length && content === '';
    const startsItem = opened.length > 0 && !bare;

    if (paragraph && (indented || !(startsItem || mark || standsAlone || quoted))) {
      paragraph.end = end;
      if (bare && line.endsWith('-')) closeParagraph();
      continue;
    }
    closeParagraph();
    items.length = depth;
    for (const column of opened) items.push(column);
    emptyItem = content === '';
    if (indented || mark || content.startsWith('    ')) {
      literals.push({ start, end, inline: false });
      if (mark && !indented) fence = { mark, column: items.at(-1) ?? 0 };
      continue;
    }
    paragraph = { start, end, quoted };
    if (standsAlone || /^[> ]*(?:$|```|~~~)/.test(content)) closeParagraph();
  }
  closeParagraph();
  return literals;
}

function closes(line: string, mark: string): boolean {
  return line.startsWith(mark) && line === mark.charAt(0).repeat(line.length);
}

function listColumns(line: string, indent: number): number[] {
  const columns: number[] = [];
  LIST_MARKER.lastIndex = indent;
  const padded = `${line} `;
  while (LIST_MARKER.test(padded)) columns.push(LIST_MARKER.lastIndex);
  return columns;
}

/** A run of backticks opens a span that the next run of the same length closes. */
function addCodeSpans(literals: Literal[], text: string, from: number, to: number): void {
  const latest = new Map<number, number>();
  const runs = Array.from(text.slice(from, to).matchAll(/`+/g))
    .reverse()
    .map(({ 0: { length }, index }) => {
      const escaped = text[from + index - 1] === '\\';
      const run = { start: from + index, end: latest.get(escaped ? length - 1 : length) };
      latest.set(length, from + index + length);
      return run;
    })
    .reverse();
  let position = from;
  for (const { start, end } of runs) {
    if (start < position || end === undefined) continue;
    literals.push({ start, end, inline: true });
    position = end;
  }
}
