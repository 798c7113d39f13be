import MarkdownIt from 'markdown-it';
import { boundedParser } from './bounded-parser.ts';

// With `html` off, a tag is never recognised, and so is escaped like any other text.
const markdown = new MarkdownIt({ html: false, breaks: true, linkify: true });
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (url) => /^(?:https?|mailto):/i.test(url);
// Loading an image would tell its host who read the page.
markdown.renderer.rules.image = (tokens, index) => {
  const source = String(tokens[index]?.attrGet('src') ?? '');
  return `<a href="${escapeHtml(source)}">${escapeHtml(tokens[index]?.content || source)}</a>`;
};
const parse = boundedParser(markdown);

export function escapeHtml(text: string): string {
  return markdown.utils.escapeHtml(text);
}

/** Converts an agent's Markdown to HTML that runs nothing and loads nothing. */
export function markdownToHtml(text: string): string {
  const tokens = parse(text, {});
  return tokens ? markdown.renderer.render(tokens, markdown.options, {}) : `<pre>${escapeHtml(text)}</pre>\n`;
}
