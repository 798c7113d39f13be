import type { Terminal } from '../../platforms/terminal/terminal.ts';
import { hasVerb } from '../../router/model/buttons.ts';
import type { RoomSummary } from '../../web/api-types.ts';

/** A terminal has no progress message, so each attempt of a race gets a line whenever it moves on. */
export class RaceLines {
  /** What has been printed of each race that is at work, by its room. */
  readonly #printed = new Map<string, string[]>();

  /** The lines that are new in this state of the room. The result is a question, and so has none. */
  next({ id, race }: RoomSummary): string[] {
    if (race?.stage !== 'running' && race?.stage !== 'judging') {
      this.#printed.delete(id);
      return [];
    }
    const before = this.#printed.get(id) ?? [];
    const lines = race.attempts
      .toSorted((a, b) => a.n - b.n)
      .map(({ seat, label }) => `${seat}'s attempt: ${label}`)
      .concat(race.stage === 'judging' ? 'The judge is ranking the attempts.' : []);
    this.#printed.set(id, lines);
    return lines.filter((line) => !before.includes(line));
  }
}

/** The card's Judge now cannot be typed, so this names the command that does the same. */
export function offerToJudge(terminal: Terminal, before: RoomSummary | undefined, room: RoomSummary): void {
  const mayJudge = (each?: RoomSummary): boolean => each?.card.buttons.some((one) => hasVerb(one, 'judge')) ?? false;
  if (mayJudge(room) && !mayJudge(before)) terminal.hint('Type /skip to stop the rest, and judge what has finished.');
}
