import type { Draft } from '../draft.ts';
import type { RunningFlow } from '../flows/flow.ts';
import type { Usage } from '../model/agent.ts';
import { seatOf, type Turn } from '../state.ts';
import { fingerprint } from '../text/card.ts';
import { reachedBudget } from '../turns/budget-holds.ts';
import { giveSeat } from '../turns/failures.ts';
import { endTurn } from '../turns/floor.ts';
import { changeRace, offerUnranked } from './change.ts';
import { letterOf } from './judge-prompt.ts';
import { readRanking } from './read-ranking.ts';
import { attemptOf, candidatesOf, OF_JUDGE, type Race, resultOf } from './state.ts';

/** Has the judge rank what has finished, if there is a choice. One that a person has `asked` for waits at a budget. */
export function beginJudging(draft: Draft, { step, progress }: RunningFlow, asked = false): void {
  const { race, id } = draft.state;
  const { judge, named } = step.race ?? {};
  const candidates = race ? candidatesOf(race) : [];
  if (!race || candidates.length < 2) return changeRace(draft, { stage: { kind: 'offered' }, verdict: null });
  if (judge === undefined) return offerUnranked(draft, 'no agent here can be held to read-only, as a judge is');
  if (!asked && reachedBudget(draft, progress.asker)) return offerUnranked(draft, 'a budget is used up');
  if (!named) replaceIfFailing(draft, judge, race);
  draft.emit({ type: 'session', seat: judge });
  // The router draws no random numbers. A hash of a hash has nothing left of the seats' order.
  const key = (n: number): number => Number.parseInt(fingerprint(fingerprint([n, draft.now, id])), 36);
  const order = candidates.map(({ n }) => n).sort((a, b) => key(a) - key(b));
  changeRace(draft, { stage: { kind: 'judging', order }, verdict: null });
  draft.changeFloor({ why: 'The attempts have finished, and the judge ranks them.' });
}

export function onJudgeReply(draft: Draft, turn: Turn, reply: string, usage: Usage | undefined): void {
  const { stage } = draft.state.race ?? {};
  endTurn(draft, turn, { outcome: 'finished', usage });
  if (stage?.kind !== 'judging') return;
  const authors = stage.order.map((n) => attemptOf(draft.state, n)?.seat ?? '');
  const legend = authors.map((seat, index) => `${letterOf(index)} is ${seat}'s attempt`).join(', ');
  const text = `${reply.trim()}\n\n(The judge was not told that ${legend}.)`.trim();
  draft.addEntry({ at: draft.now, from: 'agent', name: turn.call.seat, text, turn: turn.n, attempt: OF_JUDGE });
  const ranked = readRanking(reply, authors);
  if (!ranked) return offerUnranked(draft, 'the judge gave no ranking');
  const ranking = ranked.map(({ index, reason }) => ({ attempt: stage.order[index] ?? 0, reason }));
  changeRace(draft, { stage: { kind: 'offered' }, verdict: { ranking } });
}

/** Offers the attempts unranked, if the judge's turn is waiting for something that has failed. */
export function dropJudge(draft: Draft, because: string): void {
  const turn = draft.state.turns.find(({ call, dispatched }) => call.judges && !dispatched);
  if (!turn) return;
  endTurn(draft, turn, { outcome: 'put-off' });
  offerUnranked(draft, because);
}

/** An agent whose own attempt has just failed, as for want of quota or a login, would fail as the judge too. */
function replaceIfFailing(draft: Draft, judge: string, { attempts }: Race): void {
  const own = attempts.filter(({ agent }) => agent === seatOf(draft.state, judge)?.agent);
  if (!own.some(({ stage }) => stage.kind === 'halted' && !stage.stopped) || own.some(resultOf)) return;
  const spare = attempts
    .flatMap((each) => (resultOf(each) && seatOf(draft.state, each.seat)) || [])
    .find(({ enforced }) => enforced);
  if (spare) giveSeat(draft, judge, spare);
}
