import { ignoresAccess, supportedAccess } from '../../agents/catalog/catalog.ts';
import { SetupError } from '../../base/errors.ts';
import type { Step } from '../../router/flows/flow.ts';
import { MAX_ATTEMPTS } from '../../router/race/state.ts';
import type { Seat } from '../../router/state.ts';
import { names } from '../../router/text/format.ts';
import type { KeyPath, YamlFile } from '../yaml-file.ts';
import type { SeatAssigner } from './assign-seats.ts';
import type { StepKeys } from './schema.ts';

/** The steps with a request's `attempts`. In a flow with no race, each step that implements becomes one. */
export function withAttempts(steps: StepKeys[], attempts: number | undefined): StepKeys[] {
  if (attempts === undefined) return steps;
  const hasRace = steps.some(({ race }) => race);
  const implementsAlone = ({ role, agents, access, race }: StepKeys): boolean =>
    role?.toLowerCase() === 'implement' && !agents && access !== 'read-only' && race !== false;
  return steps.map((step) =>
    (hasRace ? step.race : implementsAlone(step)) ? { ...step, race: true, attempts } : step,
  );
}

/** Reports the keys that have no meaning in a race, or only there. */
export function checkRaceKeys(yaml: YamlFile, at: KeyPath, keys: StepKeys, role: string): void {
  const reportKey = (key: string, why: string): void => yaml.report([...at, key], why);
  if (!keys.race) {
    if (keys.attempts) reportKey('attempts', 'needs `race: true`. To repeat a step, use `rounds`.');
    return;
  }
  if (role === 'plan' || role === 'review')
    reportKey('role', `cannot be ${role} in a race, whose attempts change files. Remove it, or remove \`race\`.`);
  if (keys.access === 'read-only')
    reportKey('access', 'cannot be read-only in a race, whose attempts change files. Remove it, or remove `race`.');
  if (keys.findings) reportKey('findings', 'has no meaning in a race. Give it to a later step with `role: review`.');
  if (keys.command)
    reportKey('command', 'cannot make the attempts of a race. Add it to the config as an agent, and name that here.');
}

/** A seat for each attempt, and a note if some of the `agents` are left out unasked. */
export function seatAttempts(
  assigner: SeatAssigner,
  agents: Seat[],
  { name, attempts }: StepKeys,
): { seats: Seat[]; note?: string } {
  const seats = assigner.inTurn(agents, attempts ?? Math.min(Math.max(agents.length, 2), MAX_ATTEMPTS));
  if (attempts || agents.length <= MAX_ATTEMPTS) return { seats };
  const leftOut = names(agents.slice(MAX_ATTEMPTS));
  return { seats, note: `A race has at most ${MAX_ATTEMPTS} attempts, so step ${name} leaves out ${leftOut}.` };
}

/** Gives the flow's races their one judge, if any agent can be that. Call it when all other seats have their names. */
export function seatJudge(assigner: SeatAssigner, steps: Step[]): Seat[] {
  const races = steps.filter(({ race }) => race);
  if (races.length === 0) return [];
  const chosen = assigner.chosenFor('review');
  if (chosen && !canJudge(chosen))
    throw new SetupError(
      `${chosen.name} cannot judge a race, as nothing holds it to read-only. Choose another agent to review, or none.`,
    );
  const authors = assigner.seatsNamed(races.flatMap(({ seats }) => seats)).map(({ agent }) => agent);
  const able = assigner.roster.filter(canJudge);
  const agent = chosen ?? able.find(({ agent }) => !authors.includes(agent)) ?? able[0];
  if (!agent) return [];
  const judge = asJudge(assigner.ownSeat(agent, 'judge'));
  for (const step of races) step.race = { judge: judge.name, ...(chosen && { named: true }) };
  return [judge];
}

/** A judge only reads, also when a person names it. Its agent's having no sandbox at `full` says nothing of such turns. */
export function asJudge({ protection, ...seat }: Seat): Seat {
  return { ...seat, access: 'read-only', ...(seat.access !== 'full' && protection && { protection }) };
}

function canJudge({ type, access }: Seat): boolean {
  return access === 'read-only' || (!ignoresAccess(type) && supportedAccess(type, 'read-only') !== undefined);
}
