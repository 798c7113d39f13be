import { z } from 'zod';
import { cutOff } from '../failures.ts';
import { count, type Format, type Outcome, tally, titleOf, toolInput } from './format.ts';

const line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), id: z.string() }),
  z.object({
    type: z.literal('message_update'),
    assistantMessageEvent: z.object({ type: z.literal('text_delta'), delta: z.string() }),
  }),
  z.object({
    type: z.literal('message_end'),
    message: z.object({
      role: z.literal('assistant'),
      content: z.array(z.object({ text: z.string().optional() })),
      stopReason: z.string(),
      errorMessage: z.string().optional(),
      usage: z.object({
        input: count,
        output: count,
        cacheRead: count,
        cacheWrite: count,
        cost: z.object({ total: count }).optional(),
      }),
    }),
  }),
  z.object({ type: z.literal('tool_execution_start'), toolName: z.string(), args: toolInput }),
  z.object({ type: z.literal('agent_settled') }),
]);

/** `pi --mode json`. It exits with 0 after a provider's error, and may retry one first. */
export const pi: Format = {
  reader(turn) {
    const add = tally(turn);
    let session: string | undefined;
    let outcome: Outcome = {};
    return (message) => {
      const event = line.safeParse(message).data;
      if (event?.type === 'session') session = event.id;
      if (event?.type === 'message_update') turn.say(event.assistantMessageEvent.delta);
      if (event?.type === 'tool_execution_start') turn.tool(titleOf(event.toolName, event.args));
      if (event?.type === 'message_end') {
        const { content, stopReason, errorMessage, usage } = event.message;
        outcome = outcomeOf(stopReason, errorMessage);
        if (outcome.error) turn.restart();
        else turn.settle(content.map(({ text }) => text ?? '').join(''));
        add({
          input: usage.input + usage.cacheWrite,
          cached: usage.cacheRead,
          output: usage.output,
          usd: usage.cost?.total,
        });
        if (session && !outcome.error) turn.session(session);
      }
      return event?.type === 'agent_settled' ? outcome : undefined;
    };
  },
};

function outcomeOf(stopReason: string, errorMessage = stopReason): Outcome {
  if (stopReason === 'error') return { error: errorMessage };
  if (stopReason === 'stop' || stopReason === 'toolUse') return {};
  return { cut: cutOff(stopReason === 'length' ? 'length' : 'other', errorMessage) };
}
