import { Marked } from 'marked';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

const markdown = new Marked({
  gfm: true,
  breaks: true,
  // With these off, a tag is never recognised, and so is escaped like any other text.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    link({ href, tokens }) {
      return anchor(href, this.parser.parseInline(tokens));
    },
    // Loading an image would tell its host who read the page.
    image: ({ href, text }) => anchor(href, escapeHtml(text || href)),
  },
});

/** An agent's Markdown as HTML that runs nothing and loads nothing. */
export function markdownToHtml(text: string): string {
  return markdown.parse(text, { async: false });
}

function anchor(href: string, html: string): string {
  return /^(?:https?|mailto):/i.test(href)
    ? `<a href="${escapeHtml(href)}" rel="noopener noreferrer">${html}</a>`
    : html;
}
