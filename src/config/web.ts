import { z } from 'zod';
import type { Config } from './config.ts';
import { count, line, listOf, section } from './value-types.ts';

const origin = line
  .refine(
    (value) => /^https?:\/\/[^\s/@?#*]+\/?$/.test(value) && URL.canParse(value),
    'must be an address with no path, such as https://roomful.example.com.',
  )
  .transform((value) => new URL(value).origin);

export const webSchema = section({
  port: z
    .union([z.literal(0), count(65_535)], 'must be a whole number from 0 to 65535.')
    .describe('Default: 7420. 0 picks a free one'),
  host: line
    .refine(
      (value) => /^[\w.-]+$|^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(value),
      'must be an IP address or a host name, with no port.',
    )
    .describe('The address to listen on. Default: 127.0.0.1'),
  origins: listOf(origin).describe('Addresses that browsers reach it by, other than localhost and IP addresses'),
});

/** `web:` with nothing after it turns the port on. */
export function resolveWeb(written: z.output<typeof webSchema> | null | undefined): Config['web'] {
  if (written === undefined) return undefined;
  return { host: written?.host ?? '127.0.0.1', port: written?.port ?? 7420, origins: written?.origins ?? [] };
}
