import { button, parseAction } from './actions.ts';
import { cardOf } from './card.ts';
import type { Draft } from './draft.ts';
import type { Question, RoomState } from './state.ts';
import { LONGEST_PRIVATE_CODE, type Panel } from './views.ts';
import { breakdown, cost, count, dotted, tokensIn, total } from './words.ts';

/** The card, what each seat has used, and every open question with its buttons. */
export function statusOf(state: RoomState): Panel {
  const card = cardOf(state);
  const rows = state.spent.length > 1 ? [...state.spent, { ...total(state.spent), seat: 'In all' }] : state.spent;
  const lines = rows.map((spent) =>
    dotted(`${spent.seat}: ${count(spent.turns, 'turn')}`, tokensIn(spent) > 0 && breakdown(spent), cost(spent)),
  );
  // The card has an End of its own.
  const questions = state.questions
    .filter(({ panel }) => panel.buttons?.some(({ action }) => parseAction(action)?.verb !== 'end'))
    .map((question) => inPrivate(state, question));
  return {
    ...card,
    kind: 'notice',
    text: [card.text, ...lines].join('\n'),
    ...(questions.length > 0 && { questions }),
  };
}

/** Returns false if the question is no longer open. */
export function postWhole(draft: Draft, post: number): boolean {
  const question = draft.state.questions.find((each) => each.post === post);
  if (!question) return false;
  const { text, code } = question.panel;
  draft.post(question.place, { kind: 'notice', text, code }, { echo: true });
  return true;
}

function inPrivate({ id: room }: RoomState, { post, panel: posted }: Question): Panel {
  const { ping: _, buttons = [], ...panel } = posted;
  const isLong = (panel.code?.length ?? 0) > LONGEST_PRIVATE_CODE;
  return {
    ...panel,
    buttons: isLong ? [...buttons, button('Post it whole', { verb: 'show', room, ref: post })] : buttons,
  };
}
