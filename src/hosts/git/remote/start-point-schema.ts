import { z } from 'zod';
import { isBranchName, isRemoteRef, type StartPoint } from '../../../router/branches/start-point.ts';

const branch = z.string().refine(isBranchName);
const common = { base: branch.optional(), untrusted: z.boolean().optional(), round: z.int().optional() };

/** A `StartPoint`, as a room's record stores it and a worker receives it. */
export const startPointSchema = z.discriminatedUnion('kind', [
  z.strictObject({ ...common, kind: z.literal('base'), branch: branch.optional() }),
  z.strictObject({ ...common, kind: z.literal('branch'), branch }),
  z.strictObject({
    ...common,
    kind: z.literal('commit'),
    commit: z.string().regex(/^[\da-f]{40,64}$/),
    ref: z.string().refine(isRemoteRef).optional(),
    remote: branch.optional(),
    branch: branch.optional(),
    fork: z.boolean().optional(),
  }),
]) satisfies z.ZodType<StartPoint>;
