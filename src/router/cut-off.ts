import type { Draft } from './draft.ts';
import { preview } from './markers.ts';
import { postReply } from './posts.ts';
import type { Turn } from './state.ts';

/** A last word that is short, or plainly a word, is no part of a secret that would matter. */
const HARMLESS_END = /^(?:[^[]{0,7}|\p{L}{1,12}\p{P}{0,3})$/u;

/** Posts what a turn had written when it was stopped or failed. Its markers do nothing. */
export function keepCutOff(draft: Draft, { n, call }: Turn, written: string): void {
  const lastWord = written.slice(Math.max(written.lastIndexOf(' '), written.lastIndexOf('\n')) + 1);
  // Half a secret could not be masked. `preview` holds back the last word, and half a marker.
  const text = preview(HARMLESS_END.test(lastWord) ? `${written}\n` : written);
  if (text === '') return;
  draft.record({ at: draft.now, from: 'agent', name: call.seat, text, turn: n, cutOff: true });
  postReply(draft, call.seat, call.place, { markdown: text, footer: 'cut off before it had finished' });
}
