import { UNATTENDED } from '../../../router/model/buttons.ts';
import type { Verb } from '../../../router/questions/button-handlers.ts';
import { parseAction } from '../../../router/questions/button-handlers.ts';
import type { RoomSummary } from '../../../web/api-types.ts';
import type { RoomClient } from '../../client/room-client.ts';

export type RunOutcome = 'done' | 'failed' | 'rejected' | 'waiting';

/** Follows a run to its end, and gives the answers that it was told to give. */
export class RunFollower {
  outcome?: RunOutcome;
  denied = false;
  readonly #conversation: RoomClient;
  readonly #manner: { yes: boolean; attended: boolean };
  readonly #pressed = new Set<string>();

  constructor(conversation: RoomClient, manner: { yes: boolean; attended: boolean }) {
    this.#conversation = conversation;
    this.#manner = manner;
  }

  async follow(): Promise<void> {
    const conversation = this.#conversation;
    const { yes, attended } = this.#manner;
    for (let room = await conversation.untilIdle(); room; room = await conversation.untilIdle()) {
      // Only a person can overrule a reviewer.
      if (yes && !room.flow?.unapproved && (await this.#press('pass'))) continue;
      if (!attended && room.attention === 'approval' && (await this.#press('deny'))) {
        this.denied = true;
        continue;
      }
      const offered = this.#button('commit') ?? this.#button('push');
      const over = room.status === 'ended' || (room.status === 'resting' && !offered);
      if (!over && (attended || room.attention === 'approval')) {
        await conversation.untilChanged();
        continue;
      }
      const outcome = outcomeOf(room) ?? 'failed';
      this.outcome = outcome === 'done' && this.denied ? 'waiting' : outcome;
      if (over && (this.outcome === 'done' || this.outcome === 'rejected')) await conversation.end();
      return;
    }
  }

  #button(verb: Verb): string | undefined {
    const actions = [...this.#conversation.questions.values()].flatMap(({ buttons = [] }) =>
      buttons.map(({ action }) => action),
    );
    return actions.find((action) => parseAction(action)?.verb === verb && !this.#pressed.has(action));
  }

  async #press(verb: Verb): Promise<boolean> {
    const action = this.#button(verb);
    if (action === undefined) return false;
    this.#pressed.add(action);
    await this.#conversation.send({ kind: 'click', text: verb === 'deny' ? `${action}:${UNATTENDED}` : action });
    return true;
  }
}

/** Nothing while the room is at work. */
export function outcomeOf({ status, attention, flow, check, cutOff }: RoomSummary): RunOutcome | undefined {
  if (status === 'working') return undefined;
  if (flow?.outcome === 'rejected') return 'rejected';
  if (attention === 'failed' || attention === 'flow') return 'failed';
  if (status !== 'resting' && status !== 'ended') return 'waiting';
  return (flow ? flow.outcome !== 'done' || flow.unchanged : cutOff) || check?.passed === false ? 'failed' : 'done';
}
