import type { ChecklistItem } from '../router/model/agent.ts';
import type { Attachment, Message, MessageRef, Person, Place } from '../router/model/chat.ts';
import type { BotMessage, Upload, View } from '../router/model/views.ts';
import type { PlatformClock } from './platform-clock.ts';

/**
 * A chat service. Each outgoing method makes one attempt and throws a `DeliveryError`: ordering, pacing and retries
 * belong to the outbox.
 */
export interface Platform {
  readonly name: string;
  /** Whoever can reach the platform already has the host's shell, so `allow` and `approvers` do not apply. */
  readonly trusted: boolean;
  /** Absent where the platform sets no limits. */
  readonly pace?: Pace;
  /** The clock that stamps the platform's messages. Absent where that is this machine's. */
  readonly time?: PlatformClock;
  /** Absent where everyone who is there may approve. */
  readonly people?: People;

  /** Resolves once connected. Throws a `SetupError` for a wrong token or scope. */
  connect(inbox: Inbox): Promise<void>;
  close(): Promise<void>;
  /** False while the connection is down. */
  healthy(): boolean;
  /** The last sign of life on the connection, by the platform's time. Absent where there is no connection to lose. */
  aliveAt?(): number;
  /** Tests the connection now, as the machine may have slept. Absent where the heartbeat is quick anyway. */
  probe?(): void;

