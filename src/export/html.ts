import type { Item, Outline } from './outline.ts';
import { escapeHtml, markdownToHtml } from './safe-html.ts';

/** One page that needs nothing else, and may run and load nothing. */
export function toHtml({ title, facts, items }: Outline): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${STYLE}</style>
<header>
<h1>${escapeHtml(title)}</h1>
${facts.map((fact) => `<p>${escapeHtml(fact)}</p>`).join('\n')}
</header>
<main>
${items.map(article).join('\n')}
</main>
</html>
`;
}

function article({ kind, name, when, tint, body, note }: Item): string {
  return `<article class="${kind}${tint === undefined ? '' : ` tint${tint}`}">
<h2>${escapeHtml(name)} <time>${when}</time></h2>
${kind === 'agent' ? `<div>${markdownToHtml(body)}</div>` : `<p class="typed">${escapeHtml(body)}</p>`}
<footer>${escapeHtml(note)}</footer>
</article>`;
}

const STYLE = `
:root { color-scheme: light dark; --soft: color-mix(in srgb, CanvasText 62%, Canvas); --fill: color-mix(in srgb, CanvasText 7%, Canvas); }
body { font: 16px/1.55 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
header { margin-bottom: 2rem; }
header h1 { font-size: 1.5rem; line-height: 1.3; margin: 0 0 .5rem; max-height: 8em; overflow: auto; }
header p, footer, time { color: var(--soft); font-size: .85rem; font-weight: 400; margin: 0; }
article { border-left: 3px solid var(--tint, var(--fill)); padding-left: 1rem; margin: 1.4rem 0; }
article > h2 { font-size: 1rem; margin: 0; }
article h1, article div h2, article h3 { font-size: 1.05rem; }
article p, pre, table, ul, ol { margin: .4rem 0; }
time { margin-left: .4rem; }
.typed { white-space: pre-wrap; }
.typed:empty, footer:empty { display: none; }
.context, .room, .failure { color: var(--soft); }
.failure { border-left-style: dotted; --tint: #d64545; }
.tint0 { --tint: #5865f2; } .tint1 { --tint: #8b93a1; } .tint2 { --tint: #2e9e5b; }
.tint3 { --tint: #e09a1a; } .tint4 { --tint: #e5484d; } .tint5 { --tint: #d6409f; }
code { font: .88em ui-monospace, monospace; background: var(--fill); border-radius: 4px; padding: .1em .3em; }
pre { background: var(--fill); border-radius: 6px; padding: .7rem; overflow-x: auto; }
pre code { padding: 0; background: none; }
blockquote { margin: .4rem 0; padding-left: .8rem; border-left: 3px solid var(--fill); color: var(--soft); }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { border: 1px solid var(--fill); padding: .25rem .6rem; overflow-wrap: normal; }
`;
