import type { AgentEvent } from '../../agents/agent.ts';
import { messageOf } from '../../base/errors.ts';
import { maskedJson } from '../../base/secrets/mask.ts';
import type { Host, SeatRequest } from '../../hosts/host.ts';
import type { Plugins } from '../../plugins/plugins.ts';
import { priceOf } from '../../router/commands/models.ts';
import { runningFlow } from '../../router/flows/flow.ts';
import type { Inquiry } from '../../router/model/inquiry.ts';
import { hasUnapprovedPlan } from '../../router/questions/inquiries.ts';
import { markCopiedRanks } from '../../router/race/read-ranking.ts';
import { folderOf } from '../../router/race/state.ts';
import { tasksBefore } from '../../router/race/tasks.ts';
import { memoryOf, type RoomState, type Seat, seatOf, type Turn, turnOf } from '../../router/state.ts';
import {
  buildPrompt,
  buildSteering,
  LONGEST_PROMPT,
  type PromptExtras,
  promptRangeOf,
  rulesOf,
} from '../../router/text/prompt.ts';
import { withoutUnseen } from '../../router/text/without-unseen.ts';
import { isAtPersonBudget } from '../../router/turns/budget.ts';
import { askersOf } from '../../router/turns/queue.ts';
import { allowedEntries, readableIn } from '../../router/turns/refused-prompts.ts';
import { hostOf, inventoryOf, isWorkerAway, turnId } from '../host-lookup.ts';
import { runInquiryMiddleware, runReplyMiddleware } from '../inbound/middleware.ts';
import { otherWorkspaces } from '../opening/other-workspaces.ts';
import { roomFolderOf } from '../opening/room-setup.ts';
import { freshPrompt } from './fresh-prompt.ts';
import type { RoomDeps } from './room-deps.ts';
import { TurnProgress } from './turn-progress.ts';
import { TurnUsageTracker } from './turn-usage.ts';
import { HOST_IS_FULL, waitToStart } from './turn-waits.ts';

/** Runs one turn on the host: sends its prompt once it may start, and passes the agent's events to the room. */
export class ActiveTurn {
  readonly progress: TurnProgress;
  readonly #deps: RoomDeps;
  readonly #initial: Turn;
  readonly #id: string;
  readonly #takeRepeat: (id: string) => boolean;
  readonly #tracker: TurnUsageTracker;
  readonly #cancelled = new AbortController();
  #phase: 'waiting' | 'running' | 'steering' | 'over' = 'waiting';
  #text = '';
  #failed = false;
  #judgePrompt = '';
  #hasNewImages = false;
  /** Set while an inquiry is with the middleware. The turn's later events wait for it, so that none overtakes it. */
  #heldEvents: AgentEvent[] | undefined;
  /** The turn keeps the first host that it uses, as the room may move. */
  #host: Host | undefined;

