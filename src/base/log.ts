import { type Logger, pino } from 'pino';
import { messageOf, SetupError } from './errors.ts';
import type { Mask } from './secrets/mask.ts';
import { type Colors, colorsFor, escapeTerminal, escapeTerminalJson, type Output } from './terminal.ts';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** JSON.parse quotes the text around a fault, which may be part of a message. */
const QUOTED_JSON = /Unexpected token '[^]{1,80}? is not valid JSON/g;

/** Creates the logger: JSON lines, or readable ones in a terminal. Either way every line passes through the mask. */
export function createLog(output: Output, mask: Mask, env: Record<string, string | undefined>): Logger {
  const level = env.ROOMFUL_LOG_LEVEL?.toLowerCase() || 'info';
  if (!LEVELS.includes(level)) throw new SetupError(`ROOMFUL_LOG_LEVEL must be one of ${LEVELS.join(', ')}.`);
  const colors = colorsFor(output, env);
  const clean = (text: string): string => mask(text).replace(QUOTED_JSON, 'Not valid JSON');
  const write = (json: string): void => {
    // Each string is masked by itself: in JSON's spelling, "\n" before a token would hide its shape.
    const entry = JSON.parse(json, (_, value: unknown) =>
      typeof value === 'string' ? clean(value) : value,
    ) as LogEntry;
    output.write(`${output.isTTY ? mask(readable(entry, colors)) : escapeTerminalJson(mask(JSON.stringify(entry)))}\n`);
  };
  return pino({ level, base: null, serializers: { err: serializeError } }, { write });
}

interface LoggedError {
  type?: string;
  message: string;
  code?: string | number;
  stack?: string;
}

/** Replaces pino's serializer, which copies every property: libraries attach whole requests and outputs to errors. */
function serializeError(error: unknown): LoggedError {
  if (!(error instanceof Error)) return { message: messageOf(error) };
  const { name, message, code, stack, cause } = error as Error & { code?: unknown };
  return {
    type: name,
    message: cause instanceof Error ? `${message}: ${cause.message}` : message,
    ...((typeof code === 'string' || typeof code === 'number') && { code }),
    stack,
  };
}

interface LogEntry extends Record<string, unknown> {
  level: number;
  time: number;
  msg?: string;
  err?: LoggedError;
}

function readable({ level, time, msg = '', err, ...fields }: LogEntry, { dim, red, yellow }: Colors): string {
  const label = level >= 50 ? red('error') : level >= 40 && yellow('warning');
  const details = Object.entries(fields).map(([key, value]) => dim(escapeTerminal(`${key}=${JSON.stringify(value)}`)));
  const cause = err && escapeTerminal(`(${err.message})`);
  const frames = (level >= 50 && err?.stack?.match(/^ +at .*/gm)) || [];
  const line = [dim(new Date(time).toTimeString().slice(0, 8)), label, escapeTerminal(msg), cause, ...details]
    .filter(Boolean)
    .join(' ');
  return [line, ...frames.map((frame) => dim(escapeTerminal(frame)))].join('\n');
}
