import { fence } from '../../code-fences.ts';

const RULE = /^(?=.*\|)[ \t|:]*-[ \t|:-]*$/;
/** A wider code block wraps in an ordinary window, and its columns fall apart. */
const WIDEST = 72;
/** A longer table goes on in a new block under its head, so that it can be split between messages. */
const LONGEST_BLOCK = 1200;
/** Each row is padded or repeats the head, so a table that is nearly all head would grow with the square of its length. */
const GROWTH = { times: 10, plus: 1000 };
const WIDE = /\p{Emoji_Presentation}|\uFE0F|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\uFF01-\uFF60]/u;
const graphemes = new Intl.Segmenter();

/** Discord has no tables. A narrow one becomes aligned text in a code block, and any other a list for each row. */
export function replaceTables(prose: string): string {
  const lines = prose.split('\n');
  const drawn: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const [line = '', rule = ''] = lines.slice(index, index + 2);
    if (!line.includes('|') || !RULE.test(rule) || cellsOf(line).length !== cellsOf(rule).length) {
      drawn.push(line);
      continue;
    }
    const body: string[] = [];
    for (index++; lines[index + 1]?.includes('|'); index++) body.push(lines[index + 1] ?? '');
    drawn.push(drawTable(line, rule, body));
  }
  return drawn.join('\n');
}

function drawTable(head: string, rule: string, body: string[]): string {
  const source = [head, rule, ...body].join('\n');
  if (body.length * Math.max(head.length, WIDEST) > GROWTH.times * source.length + GROWTH.plus) return source;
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
  const unfit = (cell: string): boolean => cell.length > 2 * WIDEST || /https?:\/\/|<br/i.test(cell);
  if (table.some((row) => row.length > head.length || row.some(unfit))) return undefined;
  const plain = table.map((row) => head.map((_, column) => unmarked(row[column] ?? '')));
  const widths = head.map((_, column) => plain.reduce((most, row) => Math.max(most, widthOf(row[column] ?? '')), 1));
  if (widths.reduce((sum, width) => sum + width + 2, -2) > WIDEST) return undefined;

  const align = (cell: string, column: number): string => {
    const gap = ' '.repeat((widths[column] ?? 0) - widthOf(cell));
    return /^-+:$/.test(rules[column] ?? '') ? gap + cell : cell + gap;
  };
  const [top, ...rows] = plain.map((row) => row.map(align).join('  ').trimEnd());
  const opening = `${top}\n${widths.map((width) => '-'.repeat(width)).join('  ')}`;
  const blocks: string[] = [];
  let block = opening;
  for (const row of rows) {
    if (block.length + row.length > LONGEST_BLOCK) {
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

function unmarked(cell: string): string {
  return cell.replace(/`([^`]+)`|\*\*(.+?)\*\*|\\([^\w\s])/g, (_all, code?: string, bold?: string, escaped = '') =>
    bold === undefined ? (code ?? String(escaped)) : unmarked(bold),
  );
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...graphemes.segment(text)].reduce((sum, { segment }) => sum + (WIDE.test(segment) ? 2 : 1), 0);
}
