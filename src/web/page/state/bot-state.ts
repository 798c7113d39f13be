import { sleep, systemClock } from '../../../base/clock.ts';
import type { BotStatus, PostResult, RoomSummary, StreamEvent } from '../../api-types.ts';
import { isUnauthorized, newId, type PageClient } from './api-client.ts';
import { readStored, writeStored } from './browser-storage.ts';
import { Observable } from './observable.ts';

const RETRY_MS = 1000;
const HIDDEN_POLL_MS = 10_000;
const ENDED_ROOMS = 50;
const MAX_ENDED_ROOMS = 1000;

type LiveEvent = (StreamEvent & { event: 'live' })['data'];

/** The latest text of each agent in each open room. It outlasts the turn, so it can stay up until the reply is shown. */
class LiveTurns extends Observable {
  readonly rooms = new Map<string, Map<string, LiveEvent>>();

  of(room: string, turn: number): LiveEvent | undefined {
    return [...(this.rooms.get(room)?.values() ?? [])].find((live) => live.turn === turn);
  }

  set(live: LiveEvent): void {
    this.rooms.set(live.room, (this.rooms.get(live.room) ?? new Map<string, LiveEvent>()).set(live.name, live));
    this.notify();
  }
}

/**
 * The running bot and its rooms. A browser has six connections to a host for all its tabs, so a visible tab holds one
 * stream, and a hidden tab only polls.
 */
export class BotState extends Observable {
  readonly api: PageClient;
  readonly liveTurns = new LiveTurns();
  status: BotStatus;
  rooms = new Map<string, RoomSummary>();
  connection: 'connecting' | 'live' | 'lost' | 'refused' = 'connecting';
  /** The name to write under. Empty for the bot's own user. */
  name = readStored('localStorage', 'name');
  #limit = ENDED_ROOMS;

  constructor(api: PageClient, status: BotStatus) {
    super();
    this.api = api;
    this.status = status;
  }

  get mayHaveOlder(): boolean {
    return this.#limit < MAX_ENDED_ROOMS && [...this.rooms.values()].filter(({ open }) => !open).length >= this.#limit;
  }

  async showOlder(): Promise<void> {
    this.#limit = Math.min(this.#limit * 4, MAX_ENDED_ROOMS);
    await this.#refresh();
  }

  setName(name: string): void {
    this.name = name;
    writeStored('localStorage', 'name', name);
    this.notify();
  }

  /** A repeat under the same `id` counts once. */
  async post(path: string, body: object, id = newId()): Promise<PostResult> {
    const result = await this.api.post(path, { id, from: this.name || undefined, ...body }).catch((error: unknown) => {
      if (isUnauthorized(error)) this.#disconnect('refused');
      throw error;
    });
    if (result.room) this.#updateRoom(result.room);
    return result;
  }

  /** Keeps up with the bot until `signal` aborts or the sign-in has ended. */
  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.connection !== 'refused') {
      const round = new AbortController();
      const aborted = AbortSignal.any([signal, round.signal]);
      document.addEventListener('visibilitychange', () => round.abort(), { signal: aborted });
      try {
        await (document.hidden ? this.#refresh() : this.#stream(aborted));
      } catch (error) {
        if (aborted.aborted) continue;
        this.#disconnect(isUnauthorized(error) ? 'refused' : 'lost');
      }
      await sleep(systemClock, document.hidden ? HIDDEN_POLL_MS : RETRY_MS, aborted);
      round.abort();
    }
  }

  #disconnect(connection: 'lost' | 'refused'): void {
    this.connection = connection;
    this.notify();
  }

  async #stream(signal: AbortSignal): Promise<void> {
    // The text of each turn that still runs is sent again.
    this.liveTurns.rooms.clear();
    for await (const { event, data } of this.api.events('/events', signal)) {
      if (event === 'ready' || event === 'draining') await this.#refresh();
      else if (event === 'room') this.#updateRoom(data);
      else if (event === 'live') this.liveTurns.set(data);
    }
  }

  async #refresh(): Promise<void> {
    const [status, { rooms }] = await Promise.all([
      this.api.json<BotStatus>('/status'),
      this.api.json<{ rooms: RoomSummary[] }>(`/rooms?limit=${this.#limit}`),
    ]);
    const known = this.rooms;
    this.rooms = new Map(rooms.map((room) => [room.id, newer(room, known.get(room.id))]));
    this.status = status;
    this.connection = 'live';
    this.notify();
  }

  #updateRoom(room: RoomSummary): void {
    this.rooms.set(room.id, newer(room, this.rooms.get(room.id)));
    if (!room.open) this.liveTurns.rooms.delete(room.id);
    this.notify();
  }
}

export function newer(room: RoomSummary, known: RoomSummary | undefined): RoomSummary {
  return known && known.n > room.n ? known : room;
}
