import type { LiveTurn } from '../../platforms/platform.ts';
import { awaitsAnswer } from '../../router/activity.ts';
import type { Activity } from '../../router/jobs/progress.ts';
import type { ChecklistItem } from '../../router/model/agent.ts';
import { attemptOf } from '../../router/race/state.ts';
import { seatOf, type Turn, turnOf } from '../../router/state.ts';
import { checklistWords, shortChecklist } from '../../router/text/checklist.ts';
import { duration, joinWithDots, usageWords } from '../../router/text/format.ts';
import { preview } from '../../router/text/markers.ts';
import { turnId } from '../host-lookup.ts';
import type { RoomDeps } from './room-deps.ts';

const STREAM_MS = 40;
const TAIL_LENGTH = 400;

/** Shows a running turn: streamed where the platform can, else in the job's progress message. None of it is the reply. */
export class TurnProgress {
  /** Why the turn is not running. A plain `delay` is not worth a message. */
  waiting: string | undefined;
  readonly #deps: RoomDeps;
  readonly #turn: Turn;
  readonly #streams: boolean;
  #text = '';
  #tool: string | undefined;
  #checklist: ChecklistItem[] = [];
  #cancel: (() => void) | undefined;
  #stopped = false;

  constructor(deps: RoomDeps, turn: Turn) {
    this.#deps = deps;
    this.#turn = turn;
    // Several turns at once cannot share one stream.
    this.#streams = deps.sender.platform.stream !== undefined && !turn.call.panel && turn.call.attempt === undefined;
  }

  /** Shows new output. `text` is all that has been written so far, and `tool` is the tool that has started since. */
  update(text: string, tool?: string): void {
    this.#text = text;
    this.#tool = tool;
    this.#publish(tool !== undefined);
  }

  setChecklist(items: ChecklistItem[]): void {
    this.#checklist = shortChecklist(items, this.#deps.services.mask);
    this.#publish(true);
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  /** The turn's part of the progress message, if it has any. `signature` changes with all of it but the time. */
  status(): { signature: string; draw(): Activity } | undefined {
    const turn = turnOf(this.#deps.loop.state, this.#turn.n);
    const activity = turn && this.#activity(turn);
    if (!turn || activity === undefined) return undefined;
    const parts = [turn.n, activity, this.#text.length, this.#tool, turn.usage?.output, this.#checklist];
    return { signature: JSON.stringify(parts), draw: () => this.#draw(turn, activity) };
  }

  /** `isStep` is true of what is worth a line of its own, and so must not be merged with the next update. */
  #publish(isStep: boolean): void {
    const { loop, services } = this.#deps;
    const { n: turn } = this.#turn;
    const draw = (): LiveTurn => this.#live();
    if (turnOf(loop.state, turn)) services.feed.emit({ type: 'live', room: loop.state.id, turn, tool: isStep, draw });
    if (!this.#streams || this.#stopped) return;
    if (isStep) return this.#stream();
    this.#cancel ??= services.clock.after(STREAM_MS, () => {
      this.#cancel = undefined;
      this.#stream();
    });
  }

  #stream(): void {
    this.#deps.sender.platform.stream?.(this.#turn.call.place, this.#live());
  }

  #live(): LiveTurn {
    const { state } = this.#deps.loop;
    const { n, call } = this.#turn;
    return {
      id: turnId(state, n),
      name: seatOf(state, call.seat)?.displayName ?? call.seat,
      ...this.#maskedOutput(),
      ...(this.#checklist.length > 0 && { checklist: this.#checklist }),
    };
  }

  #activity({ n, dispatched }: Turn): string | undefined {
    const { loop, services } = this.#deps;
    if (loop.state.settings.clustered && services.fleet?.disconnected)
      return 'is waiting for Redis, which cannot be reached';
    const { worker } = loop.state.work;
    if (!dispatched && worker !== undefined && services.fleet?.isDraining(worker))
      return `is waiting for worker ${worker}, which is shutting down`;
    if (!dispatched) return this.waiting;
    if (loop.state.requests.some(({ turn }) => turn === n)) return 'is waiting for an approval';
    if (awaitsAnswer(loop.state, n)) return 'is waiting for an answer';
    const { describes, judges, attempt } = this.#turn.call;
    if (judges) return this.waiting ?? 'is ranking the attempts';
    if (attemptOf(loop.state, attempt)?.sentBack) return this.waiting ?? 'failed the check, and is mending that';
    return this.waiting ?? (describes ? 'is describing the change' : 'is working');
  }

  #draw({ call, startedAt, usage }: Turn, activity: string): Activity {
    const { text, tool } = this.#maskedOutput();
    const using = tool && `\`${tool.replaceAll('`', "'").slice(0, 120).toWellFormed()}\``;
    const elapsed = duration(this.#deps.loop.now() - startedAt);
    const line = joinWithDots(`${call.seat} ${activity}`, elapsed, usage && usageWords(usage), using);
    return {
      text: [line, checklistWords(this.#checklist, this.#deps.loop.state.turns.length)].filter(Boolean).join('\n'),
      ...(text !== '' &&
        call.attempt === undefined && {
          code: text.length > TAIL_LENGTH ? `…${text.slice(-TAIL_LENGTH).toWellFormed()}` : text,
        }),
    };
  }

  /** The output, masked whole before anything is cut. Once a tool has started, the text before it is complete. */
  #maskedOutput(): { text: string; tool?: string } {
    const { mask } = this.#deps.services;
    if (this.#tool === undefined) return { text: preview(mask(this.#text)) };
    return { text: preview(`${mask(this.#text)}\n`), tool: mask(this.#tool) };
  }
}
