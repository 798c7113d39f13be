import type { Batch } from '../../router/events.ts';
import type { DatedUsage } from '../../router/model/usage.ts';
import { racesEndedBy, scoredWorkspace, withScores } from '../../router/race/scores.ts';
import type { Race } from '../../router/race/state.ts';
import type { RoomState } from '../../router/state.ts';
import type { Scoreboard } from '../../store/scoreboard.ts';

/**
 * Keeps one room's part of the scoreboard, which is written just before the room itself. Where the room's write then
 * fails, or the bot is killed, the next decision finds another race than the one written, and puts that right.
 */
export class ScoreKeeper {
  readonly #scoreboard: Scoreboard;
  #written: Race | undefined;

  constructor(scoreboard: Scoreboard) {
    this.#scoreboard = scoreboard;
  }

  async record(before: RoomState, batch: Batch, after: RoomState, usage: DatedUsage[]): Promise<void> {
    const turns = usage.flatMap(({ used }) => (used.attempt === undefined ? [] : used));
    const races = [...racesEndedBy(before, batch), ...(after.race ? [after.race] : [])];
    const workspace = scoredWorkspace(after.settings);
    if (workspace === undefined || (turns.length === 0 && races.every((race) => race === this.#written))) return;
    this.#written = undefined;
    await this.#scoreboard.update(workspace, after.id, (known) => withScores(known, turns, races));
    this.#written = after.race;
  }
}
