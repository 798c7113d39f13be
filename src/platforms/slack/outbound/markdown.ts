import type { types } from '@slack/bolt';
import { parseSegments } from '../../code-fences.ts';

/** Syntax that Slack might act on, however Markdown spells it. An invisible break after each match disables it. */
const ACTIVE = anyOf(
  'gi',
  // A tag such as <@U123> or <!channel>, a bare @here, and an image.
  /(?:<|&lt;|&#0*60;|&#x0*3c;)(?=\\?[@#]|\\?!(?!--|doctype|\[)|&#|&excl;|&commat;)/,
  /(?<![a-z\d])(?:@|&commat;|&#0*64;|&#x0*40;)(?=(?:here|channel|everyone|group)(?![a-z\d]))/,
  /!(?=\[[^[\]]*\]\(\s*<?https?:)/,
);
const INVISIBLE_BREAK = '\u200B';

const LEFT_ALONE = anyOf(
  '',
  // An escape, inline code, indented code, an autolink, and a link target in angle brackets.
  /\\[^]/,
  /(?<!`)(?<run>`+)(?!`)(?:(?!\n\s*\n)[^])*?(?<!`)\k<run>(?!`)/,
  /(?<=^\n?|\n\n)(?:(?: {4}|\t)(?!\s*(?:[-*+]|\d+[.)]) )[^\n]*\n?)+/,
  /<(?:https?|mailto):[^\s<>|]*>/,
  /\]\(</,
);
const INLINE = anyOf('g', new RegExp(`(${LEFT_ALONE.source})`), /(!+\[([^[\]\n]*)\]\()/, /!(?=\[)|<(?=[A-Za-z/?!])/);

/**
 * Renders one part of an agent's Markdown so that it pings nobody and loads no image. A mention works even inside code
 * in a Markdown block, so such code goes in a rich text block, where Slack interprets nothing.
 */
export function markdownBlocks(markdown: string): types.KnownBlock[] {
  const blocks: types.KnownBlock[] = [];
  let text = '';
  const flush = (): void => {
    if (text.trim() !== '') blocks.push({ type: 'markdown', text: text.replace(ACTIVE, `$&${INVISIBLE_BREAK}`) });
    text = '';
  };
  for (const segment of parseSegments(markdown)) {
    if (segment.kind === 'prose') text += escapeProse(segment.raw);
    else if (segment.code.search(ACTIVE) === -1) text += segment.raw;
    else {
      flush();
      blocks.push({ type: 'rich_text', elements: [preformatted(segment.code.replace(/\n$/, ''))] });
    }
  }
  flush();
  return blocks;
}

export function preformatted(text: string): types.RichTextPreformatted {
  return { type: 'rich_text_preformatted', elements: [{ type: 'text', text }] };
}

/** For a message's `text`, where these three are all that Slack treats as syntax for mentions and links. */
export function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Turns images into links, and keeps `Vec<String>` from being taken for HTML. */
function escapeProse(prose: string): string {
  return prose.replace(INLINE, (match: string, kept?: string, _run?: string, image?: string, alt?: string) => {
    if (kept !== undefined) return match;
    if (image !== undefined) return `[${alt?.replaceAll('<', '&lt;') || 'image'}](`;
    return match === '!' ? `!${INVISIBLE_BREAK}` : '&lt;';
  });
}

function anyOf(flags: string, ...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), flags);
}
