import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf } from '../../../base/errors.ts';
import { Lanes } from '../../../base/lanes.ts';
import { clickText } from '../../../router/model/buttons.ts';
import type { Message, Person, Place } from '../../../router/model/chat.ts';
import { notice } from '../../../router/model/views.ts';
import { type ChatRequest, type Inbox, type Platform, ShuttingDown } from '../../platform.ts';
import { isRefusal, type SlackApi } from '../api.ts';
import { postEphemeral, respond } from '../outbound/private-replies.ts';
import { THREAD_BLOCK } from '../outbound/render.ts';
import { ASK_SHORTCUT } from '../setup/manifest.ts';
import { linkedMessages } from './content/permalinks.ts';
import { openForm, Submission } from './forms.ts';
import { isDirect, millisecondsOf, placeOf } from './ids.ts';
import { SlackMessage, type SlackParser, showsOtherContent } from './parse-message.ts';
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
export const Click = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  trigger_id: z.string(),
  response_url: z.string(),
  actions: z.tuple([Action], Action),
});

const Shortcut = z.object({
  type: z.literal('message_action'),
  callback_id: z.literal(ASK_SHORTCUT),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  trigger_id: z.string(),
  response_url: z.string(),
  message: SlackMessage,
});

/** How long before its invitation a mention of the bot is still answered, and among how many messages. */
const BEFORE_INVITATION = { ms: 10 * 60_000, messages: 20 };

interface ReceiverDeps {
  api: SlackApi;
  parser: SlackParser;
  history: Pick<Platform, 'missed'>;
  inbox: Inbox;
  log: Logger;
  signal: AbortSignal;
}

