import pDefer from 'p-defer';
import { BackgroundWork } from '../base/async.ts';
import { sleep } from '../base/clock.ts';
import type { Config } from '../config/config.ts';
import { type ChatRequest, type Inbox, type Platform, ShuttingDown } from '../platforms/platform.ts';
import type { Message, Place } from '../router/model/chat.ts';
import { notice } from '../router/model/views.ts';
import { parseAction } from '../router/questions/button-handlers.ts';
import type { RoomState } from '../router/state.ts';
import { CatchUpTracker } from './inbound/catch-up-tracker.ts';
import { Dispatcher } from './inbound/dispatcher.ts';
import { END_BARRED_AFTER_MS, endIfBarred, stopRemovedPeople } from './inbound/lost-access.ts';
import { MissedMessages } from './inbound/missed-messages.ts';
import { mayOpenRoom, type ParsedInput, parseText } from './inbound/parse-input.ts';
import type { Room } from './loop/room.ts';
import { postLeftAnnouncements } from './memory/announcements.ts';
import { sendDirectNotices } from './outbox/direct-notices.ts';
import { rerouteQuestions } from './outbox/find-approvers.ts';
import { Sender } from './outbox/sender.ts';
import { type InboundDeps, RoomRegistry } from './registry.ts';
import type { Services } from './services.ts';

const DRAIN_MS = 5000;

export interface PlatformStatus {
  platform: string;
  /** Absent where there is no connection to lose. */
  connected?: boolean;
  /** The rooms that are open, or still have a post to send. */
  rooms: RoomState[];
}

/** Runs the rooms of one platform, from connecting to shutting down. */
export class PlatformRooms {
  readonly #deps: InboundDeps;
  readonly #dispatcher: Dispatcher;
  readonly #catchUp: CatchUpTracker;
  readonly #missedMessages: MissedMessages;
  /** The channels that had pending starts when the bot last ran. */
  #pendingIn: string[] = [];
  #started = false;
  /** Resolves at the first connection, or on closing. */
  readonly #ready = pDefer<void>();
  #closing = false;
  #cancelEnding: (() => void) | undefined;

  constructor(platform: Platform, services: Services) {
    const background = new BackgroundWork((err) => {
      if (!sender.closing.aborted) services.log.error({ err }, 'Background work failed');
    });
    const sender: Sender = new Sender(platform, background, services);
    const deps = { sender, background, services };
    this.#deps = { ...deps, registry: new RoomRegistry(deps) };
    this.#dispatcher = new Dispatcher(this.#deps);
    this.#catchUp = new CatchUpTracker(this.#deps);
    this.#missedMessages = new MissedMessages({ ...this.#deps, dispatcher: this.#dispatcher, catchUp: this.#catchUp });
  }

