import type { AgentEvent } from '../../agents/agent.ts';
import { sleep } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Host, SeatRequest } from '../../hosts/host.ts';
import { runningFlow } from '../../router/flows/flow.ts';
import type { Input } from '../../router/inputs.ts';
import type { Usage } from '../../router/model/agent.ts';
import {
  mayWrite,
  memoryOf,
  type RoomState,
  type Seat,
  seatOf,
  type Task,
  type Turn,
  turnOf,
} from '../../router/state.ts';
import {
  buildPrompt,
  buildSteering,
  LONGEST_PROMPT,
  type PromptExtras,
  promptRangeOf,
} from '../../router/text/prompt.ts';
import { withPrice } from '../../router/turns/budget.ts';
import { allowedEntries } from '../../router/turns/refused-prompts.ts';
import { hostOf, inventoryOf, isWorkerAway } from '../host-lookup.ts';
import { runReplyMiddleware } from '../inbound/middleware.ts';
import { refreshSetup, roomFolderOf } from '../opening/room-setup.ts';
import { readTurnInputs } from './turn-inputs.ts';
import { type RoomDeps, TurnProgress } from './turn-progress.ts';

const WAITS: Partial<Record<Task['op'], string>> = {
  place: 'is waiting for a worker',
  prepare: 'is waiting for its folder to be set up',
  check: 'is waiting for the check',
};

const HOST_IS_FULL = 'is waiting until the host has room for another turn';

export function turnId(state: RoomState, turn: number): string {
  return `${state.id}-t${turn}`;
}

/** One turn on the host: waits until it may start, sends its prompt, and hands what comes back to the room. */
export class ActiveTurn {
  readonly #stage: RoomDeps;
  readonly #begun: Turn;
  readonly #id: string;
  readonly #progress: TurnProgress;
  readonly #cancelled = new AbortController();
  #phase: 'waiting' | 'running' | 'steering' | 'over' = 'waiting';
  #usage: Usage | undefined;
  #text = '';
  #newImages = false;
  #extras: PromptExtras = {};
  /** Kept from when it first has a part in the turn, as the room may move. */
  #host: Host | undefined;

