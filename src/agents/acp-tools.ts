import { z } from 'zod';
import type { PermissionRequest } from '../router/agent.ts';
import { commandRequest, diffOf, editRequest, toolRequest, withReason } from './permissions.ts';

/** A tool call, or an update to one: any field but the id may be missing. */
export const acpToolCall = z.object({
  toolCallId: z.string(),
  title: z.string().nullish(),
  kind: z.string().nullish(),
  status: z.string().nullish(),
  rawInput: z.unknown().optional(),
  locations: z.array(z.object({ path: z.string() })).nullish(),
  content: z
    .array(
      z.object({
        type: z.string(),
        path: z.string().optional(),
        oldText: z.string().nullish(),
        newText: z.string().optional(),
        content: z.object({ text: z.string().optional() }).optional(),
      }),
    )
    .nullish(),
});

export type AcpToolCall = z.infer<typeof acpToolCall>;

export function requestOf(call: AcpToolCall, cwd: string): PermissionRequest {
  const title = call.title ?? call.kind ?? 'A tool';
  const content = call.content ?? [];
  const notes = content.flatMap((part) => part.content?.text ?? []);
  if (call.kind === 'execute') {
    const input = shellInput.safeParse(call.rawInput).data;
    // Gemini sends no input: the title is the command, and a note names any other folder and ends with the reason.
    const [, folder, reason] = /^(?:\[in (.+?)\]|\[.+?\])? ?(?:\((.+)\))?/s.exec(notes[0] ?? '') ?? [];
    if (!call.rawInput) return withReason(commandRequest(cwd, title, folder), reason);
    if (input)
      return withReason(
        commandRequest(cwd, input.command, input.cwd ?? input.workdir ?? input.directory),
        input.description,
      );
  }
  if (call.kind === 'edit' || call.kind === 'delete' || call.kind === 'move') {
    const diffs = content.flatMap(({ type, path, oldText, newText }) =>
      type === 'diff' && path ? [{ path, diff: diffOf(oldText ?? '', newText ?? '') }] : [],
    );
    // Droid names the file only in the input, and Copilot gives the diff there.
    const input = editInput.safeParse(call.rawInput).data;
    const others = (call.locations ?? (input?.file_path ? [{ path: input.file_path }] : []))
      .filter(({ path }) => !diffs.some((diff) => diff.path === path))
      .map(({ path }) => ({ path, diff: input?.diff?.trim() ?? toolRequest(title, call.rawInput).detail }));
    if (diffs.length + others.length > 0) return editRequest(cwd, [...diffs, ...others]);
  }
  return toolRequest(title, call.rawInput ?? (notes.length > 0 ? notes : undefined));
}

const editInput = z.object({ file_path: z.string().optional(), diff: z.string().optional() });
const folder = z.string().nullish();
const shellInput = z.object({
  command: z.string(),
  cwd: folder,
  workdir: folder,
  directory: folder,
  description: folder,
});