/** Passes socket events to the inbox. A message is acknowledged once it is stored, a command or a click at once. */
export function createReceiver(deps: ReceiverDeps): (envelope: SlackEnvelope) => void {
  const { api, parser, history, inbox, log, signal } = deps;
  const lanes = new Lanes();

  async function handle(envelope: SlackEnvelope): Promise<void> {
    const { type, body } = envelope;
    if (type === 'events_api') {
      const event = Callback.safeParse(body).data?.event;
      if (event) await onEvent(event);
      return acknowledge(envelope);
    }
    // Slack shows an error after three seconds without
    void acknowledge(envelope);
    if (type === 'slash_commands') await onCommand(Command.parse(body));
    const click = Click.safeParse(body).data;
    if (click) await onClick(click);
    const submission = Submission.safeParse(body).data;
    if (submission) await onSubmission(submission);
    const shortcut = Shortcut.safeParse(body).data;
    if (shortcut) await onShortcut(shortcut);
  }

  async function onEvent(event: z.infer<typeof MessageEvent>): Promise<void> {
    const { channel, subtype, message: after, previous_message: before } = event;
    if (parser.mayBeHuman(channel, event)) return passOn(channel, event, (message) => inbox.message(message));
    if (/^(?:channel|group)_join$/.test(subtype ?? '') && parser.isOurs(event)) return onInvited(channel, event.ts);
    // A deleted message that has replies stays as a tombstone.
    const deleted = after?.subtype === 'tombstone' ? after.ts : event.deleted_ts;
    if (deleted && before && parser.isOurs(before)) return inbox.postDeleted(placeOf(channel), deleted);
    if (deleted) return inOrder(channel, Promise.resolve(), () => inbox.deleted(placeOf(channel), deleted));
    if (subtype !== 'message_changed' || !after || !parser.mayBeHuman(channel, after)) return;
    if (!before || showsOtherContent(before, after)) await passOn(channel, after, (message) => inbox.edited(message));
  }

  function passOn(channel: string, raw: SlackMessage, deliver: (message: Message) => Promise<void>): Promise<void> {
    return inOrder(channel, parser.message(channel, raw), (message) =>
      message.fromBot ? undefined : deliver(message),
    );
  }

  /** Slack offers to invite a bot that is mentioned in a channel without it, and sends no `message` for that mention. */
  function onInvited(channel: string, ts: string): Promise<void> {
    const since = millisecondsOf(ts) - BEFORE_INVITATION.ms;
    return inOrder(channel, history.missed(placeOf(channel), [], since, BEFORE_INVITATION.messages), async (recent) => {
      await Promise.all(
        recent.filter(({ mentionsBot, id }) => mentionsBot && id < ts).map((message) => inbox.message(message)),
      );
    });
  }

  async function onCommand(command: z.infer<typeof Command>): Promise<void> {
    const { channel_id: channel } = command;
    const lookups = Promise.all([parser.person(command.user_id), parser.text(command.text), isMember(channel)]);
    await inOrder(channel, lookups, ([author, text, member]) => {
      const links = linkedMessages(text);
      const request = { ...chatRequest(command.trigger_id, placeOf(channel), author, command.response_url), links };
      return member
        ? inbox.command(request, command.command === '/end' ? `end ${text}`.trim() : text.trim())
        : request.respond(notice(inviteHint(channel)));
    });
  }

  async function onShortcut(shortcut: z.infer<typeof Shortcut>): Promise<void> {
    const { id: channel } = shortcut.channel;
    const lookups = Promise.all([
      parser.person(shortcut.user.id),
      parser.message(channel, shortcut.message),
      isMember(channel),
    ]);
    await inOrder(channel, lookups, ([author, target, member]) => {
      const request = chatRequest(shortcut.trigger_id, target.place, author, shortcut.response_url);
      return member ? inbox.askAbout(request, target) : request.respond(notice(inviteHint(channel)));
    });
  }

  async function onClick({
    user,
    channel,
    trigger_id: trigger,
    response_url: url,
    actions: [action],
  }: z.infer<typeof Click>): Promise<void> {
    const place = placeOf(channel.id, action.block_id.split(THREAD_BLOCK)[1]);
    const author = await parser.person(user.id);
    signal.throwIfAborted();
    const request = chatRequest(`${user.id}:${action.action_ts}`, place, author, url);
    const respondOrAsk: ChatRequest['respond'] = async (reply) => {
      if (!reply.form) return request.respond(reply);
      await openForm(api, trigger, place, reply.form).catch((error: unknown) => {
        log.warn(`Could not open a form: ${messageOf(error)}`);
        return request.respond(reply);
      });
    };
    await inbox.click({ ...request, respond: respondOrAsk }, action.value);
  }

  async function onSubmission({ id, user, place, action, text }: Submission): Promise<void> {
    const author = await parser.person(user);
    signal.throwIfAborted();
    const request: ChatRequest = {
      id,
      place,
      author,
      direct: isDirect(place.channel),
      // A submission has no `response_url`.
      respond: (reply) => postEphemeral(api, place, author, reply),
    };
    await inbox.click(request, clickText(action, text));
  }

  function chatRequest(id: string, place: Place, author: Person, url: string): ChatRequest {
    return {
      id,
      place,
      author,
      direct: isDirect(place.channel),
      respond: (reply) => respond(api, url, place, author, reply, signal),
    };
  }

  /** Tests membership by reading one message, which needs no extra scope. In doubt the command goes ahead. */
  function isMember(channel: string): Promise<boolean> {
    return api((client) => client.conversations.history({ channel, limit: 1 })).then(
      () => true,
      (error: unknown) => !isRefusal(error, /^(?:not_in_channel|channel_not_found|missing_scope)$/),
    );
  }

  function inviteHint(channel: string): string {
    const invite = `\`/invite @${parser.self.name}\``;
    return isDirect(channel)
      ? `I cannot join a conversation between people. Message me directly, or type ${invite} in a channel.`
      : `I am not in this channel. Type ${invite}, then try again. A group message must have me as a member, and needs the scope mpim:history.`;
  }

  /** Starts each delivery in order, without waiting for the one before to finish. */
  async function inOrder<Item>(
    channel: string,
    item: Promise<Item>,
    deliver: (item: Item) => Promise<void> | void,
  ): Promise<void> {
    // A failed lookup is thrown when its turn comes, and must not count as unhandled until then.
    item.catch(() => {});
    const { delivered } = await lanes.run(channel, async () => {
      const ready = await item;
      signal.throwIfAborted();
      return { delivered: deliver(ready) };
    });
    await delivered;
  }

  /** Acknowledging fails only if the socket has gone. Slack then repeats the event, which is harmless. */
  async function acknowledge(envelope: SlackEnvelope): Promise<void> {
    await envelope.ack().catch((error: unknown) => log.debug(`Could not acknowledge: ${messageOf(error)}`));
  }

  return (envelope) => {
    handle(envelope).catch((error: unknown) => {
      if (signal.aborted || error instanceof ShuttingDown) return;
      log.error({ type: envelope.type }, `Could not handle what Slack sent: ${messageOf(error)}`);
    });
  };
}
