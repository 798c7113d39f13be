import MarkdownIt, { type Env } from 'markdown-it';
import { codeBlock } from '../router/text/format.ts';
import { boundedParser } from './bounded-parser.ts';
import type { Outline, OutlineItem } from './outline.ts';

/** Reads Markdown as a viewer that allows HTML would. */
const viewer = new MarkdownIt({ html: true });
viewer.validateLink = () => true;
const parse = boundedParser(viewer);
/** The parser does not look inside very deep nesting. */
const MAX_DEPTH = 20;

export function toMarkdown({ title, facts, tables, items }: Outline): string {
  const blocks = [`# ${escapeInline(title)}`, escapeInline(facts), ...tables.map(table), ...items.flatMap(section)];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function table(cells: string[][]): string {
  const [head = [], ...rows] = cells.map((row) => row.map(escapeInline));
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function section({ kind, name, when, body, code = '', note }: OutlineItem): string[] {
  // A record has a heading of its own level, so that no person's name can pass for one.
  const [level, text] = kind === 'record' ? ['###', escapeInline(body)] : ['##', body];
  const heading = `${level} ${escapeInline(name)} · ${when}`;
  return [heading, text && quoteSafely(text), code && quoteAsCode(code), note && `_${escapeInline(note)}_`];
}

/** Quotes a message, so that its headings or an unclosed fence cannot pass for, or swallow, the next message. */
function quoteSafely(body: string): string {
  return isUnsafe(quote(body)) ? quoteAsCode(body) : quote(body);
}

function quoteAsCode(body: string): string {
  return quote(codeBlock(body));
}

function quote(text: string): string {
  return text
    .split(/\r\n|\r|\n/)
    .map((line) => (line === '' ? '>' : `> ${line}`))
    .join('\n');
}

/** Whether a viewer might run, load or hide part of the text, or let it define a link for other messages. */
function isUnsafe(text: string): boolean {
  const env: Env = {};
  const tokens = parse(text, env)?.flatMap((token) => [token, ...(token.children ?? [])]);
  return (
    !tokens ||
    env.references !== undefined ||
    tokens.some(({ type, level }) => /^html_|^image$/.test(type) || level > MAX_DEPTH)
  );
}

function escapeInline(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]#|]|<(?=\w|[/!?])/g, '\\$&');
}
