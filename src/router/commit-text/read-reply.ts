import { readMarkers } from '../text/markers.ts';
import { cleanMessage, cleanText, cutTo } from './clean-text.ts';
import { LONGEST_TEXT, LONGEST_TITLE, type PullText } from './commit-text.ts';

export const TAGS = { message: 'commit-message', title: 'pull-request-title', summary: 'pull-request-summary' };
/** Stands between the tags in the prompt. */
export const PLACEHOLDER = '…';

const LONGEST_SUBJECT = 120;
/** A longer reply is not what was asked for, and only its end is read. */
const LONGEST_REPLY = 40_000;

/** Lines that speak for someone: a trailer with a name or an id, or a CLI's own signature. */
const CREDIT = /^\W{0,6}(?:(?:[a-z]+-){1,3}by|cc|on-behalf-of|change-id)\W{0,3}:|^\W{0,6}Generated with \[/i;
const FENCED = /^(`{3,}|~{3,})[^\n`]*\n([\s\S]*?)\n\1$/m;
const PREAMBLE = /^(?:sure|ok(?:ay)?|certainly|here(?:['’]s| is| are)|.*commit message)\b.*:[*_]*\n/i;
const LABEL = /^\W{0,4}(?:commit message|subject|title)\W{0,2}:[*_]{0,2}\s*/i;

/** Finds the commit message and the pull request's text in an agent's reply. Either may be missing. */
export function readReply(raw: string): { message?: string; pull?: PullText } {
  const reply = cleanText(raw.slice(-LONGEST_REPLY));
  const pull = asPull(between(reply, TAGS.title), between(reply, TAGS.summary));
  const hasTags = Object.values(TAGS).some((tag) => reply.includes(`<${tag}>`));
  return { message: asMessage(hasTags ? between(reply, TAGS.message) : untagged(reply)), pull };
}

/** The last such part, as a model may think aloud first. It ends at the next tag if its own is not closed. */
function between(reply: string, tag: string): string {
  const start = reply.lastIndexOf(`<${tag}>`);
  if (start < 0) return '';
  const [part = ''] = reply.slice(start + tag.length + 2).split(new RegExp(`</?(?:${Object.values(TAGS).join('|')})>`));
  const text = part.trim();
  const fenced = FENCED.exec(text);
  return text === PLACEHOLDER ? '' : fenced?.[0] === text ? (fenced[2] ?? '') : text;
}

/** Without tags, only a fenced block or what has a message's shape counts. Anything else is talk. */
function untagged(reply: string): string {
  const rest = `${reply}\n`.replace(PREAMBLE, '').trim();
  const fenced = FENCED.exec(rest);
  if (fenced?.index === 0) return fenced[2] ?? '';
  const [first = ''] = rest.split('\n', 1);
  return first.length > LONGEST_SUBJECT || /^I\b|[?:]$/.test(first) ? '' : rest;
}

function asMessage(part: string): string | undefined {
  const [first = '', ...body] = withoutCredits(part).replace(LABEL, '').split('\n');
  const subject = asLine(first, LONGEST_SUBJECT);
  return subject && cutTo(cleanMessage([subject, ...body].join('\n')), LONGEST_TEXT);
}

function asPull(titlePart: string, summary: string): PullText | undefined {
  const [first = ''] = withoutCredits(titlePart).replace(LABEL, '').split('\n', 1);
  const title = asLine(first, LONGEST_TITLE);
  if (title === undefined) return undefined;
  return { title, summary: cutTo(withoutCredits(summary), LONGEST_TEXT - title.length - 2) };
}

function asLine(line: string, longest: number): string | undefined {
  const bare = line.replace(/^#+ /, '').replace(/^(\*\*|["`])((?:(?!\1).)+)\1$/, '$2');
  return /[\p{L}\p{N}]/u.test(bare) ? cutTo(bare.replace(/\s+/g, ' '), longest) : undefined;
}

/** Also drops the markers with which an agent is used to end. */
function withoutCredits(part: string): string {
  const lines = readMarkers(part, 'markdown').text.split('\n');
  return cleanText(lines.filter((line) => !CREDIT.test(line) && line.trim() !== '[PASS]').join('\n'));
}
