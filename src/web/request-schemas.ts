import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { LISTEN, MAX_ROUNDS, MAX_SEATS, MODES } from '../router/model/settings.ts';
import { DEFAULT_PERIOD, DIMENSIONS, parseDimensions, USAGE_FORMATS } from '../router/model/usage-report.ts';
import { MAX_ATTEMPTS } from '../router/race/state.ts';

const word = z.string().min(1).max(200);
const text = z.string().refine((value) => value.trim() !== '', 'must not be empty');
// The length comes first, so that the items of a huge list are not each checked.
const seats = z
  .array(z.unknown())
  .max(MAX_SEATS, `has more than the limit of ${MAX_SEATS} seats`)
  .pipe(z.array(word).min(1));
const amount = z.number().positive().optional();

export const caller = {
  id: z
    .string()
    .regex(/^[\w.:-]{1,100}$/, 'must be up to 100 letters, digits and _ . : -')
    .optional(),
  from: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,31}$/u, 'must be one word of up to 32 letters, digits and . _ -')
    .optional(),
};

export const messageBody = z.strictObject({ ...caller, text, to: seats.optional() });
export const shutdownBody = z.strictObject({ drain: z.boolean().optional() });
export const commandBody = z.strictObject({ ...caller, command: text });
export const answerBody = z.strictObject({ ...caller, action: word, reason: text.optional() });

export const openBody = z
  .strictObject({
    ...caller,
    text: z.string().optional(),
    command: text.optional(),
    key: z.string().min(1).max(5000).optional(),
    reuse: z.boolean().optional(),
    run: z
      .strictObject({
        flow: z.string().min(1).max(5000),
        target: z.string().default(''),
        roles: z.strictObject({ plan: word, review: word, implement: word }).partial().default({}),
        maxIterations: z.int().min(1).max(MAX_ROUNDS).optional(),
        shell: z.string().refine(isAbsolute, 'must be an absolute path').optional(),
        roaming: z.boolean().optional(),
      })
      .optional(),
    choices: z
      .strictObject({
        agents: seats,
        team: word,
        mode: z.enum(MODES),
        rounds: z.int().min(1).max(MAX_ROUNDS),
        attempts: z.int().min(1).max(MAX_ATTEMPTS),
        listen: z.enum(LISTEN),
        workspace: word,
        branch: word,
        pr: z.union([word, z.int().transform(String)], 'must be a number or an address'),
        budget: z.strictObject({ usd: amount, tokens: amount, minutes: amount }),
        folder: z.string().refine(isAbsolute, 'must be an absolute path'),
      })
      .partial()
      .refine(({ folder, workspace }) => !(folder && workspace), 'takes a folder or a workspace, not both')
      .optional(),
  })
  .refine(
    ({ text, command, run }) => [text, command, run].filter(Boolean).length < 2,
    'takes text, a command or run, and only one',
  )
  .refine(
    (body) => !body.reuse || (body.key && !body.text && !body.command && !body.run),
    'reuse needs a key, and takes no text or command',
  );

export const listQuery = z.object({
  limit: z.coerce.number().int().min(0).max(1000).default(50),
  key: z.string().optional(),
  search: z.string().optional(),
});

export const usageQuery = z.object({
  period: z.string().default(DEFAULT_PERIOD),
  by: z
    .string()
    .transform(parseDimensions)
    .pipe(z.array(z.enum(DIMENSIONS), `must be one or more of ${DIMENSIONS.join(', ')}, with commas`))
    .default([...DIMENSIONS]),
  format: z.enum(USAGE_FORMATS).default('json'),
});

export type OpenBody = z.input<typeof openBody>;
export type MessageBody = z.input<typeof messageBody>;
