/** A channel, a direct message or a thread. For a thread, `channel` is its parent. */
export interface Place {
  platform: string;
  channel: string;
  thread?: string;
}

export interface Person {
  id: string;
  name: string;
}

/** A chat message with the platform's own syntax taken off. */
export interface Message {
  /** Unique within its channel, and the same on every delivery. */
  id: string;
  place: Place;
  author: Person;
  /** When the message was sent, in epoch milliseconds. */
  at: number;
  /** When its author last edited it. A link's preview is no edit. */
  editedAt?: number;
  /** Entities decoded, mentions written as `@Name`, and a leading mention of the bot removed. */
  text: string;
  /** Written by a bot or a webhook. Such a message is only ever context. */
  fromBot: boolean;
  /** Posted by this bot, under its own name or an agent's. */
  ours?: boolean;
  /** An app posted it under its author's name, perhaps unattended. It starts nothing, and the author is told so. */
  viaApp?: boolean;
  mentionsBot: boolean;
  /** `text` opens with a mention of someone other than the bot. */
  opensWithMention: boolean;
  /** Nobody else is in this conversation, so everything is said to the bot. */
  direct: boolean;
  /** The id of the message that this one answers. In a Slack thread, that is the thread's first message. */
  replyTo?: string;
  /** It was sent with the platform's Reply, to a post of the bot or of an agent. Being in a thread is not enough. */
  repliesToBot?: boolean;
  attachments?: Attachment[];
  /** How many characters at the end of `text` came from long pastes, which an edit leaves as they are. */
  pasted?: number;
  /** The seats that the message is for. Names, markers and commands in its text then do nothing. */
  to?: string[];
  /** Other messages that this one shows, as a forward or a link's preview does. None of them is in `text`. */
  quotes?: Quote[];
  /** The messages of this platform that `text` links to. */
  links?: MessageRef[];
  /** What people see in the message and agents cannot be given, each in a few words, such as `a canvas (Plan)`. */
  leftOut?: string[];
}

export interface MessageRef {
  place: Place;
  id: string;
}

/** A message that a person has pointed the agents at. Anyone may have written it, so it is only ever context. */
export interface Quote extends Pick<Message, 'text' | 'attachments' | 'leftOut'> {
  how: 'reply' | 'forward' | 'link';
  /** The author's name. Absent where the platform does not tell it. */
  author?: string;
  /** Where the original is, if the platform tells. */
  source?: MessageRef;
  /** The forward or the link that shows it, if that is another message, such as the one replied to. `by` names its author. */
  shownIn?: MessageRef & { by: string };
}

/** Says that a person pointed at a message, `in` the message of theirs with that id. */
export interface Quoted {
  how: Quote['how'];
  by: string;
  in: string;
  /** Tells one original from another. */
  source?: string;
}

/** What anyone wrote, on its way to agents as untrusted context. Its `attachments` are to be fetched. */
export interface ContextMessage extends Pick<Message, 'place' | 'at' | 'text' | 'attachments'> {
  /** The message whose deletion erases this. Absent unless that is in the room's channel. */
  id?: string;
  author: Pick<Person, 'name'>;
  quoted?: Quoted;
  /** What the person is to be told that it lacks. Agents read that in `text`. */
  leftOut?: string[];
}

/** Opens a line that the bot adds to the text of a `ContextMessage`. */
export const NOT_PASSED_ON = '[Not passed on:';

/** Starts the id of someone who writes through the control API, and whom no platform knows. */
export const OUTSIDER = 'outside:';
/** The platform of rooms that are in no chat service. */
export const LOCAL = 'local';

export function isOutsider({ id }: Person): boolean {
  return id.startsWith(OUTSIDER);
}

/** A file on the platform's own host, not yet fetched. */
export interface Attachment {
  /** As its sender named it, and so untrusted. */
  name: string;
  /** Its alt text or title, which is as untrusted. */
  description?: string;
  /** 0 where the platform does not tell. */
  bytes: number;
  url: string;
  mediaType?: string;
  /** The platform made the file from a long paste, so it is really the message's text. */
  paste?: boolean;
}

/** The size limit of one file, in either direction. */
export const MAX_FILE_BYTES = 25 * 1024 * 1024;

export function placeKey({ platform, channel, thread }: Place): string {
  return thread === undefined ? `${platform}/${channel}` : `${platform}/${channel}/${thread}`;
}

export function channelOf({ platform, channel }: Place): Place {
  return { platform, channel };
}
