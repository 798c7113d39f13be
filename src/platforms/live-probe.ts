import type { MessageRef, Place } from '../router/model/chat.ts';
import type { Upload, View } from '../router/model/views.ts';
import type { Finding } from './doctor-findings.ts';
import type { Platform } from './platform.ts';

/** What `doctor --live` needs beside a platform. No finding or error of a probe holds a name or a message's text. */
export interface LiveProbe {
  /** The bot's own code. It is never connected, since it would then answer people's commands and clicks. */
  readonly platform: Platform;
  /** Checks the tokens and the app's settings. Throws a `SetupError` if nothing more can be tried. */
  checkApp(): Promise<Finding[]>;
  /** The ids of the channels with this name. Throws a `SetupError` if they cannot be listed. */
  findChannels(name: string): Promise<string[]>;
  /** Throws a `SetupError` if the checks cannot run there. */
  enter(channel: string): Promise<LiveChannel>;
}

/** What the bot may need a scope or a permission for. */
export type Ability =
  'post' | 'agent' | 'read' | 'react' | 'thread' | 'upload' | 'download' | 'people' | 'groups' | 'members';

export interface LiveChannel {
  readonly place: Place;
  /** The bot's own user id. */
  readonly self: string;
  /** What kind of channel it is, and what the bot may do there. */
  readonly findings: Finding[];
  /** What to grant, if the bot is known to lack something for this. */
  fixFor(ability: Ability): string | undefined;
  /** Opens a connection that only listens, once. Throws `NotChecked` where that would do harm or cannot work. */
  listen(onEvent: (event: HeardEvent) => void): Listener;
  /** What to change if a click does not arrive. Throws `NotChecked` where a click would go to another program. */
  fixForClicks(): string;
  /** Reads what the platform has stored, with the fields that the bot's parser drops. */
  look(message: MessageRef): Promise<StoredPost>;
  /** Removes a post of any kind. The bot itself never removes an agent's reply or a file. */
  remove(message: MessageRef, item: View | Upload): Promise<void>;
  /** Removes what the posts needed, once they are gone. Resolves to a sentence for each thing that stays. */
  tidy(thread: string | undefined): Promise<string[]>;
  /** The checks that only this platform has. `ids` are those that the config gives rights to. */
  ownChecks(post: (view: View, id?: string) => Promise<MessageRef>, ids: string[]): LiveCheck[];
}

export type EventKind = 'post' | 'edit' | 'deletion';

/** What happened to a message, with its id, or a click on the button that has `TEST_ACTION`. */
export type HeardEvent = `${EventKind} ${string}` | 'click';

/** The only click that a listener answers. */
export const TEST_ACTION = 'doctor:click';

export interface Listener {
  connected: Promise<void>;
  /** The fix for events that did not come. Throws `NotChecked` if they may have gone elsewhere. */
  explainSilence(): Promise<string>;
  close(): Promise<void>;
}

export interface StoredPost {
  text: string;
  /** The sender's name, where that is not the bot's own. */
  name?: string;
  hasAvatar: boolean;
  hasTable: boolean;
  hasReaction: boolean;
  /** The action of each button. */
  buttons: string[];
}

export interface LiveCheck {
  name: string;
  needs?: Ability;
  /** Most other checks need this one, so even a throttle fails it. */
  isVital?: boolean;
  /** Resolves to what passed, or to another outcome. Throws for a failure. */
  run: () => Promise<string | Omit<Finding, 'name'>>;
}

/** A check could not run, which says nothing about the bot. */
export class NotChecked extends Error {
  override name = 'NotChecked';
  readonly fix: string | undefined;

  constructor(reason: string, fix?: string) {
    super(reason);
    this.fix = fix;
  }
}

export function ensure(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Error(fault);
}
