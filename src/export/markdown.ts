import MarkdownIt, { type Env } from 'markdown-it';
import { boundedParser } from './bounded-parser.ts';
import type { Outline, OutlineItem } from './outline.ts';

/** Reads Markdown as a viewer that allows HTML would. */
const viewer = new MarkdownIt({ html: true });
viewer.validateLink = () => true;
const parse = boundedParser(viewer);
/** The parser does not look inside very deep nesting. */
const MAX_DEPTH = 20;

export function toMarkdown({ title, facts, usage, items }: Outline): string {
  const [head = [], ...rows] = usage.map((row) => row.map(escapeInline));
  const table = [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
  const blocks = [`# ${escapeInline(title)}`, escapeInline(facts), rows.length > 0 && table, ...items.flatMap(section)];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function section({ name, when, body, note }: OutlineItem): string[] {
  return [`## ${escapeInline(name)} · ${when}`, body && quoteSafely(body), note && `_${escapeInline(note)}_`];
}

/** Quotes a message, so that its headings or an unclosed fence cannot pass for, or swallow, the next message. */
function quoteSafely(body: string): string {
  if (!isUnsafe(quote(body))) return quote(body);
  const fence = '`'.repeat((body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return quote(`${fence}\n${body}\n${fence}`);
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
