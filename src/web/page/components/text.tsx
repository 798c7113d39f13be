import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { escapeTerminal } from '../../../base/terminal.ts';
import { markdownToHtml } from '../../../export/safe-html.ts';

/** A longer message is folded, so that a flood of output does not slow the page. */
const FOLD_LENGTH = 20_000;

const DIFF_LINES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'soft' };

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

// The page's policy lets no other string become HTML.
const rules = {
  // It also forbids style attributes, which is how a table's columns come aligned.
  createHTML: (text: string): string => markdownToHtml(text).replace(/(?<=<t[hd] )style="text-align:/g, 'align="'),
};
const policy = typeof trustedTypes === 'undefined' ? rules : trustedTypes.createPolicy('markdown', rules);

export function Markdown({ text }: { text: string }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.innerHTML = policy.createHTML(text);
    for (const link of box.current.querySelectorAll('a')) Object.assign(link, { target: '_blank', title: link.href });
  }, [text]);
  return <div class="markdown" ref={box} />;
}

/** Text as it was typed, in which only backticks have a meaning. */
export function Plain({ text }: { text: string }): JSX.Element {
  const parts = text.split(/(```[^]+?```\n?|`[^`\n]+`)/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (!part.startsWith('```')) return <code>{escapeTerminal(part.slice(1, -1))}</code>;
    return <Code text={part.replace(/^```\n?|\n?```\n?$/g, '')} />;
  });
  return <div class="plain">{parts}</div>;
}

/** Shows code whole and wrapped, and spells out any character that could hide part of a command. */
export function Code({ text }: { text: string }): JSX.Element {
  const shown = escapeTerminal(text);
  if (!shown.startsWith('diff --git ') || shown.length > FOLD_LENGTH) return <pre class="verbatim">{shown}</pre>;
  const lines = shown.split(/^/m).map((line) => <span class={DIFF_LINES[line.charAt(0)]}>{line}</span>);
  return <pre class="verbatim">{lines}</pre>;
}

/** A table whose rows end in sentences. They wrap under an indent, so that none is cut off or taken for the next row. */
export function Rows({ text }: { text: string }): JSX.Element {
  const rows = escapeTerminal(text).split(/^/m);
  return (
    <pre class="verbatim rows">
      {rows.map((row) => (
        <span>{row}</span>
      ))}
    </pre>
  );
}

export function Folded({ text, as: Body }: { text: string; as: typeof Plain }): JSX.Element {
  const [whole, setWhole] = useState(false);
  if (whole || text.length <= FOLD_LENGTH) return <Body text={text} />;
  return (
    <>
      <Body text={text.slice(0, FOLD_LENGTH).toWellFormed()} />
      <button type="button" class="small" onClick={() => setWhole(true)}>
        Show all {text.length.toLocaleString()} characters
      </button>
    </>
  );
}

/** The text of a running turn. It is rendered again and again, so a long one shows only its end, as plain text. */
export function Streamed({ text }: { text: string }): JSX.Element {
  if (text.length <= FOLD_LENGTH) return <Markdown text={text} />;
  return <Plain text={`…${text.slice(-FOLD_LENGTH).toWellFormed()}`} />;
}
