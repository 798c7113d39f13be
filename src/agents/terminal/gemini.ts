import { z } from 'zod';
import { recordedMessage } from '../drivers/acp/gemini-files.ts';
import type { ModelCall } from '../usage/prices.ts';
import { addUsage, NO_USAGE, usageOf } from '../usage/totals.ts';
import { contentText, type SessionFile, type SessionReader, type TerminalCli, timestamp } from './terminal-cli.ts';

export const terminalCli: TerminalCli = {
  // A turn's settings leave Gemini nothing to ask.
  adjust: (setup) => setup,
  sessions: '.gemini/tmp',
  wanted: /"sessionId"|"type":"(?:user|gemini)"/,
  reader,
};

const header = z.object({ sessionId: z.string(), kind: z.string().default('main') });
const message = z.object({ id: z.string(), timestamp, type: z.enum(['user', 'gemini']), content: contentText });

function reader({ since, source, say }: SessionFile): SessionReader {
  let session: string | undefined;
  // A message is recorded again whenever it changes.
  const said = new Set<string>();
  const calls = new Map<string, ModelCall>();
  return {
    take(raw) {
      const { data: start } = header.safeParse(raw);
      if (start?.kind === 'main') session ??= start.sessionId;
      const { data } = message.safeParse(raw);
      if (!data || data.timestamp < since) return;
      const { id, timestamp: at, type, content: text } = data;
      const call = recordedMessage.safeParse(raw).data?.call;
      if (call) calls.set(id, call);
      if (text === '' || said.has(id) || text.startsWith('<session_context>')) return;
      said.add(id);
      say({ at, from: type === 'user' ? 'person' : 'agent', text });
    },
    end() {
      const usage = [...calls.values()].map((call) => usageOf(call, source)).reduce(addUsage, NO_USAGE);
      // The recording lacks the calls with which Gemini picks a model and compresses.
      return { session, usage: { ...usage, incomplete: calls.size > 0 } };
    },
  };
}
