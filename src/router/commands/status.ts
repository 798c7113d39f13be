import type { Draft } from '../draft.ts';
import { findingsOf } from '../findings/view.ts';
import { gapWords, shortListWords, tallyWords } from '../findings/words.ts';
import { button } from '../model/buttons.ts';
import { type BotMessage, LONGEST_PRIVATE_CODE } from '../model/views.ts';
import { openQuestions } from '../questions/open-questions.ts';
import { openRace } from '../race/state.ts';
import { restingLines } from '../race/words.ts';
import type { PostedQuestion, RoomState } from '../state.ts';
import { cardOf } from '../text/card.ts';
import { cost, count, cutAtWord, joinWithDots, tokenBreakdown, tokensIn, total } from '../text/format.ts';
import { spentBy } from '../turns/spending.ts';

const LONGEST_TITLE = 200;

/** The card, what each seat has used, the findings, and every open question with its buttons. */
export function statusOf(state: RoomState): BotMessage {
  const seats = spentBy(state);
  const card = cardOf(state, seats);
  const rows = seats.length > 1 ? [...seats, { ...total(seats), seat: 'In all' }] : seats;
  const lines = rows.map((spent) =>
    joinWithDots(
      `${spent.seat}: ${count(spent.turns, 'turn')}`,
      tokensIn(spent) > 0 && tokenBreakdown(spent),
      cost(spent),
    ),
  );
  const questions = openQuestions(state)
    .sort((a, b) => a.post - b.post)
    .map((question) => inPrivate(state, question));
  const { title = '' } = card;
  const race = openRace(state);
  if (race && race.post === undefined) lines.push(...restingLines(state, race));
  const findings = findingsOf(state);
  if (findings) lines.push(tallyWords(findings), ...gapWords(findings));
  const code = findings && shortListWords(findings);
  return {
    ...card,
    kind: 'notice',
    title: cutAtWord(title, LONGEST_TITLE),
    text: [card.text, ...lines].join('\n'),
    ...(code && { code }),
    ...(questions.length > 0 && { questions }),
  };
}

/** Posts a question that is too long for a private reply. Returns false if it is no longer open. */
export function postWholeQuestion(draft: Draft, post: number): boolean {
  const question = openQuestions(draft.state).find((each) => each.post === post);
  if (!question) return false;
  const { text, code } = question.view;
  draft.post(question.place, { kind: 'notice', text, code }, { echo: true, repeats: post });
  return true;
}

function inPrivate({ id: room }: RoomState, { post, view }: PostedQuestion): BotMessage {
  const { ping: _, buttons = [], ...message } = view;
  if ((message.code?.length ?? 0) <= LONGEST_PRIVATE_CODE) return { ...message, buttons };
  return { ...message, buttons: [...buttons, button('Post it whole', { verb: 'show', room, ref: post })] };
}
