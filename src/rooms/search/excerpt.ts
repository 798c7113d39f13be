import type { Mask } from '../../base/secrets/mask.ts';
import { shorten } from '../../platforms/cut-text.ts';
import type { Entry } from '../../router/state.ts';
import { oneLine } from '../../router/text/format.ts';
import { maskedText, type RoomText, withPauses } from './room-text.ts';
import { foldText } from './words.ts';

const LENGTH = 120;
const LEAD = 30;
/** About as much of a topic as a list shows. */
const TOPIC_SHOWN = 60;

/** The masked part of message `n` in which words were found, on one line. */
export interface Excerpt {
  n: number;
  name: string;
  text: string;
}

/** Cuts the first message that has the most of the words. One that was said in the room goes before its context. */
export async function excerptOf({ state, entries }: RoomText, all: string[], mask: Mask): Promise<Excerpt | undefined> {
  // What the list shows anyway needs no excerpt as much as the other words do.
  const names = [...state.members, ...state.seats].flatMap(({ name }) => name.split(' ').map((part) => `@${part}`));
  const shown = foldText([mask(state.topic).slice(0, TOPIC_SHOWN), ...names].join(' '));
  const unshown = all.filter((word) => !shown.includes(word));
  const words = unshown.length > 0 ? unshown : all;
  const isSaid = ({ from }: Entry): boolean => from === 'person' || from === 'agent';
  const ordered = [...entries.filter(isSaid), ...entries.filter((entry) => !isSaid(entry))];
  let best: { entry: Entry; text: string; found: string[] } | undefined;
  for await (const entry of withPauses(ordered)) {
    const text = maskedText(entry, mask);
    const folded = foldText(text);
    const found = words.filter((word) => folded.includes(word));
    if (found.length > (best?.found.length ?? 0)) best = { entry, text, found };
    if (found.length === words.length) break;
  }
  if (!best) return undefined;
  // The longest word is likely the rarest.
  const [word = ''] = best.found.sort((a, b) => b.length - a.length);
  return { n: best.entry.n, name: mask(best.entry.name), text: around(oneLine(best.text), word) };
}

function around(text: string, word: string): string {
  const at = text.length <= LENGTH ? 0 : positionOf(word, text);
  if (at <= LEAD) return shorten(text, LENGTH);
  // Begins at a word where the script has spaces, and never in the middle of a character.
  const lead = text.slice(at - LEAD, at).replace(/^\S* |^[\uDC00-\uDFFF]?\p{M}*/u, '');
  return shorten(`…${lead}${text.slice(at, at + LENGTH)}`, LENGTH);
}

/** About where a folded word begins in a text. Folding changes lengths, so this halves the part that holds it. */
function positionOf(word: string, text: string): number {
  let [low, high] = [0, text.length];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    // An accent or a Hangul letter can be a character of its own.
    const from = Math.max(0, low - 4 * word.length);
    if (foldText(text.slice(from, middle)).includes(word)) high = middle;
    else low = middle;
  }
  let start = high - 1;
  while (start > 0 && high - start < 4 * word.length && !foldText(text.slice(start, high)).includes(word)) start--;
  return start;
}