  async start(failed: (error: Error) => void): Promise<void> {
    const { registry, sender } = this.#deps;
    if (await this.#catchUp.load()) sender.assumeBurstsSpent();
    await registry.recover();
    this.#pendingIn = await this.#deps.services.store.pending.channels(sender.platform.name);
    const inbox: Inbox = {
      message: (message) =>
        this.#runInLane(message.place, () => this.#onMessage(message), {
          writtenAt: message.at,
          // Missed messages come before new ones.
          mayPass: () => !this.#missedMessages.hasGap(message.place.channel) && this.#isForOpenRoom('message', message),
        }),
      command: (request, text) =>
        this.#runRequest(
          request,
          async () => {
            await this.#dispatcher.request('command', request, text);
            this.#catchUp.noteChannel(request.place.channel);
          },
          () => this.#isForOpenRoom('command', { ...request, text }),
        ),
      click: (given, text) => {
        const reason = parseAction(text)?.reason;
        const request = reason ? returningText(given, this.#deps.services.mask(reason)) : given;
        return this.#runRequest(
          request,
          () => this.#dispatcher.request('click', request, text),
          () => this.#isForOpenRoom('click', { ...request, text }),
        );
      },
      askAbout: (request, target) =>
        this.#runRequest(request, async () => {
          await this.#dispatcher.askAbout(request, target);
          this.#catchUp.noteChannel(request.place.channel);
        }),
      edited: (message) =>
        this.#runInLane(message.place, async () => {
          if (await this.#dispatcher.edited(message)) this.#catchUp.noteChannel(message.place.channel);
        }),
      deleted: (channel, message) => this.#runInLane(channel, () => this.#dispatcher.deleted(channel, message)),
      postDeleted: ({ channel }, message) => {
        for (const room of registry.openIn(channel)) room.postDeleted(message);
      },
      suggest: (author, place, kind) => this.#dispatcher.suggest(author, place, kind),
      connected: () => this.#onConnected(),
      failed,
    };
    await sender.platform.connect(inbox);
  }

  all(): Room[] {
    return this.#deps.registry.all();
  }

  status(): PlatformStatus {
    const { platform } = this.#deps.sender;
    const rooms = this.#deps.registry.all().map(({ state }) => state);
    return { platform: platform.name, rooms, ...(!platform.trusted && { connected: platform.healthy() }) };
  }

  /** Applies a new config's lists to what the open rooms are doing. */
  applyAccess(): void {
    if (!this.#started || this.#closing) return;
    this.#inEachRoom(stopRemovedPeople);
    this.#cancelEnding?.();
    this.#cancelEnding = this.#deps.services.clock.after(END_BARRED_AFTER_MS, () => this.#inEachRoom(endIfBarred));
  }

  reconfigure(): void {
    for (const room of this.#deps.registry.all()) this.#deps.background.add(room.reconfigure());
    if (this.#started && !this.#closing) this.#rerouteQuestions();
  }

  /** Resolves to how many people got the notice. It waits for the first connection, and gives up at a shutdown. */
  async tellApprovers(ids: string[], text: string, allow: Config['allow']): Promise<number> {
    const { sender, background } = this.#deps;
    await this.#ready.promise;
    if (this.#closing) return 0;
    const sent = sendDirectNotices(sender, ids, text, allow);
    background.add(sent);
    return sent.catch(() => 0);
  }

  openById(id: string): Room | undefined {
    return this.#deps.registry.openById(id);
  }

  /** Runs `job` in the channel's lane, where it can dispatch an input from the control API. */
  async withApiInput<Result>(
    place: Place,
    job: (dispatch: Dispatcher['apiInput']) => Promise<Result>,
  ): Promise<Result> {
    await this.#ready.promise;
    return this.#runInLane(place, () => job((input) => this.#dispatcher.apiInput(input)), {
      // The API opens no room in the place of an open one.
      mayPass: () => this.#hasOpenRoom(place),
    });
  }

  async close(): Promise<void> {
    const { registry, sender, background, services } = this.#deps;
    this.#closing = true;
    this.#ready.resolve();
    this.#missedMessages.stop();
    this.#cancelEnding?.();
    const drain = async (): Promise<void> => {
      await registry.channelLanes.idle();
      if (this.#started) for (const room of registry.all()) background.add(room.halt());
      await background.idle();
    };
    await Promise.race([drain(), sleep(services.clock, DRAIN_MS, sender.closing)]);
    sender.close();
    await sender.platform.close();
  }

  /** Recovered rooms wait for the first connection: with a wrong token, no turn should run and no post be refused. */
  #onConnected(): void {
    const { registry, background } = this.#deps;
    if (this.#closing) return;
    const isReconnect = this.#started;
    if (!isReconnect) {
      this.#started = true;
      for (const room of registry.all())
        background.add(registry.channelLanes.run(room.state.place.channel, () => room.start()));
      this.#inEachRoom(endIfBarred);
      this.#inEachRoom(stopRemovedPeople);
      background.add(postLeftAnnouncements(this.#deps));
      for (const channel of this.#pendingIn) {
        const place = { platform: this.#deps.sender.platform.name, channel };
        background.add(this.#runInLane(place, () => this.#dispatcher.recover(place)));
      }
    }
    this.#missedMessages.fetchAll();
    this.#ready.resolve();
    this.#rerouteQuestions({ unreached: isReconnect });
  }

  #inEachRoom(job: (deps: InboundDeps, room: Room) => Promise<void>): void {
    const { registry, background } = this.#deps;
    for (const room of registry.all())
      background.add(registry.channelLanes.run(room.state.place.channel, () => job(this.#deps, room)));
  }

  /** The approvers may have changed, or a look-up may have failed during an outage. */
  #rerouteQuestions(only?: { unreached: boolean }): void {
    const { registry, background } = this.#deps;
    for (const room of registry.all()) {
      if (room.state.questions.length === 0) continue;
      // The room starts in its channel's lane, which the look-ups must not hold up.
      const started = registry.channelLanes.run(room.state.place.channel, async () => {});
      background.add(started.then(() => rerouteQuestions(this.#deps, room, only)));
    }
  }

  async #onMessage(message: Message): Promise<void> {
    const { channel } = message.place;
    try {
      if (await this.#dispatcher.message(message)) this.#catchUp.noteChannel(channel);
    } catch (error) {
      this.#catchUp.noteChannel(channel);
      this.#missedMessages.fetchAgain(channel);
      throw error;
    }
  }

  /** Such an input, like Stop, need not wait while a new room's branch is looked up. Any other may be meant for that room. */
  #isForOpenRoom(kind: ParsedInput['kind'], given: Pick<Message, 'place' | 'text'> & Partial<Message>): boolean {
    const input = parseText(kind, given);
    if (mayOpenRoom(input)) return false;
    if (input.kind !== 'click') return this.#hasOpenRoom(given.place);
    return this.#deps.registry.openById(input.action?.room) !== undefined;
  }

  #hasOpenRoom({ channel, thread }: Place): boolean {
    return this.#deps.registry.openIn(channel).some(({ state }) => state.place.thread === thread);
  }

  async #runInLane<Result>(
    { channel }: Place,
    job: () => Promise<Result>,
    { writtenAt, mayPass }: { writtenAt?: number; mayPass?: () => boolean } = {},
  ): Promise<Result> {
    if (this.#closing) throw new ShuttingDown();
    this.#missedMessages.noteActivity(channel);
    return this.#deps.registry.channelLanes.run(
      channel,
      () => this.#catchUp.trackOpenings(channel, writtenAt, job),
      mayPass,
    );
  }

  /** A command or a click is delivered only once, so during a shutdown its author is told that it was dropped. */
  #runRequest(request: ChatRequest, job: () => Promise<void>, mayPass?: () => boolean): Promise<void> {
    if (!this.#closing) return this.#runInLane(request.place, job, { mayPass });
    return request.respond(notice('Roomful is shutting down, and did not do that. Try again when it is back.'));
  }
}

/** A form is answered only if it was not taken. It has closed by then, so the answer gives its text back. */
function returningText(request: ChatRequest, text: string): ChatRequest {
  return {
    ...request,
    async respond(reply) {
      await request.respond(reply);
      await request.respond({ ...notice('What you wrote went to nobody. Here it is, to use again:'), code: text });
    },
  };
}
