import type { Person } from '../../router/model/chat.ts';
import type { LogStep } from '../replay.ts';

/** Knows who asked for the changes that a commit or a push holds. */
export class WorkAskers {
  readonly #askers = new Map<number, Person>();
  /** The turns that changed files, and have not been undone. */
  #changed = new Set<number>();
  /** The same as it was when the latest race began, and in each folder that a pick has left. */
  #beforeRace = new Set<number>();
  readonly #left = new Map<number | undefined, Set<number>>();
  /** The turns whose changes have been committed, and pushed. Not a count: a turn can wait for a commit, or be redone after one. */
  readonly #delivered = { commit: new Set<number>(), push: new Set<number>() };

  add({ event, before, after }: LogStep): void {
    if (event.type === 'turn-began') this.#askers.set(event.turn.n, event.turn.call.asker);
    if (event.type === 'race') this.#beforeRace = new Set(this.#changed);
    if (event.type !== 'work') return;
    if (after.work.attempt !== before.work.attempt && after.work.attempt !== undefined) {
      this.#left.set(before.work.attempt, this.#changed);
      this.#changed = this.#left.get(after.work.attempt) ?? new Set(this.#beforeRace);
    }
    // The state's own lists hold only the latest turns.
    for (const { turn } of event.change.undone ?? []) this.#changed.delete(turn);
    for (const { turn } of event.change.checkpoints ?? []) this.#changed.add(turn);
  }

  /** Who asked for a turn that has changed files since the last commit, or since the last push. A pull request has them all. */
  since(op: 'commit' | 'push' | 'open'): Person[] {
    const turns = [...this.#changed].filter((turn) => op === 'open' || !this.#delivered[op].has(turn));
    // What the bot writes for a flow is numbered half a turn after the one that it came from.
    const people = turns.flatMap((turn) => this.#askers.get(Math.floor(turn)) ?? []);
    return [...new Map(people.map((person) => [person.id, person])).values()];
  }

  delivered(op: 'commit' | 'push'): void {
    for (const turn of this.#changed) this.#delivered[op].add(turn);
  }
}
