import { z } from 'zod';
import type { ChecklistItem } from '../../../router/model/agent.ts';
import { checklistOf, checklistSchema } from '../checklist.ts';

// The checklists of agents that send no `plan`.

const openCodeResult = z.object({ metadata: z.object({ todos: checklistSchema('content') }) });
const cursorUpdate = z.object({
  params: z.object({
    todos: z.array(z.object({ id: z.string(), content: z.string(), status: z.string() })),
    merge: z.boolean().catch(false),
  }),
});

/** The list in a tool's output, if that tool is OpenCode's `todowrite`. */
export function openCodeChecklist(rawOutput: unknown): ChecklistItem[] | undefined {
  return openCodeResult.safeParse(rawOutput).data?.metadata.todos;
}

/** Cursor's list, of which `cursor/update_todos` may hold only the steps that have changed. */
export class CursorChecklist {
  readonly #steps = new Map<string, { text: string; status: string }>();

  /** Returns the whole list, or nothing for a message that cannot be read. */
  update(message: object): ChecklistItem[] | undefined {
    const params = cursorUpdate.safeParse(message).data?.params;
    if (!params) return undefined;
    if (!params.merge) this.#steps.clear();
    for (const { id, content, status } of params.todos) this.#steps.set(id, { text: content, status });
    return checklistOf([...this.#steps.values()]);
  }
}
