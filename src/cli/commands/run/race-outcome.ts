import type { AttemptView, RaceView } from '../../../export/race-view.ts';
import { hasVerb } from '../../../router/model/buttons.ts';
import type { Button } from '../../../router/model/views.ts';
import type { Verb } from '../../../router/questions/button-handlers.ts';
import type { Notice, RoomSummary } from '../../../web/api-types.ts';

/** The race that waits for a pick. Just after a stop, its result has yet to be posted. */
export function offeredRace({ race, flow, open }: RoomSummary): RaceView | undefined {
  return open && race?.stage === 'offered' && !flow?.outcome ? race : undefined;
}

export function pickOf({ race }: RoomSummary): AttemptView | undefined {
  return race?.attempts.find(({ n }) => n === race.picked);
}

/** Whether `--yes` picks. Whoever stops a race does not want the flow to go on. */
export function mayPick({ safePick, stopped }: RaceView): boolean {
  return safePick !== undefined && !stopped;
}

export function hasFailed(race: RaceView): boolean {
  return race.stopped === true || usable(race).length === 0;
}

/** The button with which `--resume` takes up a race that `--yes` cannot decide. What was stopped is finished first. */
export function resumeButton(race: RaceView, questions: Notice[]): Button | undefined {
  if (mayPick(race)) return undefined;
  const buttons = questions.flatMap(({ buttons = [] }) => buttons);
  const verbs: Verb[] = race.stopped ? ['rerun', 'judge'] : ['judge', 'rerun'];
  return verbs.flatMap((verb) => buttons.filter((each) => hasVerb(each, verb)))[0];
}

export function whyNotPicked(race: RaceView, yes: boolean): string {
  const { attempts, stopped, unranked, safePick } = race;
  const good = usable(race);
  if (stopped) return 'The race was stopped, so nothing is picked.';
  if (good.length === 0)
    return `No attempt passed, so nothing is picked. ${attempts.map(({ seat, label }) => `${seat}: ${label}.`).join(' ')}`;
  const safe = attempts.find(({ n }) => n === safePick);
  if (safe && yes) return `The pick of ${safe.seat}'s attempt did not go through.`;
  if (safe) return `The race waits for a pick. With --yes, that is ${safe.seat}'s attempt.`;
  if (good.every(({ flags }) => flags.length > 0))
    return 'Each attempt that could be picked changes existing tests or the check, so a person must pick.';
  if (unranked !== undefined) return `The attempts are not ranked, as ${unranked}, so a person must pick.`;
  return 'The check was denied, so a person must pick.';
}

/** The attempts that have finished with changes, and that the check does not fail. */
function usable({ attempts }: RaceView): AttemptView[] {
  const best = attempts.filter(({ result }) => result === 'passed' || result === 'unchecked');
  return best.length > 0 ? best : attempts.filter(({ result }) => result === 'own-tests');
}
