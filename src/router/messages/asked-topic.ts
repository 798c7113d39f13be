import { type ContextMessage, type Message, NOT_PASSED_ON } from '../model/chat.ts';

const LONGEST_HEADLINE = 55;
const MOST_READ = 2000;
/** A word is kept whole or not at all, so that a secret can still be masked. Nothing here links, pings or closes an issue. */
const PLAIN_WORD = /^[\p{L}\p{N}][\p{L}\p{N}\p{M}:,%'_.-]{0,39}$/u;
const MARKS = /^[[(*_`"~]+|[\])*_`"~!?]+$/g;

/**
 * The topic of a room that "Ask the agents" opens: the first words of the message asked about, which is `context[index]`.
 * Anyone may have written those, so they are for people to read and never go into a prompt.
 */
export function askedTopic(
  { id, replyTo }: Message,
  context: ContextMessage[],
): { topic: string; index: number } | undefined {
  if (replyTo !== id) return undefined;
  for (const [index, each] of context.entries()) {
    const headline = each.id === id && headlineOf(each.text);
    if (headline) return { topic: `Look into "${headline}"`, index };
  }
  return undefined;
}

function headlineOf(text: string): string | undefined {
  const lines = text.slice(0, MOST_READ).split('\n');
  return lines.map(plainWords).find(Boolean);
}

function plainWords(line: string): string {
  if (line.startsWith(NOT_PASSED_ON)) return '';
  const words = line.split(/\s+/).map((word) => word.replace(MARKS, ''));
  const plain = words.filter((word) => PLAIN_WORD.test(word)).join(' ');
  return plain.length <= LONGEST_HEADLINE ? plain : `${plain.slice(0, plain.lastIndexOf(' ', LONGEST_HEADLINE))}…`;
}
