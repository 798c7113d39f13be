import type { Draft } from '../draft.ts';
import type { Turn } from '../state.ts';
import { withoutFileLinks } from '../text/file-links.ts';
import { preview } from '../text/markers.ts';
import { postReply } from './posts.ts';

export const CUT_OFF = 'cut off before it had finished';
/** These scripts put no space between words. */
const UNSPACED = /^.*[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Thai}\p{scx=Laoo}\p{scx=Khmr}\p{scx=Mymr}]/su;
/** A last word that is short, or plainly a word, is no part of a secret that would matter. */
const HARMLESS_END = /^(?:[^[]{0,7}|\p{L}{1,12}\p{P}{0,3})$/u;

/** Posts what a turn had written when it was stopped or failed. Its markers do nothing. */
export function keepCutOff(draft: Draft, { n, call }: Turn, written: string): void {
  if (call.describes || call.judges) return;
  const lastWord = written
    .slice(Math.max(written.lastIndexOf(' '), written.lastIndexOf('\n')) + 1)
    .replace(UNSPACED, '');
  // Half a secret could not be masked. `preview` holds back half a marker.
  const whole = preview(`${HARMLESS_END.test(lastWord) ? written : written.slice(0, -lastWord.length)}\n`);
  const text = withoutFileLinks(whole, draft.state.work.checkout?.folder);
  if (text === '') return;
  // The rest of a panel must not read it before they have answered.
  if (call.panel && draft.state.turns.some((other) => other.n !== n)) {
    const answer = { call, turn: n, text, footer: CUT_OFF, cutOff: true };
    return draft.changeFloor({ answers: [...(draft.floor.answers ?? []), answer] });
  }
  const { attempt } = call;
  draft.addEntry({ at: draft.now, from: 'agent', name: call.seat, text, turn: n, cutOff: true, attempt });
  if (attempt === undefined) postReply(draft, call.seat, call.place, { markdown: text, footer: CUT_OFF });
}
