import type { Item, Outline } from './outline.ts';

export function toMarkdown({ title, facts, items }: Outline): string {
  const head = [`# ${plain(title)}`, facts.map((fact) => `- ${plain(fact)}`).join('\n')];
  return `${[...head, ...items.flatMap(section)].join('\n\n')}\n`;
}

function section({ name, when, body, note }: Item): string[] {
  // Inside a quote, a message's headings or an unclosed fence cannot pass for, or swallow, the next message.
  const quoted = body.split(/\r\n|\r|\n/).map((line) => `> ${line}`.trimEnd());
  return [
    `## ${plain(name)} · ${when}`,
    body === '' ? '' : quoted.join('\n'),
    note === '' ? '' : `_${plain(note)}_`,
  ].filter(Boolean);
}

function plain(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]#|]|<(?=\w|[/!])/g, '\\$&');
}