  constructor(deps: RoomDeps, turn: Turn, takeRepeat: (id: string) => boolean) {
    this.#deps = deps;
    this.#takeRepeat = takeRepeat;
    this.#initial = turn;
    this.#id = turnId(deps.loop.state, turn.n);
    this.progress = new TurnProgress(deps, turn);
    this.#tracker = new TurnUsageTracker(deps, turn);
    const failed = (error: unknown): void => {
      if (this.#phase !== 'over')
        this.#onEvent({ type: 'failed', failure: { kind: 'crashed', message: messageOf(error) } });
    };
    deps.background.add(this.#start().catch(failed));
  }

  /** Stops the turn. With `discard`, its partial reply is not kept. */
  cancel(discard = false): void {
    const wasCutOff = this.#phase === 'running' || this.#phase === 'steering' || this.#failed;
    if (!discard) this.#savePartialReply();
    this.#phase = 'over';
    this.progress.stop();
    this.#cancelled.abort();
    const last = this.#host?.cancel(this.#id);
    if (wasCutOff) this.#tracker.onCancel(last);
  }

  /** Leaves the turn running on its worker, for the next run of the bot to follow. */
  detach(): void {
    this.#phase = 'over';
    this.progress.stop();
    this.#host?.detach?.(this.#id);
  }

  /**
   * Sends the CLI what people have written to the speaker, and resolves once that is sent. Unless the CLI confirms, the
   * messages stay queued for its next turn. A draining bot sends them only with a denial, whose reason is among them.
   */
  async steer(withDenial = false): Promise<void> {
    const { loop, background, services } = this.#deps;
    const { state } = loop;
    const { call, dispatched, told = [] } = turnOf(state, this.#initial.n) ?? {};
    if (this.#phase !== 'running' || !call || !dispatched || call.panel || call.describes || call.judges) return;
    if (!seatOf(state, call.seat)?.steerable || (services.drain.active && !withDenial)) return;
    if (state.floor.paused || tasksBefore(state, call).length > 0) return;
    const writers = runningFlow(state)
      ? readableIn(call, state.floor.interjections).flatMap(({ entry, person }) =>
          entry > dispatched.upTo ? person : [],
        )
      : state.floor.queue
          .flatMap((item) =>
            item.kind === 'call' && item.seat === call.seat && item.by === 'person' ? askersOf(item) : [],
          )
          .map(({ id }) => id);
    // Someone who is at their own budget would be spending that of the turn's asker.
    if (writers.every((id) => isAtPersonBudget(services.globalLimits.budgets, id))) return;
    this.#phase = 'steering';
    const send = async (): Promise<void> => {
      const range = { after: dispatched.upTo, entries: Infinity, characters: Infinity };
      const entries = readableIn(call, await loop.entries(state.entries, range)).filter(({ n }) => !told.includes(n));
      // Only a prompt can carry an image.
      if (entries.some(({ files }) => files?.some(({ image }) => image))) return;
      const text = buildSteering(entries);
      if (text.length <= LONGEST_PROMPT) this.#host?.steer?.(this.#id, String(state.entries), text);
    };
    const sent = send();
    background.add(sent);
    await sent.catch(() => {});
  }

  async #start(): Promise<void> {
    const { loop, services } = this.#deps;
    const { signal } = this.#cancelled;
    const host = (): Host => (this.#host ??= hostOf(services, loop.state));
    const extras: PromptExtras = this.#initial.dispatched
      ? {}
      : await waitToStart(this.#deps, this.#initial, { progress: this.progress, signal, host });
    const { state } = loop;
    const turn = turnOf(state, this.#initial.n);
    if (turn) this.#host ??= hostOf(services, state);
    const seat = turn && seatOf(state, turn.call.seat);
    if (!turn?.dispatched || !seat) return;
    const entries = await loop.entries(turn.dispatched.upTo, promptRangeOf(state, turn));
    extras.workspaces = await otherWorkspaces(this.#deps, state, turn, entries);
    const fresh = await freshPrompt(loop, state, turn, extras);
    if (this.#phase === 'over') return;

    const step = turn.call.step ? runningFlow(state)?.step : undefined;
    const { seen } = memoryOf(state, seat.name);
    const images = allowedEntries(state, turn, entries).flatMap(({ n, files = [] }) =>
      files.flatMap(({ path, image }) => (image ? [{ n, path, mediaType: image }] : [])),
    );
    const prompt = buildPrompt(state, turn, entries, extras);
    if (turn.call.judges) this.#judgePrompt = prompt;
    this.#hasNewImages = images.some(({ n }) => n > seen);
    this.#phase = 'running';
    this.progress.waiting = undefined;
    services.log.info({ room: state.id, turn: this.#id, agent: seat.agent }, 'Turn started');
    this.#host?.start(
      {
        ...requestFor(state, seat),
        id: this.#id,
        access: turn.access,
        limit: turn.limit,
        model: turn.model,
        price: priceOf(state, turn),
        ...(this.#initial.dispatched && { follow: true }),
        ...(hasUnapprovedPlan(state, seat.name) && { owesPlan: true }),
        prompt,
        ...(fresh && { fresh }),
        rules: rulesOf(state, turn, extras),
        ...(step && { output: step.output, role: step.role }),
        images: images.map(({ path, mediaType }) => ({ path, mediaType })),
      },
      (event) => this.#onEvent(event),
    );
    this.#warmNext(state, seat, extras);
    void this.steer();
  }

  #onEvent(event: AgentEvent): void {
    const { loop, background, services } = this.#deps;
    const { n: turn, call } = this.#initial;
    if (this.#heldEvents) return void this.#heldEvents.push(event);
    if ((event.type === 'permission' || event.type === 'inquiry') && this.#takeRepeat(event.id)) return;
    switch (event.type) {
      case 'text':
        this.#tracker.onText();
        if (call.describes || call.judges) return;
        return this.#onOutput(event.replaces ? event.text : this.#text + event.text);
      case 'tool':
        this.#tracker.onTool();
        return this.#onOutput(this.#text, event.title);
      case 'checklist':
        return this.progress.setChecklist(event.items);
      case 'queued':
        this.progress.waiting = event.waiting ? HOST_IS_FULL : undefined;
        return;
      case 'usage':
        return this.#tracker.onUsage(event.usage);
      case 'session':
      case 'setup':
      case 'permission':
      case 'withdrawn':
      case 'allowed':
      case 'blocked':
        return loop.submitInBackground({ ...event, turn });
      case 'inquiry':
        return services.plugins?.hasMiddleware
          ? background.add(this.#checkInquiry(services.plugins, event))
          : this.#submitInquiry(event);
      case 'blind':
        return this.#hasNewImages ? loop.submitInBackground({ ...event, turn }) : undefined;
      case 'steered':
        return background.add(this.#onSteered(Number(event.id)));
      case 'lost':
        this.progress.stop();
        loop.submitInBackground({ type: 'away', away: isWorkerAway(services, loop.state) });
        return loop.submitInBackground({ type: 'lost', turns: [turn], onWorker: true });
      case 'finished': {
        this.#tracker.onFinished();
        if (!services.plugins?.hasMiddleware) return this.#end(event);
        const onPassed = (last: AgentEvent & { type: 'finished' | 'failed' }): void => {
          // A reply that the middleware has seen is not kept as a partial reply.
          this.#text = '';
          if (this.#phase !== 'over') this.#end(last);
        };
        return background.add(runReplyMiddleware(services.plugins, loop.state, call.seat, event.text).then(onPassed));
      }
      case 'failed':
        return this.#end(event);
    }
  }

  async #checkInquiry(plugins: Plugins, event: AgentEvent & { type: 'inquiry' }): Promise<void> {
    const { loop } = this.#deps;
    const { n: turn, call } = this.#initial;
    const held: AgentEvent[] = [];
    this.#heldEvents = held;
    const result = await runInquiryMiddleware(plugins, loop.state, call.seat, event.inquiry);
    this.#heldEvents = undefined;
    // After a shutdown, a worker tells of it again.
    if (this.#phase === 'over' || plugins.closed) return;
    if ('inquiry' in result) this.#submitInquiry({ ...event, ...result });
    else loop.submitInBackground({ type: 'inquiry-blocked', turn, id: event.id, kind: event.inquiry.kind, ...result });
    for (const later of held) this.#onEvent(later);
  }

  #submitInquiry(event: AgentEvent & { type: 'inquiry' }): void {
    const { loop, services } = this.#deps;
    // Masked before the room quotes it, which could break a secret up.
    const inquiry = JSON.parse(maskedJson(event.inquiry, services.mask)) as Inquiry;
    loop.submitInBackground({ ...event, inquiry, turn: this.#initial.n });
  }

  #onOutput(text: string, tool?: string): void {
    const { loop, services } = this.#deps;
    // A middleware may yet change or reject it.
    const shown = services.plugins?.hasMiddleware ? '' : text;
    this.#text = text;
    if (shown !== '' || tool !== undefined)
      loop.partialReplies.set(this.#initial.n, tool === undefined ? shown : `${shown}\n`);
    else loop.partialReplies.delete(this.#initial.n);
    if (shown === text || tool !== undefined) this.progress.update(shown, tool);
  }

  /** Passes an unfinished turn's text through the middleware, if there is any, and then stores it. */
  #savePartialReply(): void {
    const { loop, background, services } = this.#deps;
    if (!services.plugins?.hasMiddleware || this.#text.trim() === '') return;
    const { n, call } = this.#initial;
    const running = runReplyMiddleware(services.plugins, loop.state, call.seat, this.#text);
    const keep = async (): Promise<void> => {
      const passed = await running;
      if ('text' in passed && loop.pendingWrites.has(n))
        await loop.submitUntilStored({ type: 'cut-off', ended: this.#initial, text: passed.text });
    };
    const kept = keep().finally(() => loop.pendingWrites.delete(n));
    loop.pendingWrites.set(n, kept);
    background.add(kept);
  }

  #end(event: AgentEvent & { type: 'finished' | 'failed' }): void {
    const { loop, services } = this.#deps;
    this.#phase = 'over';
    this.progress.stop();
    this.#failed = event.type === 'failed';
    const outcome = event.type === 'failed' ? event.failure.kind : event.type;
    services.log.info({ room: loop.state.id, turn: this.#id, outcome }, 'Turn ended');
    const spares = outcome === 'out-of-quota' && { spares: this.#spareSeats() };
    // Masked before the room cuts it to length.
    const { describes, judges } = this.#initial.call;
    const masked = event.type === 'finished' &&
      (describes ?? judges) && {
        text: services.mask(withoutUnseen(judges ? markCopiedRanks(event.text, this.#judgePrompt) : event.text)),
        usedNoTool: this.#tracker.usedNoTool,
      };
    loop.submitInBackground({ ...event, turn: this.#initial.n, usage: this.#tracker.usage, ...spares, ...masked });
  }

  async #onSteered(upTo: number): Promise<void> {
    await this.#deps.loop.submitUntilStored({ type: 'steered', turn: this.#initial.n, upTo });
    if (this.#phase === 'steering') this.#phase = 'running';
    void this.steer();
  }

  #spareSeats(): Seat[] {
    const { loop, services } = this.#deps;
    const exhausted = seatOf(loop.state, this.#initial.call.seat)?.agent;
    return inventoryOf(services, loop.state)
      .agents()
      .flatMap((profile) => (profile.agent === exhausted ? [] : [{ ...profile, name: profile.agent }]));
  }

  #warmNext(state: RoomState, speaker: Seat, { notes }: PromptExtras): void {
    const next = state.floor.queue.find((item) => item.kind === 'call' && !item.panel && item.seat !== speaker.name);
    const seat = next && seatOf(state, next.seat);
    if (!seat || next.kind !== 'call' || this.#initial.call.panel || next.attempt !== undefined) return;
    this.#host?.warm({
      ...requestFor(state, seat),
      rules: rulesOf(state, { call: next, access: seat.access }, { notes }),
    });
  }
}

export function requestFor(state: RoomState, { name, agent, access, command, protection, picked }: Seat): SeatRequest {
  return {
    ...roomFolderOf(state, folderOf(state, name)),
    seat: name,
    agent,
    model: picked,
    command,
    ...(command && protection === 'none' && { sandbox: false }),
    access,
    session: memoryOf(state, name).session,
  };
}
