import { withoutUnseen } from './without-unseen.ts';

/** It has no width, and no forge reads syntax across it. So a wrong guess about what is code does not show. */
const BREAK = '\u200B';

const ACTIVE = new RegExp(
  [
    // A mention, and the entities that could spell one. An email address is neither.
    /(?<![a-z\d])@(?=\S)|&(?=#|commat;)/,
    // HTML, an image, and the definition of a link, which is not shown.
    /<(?=[a-z/!?])|!(?=\[)|\](?=:)/,
    // Gitea's blocks of mathematics, inside which a fence is none.
    /\$(?=\$)|^[ \t]*\\(?=\[)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gim',
);
const CLOSING_WORD =
  /(?<![a-z\d])((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)[*_:]{0,5}\s{0,9})(?=[*_[]{0,3}(?:[\w.-]{1,99}\/[\w.-]{1,99})?[#!]\d|GH-\d|https?:\S{1,300}\/(?:issues|pulls?)\/\d)/gi;

/** Tags as `defuse` leaves them. They have no attributes, and those that must be closed are so on their line. */
const LONE_TAG = /<\u200B(?=(?:\/?details|details open|br ?\/?)>)/gi;
const TAG_PAIR = /<\u200B(summary|sub|sup|kbd|b|i|strong|em|code)>([^\n`\\|]{0,300}?)<\u200B\/\1>/gi;

const FENCE = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([\w+#.-]*)/;
const CODE_SPAN = /((?<!`)(?:`[^`\n]+`|``[^`\n]+``)(?!`))/;
/** A table, a link's address or an escape can take a backtick, and what seemed to be code is then prose. */
const MAY_TAKE_BACKTICK = /\||\\`|\]\((?![^\s`()]{0,2000}\))|(?::\/\/|www\.)[^\s`]{0,2000}`/;

/**
 * Makes an agent's Markdown safe to post on a forge. It reads the same, but mentions nobody, loads no image, and has no
 * hidden key. It also has no HTML and closes no issue, unless an approver was `shown` it: then a few tags that only lay
 * text out still work. Mask it first.
 */
export function forgeText(markdown: string, { shown = false } = {}): string {
  const prose = (text: string): string => defuse(shown ? text : closingNothing(text));
  let folds = 0;
  const paragraph = (text: string): string => {
    const defused = outsideCode(text, prose);
    if (!shown || withLayout(defused) === defused) return defused;
    // A tag can begin a block of HTML, in which nothing is code and which only an empty line ends.
    const laidOut = withLayout(prose(text));
    folds = openFolds(laidOut, folds);
    return laidOut.replace(/\n?$/, '\n');
  };
  const blocks = splitAtFences(withoutUnseen(markdown)).map((block) =>
    typeof block === 'string' ? block.replace(/(?:[^\n]+\n?)+/g, paragraph) : fenced(block),
  );
  // Or it would hide what Roomful writes below, such as a failed check.
  if (folds > 0) blocks.push('', '</details>'.repeat(folds));
  // Roomful finds its own posts by a comment in their source, where code is no shelter.
  return blocks.join('\n').replaceAll('<!--', `<${BREAK}!--`);
}

/** As `forgeText`, for a name, a path or another line in which Markdown has no meaning. */
export function forgeLine(text: string): string {
  return defuse(closingNothing(oneLine(text))).replace(/[\\`*_[\]~|]/g, '\\$&');
}

/** A title is not Markdown, but a mention in it still notifies. */
export function forgeTitle(text: string): string {
  return mentioningNobody(oneLine(text));
}

/** For the message of a commit that no approver has seen. */
export function forgeCommitMessage(text: string): string {
  return mentioningNobody(closingNothing(text));
}

function mentioningNobody(text: string): string {
  return text.replace(/(?<![a-z\d])@(?=\S)/gi, `@${BREAK}`);
}

/** Turns "Fixes #12" into "Fixes issue #12", which only links to it. */
export function closingNothing(text: string): string {
  return text.replace(CLOSING_WORD, (words) => `${words.trimEnd()} issue `);
}

function oneLine(text: string): string {
  return withoutUnseen(text).replace(/\s+/g, ' ').trim();
}

function defuse(prose: string): string {
  return prose.replace(/https?:\/\/[\w.-]+\/\S*/g, (url) => url.replaceAll('@', '%40')).replace(ACTIVE, `$&${BREAK}`);
}

function withLayout(defused: string): string {
  const changed = defused.replace(LONE_TAG, '<').replace(TAG_PAIR, '<$1>$2</$1>');
  return changed === defused ? defused : withLayout(changed);
}

/** Only at the margin is an end tag sure to be one. A spare end tag does no harm. */
function openFolds(text: string, before: number): number {
  const tags = text.match(/<details|^<\/details>/gim) ?? [];
  return tags.reduce((open, tag) => Math.max(0, open + (tag.includes('/') ? -1 : 1)), before);
}

/** Leaves a paragraph's code spans as they are, if every parser would agree on them. */
function outsideCode(paragraph: string, change: (prose: string) => string): string {
  const parts = paragraph.split(CODE_SPAN);
  const isCode = (index: number): boolean => index % 2 === 1;
  const isClear = !MAY_TAKE_BACKTICK.test(paragraph) && parts.every((part, at) => isCode(at) || !part.includes('`'));
  return isClear ? parts.map((part, at) => (isCode(at) ? part : change(part))).join('') : change(paragraph);
}

interface CodeBlock {
  language: string;
  lines: string[];
}

function splitAtFences(text: string): (string | CodeBlock)[] {
  const blocks: (string[] | CodeBlock)[] = [];
  let open: { indent: string; mark: string; lines: string[] } | undefined;
  for (const line of text.split('\n')) {
    const [, indent = '', mark, language = ''] = FENCE.exec(line) ?? [];
    const last = blocks.at(-1);
    if (open && mark?.startsWith(open.mark) && line.trim() === mark) open = undefined;
    else if (open) open.lines.push(line.startsWith(open.indent) ? line.slice(open.indent.length) : line);
    else if (mark) {
      open = { indent, mark, lines: [] };
      blocks.push({ language, lines: open.lines });
    } else if (Array.isArray(last)) last.push(line);
    else blocks.push([line]);
  }
  return blocks.map((block) => (Array.isArray(block) ? block.join('\n') : block));
}

/** At the margin and closed, a block is code to every parser. A diagram would be drawn, and can have images. */
function fenced({ language, lines }: CodeBlock): string {
  const longest = (lines.join('\n').match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const mark = '`'.repeat(longest + 1);
  return [mark + (/^mermaid/i.test(language) ? '' : language), ...lines, mark].join('\n');
}
