import { button, hasVerb, UNATTENDED } from '../../../router/model/buttons.ts';
import type { Verb } from '../../../router/questions/button-handlers.ts';
import { SAFE_PICK } from '../../../router/race/state.ts';
import { agentsAreDone, type RoomSummary } from '../../../web/api-types.ts';
import type { RoomClient } from '../../client/room-client.ts';
import { hasFailed, mayPick, offeredRace } from './race-outcome.ts';

export type RunOutcome = 'done' | 'failed' | 'rejected' | 'waiting';

/** Follows a run to its end, and gives the answers that it was told to give. */
export class RunFollower {
  outcome?: RunOutcome;
  /** The attempts of a race that were denied a request, with `undefined` for any other denial. */
  readonly #denials = new Set<number | undefined>();
  readonly #client: RoomClient;
  readonly #options: { yes: boolean; attended: boolean };
  readonly #pressed = new Set<string>();

  constructor(client: RoomClient, options: { yes: boolean; attended: boolean }) {
    this.#client = client;
    this.#options = options;
  }

  /** Whether the work lacks something that was denied. What an attempt that lost went without does not count. */
  get denied(): boolean {
    const { picked, attempts = [] } = this.#client.room?.race ?? {};
    const hasLost = (denied?: number): boolean =>
      picked !== undefined && attempts.some(({ n }) => n === denied && n !== picked);
    return ![...this.#denials].every(hasLost);
  }

  async follow(): Promise<void> {
    const client = this.#client;
    const { yes, attended } = this.#options;
    for (let room = await client.untilIdle(); room; room = await client.untilIdle()) {
      // Only a person can overrule a reviewer.
      if (yes && !room.flow?.unapproved && (await this.#press('pass'))) continue;
      if (yes && (await this.#pick(room))) continue;
      if (!attended && room.attention === 'approval' && (await this.#deny(room))) continue;
      const over = room.status === 'ended' || room.status === 'resting';
      if (!over && (attended || room.attention === 'approval')) {
        await client.untilChanged();
        continue;
      }
      const outcome = outcomeOf(room) ?? 'failed';
      this.outcome = outcome === 'done' && this.denied ? 'waiting' : outcome;
      if (over && (this.outcome === 'done' || this.outcome === 'rejected')) await client.end();
      return;
    }
  }

  /** The room takes this only while its result waits, so it cannot change a pick that someone has just made. */
  async #pick(room: RoomSummary): Promise<boolean> {
    const race = offeredRace(room);
    const ref = room.openQuestions.find(({ kind }) => kind === 'pick')?.notice;
    if (!race || ref === undefined || !mayPick(race)) return false;
    return this.#click(button('Pick', { verb: 'pick', room: room.id, ref, choice: SAFE_PICK }).action);
  }

  /** Denies only the most pressing question, as in a race the check's can be open beside it. */
  async #deny({ openQuestions: [question], approvals, speaking }: RoomSummary): Promise<boolean> {
    if (!(await this.#press('deny', question?.notice))) return false;
    const turns = approvals.filter(({ notice }) => notice === question?.notice).map(({ turn }) => turn);
    if (turns.length === 0) this.#denials.add(undefined);
    for (const asking of turns) this.#denials.add(speaking.find(({ turn }) => turn === asking)?.attempt);
    return true;
  }

  async #press(verb: Verb, notice?: number): Promise<boolean> {
    const questions = [...this.#client.questions.values()].filter(({ id }) => id === (notice ?? id));
    for (const each of questions.flatMap(({ buttons = [] }) => buttons))
      if (hasVerb(each, verb) && (await this.#click(`${each.action}:${UNATTENDED}`))) return true;
    return false;
  }

  async #click(action: string): Promise<boolean> {
    if (this.#pressed.has(action)) return false;
    this.#pressed.add(action);
    await this.#client.send({ kind: 'click', text: action });
    return true;
  }
}

/** How a run has come out. There is no outcome while its room is at work. */
export function outcomeOf(room: RoomSummary): RunOutcome | undefined {
  const { status, attention, flow, check, cutOff } = room;
  if (status === 'working') return undefined;
  if (flow?.outcome === 'rejected') return 'rejected';
  if (attention === 'failed' || attention === 'flow') return 'failed';
  const race = offeredRace(room);
  if (race && hasFailed(race)) return 'failed';
  if (!agentsAreDone(room)) return 'waiting';
  return (flow ? flow.outcome !== 'done' || flow.unchanged : cutOff) || check?.passed === false ? 'failed' : 'done';
}
