import type { LiveTurn } from '../../platforms/platform.ts';
import { button } from '../../router/model/buttons.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { seatOf, type Turn, turnOf } from '../../router/state.ts';
import { duration, joinWithDots } from '../../router/text/format.ts';
import { preview } from '../../router/text/markers.ts';
import type { Outbox } from '../outbox/outbox.ts';
import type { Sender } from '../outbox/sender.ts';
import type { Services } from '../services.ts';
import type { DecisionLoop } from './decision-loop.ts';

const FIRST_MS = 1500;
const EDIT_MS = 3000;
/** With nothing new but the time, an edit is worth less. */
const QUIET_EDIT_MS = 15_000;
const STREAM_MS = 40;
const TAIL = 400;

export interface RoomDeps {
  journal: DecisionLoop;
  courier: Outbox;
  outlet: Sender;
  services: Services;
}

/** Shows a running turn: streamed where the platform can, else in one progress message. None of it is the reply. */
export class TurnProgress {
  /** Why the turn is not running. A plain `delay` is not worth a message. */
  waiting: string | undefined;
  readonly #stage: RoomDeps;
  readonly #id: string;
  readonly #turn: Turn;
  readonly #streams: boolean;
  #text = '';
  #tool: string | undefined;
  #drawn = { news: '', at: 0 };
  #cancel: (() => void) | undefined;
  #stopped = false;

  constructor(stage: RoomDeps, id: string, turn: Turn) {
    this.#stage = stage;
    this.#id = id;
    this.#turn = turn;
    // Several turns at once cannot share one stream.
    this.#streams = stage.outlet.platform.stream !== undefined && !turn.call.panel;
    if (!stage.outlet.platform.stream) this.#after(FIRST_MS, () => this.#draw());
  }

  /** `text` is all that has been written so far, and `tool` the one that has started since. */
  update(text: string, tool?: string): void {
    this.#text = text;
    this.#tool = tool;
    const { journal, services } = this.#stage;
    const { n: turn } = this.#turn;
    if (turnOf(journal.state, turn))
      services.feed.emit({
        type: 'live',
        room: journal.state.id,
        turn,
        tool: tool !== undefined,
        draw: () => this.#live(),
      });
    if (!this.#streams) return;
    if (tool !== undefined) this.#stream();
    else if (!this.#cancel) this.#after(STREAM_MS, async () => this.#stream());
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  #after(ms: number, work: () => Promise<void>): void {
    if (this.#stopped) return;
    this.#cancel = this.#stage.services.clock.after(ms, () => {
      this.#cancel = undefined;
      this.#stage.outlet.later(work());
    });
  }

  #stream(): void {
    this.#stage.outlet.platform.stream?.(this.#turn.call.place, this.#live());
  }

  #live(): LiveTurn {
    const { seat } = this.#turn.call;
    return { id: this.#id, name: seatOf(this.#stage.journal.state, seat)?.displayName ?? seat, ...this.#visible() };
  }

  async #draw(): Promise<void> {
    const { journal, courier, outlet, services } = this.#stage;
    const turn = turnOf(journal.state, this.#turn.n);
    if (!turn) return;
    const at = services.clock.monotonic();
    const activity = this.#activity(turn);
    const news = `${activity} ${this.#text.length} ${this.#tool}`;
    // Progress is posted faster than it may be removed, so on a busy bot stale messages would pile up.
    if (activity === undefined || (turn.progress === undefined && outlet.removalsAreBehind))
      return this.#after(FIRST_MS, () => this.#draw());
    if (turn.progress === undefined) {
      await journal.submitUntilStored({ type: 'slow', turn: turn.n, view: this.#panel(turn, activity) });
      this.#drawn = { news, at };
    } else if (news !== this.#drawn.news || at - this.#drawn.at >= QUIET_EDIT_MS) {
      if (await courier.showProgress(turn.progress, this.#panel(turn, activity))) this.#drawn = { news, at };
    }
    this.#after(EDIT_MS, () => this.#draw());
  }

  #activity({ n, dispatched }: Turn): string | undefined {
    const { journal, services } = this.#stage;
    if (journal.state.settings.clustered && services.fleet?.disconnected)
      return 'is waiting for Redis, which cannot be reached';
    const { worker } = journal.state.work;
    if (!dispatched && worker !== undefined && services.fleet?.isDraining(worker))
      return `is waiting for worker ${worker}, which is shutting down`;
    if (!dispatched) return this.waiting;
    if (journal.state.requests.some(({ turn }) => turn === n)) return 'is waiting for an approval';
    return this.waiting ?? 'is working';
  }

  #panel({ n, call, startedAt }: Turn, activity: string): BotMessage {
    const { journal } = this.#stage;
    const { text, tool } = this.#visible();
    const using = tool && `\`${tool.replaceAll('`', "'").slice(0, 120).toWellFormed()}\``;
    return {
      kind: 'progress',
      text: joinWithDots(`${call.seat} ${activity}`, duration(journal.now() - startedAt), using),
      ...(text !== '' && { code: text.length > TAIL ? `…${text.slice(-TAIL).toWellFormed()}` : text }),
      buttons: [button('Stop', { verb: 'cancel', room: journal.state.id, ref: n })],
    };
  }

  /** Masked whole, before anything is cut. Once a tool has started, the text before it is complete. */
  #visible(): { text: string; tool?: string } {
    const { mask } = this.#stage.services;
    if (this.#tool === undefined) return { text: preview(mask(this.#text)) };
    return { text: preview(`${mask(this.#text)}\n`), tool: mask(this.#tool) };
  }
}