  /** Cuts a view into parts that each fit one message. The same view always gives the same parts. */
  split(view: View): View[];
  /** Posts one part and returns the message's id. `id` is unique and the same on every attempt. */
  post(place: Place, part: View, id: string): Promise<string>;
  /** The id of the message left by a post or upload tried after `since` (by this machine's clock), if it landed. */
  find(place: Place, item: View | Upload, id: string, since: number): Promise<string | undefined>;
  /** Posts a file. Returns its message's id, where the platform tells it. */
  upload?(place: Place, file: Upload, id: string): Promise<string | undefined>;
  /** Streams an attachment. Throws rather than give a sign-in page, and sends no token to a host not the platform's. */
  download?(attachment: Attachment, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** Replaces a bot message, cutting what does not fit. An edit notifies nobody. */
  edit(place: Place, message: string, content: BotMessage): Promise<void>;
  remove(place: Place, message: string): Promise<void>;
  /** Marks a person's message as seen. */
  react(place: Place, message: string): Promise<void>;
  /** Shows a bot message to one person only. */
  postPrivately(place: Place, person: Person, content: BotMessage): Promise<void>;
  /** The thread under a message of a channel, created if need be. */
  openThread(channel: Place, message: string, title: string): Promise<Place>;
  /**
   * A link that opens a thread, or else this message of a channel. It goes into pull requests, so it holds no channel's
   * name. Absent where places have no address.
   */
  permalink?(place: Place, message: string | undefined): Promise<string | undefined>;
  /** Whether some who can read a channel may be unable to read this thread of it. Absent where all of them can. */
  isPrivateThread?(place: Place): Promise<boolean>;
  /** Whether this is a thread that has been deleted or locked. Absent where there are no threads. */
  isClosedThread?(place: Place): Promise<boolean>;
  /** Whether threads can be started in a channel. Absent where they can in all. */
  hasThreads?(channel: Place): Promise<boolean>;
  /** Starts a thread with this first message, if the channel holds only threads. Otherwise it resolves to nothing. */
  openForumPost?(channel: Place, title: string, first: BotMessage): Promise<Place | undefined>;

  /** Whether the person has one of these roles or is in one of these user groups. Other ids among them are ignored. */
  inGroup?(person: Person, place: Place, ids: string[]): Promise<boolean>;

  /**
   * One message, the bot's own too, for a person who points at it from `place`. Nothing is fetched unless they could
   * read it themselves. Throws a `DeliveryError` that ends the sentence "It was not passed on, as …".
   */
  readMessage?(message: MessageRef, reader: { author: Person; place: Place }): Promise<Message>;
  /** How long the platform takes to add its preview to a link to a message. Absent where it adds none. */
  readonly linkPreviewMs?: number;
  /** The last `limit` messages of a place, or those before the given one. Oldest first, without the bot's own notices. */
  context(place: Place, before: string | undefined, limit: number): Promise<Message[]>;
  /**
   * What people wrote after `since` (by the platform's time) in a channel, in the given threads of it, and in any other
   * thread that is cheap to find. Oldest first, and at most the newest `limit`.
   */
  missed(channel: Place, threads: string[], since: number, limit: number): Promise<Message[]>;

  /** Shows a turn as it is written. A platform that has this gets no progress messages. */
  stream?(place: Place, turn: LiveTurn): void;
}

/** Finds people and reaches them, so that a question gets to someone who can answer it. */
export interface People {
  /**
   * The ids of the people whom these ids stand for: first those named, then the members of user groups or roles, as far
   * as they can be listed. Ids of other platforms are ignored.
   */
  expand(ids: string[]): Promise<string[]>;
  /** A person whose name cannot be looked up is named by their id. */
  byId(id: string): Promise<Person>;
  /** Which of these people would see a post in the place. Resolves to nothing where the platform does not tell. */
  whoCanSee(place: Place, ids: string[]): Promise<string[] | undefined>;
  /** The bot's direct conversation with a person. Posting there may still be refused. */
  openDirect(id: string): Promise<Place>;
}

export interface Rate {
  everyMs: number;
  burst: number;
}

export interface Pace {
  /** For each channel, its threads included. */
  post: Rate;
  /** For the whole bot. Edits, removals and reactions each get this much. */
  edit: Rate;
  /** How long a place's progress rests after an edit of this message, at `now` by the platform's time. */
  progressGapMs?(message: string, now: number): number;
}

export interface LiveTurn {
  id: string;
  name: string;
  /** All that is safe to show so far: secrets masked, markers and half-written words held back. */
  text: string;
  /** The tool in use, as one line. */
  tool?: string;
  /** The agent's own checklist, masked and cut to a few short lines. */
  checklist?: ChecklistItem[];
}

/** Receives what people do on a platform. */
export interface Inbox {
  /**
   * Takes a new message, never an edit; repeats are harmless. Resolves once the message is stored or known to be
   * irrelevant, and rejects if it could not be stored: acknowledge it only after that.
   */
  message(message: Message): Promise<void>;
  /** A person's message has changed: its text, or the messages that it shows. Acknowledged like a new one. */
  edited(message: Message): Promise<void>;
  /** A message of a person or of another app is gone. Acknowledged like a new one. */
  deleted(channel: Place, message: string): Promise<void>;
  /** One of the bot's own messages is gone, perhaps by its own doing. */
  postDeleted(channel: Place, message: string): void;
  /** The values that this person could give an option or argument here, for completion. */
  suggest(
    author: Person,
    place: Place,
    kind: 'agent' | 'seat' | 'model' | 'team' | 'workspace' | 'flow',
  ): Promise<string[]>;
  /** `text` is what follows `/room`, with the platform's syntax taken off; `/end` arrives as `end`. */
  command(request: ChatRequest, text: string): Promise<void>;
  /** For a form that was sent, `action` is the `clickText` with its reason. */
  click(request: ChatRequest, action: string): Promise<void>;
  /** A person chose "Ask the agents" on `target`. */
  askAbout(request: ChatRequest, target: Message): Promise<void>;
  /** Call on every connection, before passing on its messages, so that missed ones are fetched first. */
  connected(): void;
  /** The connection is gone for good, as when a token is revoked. */
  failed(error: Error): void;
}

/** A slash command or a click, which the platform has already acknowledged. */
export interface ChatRequest {
  /** The same on every delivery. */
  id: string;
  place: Place;
  author: Person;
  direct: boolean;
  /** As in `Message`, for a command's text. */
  links?: MessageRef[];
  /** Replies privately to the author. If the reply has a `form` and that can be opened, only the form is shown. */
  respond(content: BotMessage): Promise<void>;
}

export class DeliveryError extends Error {
  override name = 'DeliveryError';
  /** `throttled`: not done, try later. `unclear`: it may have been done. `refused`: trying again will not help. */
  readonly kind: 'throttled' | 'unclear' | 'refused';
  readonly retryAfterMs: number;
  /** The place takes nothing from the bot, until someone invites it, unlocks a thread or the like. */
  placeClosed = false;
  /** The wait applies to this kind of call in this place alone. */
  onlyHere = false;

  constructor(kind: DeliveryError['kind'], message: string, retryAfterMs = 0) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** Thrown by an inbox that takes nothing more. What it refused is delivered again, or fetched after the restart. */
export class ShuttingDown extends Error {
  override name = 'ShuttingDown';
  override message = 'Roomful is shutting down';
}
