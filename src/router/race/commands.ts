import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { endFlow } from '../flows/steps.ts';
import type { RoomCommand } from '../inputs.ts';
import type { Click } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import { placeOfPost } from '../state.ts';
import { changeAttempt, changeRace } from './change.ts';
import { startDiffs } from './diffs.ts';
import { beginJudging } from './judge.ts';
import { stopTheRest } from './pick.ts';
import { closeResult } from './question.ts';
import { awaitsPick, isUnderWay, openRace, resultOf } from './state.ts';
import { PICK_FIRST } from './words.ts';

/** Handles a command that means something else while a race is open. Returns whether it was one. */
export function onCommandInRace(draft: Draft, { name }: RoomCommand, by: Person, place: Place): boolean {
  const race = draft.state.open ? openRace(draft.state) : undefined;
  if (!race) return false;
  switch (name) {
    case 'diff':
      startDiffs(draft, { asker: by, place });
      return true;
    case 'undo':
    case 'redo':
      draft.replyPrivately(PICK_FIRST);
      return true;
    case 'retry':
      return rerun(draft, by);
    case 'skip':
      if (race.stage.kind !== 'running') return false;
      if (race.attempts.some(resultOf)) return judge(draft, by);
      draft.replyPrivately('No attempt has finished yet, so there is nothing to judge. `/room stop` ends them all.');
      return true;
    default:
      return false;
  }
}

export function onJudgeClick(draft: Draft, { ref, by }: Click): boolean {
  const { race, job } = draft.state;
  const isCurrent =
    race?.stage.kind === 'running' ? ref === undefined || ref === job?.progress : isOnResult(draft, ref);
  return isCurrent && judge(draft, by);
}

export function onRerunClick(draft: Draft, { ref, by }: Click): boolean {
  return isOnResult(draft, ref) && rerun(draft, by);
}

export function onRejectAllClick(draft: Draft, { ref, by }: Click): boolean {
  const running = runningFlow(draft.state);
  if (!running || !isOnResult(draft, ref)) return false;
  changeRace(draft, { stage: { kind: 'rejected', by } });
  endFlow(draft, running, 'rejected', `${by.name} rejected every attempt`);
  return true;
}

export function onDiffsClick(draft: Draft, { ref, by }: Click): boolean {
  if (ref === undefined || ref !== draft.state.race?.post) return false;
  startDiffs(draft, { asker: by, place: placeOfPost(draft.state, ref) });
  return true;
}

function isOnResult({ state }: Draft, ref: number | undefined): boolean {
  return awaitsPick(state) && ref === state.race?.post && !hasTask(state, 'pick');
}

/** Stops the attempts that have not finished, and has the others judged. */
function judge(draft: Draft, by: Person): boolean {
  const race = openRace(draft.state);
  const running = runningFlow(draft.state);
  if (!race || !running) return false;
  if (race.attempts.some(isUnderWay)) stopTheRest(draft, `${by.name} did not wait for the rest`);
  closeResult(draft, `${by.name} asked for the judge`);
  draft.changeFloor({ run: 0, idle: false });
  beginJudging(draft, running, true);
  return true;
}

/** Takes up the attempts that did not finish, each where it was. */
function rerun(draft: Draft, by: Person): boolean {
  const halted = draft.state.race?.attempts.flatMap(({ n, stage }) =>
    stage.kind === 'halted' ? { n, at: stage.at } : [],
  );
  if (!halted?.length || !isOnResult(draft, draft.state.race?.post)) return false;
  closeResult(draft, `${by.name} retried the unfinished`);
  for (const { n, at } of halted) changeAttempt(draft, n, { stage: { kind: at } });
  changeRace(draft, { stage: { kind: 'running' }, verdict: null });
  draft.changeFloor({ run: 0, idle: false, why: `${by.name} retried the attempts that had not finished.` });
  return true;
}
