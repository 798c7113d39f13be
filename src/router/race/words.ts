import type { Person } from '../model/chat.ts';
import type { RoomState } from '../state.ts';
import { count, cutAtWord, joinWithDots } from '../text/format.ts';
import { pathWords } from '../text/format-changes.ts';
import { type Attempt, type AttemptResult, candidatesOf, inOrder, type Race, rankingOf, resultOf } from './state.ts';

/** The table is edited, so with the words above it it must fit one message of Discord. */
const LONGEST_TABLE = 1450;
const PATHS_SHOWN = 5;
const NAMES_SHOWN = 3;

export const PICK_FIRST =
  'A race is under way, so the room has no work of its own yet. Pick an attempt first, or reject them all.';

const RESULT_WORDS: Record<AttemptResult, string> = {
  passed: 'passed',
  'own-tests': 'failed',
  failed: 'failed',
  unchecked: 'not checked',
  unchanged: 'no change',
};

export function stageWords({ stage, sentBack }: Attempt): string {
  switch (stage.kind) {
    case 'preparing':
      return 'being set up';
    case 'working':
      return sentBack ? 'sent back' : 'working';
    case 'checking':
      return 'being checked';
    case 'finished':
      return RESULT_WORDS[stage.result];
    case 'halted':
      return stage.stopped ? 'stopped' : 'did not finish';
  }
}

export function figureWords({ report }: Attempt): string {
  const { changes } = report ?? {};
  return changes ? `${count(changes.files, 'file')} +${changes.added} −${changes.removed}` : '';
}

/** Why an attempt is flagged. With `named`, that lists the files. */
export function flagWords(attempt: Attempt, named = false): string {
  const { changedTests, changedCheck, replaced } = attempt.report ?? {};
  const list = (paths = replaced): string => (named && paths ? ` (${pathWords(paths, PATHS_SHOWN)})` : '');
  if (resultOf(attempt) === 'own-tests') return `passes only with its own tests${list()}`;
  const tests = changedTests?.files === 1 ? 'an existing test' : 'existing tests';
  return joinWithDots(
    changedTests && `changes ${tests}${list(changedTests)}`,
    changedCheck?.paths.some((path) => !changedTests?.paths.includes(path)) && `changes the check${list(changedCheck)}`,
  );
}

export function pickerWords({ by, unattended }: { by: Person; unattended?: true }): string {
  return unattended ? `${by.name}'s \`roomful run --yes\`` : by.name;
}

export function reasonOf(race: Race, { n }: Attempt): string | undefined {
  return rankingOf(race)?.find(({ attempt }) => attempt === n)?.reason;
}

/** For the progress message: the attempts that no running turn tells of. */
export function restingLines({ turns }: RoomState, { attempts }: Race): string[] {
  return attempts
    .filter(({ n }) => !turns.some(({ call }) => call.attempt === n))
    .map((each) => {
      const stage = each.stage.kind === 'working' ? 'waiting' : stageWords(each);
      return joinWithDots(`${each.seat}: ${stage}`, figureWords(each), flagWords(each));
    });
}

export function headlineOf({ settings }: RoomState, race: Race): string {
  const { attempts, cost, check } = race;
  const passed = attempts.filter((each) => resultOf(each) === 'passed').length;
  const isChecked = settings.check !== undefined && check !== 'denied';
  const checked = isChecked ? `${passed || 'none'} passed the check` : 'not checked';
  return joinWithDots(count(attempts.length, 'attempt'), checked, cost);
}

/** What the table does not say by itself. */
export function caveatsOf({ settings }: RoomState, race: Race): string[] {
  const { stage, verdict, check, attempts, written = 0 } = race;
  const unaware = attempts.filter(({ read = Infinity }) => read < written).map(({ seat }) => seat);
  const who = unaware.length > NAMES_SHOWN ? count(unaware.length, 'agent') : unaware.join(', ');
  const candidates = candidatesOf(race);
  const hasChanges = attempts.some(({ report }) => report?.changes);
  const hasNoCheck = settings.check === undefined && candidates.length > 0;
  return [
    stage.kind === 'offered' && stage.cut !== undefined && `The race was cut short: ${stage.cut}.`,
    hasNoCheck && "This room's folder has no `check` in the config, so no attempt was tested.",
    check === 'denied' && 'The check was denied, so no attempt was tested.',
    stage.kind === 'offered' && hasChanges && candidates.length === 0 && 'No attempt passed. You can still pick one.',
    attempts.every((each) => resultOf(each) === 'unchanged') && 'No attempt changed a file. Diffs has their replies.',
    unaware.length > 0 && `${who} did not get the last message. After the pick, write it again if it matters.`,
    verdict && 'unranked' in verdict && `Not ranked, as ${verdict.unranked}.`,
  ].filter((line) => typeof line === 'string');
}

export function tableOf(race: Race): string {
  const attempts = inOrder(race);
  const cells = attempts.map((each, index) => [
    reasonOf(race, each) === undefined ? '–' : String(index + 1),
    each.seat,
    stageWords(each),
    figureWords(each),
  ]);
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const starts = cells.map((row) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  '));
  const flags = attempts.map((each) =>
    joinWithDots(
      each.fallback && `made by ${each.agent}`,
      flagWords(each),
      !!each.report?.leftOut.length && 'files left out',
    ),
  );
  const ranked = attempts.filter((each) => reasonOf(race, each) !== undefined).length;
  const longest = (LONGEST_TABLE - [...starts, ...flags].join('   ').length) / ranked;
  const reasons = attempts.map((each) => cutAtWord(reasonOf(race, each) ?? '', longest));
  return starts.map((start, index) => `${start}  ${joinWithDots(reasons[index], flags[index])}`.trimEnd()).join('\n');
}
