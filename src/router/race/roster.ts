import type { RoomState, Seat } from '../state.ts';
import { pickedAttempt } from './state.ts';

/** The seats that the room's mode calls on. A judge, and a seat whose only part was an attempt that lost, speak if named. */
export function rosterOf(state: RoomState): Seat[] {
  const { seats, choices, race } = state;
  if (!race) return seats;
  const steps = choices.flow?.steps ?? [];
  const author = seats.find(({ name }) => name === pickedAttempt(state)?.seat);
  const kept = [
    ...steps.flatMap((step) => (step.race ? [] : step.seats)),
    // With no pick, or once its author is removed, one seat for each agent.
    ...(author
      ? [author.name]
      : race.attempts.flatMap(({ seat, agent }, index, all) =>
          all.findIndex((each) => each.agent === agent) === index ? seat : [],
        )),
  ];
  const ofRaces = steps.flatMap((step) => (step.race ? [...step.seats, step.race.judge] : []));
  const roster = seats.filter(({ name }) => kept.includes(name) || !ofRaces.includes(name));
  return roster.length > 0 ? roster : seats;
}
