import type { Choice, Draft } from '../draft.ts';
import { closeJobFor } from '../jobs/closing.ts';
import { button } from '../model/buttons.ts';
import type { BotMessage, Button } from '../model/views.ts';
import type { RoomState } from '../state.ts';
import { cost, total } from '../text/format.ts';
import { changeRace } from './change.ts';
import { candidatesOf, openRace, pickable, pickedAttempt, type Race, rankingOf } from './state.ts';
import { caveatsOf, headlineOf, pickerWords, tableOf } from './words.ts';

/** Posts the result of a race that has come to rest, and keeps that question's words and buttons true. */
export function showResult(draft: Draft): void {
  const { race: before, flow, spent, questions } = draft.state;
  if (!before || !flow || before.closed || before.stage.kind === 'running' || before.stage.kind === 'judging') return;
  if (before.post !== undefined) {
    const shown = questions.find(({ post }) => post === before.post)?.view;
    const view = {
      ...resultMessage(draft.state, before),
      buttons: draft.buttons(before.post, choicesOf(draft.state, before)),
    };
    const isSame = shown?.text === view.text && shown.buttons?.length === view.buttons.length;
    if (shown && !isSame) draft.addToOutbox({ op: 'edit', post: before.post, panel: { kind: 'question', ...view } });
    return;
  }
  const race = { ...before, cost: cost(total([...spent, before.spentBefore], [...spent.map(() => 1 as const), -1])) };
  const { stage } = race;
  const ping = stage.kind === 'offered' ? closeJobFor(draft, [flow.asker]).ping : [];
  const isQuiet = stage.kind !== 'offered' || stage.cut !== undefined;
  const post = draft.ask(
    flow.place,
    { ...resultMessage(draft.state, race), ...(!isQuiet && { ping }) },
    choicesOf(draft.state, race),
  );
  changeRace(draft, { post, cost: race.cost });
  if (stage.kind !== 'offered') return;
  draft.changeFloor({ interjections: [], why: `The race waits for a pick: ${headlineOf(draft.state, race)}.` });
}

/** Takes the buttons off the result. A race that still waits for a pick shows it again when it next comes to rest. */
export function closeResult(draft: Draft, reason: string): void {
  const { race } = draft.state;
  if (race?.post === undefined) return;
  const { text, code } = resultMessage(draft.state, race, reason);
  draft.settle(race.post, text, { code });
  changeRace(draft, { post: null });
}

/** Ends all use of the attempts. */
export function closeRace(draft: Draft, reason: string): void {
  closeResult(draft, reason);
  if (draft.state.race && !draft.state.race.closed) changeRace(draft, { closed: true });
}

/** For a room that ends. Attempts that wait for a pick are offered again if it is resumed. */
export function leaveRace(draft: Draft, reason: string): void {
  if (openRace(draft.state)) closeResult(draft, `${reason}, and Resume offers these again`);
  else closeRace(draft, reason);
}

/** What a person can do about a race that is still at work, beside stopping it. `post` is the progress message. */
export function buttonsWhileRacing(state: RoomState, post?: number): Button[] {
  const race = openRace(state);
  if (!race || race.stage.kind === 'offered') return [];
  const room = state.id;
  const picks = post === undefined ? [] : pickable(race);
  const mayJudge = race.stage.kind === 'running' && candidatesOf(race).length > 1;
  return [
    ...picks.map(({ n, seat }) => button(`Pick ${seat}`, { verb: 'pick', room, ref: post, choice: n })),
    ...(mayJudge ? [button('Judge now', { verb: 'judge', room, ref: post })] : []),
  ];
}

function resultMessage(state: RoomState, race: Race, closed?: string): Pick<BotMessage, 'text' | 'code'> {
  const { stage } = race;
  const headline = headlineOf(state, race);
  const lines =
    closed !== undefined && stage.kind === 'offered'
      ? [`${headline} · ${closed}`]
      : [headline, ...caveatsOf(state, race)];
  if (stage.kind === 'rejected') lines.push(`${stage.by.name} rejected them all.`);
  if (stage.kind === 'picked') {
    const mayChange = closed === undefined && pickable(race).length > 0;
    lines.push(
      `${pickerWords(stage)} picked ${pickedAttempt({ race })?.seat}.${mayChange ? ' That can be changed until the commit.' : ''}`,
    );
  }
  return { text: lines.join('\n'), code: tableOf(race) };
}

function choicesOf({ choices }: RoomState, race: Race): (Choice | false)[] {
  const { stage, attempts, step } = race;
  const isOpen = stage.kind === 'offered';
  const hasJudge = choices.flow?.steps[step]?.race?.judge !== undefined;
  const isUnranked = candidatesOf(race).length > 1 && !rankingOf(race);
  return [
    ...pickable(race).map(({ n, seat }): Choice => [`Pick ${seat}`, 'pick', n]),
    attempts.some(({ report, reply }) => report?.changes ?? reply) && 'diffs',
    isOpen && hasJudge && isUnranked && 'judge',
    isOpen && attempts.some(({ stage }) => stage.kind === 'halted') && ['Retry the unfinished', 'rerun'],
    isOpen && ['Reject all', 'discard'],
  ];
}
