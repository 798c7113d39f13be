import type { AgentEvent } from '../../agents/agent.ts';
import { ShuttingDown } from '../../platforms/platform.ts';
import type { MiddlewareResult, Plugins } from '../../plugins/plugins.ts';
import type { Message as PluginMessage } from '../../plugins/types.ts';
import type { ContextMessage, Message, Place } from '../../router/model/chat.ts';
import { type Inquiry, textsOf, withTexts } from '../../router/model/inquiry.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { Entry, RoomState } from '../../router/state.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';

// Runs the plugins' middleware on each kind of message. Without middleware, a message is returned as it is.

const IF_AGAIN = 'If it happens again, whoever runs Roomful finds the cause in its log.';
const NO_PARTS = { attachments: [], leftOut: [] };

/** Runs on a person's message, and on a flow's target from the control API. Throws a `Refusal`, which the author is shown. */
export async function runMessageMiddleware<Incoming extends Message & { run?: { target: string } }>(
  { plugins }: Services,
  message: Incoming,
  room?: string,
): Promise<Incoming> {
  const { author, text, place, pasted, run, attachments = [] } = message;
  if (!plugins?.hasMiddleware) return message;
  const check = async (words: string): Promise<string> => {
    const result = await runOnIncoming(plugins, pluginMessage('person', author.name, words, place, room));
    if ('text' in result) return result.text;
    throw new Refusal(
      'reject' in result
        ? `A plugin rejected your message, so no agent will read it: ${result.reject}`
        : `Your message was held back unchecked, so no agent will read it. ${result.failed} Send it again. ${IF_AGAIN}`,
    );
  };
  const rewritten = text === '' && attachments.length === 0 ? text : await check(text);
  return {
    ...message,
    text: rewritten,
    pasted: pasted && pastedLength(rewritten, text, pasted),
    ...(run?.target && { run: { ...run, target: await check(run.target) } }),
  };
}

/** Runs on an edit, and resolves to the text to keep. Throws a `Refusal`. */
export async function runEditMiddleware(
  { plugins }: Services,
  { id, place }: RoomState,
  { name }: Entry,
  text: string,
): Promise<string> {
  if (!plugins?.hasMiddleware) return text;
  const result = await runOnIncoming(plugins, { ...pluginMessage('person', name, text, place, id), edited: true });
  if ('text' in result) return result.text;
  throw new Refusal(
    'reject' in result
      ? `A plugin rejected your edit, so the room keeps the earlier text: ${result.reject}`
      : `Your edit was held back unchecked, so the room keeps the earlier text. ${result.failed} Edit it again, or send a new message. ${IF_AGAIN}`,
  );
}

/**
 * Runs on earlier and quoted messages. Their authors asked nothing of the bot, so only the transcript says what is left
 * out. `warning` tells the person who brought them that a plugin failed.
 */
export async function runContextMiddleware(
  { plugins }: Pick<Services, 'plugins'>,
  messages: ContextMessage[],
): Promise<{ context: ContextMessage[]; warning?: BotMessage }> {
  if (!plugins?.hasMiddleware) return { context: messages };
  const failures: string[] = [];
  const context = await Promise.all(
    messages.map(async (message) => {
      const { author, text, place } = message;
      const result = await runOnIncoming(plugins, pluginMessage('context', author.name, text, place));
      if ('text' in result) return { ...message, text: result.text };
      if ('reject' in result)
        return { ...message, text: `(A plugin rejected this message: ${result.reject})`, ...NO_PARTS };
      failures.push(result.failed);
      return { ...message, text: `(This message was held back unchecked. ${result.failed})`, ...NO_PARTS };
    }),
  );
  if (failures.length === 0) return { context };
  const held = failures.length === 1 ? '1 earlier message was' : `${failures.length} earlier messages were`;
  const why = [...new Set(failures)].join(' ');
  const warning = `The room is open, but ${held} held back unchecked. ${why} Send again whatever the agents need to read. ${IF_AGAIN}`;
  return { context, warning: notice(warning) };
}

/** Runs on an agent's reply. A reply that does not pass fails its turn, so that the room asks a person what to do. */
export async function runReplyMiddleware(
  plugins: Plugins,
  { id, place }: RoomState,
  seat: string,
  text: string,
): Promise<AgentEvent & { type: 'finished' | 'failed' }> {
  const result = await plugins.runMiddleware(pluginMessage('agent', seat, text, place, id));
  if ('text' in result) return { type: 'finished', text: result.text };
  if ('reject' in result)
    return { type: 'failed', failure: { kind: 'rejected', message: result.reject, promptKept: true } };
  return { type: 'failed', failure: { kind: 'unchecked', message: result.failed, fix: IF_AGAIN, promptKept: true } };
}

/** Runs on each text of an agent's questions, or on its plan. `problem` completes "It was not shown, as …". */
export async function runInquiryMiddleware(
  plugins: Plugins,
  { id, place }: RoomState,
  seat: string,
  inquiry: Inquiry,
): Promise<{ inquiry: Inquiry } | { problem: string }> {
  const passed = new Map<string, string>();
  for (const text of new Set(textsOf(inquiry))) {
    const result = await plugins.runMiddleware({
      ...pluginMessage('agent', seat, text, place, id),
      asks: inquiry.kind,
    });
    if ('reject' in result) return { problem: `a plugin rejected it: ${result.reject}` };
    if ('failed' in result) return { problem: `it could not be checked. ${result.failed} ${IF_AGAIN}` };
    passed.set(text, result.text);
  }
  return { inquiry: withTexts(inquiry, (text) => passed.get(text) ?? '') };
}

/** Throws in a shutdown: a refusal counts as handled, and would keep the message from being read after the restart. */
async function runOnIncoming(plugins: Plugins, message: PluginMessage): Promise<MiddlewareResult> {
  const result = await plugins.runMiddleware(message);
  if ('failed' in result && plugins.closed) throw new ShuttingDown();
  return result;
}

function pluginMessage(
  from: PluginMessage['from'],
  name: string,
  text: string,
  { platform, channel }: Place,
  room?: string,
): PluginMessage {
  return { from, name, text, platform, channel, room, edited: false };
}

/** How much of a rewritten text is the paste, which a later edit must keep. Unknown if both parts were changed. */
function pastedLength(rewritten: string, original: string, pasted: number): number | undefined {
  if (rewritten.endsWith(original.slice(-pasted))) return pasted;
  return rewritten.startsWith(original.slice(0, -pasted)) ? rewritten.length - (original.length - pasted) : undefined;
}
