import { parseSegments } from '../../code-fences.ts';
import { replaceTables } from './tables.ts';

const INVISIBLE_BREAK = '\u200B';
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '\\<', '&gt;': '\\>', '&quot;': '"', '&nbsp;': ' ' };

const IN_PROSE = new RegExp(
  [
    // Left alone: an escape and an address.
    /(\\[^\w\s]|https?:\/\/[^\s<`]+)/,
    // Inline code. A run that nothing closes costs a search of its line, once for each length that is allowed.
    /(?<!`)(`{1,10})(?!`)([^\n]*?)(?<!`)\2(?!`)/,
    /!\[([^[\]\n]*)\]\(/,
    /&(?:amp|lt|gt|quot|nbsp);/,
    // What only Discord gives a meaning: mentions and other tags, spoilers, subtext and quotes of all that follows.
    /<(?=[@#]|\/[\w -]{1,98}:\d|(?:t|a|id)?:)|\|{2,}|`+|^-(?=# )|^>(?=>> )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** Converts an agent's CommonMark to Discord's dialect. */
export function toDiscord(markdown: string): string {
  const withoutTables = parseSegments(markdown.replaceAll('\r\n', '\n'))
    .map(({ kind, raw }) => (kind === 'prose' ? replaceTables(raw) : raw))
    .join('');
  return parseSegments(withoutTables)
    .map((segment) => {
      if (segment.kind === 'prose') return convertProse(segment.raw);
      const marker = /[^\s>]/.test(segment.prefix) ? `${segment.prefix.trim()}\n` : '';
      const language = /^[\w+#.-]{1,30}(?=\s|$)/.exec(segment.info)?.[0];
      return segment.code.trim() === '' ? marker : `${marker}${codeBlock(segment.code, language)}\n`;
    })
    .join('');
}

/** Discord has one fence, and three backticks close it wherever they stand. */
export function codeBlock(code: string, language = ''): string {
  return `\`\`\`${language}\n${code.replace(/\n$/, '').replace(/``(?=`)/g, `$&${INVISIBLE_BREAK}`)}\n\`\`\``;
}

/** Escapes text so that Discord shows it as it is. An address is left alone, as a backslash would become part of it. */
export function escapeMarkdown(text: string): string {
  return text.replace(
    /(https?:\/\/[^\s<`*|]+)|[\\*_~|`<[]|(?<=^ {0,8})[#>-]|(?<=^ {0,8}\d{1,9})\.(?= )/gm,
    (match, address?: string) => address ?? `\\${match}`,
  );
}

/** As `escapeMarkdown`, except that backticks mark code. */
export function escapeOutsideCode(text: string): string {
  return text
    .split(/(?<!`)(`[^`\n]+`)(?!`)/)
    .map((piece, index) => (index % 2 === 1 ? piece : escapeMarkdown(piece)))
    .join('');
}

function convertProse(prose: string): string {
  return prose
    .replace(/^#{4,6}(?= )/gm, '###')
    .replace(IN_PROSE, (match, kept?: string, run?: string, code?: string, alt?: string) => {
      if (kept !== undefined) return match;
      if (run !== undefined && code !== undefined) return inlineCode(run, code);
      if (alt !== undefined) return `[${alt || 'image'}](`;
      return ENTITIES[match] ?? match.replace(/./g, '\\$&');
    });
}

function inlineCode(run: string, code: string): string {
  if (run.length < 3 && !code.includes('``')) return run + code + run;
  return `\`\` ${code.trim().replace(/`(?=`)/g, `$&${INVISIBLE_BREAK}`)} \`\``;
}
