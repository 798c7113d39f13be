import type { AgentEvent } from '../../agents/agent.ts';
import { ShuttingDown } from '../../platforms/platform.ts';
import type { MiddlewareResult, Plugins } from '../../plugins/plugins.ts';
import type { Message as Seen } from '../../plugins/types.ts';
import type { Message, Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { Entry, RoomState } from '../../router/state.ts';
import { Refusal } from '../opening/room-setup.ts';
import type { Services } from '../services.ts';

// What the plugins' middleware makes of each kind of message. Without plugins, each is returned as it is.

const IF_AGAIN = 'If it happens again, whoever runs Roomful finds the cause in its log.';

/** Throws a `Refusal`, which its author is shown. A flow from the control API has its target beside the text. */
export async function runMessageMiddleware<Said extends Message & { run?: { target: string } }>(
  { plugins }: Services,
  message: Said,
  room?: string,
): Promise<Said> {
  const { author, text, place, pasted, run, attachments = [] } = message;
  if (!plugins?.hasMiddleware) return message;
  const passed = async (words: string): Promise<string> => {
    const verdict = await screenIncoming(plugins, seen('person', author.name, words, place, room));
    if ('text' in verdict) return verdict.text;
    throw new Refusal(
      'reject' in verdict
        ? `A plugin rejected your message, so no agent will read it: ${verdict.reject}`
        : `Your message was held back unchecked, so no agent will read it. ${verdict.failed} Send it again. ${IF_AGAIN}`,
    );
  };
  const now = text === '' && attachments.length === 0 ? text : await passed(text);
  return {
    ...message,
    text: now,
    pasted: pasted && pastedIn(now, text, pasted),
    ...(run?.target && { run: { ...run, target: await passed(run.target) } }),
  };
}

/** The text that an edit is to leave. Throws a `Refusal`. */
export async function runEditMiddleware(
  { plugins }: Services,
  { id, place }: RoomState,
  { name }: Entry,
  text: string,
): Promise<string> {
  if (!plugins?.hasMiddleware) return text;
  const verdict = await screenIncoming(plugins, { ...seen('person', name, text, place, id), edited: true });
  if ('text' in verdict) return verdict.text;
  throw new Refusal(
    'reject' in verdict
      ? `A plugin rejected your edit, so the room keeps the earlier text: ${verdict.reject}`
      : `Your edit was held back unchecked, so the room keeps the earlier text. ${verdict.failed} Edit it again, or send a new message. ${IF_AGAIN}`,
  );
}

/**
 * Their authors asked nothing of the bot, so what is left out is told in the transcript. `warning` is for the person who
 * opens the room, who would not otherwise know that a plugin failed.
 */
export async function runContextMiddleware(
  { plugins }: Services,
  messages: Message[],
): Promise<{ context: Message[]; warning?: BotMessage }> {
  if (!plugins?.hasMiddleware) return { context: messages };
  const failures: string[] = [];
  const context = await Promise.all(
    messages.map(async (message) => {
      const verdict = await screenIncoming(plugins, seen('context', message.author.name, message.text, message.place));
      if ('text' in verdict) return { ...message, text: verdict.text };
      if ('reject' in verdict)
        return { ...message, text: `(A plugin rejected this message: ${verdict.reject})`, attachments: [] };
      failures.push(verdict.failed);
      return { ...message, text: `(This message was held back unchecked. ${verdict.failed})`, attachments: [] };
    }),
  );
  if (failures.length === 0) return { context };
  const held = failures.length === 1 ? '1 earlier message was' : `${failures.length} earlier messages were`;
  const why = [...new Set(failures)].join(' ');
  const warning = `The room is open, but ${held} held back unchecked. ${why} Send again whatever the agents need to read. ${IF_AGAIN}`;
  return { context, warning: notice(warning) };
}

/** A reply that does not pass fails its turn, so that the room asks a person what to do. */
export async function runReplyMiddleware(
  plugins: Plugins,
  { id, place }: RoomState,
  seat: string,
  text: string,
): Promise<AgentEvent & { type: 'finished' | 'failed' }> {
  const verdict = await plugins.runMiddleware(seen('agent', seat, text, place, id));
  if ('text' in verdict) return { type: 'finished', text: verdict.text };
  if ('reject' in verdict)
    return { type: 'failed', failure: { kind: 'rejected', message: verdict.reject, promptKept: true } };
  return { type: 'failed', failure: { kind: 'unchecked', message: verdict.failed, fix: IF_AGAIN, promptKept: true } };
}

/** A refusal counts as handled, so one caused by a shutdown would keep the message from being read after the restart. */
async function screenIncoming(plugins: Plugins, message: Seen): Promise<MiddlewareResult> {
  const verdict = await plugins.runMiddleware(message);
  if ('failed' in verdict && plugins.closed) throw new ShuttingDown();
  return verdict;
}

function seen(from: Seen['from'], name: string, text: string, { platform, channel }: Place, room?: string): Seen {
  return { from, name, text, platform, channel, room, edited: false };
}

/** How much of a rewritten text is the paste, which a later edit must keep. Unknown if both parts were changed. */
function pastedIn(now: string, was: string, pasted: number): number | undefined {
  if (now.endsWith(was.slice(-pasted))) return pasted;
  return now.startsWith(was.slice(0, -pasted)) ? now.length - (was.length - pasted) : undefined;
}
