import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import type { Person, Place } from '../../../router/model/chat.ts';
import { notice } from '../../../router/model/views.ts';
import { type ChatRequest, type Inbox, ShuttingDown } from '../../platform.ts';
import { isRefusal, type SlackApi } from '../api.ts';
import { THREAD_BLOCK } from '../outbound/render.ts';
import { respond } from '../outbound/send.ts';
import { isDirect, placeOf, SlackMessage, type SlackParser } from './parse-message.ts';
import type { SlackEnvelope } from './socket.ts';

const MessageEvent = SlackMessage.extend({
  type: z.literal('message'),
  channel: z.string(),
  deleted_ts: z.string().optional(),
  message: SlackMessage.optional().catch(undefined),
  previous_message: SlackMessage.optional().catch(undefined),
});
const Callback = z.object({ event: MessageEvent });

const Command = z.object({
  command: z.string(),
  text: z.string().default(''),
  channel_id: z.string(),
  user_id: z.string(),
  trigger_id: z.string(),
  response_url: z.string(),
});

const Action = z.object({ block_id: z.string(), value: z.string(), action_ts: z.string() });
const Click = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  response_url: z.string(),
  actions: z.tuple([Action], Action),
});

interface Parts {
  api: SlackApi;
  reader: SlackParser;
  inbox: Inbox;
  log: Logger;
  signal: AbortSignal;
}

/** Hands what arrives on the socket to the inbox, and acknowledges it at the right moment. */
export class SlackReceiver {
  readonly #parts: Parts;
  /** The last hand-over that is under way in each channel. */
  readonly #lines = new Map<string, Promise<void>>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  receive(envelope: SlackEnvelope): void {
    this.#handle(envelope).catch((error: unknown) => {
      if (this.#parts.signal.aborted || error instanceof ShuttingDown) return;
      this.#parts.log.error({ type: envelope.type }, `Could not handle what Slack sent: ${messageOf(error)}`);
    });
  }

  async #handle(envelope: SlackEnvelope): Promise<void> {
    const { type, body } = envelope;
    if (type === 'events_api') {
      const event = Callback.safeParse(body).data?.event;
      if (event) await this.#event(event);
      return this.#acknowledge(envelope);
    }
    // Slack shows an error after three seconds without this.
    void this.#acknowledge(envelope);
    if (type === 'slash_commands') await this.#command(Command.parse(body));
    const click = Click.safeParse(body).data;
    if (click) await this.#click(click);
  }

  async #event(event: z.infer<typeof MessageEvent>): Promise<void> {
    const { reader, inbox } = this.#parts;
    const { channel, subtype, message: now, previous_message: before } = event;
    if (reader.isHuman(event))
      return this.#inOrder(channel, reader.message(channel, event), (message) => inbox.message(message));
    // A deleted message that has replies stays as a tombstone.
    const deleted = now?.subtype === 'tombstone' ? now.ts : event.deleted_ts;
    if (before && !reader.isHuman(before)) return deleted ? inbox.postDeleted(placeOf(channel), deleted) : undefined;
    if (deleted) return this.#inOrder(channel, Promise.resolve(), () => inbox.amended(placeOf(channel), deleted));
    // A link preview, or a new reply, changes a message but not its text.
    if (subtype !== 'message_changed' || !now || !reader.isHuman(now) || now.text === before?.text) return;
    await this.#inOrder(channel, reader.messageWithoutFiles(channel, now), ({ id, text }) =>
      inbox.amended(placeOf(channel), id, text),
    );
  }

  async #command(command: z.infer<typeof Command>): Promise<void> {
    const { reader, inbox } = this.#parts;
    const { channel_id: channel } = command;
    const lookups = Promise.all([reader.person(command.user_id), reader.text(command.text), this.#isMember(channel)]);
    let running: Promise<void> | undefined;
    // A command keeps its place among messages, but they do not wait for it to finish.
    await this.#inOrder(channel, lookups, ([author, text, member]) => {
      const request = this.#request(command.trigger_id, placeOf(channel), author, command.response_url);
      running = member
        ? inbox.command(request, command.command === '/end' ? `end ${text}`.trim() : text.trim())
        : request.respond(notice(this.#invitation(channel)));
    });
    await running;
  }

  async #click({ user, channel, response_url: url, actions: [action] }: z.infer<typeof Click>): Promise<void> {
    const { reader, inbox, signal } = this.#parts;
    const place = placeOf(channel.id, action.block_id.split(THREAD_BLOCK)[1]);
    const author = await reader.person(user.id);
    signal.throwIfAborted();
    await inbox.click(this.#request(`${user.id}:${action.action_ts}`, place, author, url), action.value);
  }

  #request(id: string, place: Place, author: Person, url: string): ChatRequest {
    const { api, signal } = this.#parts;
    return {
      id,
      place,
      author,
      direct: isDirect(place.channel),
      respond: (panel) => respond(api, url, place, author, panel, signal),
    };
  }

  /** Reading one message tells, with no scope beyond those for history. In doubt the command goes ahead. */
  #isMember(channel: string): Promise<boolean> {
    return this.#parts
      .api((client) => client.conversations.history({ channel, limit: 1 }))
      .then(
        () => true,
        (error: unknown) => !isRefusal(error, /^(?:not_in_channel|channel_not_found|missing_scope)$/),
      );
  }

  #invitation(channel: string): string {
    const invite = `\`/invite @${this.#parts.reader.self.name}\``;
    return isDirect(channel)
      ? `I cannot join a conversation between people. Message me directly, or type ${invite} in a channel.`
      : `I am not in this channel. Type ${invite}, then try again. Group messages cannot hold a room.`;
  }

  async #inOrder<Item>(
    channel: string,
    item: Promise<Item>,
    hand: (item: Item) => Promise<void> | void,
  ): Promise<void> {
    const before = this.#lines.get(channel);
    const handed = Promise.all([item, before]).then(([ready]) => {
      this.#parts.signal.throwIfAborted();
      return hand(ready);
    });
    const line = handed.catch(() => before);
    this.#lines.set(channel, line);
    await line;
    if (this.#lines.get(channel) === line) this.#lines.delete(channel);
    await handed;
  }

  /** This fails only if the socket has gone. Slack then repeats an event, which is harmless. */
  async #acknowledge(envelope: SlackEnvelope): Promise<void> {
    await envelope.ack().catch((error: unknown) => this.#parts.log.debug(`Could not acknowledge: ${messageOf(error)}`));
  }
}
