import { z } from 'zod';
import type { ChecklistItem } from '../../router/model/agent.ts';

/** The CLIs' words for a step's status. Any other, such as `blocked`, is a step that is still to do. */
const STATUSES = new Map<unknown, ChecklistItem['status'] | 'dropped'>([
  ['in_progress', 'active'],
  ['inProgress', 'active'],
  ['completed', 'done'],
  ['cancelled', 'dropped'],
]);

/** A step that the agent has given up is left out, since it is neither done nor to do. */
export function checklistOf(steps: { text: string; status?: unknown }[]): ChecklistItem[] {
  return steps.flatMap(({ text, status: word }) => {
    const status = STATUSES.get(word) ?? 'pending';
    return status === 'dropped' ? [] : [{ text, status }];
  });
}

/** Reads a CLI's list of steps, each of which has a `status`, and its words in `field`. */
export function checklistSchema(field: string): z.ZodType<ChecklistItem[]> {
  return z
    .array(z.record(z.string(), z.unknown()).transform((step) => ({ text: step[field], status: step.status })))
    .pipe(z.array(z.object({ text: z.string(), status: z.unknown() })))
    .transform(checklistOf);
}
