import { findLiterals } from './code-and-quotes.ts';

// Every repeat is bounded, so a search takes time in proportion to the text. A target may hold one level of brackets.
const FORMS = [
  /!?\[(?<label>(?:[^[\]\n]|\[[^[\]\n]{0,80}\]){0,300})\]\(\s{0,4}(?:<(?<angled>[^<>\n]{1,1000})>|(?<plain>(?:[^()\n]|\([^()\n]{0,80}\)){1,1000}))\)/,
  /<(?<bare>file:\/\/[^<>\s]{1,1000})>/,
  /^\[(?<name>[^[\]\n]{1,300})\]: {0,4}<?(?<defined>[^<>\n]{1,1000})>?$/,
];
const LINK = new RegExp(FORMS.map(({ source }) => source).join('|'), 'gm');
const HOST_PATH = /^(?:(?:file:\/\/(?:localhost)?|vscode:\/\/file|sandbox:)(?=\/)|(?=\/(?!\/)|~\/))/;
const LINE = /(?::(\d+(?:[:-]\d+)?)|#L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?)$/;

/**
 * Rewrites links to the host's files, which nobody in chat can open, as paths within `folder`. Of a file elsewhere, only
 * the name is kept.
 */
export function withoutFileLinks(markdown: string, folder: string | undefined): string {
  if (!/\][(:]|<file:/.test(markdown)) return markdown;
  // A quotation is drawn with its links.
  const code = findLiterals(markdown, 'markdown').filter(({ quote }) => !quote);
  let next = 0;
  return markdown.replace(LINK, (link: string, ...rest: unknown[]) => {
    const { label = '', name, ...targets } = rest.at(-1) as Record<string, string | undefined>;
    const at = Number(rest.at(-3));
    while ((code[next]?.end ?? Infinity) <= at) next++;
    const target = (Object.values(targets).find(Boolean) ?? '').trim().replace(/ "[^"]*"$/, '');
    if ((code[next]?.start ?? Infinity) <= at || !HOST_PATH.test(target)) return link;
    const path = readable(label, unescaped(target.replace(HOST_PATH, '')), folder);
    return name === undefined ? path : `${name}: ${path}`;
  });
}

function readable(label: string, target: string, folder: string | undefined): string {
  const [suffix = '', place, first, last] = LINE.exec(target) ?? [];
  const file = target.slice(0, target.length - suffix.length).replace(/(?<=.)\/$/, '');
  const line = place ?? [first, last].filter(Boolean).join('-');
  const inside = folder !== undefined && `${file}/`.startsWith(`${folder}/`);
  const path = inside ? file.slice(folder.length + 1) || '.' : file.slice(file.lastIndexOf('/') + 1);
  const shown = `\`${[path, line].filter(Boolean).join(':').replaceAll('`', "'")}\``;
  const named = label.replace(/[`\\]/g, '').replace(LINE, '').replace(/\/$/, '');
  return named === '' || `/${file}`.endsWith(`/${named}`) ? shown : `${label} (${shown})`;
}

function unescaped(target: string): string {
  return new URLSearchParams(`path=${target.replace(/[+&]/g, encodeURIComponent)}`).get('path') ?? target;
}
