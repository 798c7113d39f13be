import { fence } from '../../code-fences.ts';

const DELIMITER_ROW = /^(?=.*\|)[ \t|:]*-[ \t|:-]*$/;
/** A wider code block wraps in an ordinary window, and its columns fall apart. */
const MAX_WIDTH = 72;
/** A longer table continues in a new block, with its header again, so that it can be split between messages. */
const MAX_BLOCK_LENGTH = 1200;
/** Each row is padded or repeats the header, so a table that is nearly all header would grow quadratically. */
const MAX_GROWTH = { times: 10, plus: 1000 };
const WIDE = /\p{Emoji_Presentation}|\uFE0F|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\uFF01-\uFF60]/u;
const graphemes = new Intl.Segmenter();

/** Replaces tables, which Discord lacks: a narrow one with aligned text in a code block, any other with lists. */
export function replaceTables(prose: string): string {
  const lines = prose.split('\n');
  const output: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const [line = '', rule = ''] = lines.slice(index, index + 2);
    if (!line.includes('|') || !DELIMITER_ROW.test(rule) || cellsOf(line).length !== cellsOf(rule).length) {
      output.push(line);
      continue;
    }
    const body: string[] = [];
    for (index++; lines[index + 1]?.includes('|'); index++) body.push(lines[index + 1] ?? '');
    output.push(renderTable(line, rule, body));
  }
  return output.join('\n');
}

function renderTable(head: string, rule: string, body: string[]): string {
  const source = [head, rule, ...body].join('\n');
  if (body.length * Math.max(head.length, MAX_WIDTH) > MAX_GROWTH.times * source.length + MAX_GROWTH.plus)
    return source;
  const rows = body.map(cellsOf);
  return asColumns(cellsOf(head), cellsOf(rule), rows) ?? asLists(cellsOf(head), rows);
}

function cellsOf(line: string): string[] {
  return line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll('\\|', '|'));
}

function asColumns(head: string[], rules: string[], body: string[][]): string | undefined {
  const table = [head, ...body];
  // A link cannot be clicked in a code block.
  const unfit = (cell: string): boolean => cell.length > 2 * MAX_WIDTH || /https?:\/\/|<br/i.test(cell);
  if (table.some((row) => row.length > head.length || row.some(unfit))) return undefined;
  const plain = table.map((row) => head.map((_, column) => stripMarkdown(row[column] ?? '')));
  const widths = head.map((_, column) => plain.reduce((most, row) => Math.max(most, widthOf(row[column] ?? '')), 1));
  if (widths.reduce((sum, width) => sum + width + 2, -2) > MAX_WIDTH) return undefined;

  const align = (cell: string, column: number): string => {
    const gap = ' '.repeat((widths[column] ?? 0) - widthOf(cell));
    return /^-+:$/.test(rules[column] ?? '') ? gap + cell : cell + gap;
  };
  const [top, ...rows] = plain.map((row) => row.map(align).join('  ').trimEnd());
  const opening = `${top}\n${widths.map((width) => '-'.repeat(width)).join('  ')}`;
  const blocks: string[] = [];
  let block = opening;
  for (const row of rows) {
    if (block.length + row.length > MAX_BLOCK_LENGTH) {
      blocks.push(block);
      block = opening;
    }
    block += `\n${row}`;
  }
  return [...blocks, block].map((text) => fence(text).trimEnd()).join('\n');
}

function asLists(head: string[], rows: string[][]): string {
  if (rows.length === 0) return head.join(' · ');
  const labelled = (cell: string, column: number): string =>
    [head[column] && `${head[column]}:`, cell.replace(/<br ?\/?>/gi, '; ')].filter(Boolean).join(' ');
  return rows
    .map((row) =>
      row
        .flatMap((cell, column) => (cell === '' ? [] : [labelled(cell, column)]))
        .map((item, index) => (index === 0 ? `- ${item}` : `  - ${item}`))
        .join('\n'),
    )
    .join('\n');
}

function stripMarkdown(cell: string): string {
  return cell.replace(/`([^`]+)`|\*\*(.+?)\*\*|\\([^\w\s])/g, (_all, code?: string, bold?: string, escaped = '') =>
    bold === undefined ? (code ?? String(escaped)) : stripMarkdown(bold),
  );
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...graphemes.segment(text)].reduce((sum, { segment }) => sum + (WIDE.test(segment) ? 2 : 1), 0);
}
