import { sleep } from '../base/clock.ts';
import { type ChatRequest, type Inbox, type Platform, ShuttingDown } from '../platforms/platform.ts';
import type { Message, Place } from '../router/model/chat.ts';
import { type BotMessage, notice } from '../router/model/views.ts';
import type { RoomState } from '../router/state.ts';
import { CatchUpTracker } from './inbound/catch-up-tracker.ts';
import { type ApiInput, Dispatcher } from './inbound/dispatcher.ts';
import { MissedMessages } from './inbound/missed-messages.ts';
import { Sender } from './outbox/sender.ts';
import { RoomRegistry } from './registry.ts';
import type { Services } from './services.ts';

const DRAIN_MS = 5000;

export interface PlatformStatus {
  platform: string;
  /** Absent where there is no connection to lose. */
  connected?: boolean;
  /** Those that are open or still owe a post. */
  rooms: RoomState[];
}

/** Everything on one platform, from connecting to shutting down. */
export class PlatformRooms {
  readonly #services: Services;
  readonly #outlet: Sender;
  readonly #registry: RoomRegistry;
  readonly #reception: Dispatcher;
  readonly #attendance: CatchUpTracker;
  readonly #catchUp: MissedMessages;
  #started = false;
  #admit: () => void = () => {};
  /** Resolves at the first connection, or on closing. */
  readonly #ready = new Promise<void>((resolve) => (this.#admit = resolve));
  #closing = false;

  constructor(platform: Platform, services: Services) {
    this.#services = services;
    this.#outlet = new Sender(platform, services);
    this.#registry = new RoomRegistry(this.#outlet, services);
    this.#reception = new Dispatcher(this.#registry, this.#outlet, services);
    this.#attendance = new CatchUpTracker(this.#registry, this.#outlet, services);
    this.#catchUp = new MissedMessages({
      attendance: this.#attendance,
      reception: this.#reception,
      registry: this.#registry,
      outlet: this.#outlet,
      services,
    });
  }

  async start(failed: (error: Error) => void): Promise<void> {
    if (await this.#attendance.load()) this.#outlet.assumeBurstsSpent();
    await this.#registry.recover();
    const inbox: Inbox = {
      message: (message) => this.#take(message.place, () => this.#hear(message), message.at),
      command: (request, text) =>
        this.#takeRequest(request, async () => {
          await this.#reception.command(request, text);
          this.#attendance.noteChannel(request.place.channel);
        }),
      click: (request, action) => this.#takeRequest(request, () => this.#reception.click(request, action)),
      amended: (channel, message, text) => this.#take(channel, () => this.#reception.amended(channel, message, text)),
      postDeleted: ({ channel }, message) => {
        for (const room of this.#registry.openIn(channel)) room.postDeleted(message);
      },
      suggest: (author, place, kind) => this.#reception.suggest(author, place, kind),
      connected: () => this.#connected(),
      failed,
    };
    await this.#outlet.platform.connect(inbox);
  }

  status(): PlatformStatus {
    const { platform } = this.#outlet;
    const rooms = this.#registry.all().map(({ state }) => state);
    return { platform: platform.name, rooms, ...(!platform.trusted && { connected: platform.healthy() }) };
  }

  reconfigure(): void {
    for (const room of this.#registry.all()) this.#outlet.later(room.reconfigure());
  }

  /** Runs `job` in the channel's lane, where it can hand in a visit. */
  async withApiInput<Result>(
    place: Place,
    job: (visit: (visit: ApiInput) => Promise<BotMessage | undefined>) => Promise<Result>,
  ): Promise<Result> {
    await this.#ready;
    return this.#take(place, () => job((visit) => this.#reception.apiInput(visit)));
  }

  async close(): Promise<void> {
    const outlet = this.#outlet;
    this.#closing = true;
    this.#admit();
    this.#catchUp.stop();
    const drain = async (): Promise<void> => {
      await this.#registry.channelLanes.idle();
      if (this.#started) for (const room of this.#registry.all()) outlet.later(room.halt());
      await outlet.idle();
    };
    await Promise.race([drain(), sleep(this.#services.clock, DRAIN_MS, outlet.closing)]);
    outlet.close();
    await outlet.platform.close();
  }

  /** Recovered rooms wait for the first connection: with a wrong token, no turn should run and no post be refused. */
  #connected(): void {
    if (this.#closing) return;
    if (!this.#started) {
      this.#started = true;
      for (const room of this.#registry.all()) {
        this.#outlet.later(this.#registry.channelLanes.run(room.state.place.channel, () => room.start()));
      }
    }
    this.#catchUp.fetchAll();
    this.#admit();
  }

  async #hear(message: Message): Promise<void> {
    const { channel } = message.place;
    try {
      if (await this.#reception.message(message)) this.#attendance.noteChannel(channel);
    } catch (error) {
      this.#attendance.noteChannel(channel);
      this.#catchUp.fetchAgain(channel);
      throw error;
    }
  }

  async #take<Result>({ channel }: Place, job: () => Promise<Result>, writtenAt?: number): Promise<Result> {
    if (this.#closing) throw new ShuttingDown();
    this.#catchUp.noteActivity(channel);
    return this.#registry.channelLanes.run(channel, () => this.#attendance.trackOpenings(channel, writtenAt, job));
  }

  /** A command or a click comes only once, so its author must hear that it was turned away. */
  #takeRequest(request: ChatRequest, job: () => Promise<void>): Promise<void> {
    if (!this.#closing) return this.#take(request.place, job);
    return request.respond(notice('Roomful is shutting down, and did not do that. Try again when it is back.'));
  }
}
