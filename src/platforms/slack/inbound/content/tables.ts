import { joined, labelled, listOf, type Part, partOf, plain, type Readers, type Reading } from './reading.ts';

/** Tables, and charts as the tables of their figures. */
export const TABLES = {
  table: ({ rows }, reading) => table(listOf(rows).map(listOf), reading),
  data_table: ({ caption, rows }, reading) => joined('\n', plain(caption), table(listOf(rows).map(listOf), reading)),
  raw_text: ({ text }) => plain(text),
  raw_number: ({ text, value }) => plain(text ?? value),
  action_cell: ({ element, fallback }, reading) => reading.lines(element ?? fallback),

  data_visualization: ({ title, chart }, reading) =>
    joined('\n', labelled('chart', plain(title)), reading.lines(chart)),
  pie: ({ segments }, reading) => table([['', 'value'], ...points(segments)], reading),
  bar: seriesTable,
  area: seriesTable,
  line: seriesTable,
} satisfies Partial<Readers>;

function seriesTable({ series, axis_config: axes }: Part<'series' | 'axis_config'>, reading: Reading): string {
  const { x_label: x, y_label: y = 'value' } = partOf(axes);
  const rows = listOf(series)
    .map(partOf)
    .flatMap(({ name, data }) => points(data).map((point) => [name, ...point]));
  return table([['series', x, y], ...rows], reading);
}

function points(data: unknown): unknown[][] {
  return listOf(data)
    .map(partOf)
    .map(({ label, value }) => [label, value]);
}

/** A Markdown table, with the first row as its header. Slack gives an empty cell as `null`. */
function table(rows: unknown[][], reading: Reading): string {
  const [header, ...body] = rows.map((row) => row.map((cell) => inCell(reading.lines(cell))));
  if (!header) return '';
  const width = body.reduce((widest, row) => Math.max(widest, row.length), header.length);
  const fullHeader = Array.from({ length: width }, (_, column) => header[column] ?? '');
  return [fullHeader, fullHeader.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function inCell(text: string): string {
  return text
    .trim()
    .replace(/<[^<>]*>|\|/g, (match) => (match === '|' ? '\\|' : match))
    .replace(/\r\n|[\n\r\u2028\u2029]/g, '&lt;br&gt;');
}
