import { priceOf } from '../../router/commands/models.ts';
import type { Input } from '../../router/inputs.ts';
import type { Price, Usage } from '../../router/model/agent.ts';
import { type Turn, turnOf } from '../../router/state.ts';
import { withPrice } from '../../router/turns/budget.ts';
import type { RoomDeps } from './room-deps.ts';

/** The model call that writes a reply reports its usage, and the CLI may then correct that once. */
const REPORTS_OF_A_REPLY = 2;

/** Tells the room what a running turn has used, and when it is going on to another model call. */
export class TurnUsageTracker {
  /** The turn's total so far. */
  usage: Usage | undefined;
  readonly #deps: RoomDeps;
  readonly #turn: Turn;
  #price: Price | undefined;
  #tools = 0;
  /** The reports since the agent began to write what may be its reply. Absent while it uses tools. */
  #reportsOfReply: number | undefined = 0;
  #queued = false;
  #finished = false;

  constructor(deps: RoomDeps, turn: Turn) {
    this.#deps = deps;
    this.#turn = turn;
    this.usage = turn.usage;
    this.#price = priceOf(deps.loop.state, turn);
  }

  /** Not known of a turn that an earlier run of the bot began. */
  get usedNoTool(): boolean {
    return this.#tools === 0 && !this.#turn.dispatched;
  }

  onText(): void {
    this.#reportsOfReply ??= 0;
  }

  onTool(): void {
    this.#tools++;
    this.#reportsOfReply = undefined;
    this.#report();
  }

  onUsage(usage: Usage): void {
    this.usage = this.#priced(usage);
    if (this.#reportsOfReply !== undefined) this.#reportsOfReply++;
    this.#report();
  }

  onFinished(): void {
    this.#finished = true;
  }

  /** Stores the total of a cancelled turn, as a CLI may report its last call only once it has been interrupted. */
  onCancel(last: Promise<Usage | undefined> | undefined): void {
    const { loop, background } = this.#deps;
    const store = async (): Promise<void> => {
      const reported = await last;
      const usage = reported ? this.#priced(reported) : this.usage;
      if (usage) await loop.submitUntilStored({ type: 'used', by: this.#turn.n, usage });
    };
    const stored = store().finally(() => loop.pendingUsage.delete(stored));
    loop.pendingUsage.add(stored);
    background.add(stored);
  }

  #priced(usage: Usage): Usage {
    const { state } = this.#deps.loop;
    // Once the turn has ended, its seat may be gone, or be another agent's.
    const turn = turnOf(state, this.#turn.n);
    if (turn) this.#price = priceOf(state, turn);
    return withPrice(usage, this.#price);
  }

  /** Reports that come faster than the room stores them are merged. */
  #report(): void {
    if (this.#queued) return;
    this.#queued = true;
    const { loop, background } = this.#deps;
    const { n } = this.#turn;
    const input = (): Input => {
      const { usage } = this;
      // A finished reply has been paid for, so it is not thrown away for being the call that passed the budget.
      const isLast = this.#finished || (this.#reportsOfReply ?? Infinity) <= REPORTS_OF_A_REPLY;
      if (usage && isLast) return { type: 'used', by: n, usage };
      return { type: 'goes-on', turn: n, tools: this.#finished ? 0 : this.#tools, usage };
    };
    const report = async (): Promise<void> => {
      await loop.submitUntilStored(() => {
        this.#queued = false;
        return input();
      });
      // The daily budgets know of this usage only now that it is stored.
      await loop.submitUntilStored(input);
    };
    background.add(report());
  }
}
