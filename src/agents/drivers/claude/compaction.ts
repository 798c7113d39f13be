import { z } from 'zod';
import type { Child } from '../../../process/child.ts';
import { piecesOf } from '../text-pieces.ts';

/** A long text is spread over several hooks. Of what is left for the last, the model is told which file has it. */
const HOOK_IDS = Array.from({ length: 10 }, (_, index) => `after-compaction-${index}`);

const hookCall = z.object({
  type: z.literal('control_request'),
  request_id: z.string(),
  request: z.object({
    subtype: z.literal('hook_callback'),
    callback_id: z.enum(HOOK_IDS),
    input: z.object({ agent_id: z.string().optional() }),
  }),
});

const OPENING = 'Roomful: your conversation has just been summarized. All of the following still holds.';

/**
 * Has Claude Code ask for the standing rules after each compaction, before its next call to the model. A system prompt
 * would last too, but could change only with a new process, and would replace one that the agent's `args` add.
 */
export const COMPACTION_HOOK = { matcher: 'compact', hookCallbackIds: HOOK_IDS };

/** Answers a message if it is one of those requests, and says whether it was. */
export function answerAfterCompaction(message: object, child: Child, standing: Record<string, string>): boolean {
  // Every streamed piece of text comes by here.
  if (!('request' in message)) return false;
  const { data: call } = hookCall.safeParse(message);
  if (!call) return false;
  const { request_id, request } = call;
  // A subagent answers to Claude, not to the room.
  const parts = request.input.agent_id ? [] : Object.values(standing);
  const text = parts.length > 0 ? [OPENING, ...parts].join('\n\n') : '';
  const additionalContext = piecesOf(text, HOOK_IDS.length)[HOOK_IDS.indexOf(request.callback_id)];
  const response = additionalContext
    ? { hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } }
    : {};
  child.send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
  return true;
}
