/** A finding that a table's row or a JSON object gives, as its fields' names and values. */
export type Fields = [name: string, value: string][];

const NAMES = {
  severity: /^(?:severity|priority|level)$/,
  file: /^(?:(?:absolute)?file(?:path|name|line)?|path|location|where)$/,
  line: /^(?:(?:start)?lines?|line(?:number|start|range)|start)$/,
  text: /^(?:title|summary|claim|finding|issue|problem|what|message|description|details?|body|comment)$/,
};
const MOST_OBJECTS = 500;

/** Writes fields as a line in the taught form, if they have a claim and either a severity or a file. */
export function asFindingLine(fields: Fields): string | undefined {
  const valuesOf = (kind: keyof typeof NAMES): string[] =>
    fields
      .filter(([name]) => NAMES[kind].test(name.toLowerCase().replace(/[^a-z]/g, '')))
      .map(([, value]) => value.replace(/\s+/g, ' ').trim())
      .filter((value) => /[\p{L}\p{N}]/u.test(value));
  const [[severity = ''], [file = ''], [line = '']] = [valuesOf('severity'), valuesOf('file'), valuesOf('line')];
  const texts = valuesOf('text').filter((value) => /\p{L}/u.test(value));
  if (texts.length === 0 || !(severity || file)) return undefined;
  const lines = /\d+(?:[-–]\d+)?/.exec(line)?.[0];
  const path = file.replace(/^[*`]+|[*`]+$/g, '');
  const place = /[`\]]/.test(path) ? file : path && `\`${path}${lines && !/:\d/.test(path) ? `:${lines}` : ''}\``;
  // Codex counts its priorities from 0, and repeats them in the title.
  const rating =
    severity &&
    `[${severity
      .replace(/[^\p{L}\p{N} ]/gu, '')
      .trim()
      .replace(/^\d$/, 'P$&')}]`;
  const text = texts.join(' — ').replace(severity ? /^\[P\d\] / : /^$/, '');
  return ['- FINDING:', rating, place, text].filter(Boolean).join(' ');
}

export function cellsOf(row: string): string[] {
  return row
    .trim()
    .replace(/^\||\|$/g, '')
    .split(/(?<!\\)\|/)
    .map((cell) => cell.replaceAll('\\|', '|'));
}

/** The findings of a reply that is JSON, or has it in a `json` block: a list of objects, bare or as `findings`. */
export function findingsInJson(reply: string): string[] {
  const text = /^```json\r?\n([^]*?)^```/m.exec(reply)?.[1] ?? reply;
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    return [];
  }
  const list = typeof data === 'object' && data !== null && 'findings' in data ? data.findings : data;
  if (!Array.isArray(list)) return [];
  return list.slice(0, MOST_OBJECTS).flatMap((item: unknown) => asFindingLine(fieldsOf(item, 3)) ?? []);
}

function fieldsOf(item: unknown, depth: number): Fields {
  if (typeof item !== 'object' || item === null || depth === 0) return [];
  return Object.entries(item).flatMap(
    ([name, value]: [string, unknown]): Fields =>
      typeof value === 'string' || typeof value === 'number' ? [[name, String(value)]] : fieldsOf(value, depth - 1),
  );
}
