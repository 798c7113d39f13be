import { toMarkdown } from '../../src/export/markdown.ts';
import { markdownToHtml } from '../../src/export/safe-html.ts';
import { render } from '../../src/platforms/discord/outbound/render.ts';
import { splitForDiscord } from '../../src/platforms/discord/outbound/split.ts';
import { SIZES } from '../../src/platforms/slack/limits.ts';
import { markdownBlocks } from '../../src/platforms/slack/outbound/markdown.ts';
import { splitMarkdown } from '../../src/platforms/split-message.ts';
import { readMarkers } from '../../src/router/text/markers.ts';

export const repeat = (unit: string, length: number) => unit.repeat(Math.floor(length / unit.length));

/** Everything that reads Markdown. Each gives the pieces of text that it made. */
export const READERS: Record<string, (text: string) => string[]> = {
  "Markers in an agent's reply": (text) => [readMarkers(`${text} [DONE]`, 'markdown').text],
  "Markers in a person's message": (text) => [readMarkers(`${text} [DONE]`, 'chat').text],
  'Splitting and drawing for Slack': (text) =>
    splitMarkdown(text, SIZES.reply).map((part) => JSON.stringify(markdownBlocks(part))),
  'Splitting and drawing for Discord': (markdown) =>
    splitForDiscord({ kind: 'reply', name: 'a', markdown }).map((part) => render(part).content),
  'The HTML export': (text) => [markdownToHtml(text)],
  'The Markdown export': (body) => [
    toMarkdown({ title: '', facts: '', tables: [], items: [{ name: 'a', when: '', body }] } as never),
  ],
};

/** Pieces of syntax, to be repeated and mixed. */
export const UNITS = [
  'a',
  ' ',
  '\t',
  '\n',
  '\r',
  '\u0301',
  '😀',
  '\\',
  '&#',
  '#',
  '|',
  '-',
  '> ',
  '- ',
  '1. ',
  '`',
  '`a',
  '```\n',
  '~~',
  '*',
  '**a',
  '_a ',
  '[',
  ']',
  '](',
  '![',
  '[a]',
  '[remember:',
  '<',
  '<a ',
  '<!--',
  '<?',
  'http://a',
  'a@b.',
  '[NEXT:',
  '[NEXT: a]',
  '[DONE]',
  '[FILE: [',
];

function growing(length: number, make: (n: number) => string) {
  let text = '';
  for (let n = 1; text.length < length; n++) text += make(n);
  return text;
}

/** Texts of about `n` characters that cost a simple parser the square of that. */
export const SHAPES: Record<string, (n: number) => string> = {
  'ever longer runs of backticks': (n) => growing(n, (run) => `${'`'.repeat(run)}a`),
  'ever deeper lists': (n) => growing(n, (depth) => `${'  '.repeat(depth - 1)}- a\n`),
  'a deep quote with lazy lines': (n) => `${repeat('> ', n / 2)}a\n${repeat('a\n', n / 2)}`,
  'a deep list with empty lines': (n) => `${repeat('- ', n / 2)}a${repeat('\n', n / 2)}a`,
  'quoted headings between lines': (n) => repeat('> # a\nb\n', n),
  'nested emphasis': (n) => repeat('*a **a ', n / 2) + repeat(' a** a*', n / 2),
  'nested images': (n) => `${repeat('![', n / 3)}a${repeat('](b)', (2 * n) / 3)}`,
  'a marker deep in bold': (n) => `${repeat('*', n / 2)}[DONE]${repeat('*', n / 2)}`,
  'a wide table with empty rows': (n) => `${repeat('|a', n / 4)}\n${repeat('|-', n / 4)}\n${repeat('|\n', n / 2)}`,
  'a table with a long head': (n) => `${repeat('h', n / 2)}|b\n-|-\n${repeat('a|b\n', n / 2)}`,
  'a long table': (n) => `| a | b |\n|-|-|\n${repeat('| é | b |\n', n)}`,
  'a long address, often referred to': (n) => `[a]: http://a/${repeat('x', n / 2)}\n\n${repeat('[a] ', n / 2)}`,
  'a title that never closes': (n) => `[a]: b "${repeat('a\n', n)}`,
  'long fences inside a fence': (n) => `\`\`\`\n${repeat(`${'~'.repeat(900)}\n    ${'`'.repeat(900)}\n`, n)}`,
};
