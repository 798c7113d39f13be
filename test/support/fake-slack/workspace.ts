import { slackManifest } from '../../../src/platforms/slack/setup/manifest.ts';
import { checkContent, readContent } from './content.ts';
import { Modals } from './modals.ts';

export const BOT = { id: 'U0ROOMFUL', name: 'Roomful', botId: 'B0ROOMFUL' };
export const PEOPLE = {
  dana: { id: 'U0DANA001', name: 'Dana' },
  lee: { id: 'U0LEE0002', name: 'Lee' },
  stranger: { id: 'U0SAM0003', name: 'Sam' },
  otherBot: { id: 'U0ALERTS4', name: 'Alerts', botId: 'B0ALERTS4' },
};
/** The bot is in all but `outside`. `second` is private, and `direct` is Dana's conversation with the bot. */
export const CHANNELS = { main: 'C0MAIN001', second: 'C0SECOND2', outside: 'C0OUTSIDE', direct: 'D0DANA001' };
const KINDS = {
  [CHANNELS.main]: 'channels',
  [CHANNELS.second]: 'groups',
  [CHANNELS.outside]: 'channels',
  [CHANNELS.direct]: 'im',
};

/** An `ok: false` answer. One with a `why` is the bot's fault, and is recorded as a violation. */
export class Refusal extends Error {
  why?: string;

  constructor(code: string, why?: string) {
    super(code);
    this.why = why;
  }
}

/** The state of the workspace, with the app installed from the real manifest. */
export class Workspace {
  manifest = JSON.parse(JSON.stringify(slackManifest()));
  scopes = new Set<string>(this.manifest.oauth_config.scopes.bot);
  kinds = { ...KINDS };
  joined = new Set([CHANNELS.main, CHANNELS.second, CHANNELS.direct]);
  /** Each is `{ channel, raw, reactions, edits }`, where `raw` is the message as Slack's API gives it. */
  messages = [];
  privateReplies = [];
  modals = new Modals();
  /** By id, each `{ file, content }`. */
  files = new Map();
  groups = new Map<string, string[]>();
  /** Each person's conversation with the bot. */
  directs = new Map([[PEOPLE.dana.id, CHANNELS.direct]]);
  /** What `users.info` adds for someone who is not a full member of the workspace. */
  accounts = new Map<string, object>();
  takesNoDirect = new Set<string>();
  /** Each is `channel/person`, for someone who is not a member. */
  excluded = new Set<string>();
  origin: string;
  pings: string[] = [];
  refusedNames = new Set<string>();
  refusedAvatars = new Set<string>();
  refusedBlocks = new Set<string>();
  clock;
  sockets;
  violations: string[];
  #lastMicroseconds = 0;

  constructor(clock, sockets, violations: string[], origin: string) {
    this.origin = origin;
    this.clock = clock;
    this.sockets = sockets;
    this.violations = violations;
  }

  nextTs() {
    this.#lastMicroseconds = Math.max(this.#lastMicroseconds + 1, this.clock.now() * 1000);
    return String(this.#lastMicroseconds).replace(/\d{6}$/, '.$&');
  }

  personOf = (id: string) => [BOT, ...Object.values(PEOPLE)].find((person) => person.id === id);

  read(content) {
    return readContent(content, (id) => this.personOf(id)?.name ?? id);
  }

  need(scope: string) {
    if (!this.scopes.has(scope)) throw new Refusal('missing_scope', `the app lacks ${scope}`);
  }

  /** Checks that the bot is in the channel, and returns its kind as scopes and events spell it. */
  enter(channel: string) {
    if (this.joined.has(channel)) return this.kinds[channel];
    throw new Refusal(this.kinds[channel] === 'channels' ? 'not_in_channel' : 'channel_not_found');
  }

  directWith(person: string) {
    if (!this.directs.has(person)) this.directs.set(person, `D${person.slice(1)}`);
    const channel = this.directs.get(person);
    this.kinds[channel] = 'im';
    this.joined.add(channel);
    return channel;
  }

  lookUp(channel: string, ts: string, code = 'message_not_found') {
    const found = this.messages.find((message) => message.channel === channel && message.raw.ts === ts);
    if (!found) throw new Refusal(code);
    return found;
  }

  /** Checks what the bot wants to show, and records whom it would notify. */
  admit(content) {
    const fault = checkContent(content);
    if (fault) throw new Refusal(...fault);
    if (content.blocks?.some(({ type }) => this.refusedBlocks.has(type))) throw new Refusal('invalid_blocks');
    const { pings, images } = this.read(content);
    this.pings.push(...pings);
    if (pings.some((person) => this.excluded.has(`${content.channel}/${person}`)))
      this.violations.push('A mention of someone who is not in the channel notifies nobody');
    for (const image of images) this.violations.push(`Slack would fetch the image ${image}`);
  }

  add(channel: string, fields) {
    const message = { channel, raw: { type: 'message', ts: this.nextTs(), ...fields }, reactions: [], edits: 0 };
    if (fields.thread_ts) {
      const first = this.messages.find((other) => other.channel === channel && other.raw.ts === fields.thread_ts);
      if (first) Object.assign(first.raw, { thread_ts: fields.thread_ts, latest_reply: message.raw.ts });
    }
    this.messages.push(message);
    this.emit(channel, message.raw);
    return message;
  }

  change(message, fields) {
    const previous = message.raw;
    message.raw = { ...previous, ...fields };
    const event = { subtype: 'message_changed', hidden: true, message: message.raw, previous_message: previous };
    return this.emit(message.channel, event);
  }

  /** A message that has replies stays, as a tombstone. */
  remove(message) {
    const { channel, raw } = message;
    if (raw.latest_reply && raw.user !== BOT.id && !raw.bot_id)
      return this.change(message, { subtype: 'tombstone', user: 'USLACKBOT', text: 'This message was deleted.' });
    this.messages.splice(this.messages.indexOf(message), 1);
    return this.emit(channel, { subtype: 'message_deleted', hidden: true, deleted_ts: raw.ts, previous_message: raw });
  }

  emit(channel: string, fields) {
    const event = { type: 'message', ts: fields.ts ?? this.nextTs(), ...fields, channel };
    const kind = this.kinds[channel];
    const { socket_mode_enabled: bySocket, event_subscriptions: events } = this.manifest.settings;
    const subscribed = bySocket && events.bot_events.includes(`message.${kind}`);
    if (subscribed && this.joined.has(channel) && this.scopes.has(`${kind}:history`)) {
      this.sockets.event(event.ts, { ...event, event_ts: event.ts, channel_type: kind.replace(/s$/, '') });
    }
    return { id: event.ts };
  }

  privateReply(channel: string, person: string, { text, blocks, thread_ts }) {
    const raw = { ts: this.nextTs(), text, blocks, thread_ts, bot_id: BOT.botId };
    this.privateReplies.push({ channel, person, raw, reactions: [], edits: 0 });
    return raw.ts;
  }
}