  constructor(stage: RoomDeps, turn: Turn) {
    this.#stage = stage;
    this.#begun = turn;
    this.#id = turnId(stage.journal.state, turn.n);
    this.#progress = new TurnProgress(stage, this.#id, turn);
    const failed = (error: unknown): void => {
      if (this.#phase !== 'over')
        this.#hear({ type: 'failed', failure: { kind: 'crashed', message: messageOf(error) } });
    };
    stage.outlet.later(this.#start().catch(failed));
  }

  /** With `discard`, what it has written is not kept. */
  cancel(discard = false): void {
    const { n, call } = this.#begun;
    if (!discard) this.#screenCutOff();
    if (this.#phase !== 'over' && this.#usage)
      this.#pass({ type: 'used', stopped: n, seat: call.seat, usage: this.#usage });
    this.#phase = 'over';
    this.#progress.stop();
    this.#cancelled.abort();
    this.#host?.cancel(this.#id);
  }

  /** Leaves the turn running on its worker, for the next run of the bot to follow. */
  detach(): void {
    this.#phase = 'over';
    this.#progress.stop();
    this.#host?.detach?.(this.#id);
  }

  /** Offers the CLI what people have written to the speaker. Unless it confirms, they stay queued for its next turn. */
  steer(): void {
    const { journal, outlet } = this.#stage;
    const { state } = journal;
    const { call, dispatched } = turnOf(state, this.#begun.n) ?? {};
    if (this.#phase !== 'running' || !call || !dispatched || call.panel || !seatOf(state, call.seat)?.steerable) return;
    if (state.floor.paused || state.tasks.length > 0) return;
    const addressed = runningFlow(state)
      ? state.floor.interjections.length > 0
      : state.floor.queue.some(({ seat, by }) => seat === call.seat && by === 'person');
    if (!addressed) return;
    this.#phase = 'steering';
    const send = async (): Promise<void> => {
      const entries = await journal.entries(state.entries, {
        after: dispatched.upTo,
        entries: Infinity,
        characters: Infinity,
      });
      // Only a prompt can carry an image.
      if (entries.some(({ files }) => files?.some(({ image }) => image))) return;
      const text = buildSteering(entries);
      if (text.length <= LONGEST_PROMPT) this.#host?.steer?.(this.#id, String(state.entries), text);
    };
    outlet.later(send());
  }

  async #start(): Promise<void> {
    const { journal, services } = this.#stage;
    if (!this.#begun.dispatched) await this.#waitForClearance();
    const { state } = journal;
    const turn = turnOf(state, this.#begun.n);
    if (turn) this.#host ??= hostOf(services, state);
    const seat = turn && seatOf(state, turn.call.seat);
    if (!turn?.dispatched || !seat) return;
    const entries = await journal.entries(turn.dispatched.upTo, promptRangeOf(state, turn));
    if (this.#phase === 'over') return;

    const step = turn.call.step ? runningFlow(state)?.step : undefined;
    const { seen } = memoryOf(state, seat.name);
    const images = allowedEntries(state, turn, entries).flatMap(({ n, files = [] }) =>
      files.flatMap(({ path, image }) => (image ? [{ n, path, mediaType: image }] : [])),
    );
    this.#newImages = images.some(({ n }) => n > seen);
    this.#phase = 'running';
    this.#progress.waiting = undefined;
    services.log.info({ room: state.id, turn: this.#id, agent: seat.agent }, 'Turn started');
    this.#host?.start(
      {
        ...requestFor(state, seat),
        id: this.#id,
        access: turn.access,
        ...(this.#begun.dispatched && { follow: true }),
        prompt: buildPrompt(state, turn, entries, this.#extras),
        ...(step && { output: step.output, role: step.role }),
        images: images.map(({ path, mediaType }) => ({ path, mediaType })),
      },
      (event) => this.#hear(event),
    );
    this.#warmNext(state, seat);
    this.steer();
  }

  async #waitForClearance(): Promise<void> {
    const { journal, services } = this.#stage;
    const { clock, globalLimits: governor } = services;
    const { n, call, notBefore } = this.#begun;
    const { signal } = this.#cancelled;
    const seat = seatOf(journal.state, call.seat);
    const step = async (words: string | undefined, wait: () => Promise<unknown>): Promise<void> => {
      this.#progress.waiting = words;
      if (!signal.aborted) await wait();
    };

    // The host may have been given a sandbox since.
    if (seat?.protection === 'cli' || seat?.protection === 'refused')
      await journal.submitUntilStored({ type: 'configure', ...refreshSetup(services, journal.state) });
    const pause = call.again ? 'was throttled, and will try again shortly' : undefined;
    if (notBefore !== undefined) await step(pause, () => sleep(clock, notBefore - journal.now(), signal));
    const used = await governor.overDailyBudget();
    if (used) await journal.submitUntilStored({ type: 'over-daily-budget', turn: n, used });
    await step('is waiting for its rate limit', async () => {
      const ms = seat ? await governor.waitForRateLimit(seat, signal) : 0;
      if (seat && ms > 0) services.feed.emit({ type: 'paced', agent: seat.agent, ms });
    });
    const tasksDone = async (): Promise<void> => {
      for (let [task] = journal.state.tasks; task && !signal.aborted; [task] = journal.state.tasks) {
        const { id, op } = task;
        await step(WAITS[op] ?? 'is waiting for files', () =>
          journal.waitUntil(({ tasks }) => tasks[0]?.id !== id, signal),
        );
      }
    };
    // More tasks may come meanwhile, or the worker may go, and the room then declines.
    while (!signal.aborted && !turnOf(journal.state, n)?.dispatched) {
      await tasksDone();
      await step('is waiting for its worker', () => journal.waitUntil(({ work }) => !work.away, signal));
      if (signal.aborted) return;
      if (mayWrite(journal.state, this.#begun))
        await step('is waiting for another room to finish writing in this folder', () =>
          services.sharedFolders.claim(journal.state, { turn: n }, signal),
        );
      if (signal.aborted) return;
      const host = (this.#host ??= hostOf(services, journal.state));
      await step(HOST_IS_FULL, () => host.reserve(this.#id));
      if (signal.aborted || journal.state.tasks.length > 0) continue;
      const { changes, inputs, ...sighting } = await readTurnInputs(host.work, journal.state, this.#begun);
      this.#extras = { changes, inputs };
      if (!signal.aborted) await journal.submitUntilStored({ type: 'ready', turn: n, ...sighting });
    }
  }

  #hear(event: AgentEvent): void {
    const { journal, services } = this.#stage;
    const { n: turn, call } = this.#begun;
    switch (event.type) {
      case 'text':
        return this.#wrote(event.replaces ? event.text : this.#text + event.text);
      case 'tool':
        return this.#wrote(this.#text, event.title);
      case 'queued':
        this.#progress.waiting = event.waiting ? HOST_IS_FULL : undefined;
        return;
      case 'usage':
        this.#usage = withPrice(event.usage, seatOf(journal.state, call.seat)?.price);
        return;
      case 'session':
      case 'permission':
      case 'allowed':
      case 'blocked':
        return this.#pass({ ...event, turn });
      case 'blind':
        return this.#newImages ? this.#pass({ ...event, turn }) : undefined;
      case 'steered':
        return this.#stage.outlet.later(this.#steered(Number(event.id)));
      case 'lost':
        this.#progress.stop();
        this.#pass({ type: 'away', away: isWorkerAway(services, journal.state) });
        return this.#pass({ type: 'lost', turns: [turn], onWorker: true });
      case 'finished': {
        if (!services.plugins?.hasMiddleware) return this.#end(event);
        const screened = (last: AgentEvent & { type: 'finished' | 'failed' }): void => {
          // What the middleware has judged is not kept as cut off.
          this.#text = '';
          if (this.#phase !== 'over') this.#end(last);
        };
        return this.#stage.outlet.later(
          runReplyMiddleware(services.plugins, journal.state, call.seat, event.text).then(screened),
        );
      }
      case 'failed':
        return this.#end(event);
    }
  }

  #wrote(text: string, tool?: string): void {
    const { journal, services } = this.#stage;
    // A middleware may yet change or reject it.
    const shown = services.plugins?.hasMiddleware ? '' : text;
    this.#text = text;
    if (shown !== '' || tool !== undefined)
      journal.partialReplies.set(this.#begun.n, tool === undefined ? shown : `${shown}\n`);
    else journal.partialReplies.delete(this.#begun.n);
    if (shown === text || tool !== undefined) this.#progress.update(shown, tool);
  }

  /** With middleware, the room gets what an unfinished turn wrote only once that has passed it. */
  #screenCutOff(): void {
    const { journal, outlet, services } = this.#stage;
    if (!services.plugins?.hasMiddleware || this.#text.trim() === '') return;
    const { n, call } = this.#begun;
    const screening = runReplyMiddleware(services.plugins, journal.state, call.seat, this.#text);
    const keep = async (): Promise<void> => {
      const passed = await screening;
      if ('text' in passed && journal.pendingWrites.has(n))
        await journal.submitUntilStored({ type: 'cut-off', ended: this.#begun, text: passed.text });
    };
    const kept = keep().finally(() => journal.pendingWrites.delete(n));
    journal.pendingWrites.set(n, kept);
    outlet.later(kept);
  }

  #end(event: AgentEvent & { type: 'finished' | 'failed' }): void {
    const { journal, services } = this.#stage;
    this.#phase = 'over';
    this.#progress.stop();
    const outcome = event.type === 'failed' ? event.failure.kind : event.type;
    services.log.info({ room: journal.state.id, turn: this.#id, outcome }, 'Turn ended');
    this.#pass({
      ...event,
      turn: this.#begun.n,
      usage: this.#usage,
      ...(outcome === 'out-of-quota' && { spares: this.#spares() }),
    });
  }

  async #steered(upTo: number): Promise<void> {
    await this.#stage.journal.submitUntilStored({ type: 'steered', turn: this.#begun.n, upTo });
    if (this.#phase === 'steering') this.#phase = 'running';
    this.steer();
  }

  #pass(input: Input): void {
    this.#stage.outlet.later(this.#stage.journal.submitUntilStored(input));
  }

  #spares(): Seat[] {
    const { journal, services } = this.#stage;
    const spent = seatOf(journal.state, this.#begun.call.seat)?.agent;
    return inventoryOf(services, journal.state)
      .agents()
      .flatMap((profile) => (profile.agent === spent ? [] : [{ ...profile, name: profile.agent }]));
  }

  #warmNext(state: RoomState, speaker: Seat): void {
    const next = state.floor.queue.find((slot) => slot.kind === 'call' && !slot.panel && slot.seat !== speaker.name);
    const seat = next && seatOf(state, next.seat);
    if (seat && !this.#begun.call.panel) this.#host?.warm(requestFor(state, seat));
  }
}

function requestFor(state: RoomState, { name, agent, access, command, protection }: Seat): SeatRequest {
  return {
    ...roomFolderOf(state),
    seat: name,
    agent,
    command,
    ...(command && protection === 'none' && { sandbox: false }),
    access,
    session: memoryOf(state, name).session,
  };
}
