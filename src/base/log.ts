import { type Logger, pino } from 'pino';
import { SetupError } from './errors.ts';
import type { Mask } from './secrets.ts';
import { type Colors, colorsFor, harmless, type Output } from './terminal.ts';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** JSON lines, or readable ones in a terminal. Either way every line passes through the mask. */
export function createLog(output: Output, mask: Mask, env: Record<string, string | undefined>): Logger {
  const level = env.ROOMFUL_LOG_LEVEL?.toLowerCase() || 'info';
  if (!LEVELS.includes(level)) throw new SetupError(`ROOMFUL_LOG_LEVEL must be one of ${LEVELS.join(', ')}.`);
  const colors = colorsFor(output, env);
  const write = (json: string): void => {
    // Each string is masked by itself: in JSON's spelling, "\n" before a token would hide its shape.
    const entry = JSON.parse(json, (_, value: unknown) => (typeof value === 'string' ? mask(value) : value)) as Entry;
    output.write(`${mask(output.isTTY ? readable(entry, colors) : JSON.stringify(entry))}\n`);
  };
  return pino({ level, base: null }, { write });
}

interface Entry extends Record<string, unknown> {
  level: number;
  time: number;
  msg?: string;
}

function readable({ level, time, msg = '', ...fields }: Entry, { dim, red, yellow }: Colors): string {
  const label = level >= 50 ? red('error') : level >= 40 && yellow('warning');
  const details = Object.entries(fields).map(([key, value]) => dim(harmless(`${key}=${JSON.stringify(value)}`)));
  return [dim(new Date(time).toTimeString().slice(0, 8)), label, harmless(msg), ...details].filter(Boolean).join(' ');
}
