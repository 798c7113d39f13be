import type { AgentEvent } from '../agents/agent.ts';
import type { Plugins } from '../plugins/plugins.ts';
import type { Message as Seen } from '../plugins/types.ts';
import type { Message, Place } from '../router/chat.ts';
import type { Entry, RoomState } from '../router/state.ts';
import type { Services } from './services.ts';
import { Refusal } from './setup.ts';

// What the plugins' middleware makes of each kind of message. Without plugins, each is returned as it is.

/** Throws a `Refusal`, which its author is shown. */
export async function screenMessage<Said extends Message>(
  { plugins }: Services,
  message: Said,
  room?: string,
): Promise<Said> {
  const { author, text, place, pasted, attachments = [] } = message;
  if (!plugins?.screens || (text === '' && attachments.length === 0)) return message;
  const verdict = await plugins.screen(seen('person', author.name, text, place, room));
  if ('reject' in verdict)
    throw new Refusal(`A plugin rejected your message, so no agent will read it: ${verdict.reject}`);
  return { ...message, text: verdict.text, pasted: pasted && pastedIn(verdict.text, text, pasted) };
}

/** The text that an edit is to leave. Throws a `Refusal`. */
export async function screenEdit(
  { plugins }: Services,
  { id, place }: RoomState,
  { name }: Entry,
  text: string,
): Promise<string> {
  const verdict = (await plugins?.screen({ ...seen('person', name, text, place, id), edited: true })) ?? { text };
  if ('text' in verdict) return verdict.text;
  throw new Refusal(`A plugin rejected your edit, so the room keeps the earlier text: ${verdict.reject}`);
}

/** Their authors asked nothing of the bot, so a rejection is told in the transcript. */
export async function screenContext({ plugins }: Services, messages: Message[]): Promise<Message[]> {
  if (!plugins?.screens) return messages;
  return Promise.all(
    messages.map(async (message) => {
      const verdict = await plugins.screen(seen('context', message.author.name, message.text, message.place));
      if ('text' in verdict) return { ...message, text: verdict.text };
      return { ...message, text: `(A plugin rejected this message: ${verdict.reject})`, attachments: [] };
    }),
  );
}

/** A rejected reply fails its turn, so that the room asks a person what to do. */
export async function screenReply(
  plugins: Plugins,
  { id, place }: RoomState,
  seat: string,
  text: string,
): Promise<AgentEvent & { type: 'finished' | 'failed' }> {
  const verdict = await plugins.screen(seen('agent', seat, text, place, id));
  if ('text' in verdict) return { type: 'finished', text: verdict.text };
  return { type: 'failed', failure: { kind: 'rejected', message: verdict.reject, promptKept: true } };
}

function seen(from: Seen['from'], name: string, text: string, { platform, channel }: Place, room?: string): Seen {
  return { from, name, text, platform, channel, room, edited: false };
}

/** How much of a rewritten text is the paste, which a later edit must keep. Unknown if both parts were changed. */
function pastedIn(now: string, was: string, pasted: number): number | undefined {
  if (now.endsWith(was.slice(-pasted))) return pasted;
  return now.startsWith(was.slice(0, -pasted)) ? now.length - (was.length - pasted) : undefined;
}
