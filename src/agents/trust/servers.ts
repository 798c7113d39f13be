import { resolve } from 'node:path';
import type { z } from 'zod';
import { trustedArgv } from './commands.ts';
import { leaveOutSettings, type SetupReader, TURNED_OFF } from './setup-files.ts';
import { INVALID, type TrustContext, whyNoPrograms } from './trusted-copy.ts';

interface Server {
  command?: string;
  args?: string[];
  cwd?: string;
}

/**
 * The MCP servers that may start, with their scripts taken from the copy. `schema` has the fields that are passed on,
 * and any other is reported.
 */
export function readServers<Value extends Server>(
  reader: SetupReader,
  table: Record<string, Record<string, unknown>>,
  { schema, widening, isOff }: { schema: z.ZodType<Value>; widening: RegExp; isOff: (name: string) => boolean },
): [name: string, server: Value][] {
  return Object.entries(table).flatMap<[string, Value]>(([name, written]) => {
    const server = schema.safeParse(written).data;
    const leftOut = isOff(name) ? TURNED_OFF : undefined;
    const result =
      server && !leftOut ? withFolder(reader, trustedServer(reader, server)) : { leftOut: leftOut ?? INVALID };
    reader.items.push({ kind: 'MCP server', name, ...('leftOut' in result && result) });
    if ('leftOut' in result) return [];
    // `trust: false` and a mode of `prompt` ask for what happens anyway.
    const dropped = Object.keys(written).filter(
      (key) => !Object.hasOwn(result.server, key) && written[key] !== 'prompt' && written[key] !== false,
    );
    leaveOutSettings(
      reader,
      dropped.map((key) => `${name}.${key}`),
      widening,
    );
    return [[name, result.server]];
  });
}

/** The server with its scripts taken from the copy, or why it may not start. */
export function trustedServer<Value extends Server>(context: TrustContext, server: Value): Checked<Value> {
  const leftOut =
    context.access === 'read-only' ? 'a read-only turn may call none of its tools' : whyNoPrograms(context);
  if (leftOut) return { leftOut };
  if (server.command === undefined) return { server };
  const result = trustedArgv([server.command, ...(server.args ?? [])], context, server.cwd);
  if ('leftOut' in result) return result;
  const [command, ...args] = result.argv;
  return { server: { ...server, command, args } };
}

type Checked<Value> = { server: Value } | { leftOut: string };

function withFolder<Value extends Server>({ cwd }: TrustContext, result: Checked<Value>): Checked<Value> {
  if ('leftOut' in result || result.server.command === undefined) return result;
  return { server: { ...result.server, cwd: resolve(cwd, result.server.cwd ?? '.') } };
}
