import { z } from 'zod';
import type { ShownCommits, TargetLookup, TargetRequest } from '../../../router/targets/review-target.ts';
import { startPointSchema } from '../remote/start-point-schema.ts';

// A review's target, as it passes between a bot and a worker.

const text = z.string();
const gitId = z.string().regex(/^[\da-f]{40,64}$/);
const amount = z.int().min(0);

export const targetRequestSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('name'), name: text, mayBeProse: z.boolean().optional() }),
  z.strictObject({ kind: z.literal('branch'), name: text }),
  z.strictObject({ kind: z.literal('pull'), number: amount, base: text, branch: text.optional() }),
]) satisfies z.ZodType<TargetRequest>;

export const targetLookupSchema = z.discriminatedUnion('outcome', [
  z.object({
    outcome: z.literal('found'),
    target: z.object({
      name: text,
      to: gitId,
      range: z.object({ from: gitId, base: text, commits: amount }).optional(),
      changes: z.object({ files: amount, added: amount, removed: amount }),
      notes: z.array(text),
    }),
    isFocus: z.boolean(),
    branch: text.optional(),
    start: startPointSchema.optional(),
  }),
  z.object({ outcome: z.literal('missing'), name: text, nearest: z.array(text) }),
  z.object({ outcome: z.literal('no-repository'), isFile: z.boolean() }),
]) satisfies z.ZodType<TargetLookup>;

export const shownCommitsSchema = z.strictObject({
  from: text.optional(),
  to: text,
  checkedOut: z.boolean().optional(),
}) satisfies z.ZodType<ShownCommits>;
