import { resolve } from 'node:path';
import { z } from 'zod';
import { singleQuoted } from '../../../base/invocation.ts';
import { deletedFileDiff, diffOf } from '../../permissions/edit-diff.ts';
import {
  commandRequest,
  editRequest,
  type FileEdit,
  fieldLines,
  shortPath,
  type ToolFields,
  type ToolRequest,
  toolRequest,
  withReason,
} from '../../permissions/requests.ts';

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
      z.looseObject({
        type: z.string(),
        path: z.string().optional(),
        oldText: z.string().nullish(),
        newText: z.string().optional(),
        content: z.looseObject({ text: z.string().optional() }).optional(),
      }),
    )
    .nullish(),
});

export type AcpToolCall = z.infer<typeof acpToolCall>;
type Part = NonNullable<AcpToolCall['content']>[number];

/** A tool call with its content grouped by type. Agents differ in which field says what the call will do. */
interface GroupedCall {
  kind: string;
  title: string;
  input: unknown;
  paths: string[];
  diffs: (Part & { path: string })[];
  notes: string[];
  otherParts: Part[];
}

const optionalText = z.string().nullish();
const shellInput = z.looseObject({
  command: z.union([z.string(), z.array(z.string()).min(1)]),
  cwd: optionalText,
  workdir: optionalText,
  directory: optionalText,
  description: optionalText,
  summary: optionalText,
});
const fields = z.record(z.string(), z.unknown());
const strings = z.array(z.string());

const PLAIN_WORD = /^[\w./:@%+,-][\w./:@%+,=-]*$/;
/** Allows only one closing bracket, so that a folder's name cannot pass for the start of the reason. */
const GEMINI_NOTE = /^(?:\[in ([^\]]+)\](?=[^\]]*$)|\[current working directory .+?\])(?: \((.*)\))?$|^(?!\[in )/s;
const BACKGROUND = ' [background]';
const PATH_FIELD = /path$|^file(?:_?name)?$|^(?:source|destination|dest|target|from|to)$/i;
const TEXT_FIELD = /^(?:content|file_text|(?:old|new)_?(?:str|string|text)|diff|patch)$/i;
/** Fields that say where in a file a diff applies. Some agents' diffs have only the text that is replaced. */
const EDIT_OPTION_FIELD = /^(?:replace_?all|change_all|description|instruction)$/i;

/** Applies an update to a tool call. Nulls are skipped and inputs merged, as an agent may repeat only some fields. */
export function mergeToolCall(earlier: AcpToolCall | undefined, update: AcpToolCall): AcpToolCall {
  const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined));
  const [before, after] = [earlier, update].map((call) => fields.safeParse(call?.rawInput).data);
  return {
    ...earlier,
    ...given,
    toolCallId: update.toolCallId,
    ...(before && after && { rawInput: { ...before, ...after } }),
  };
}

export function acpRequest(toolCall: AcpToolCall, cwd: string): ToolRequest {
  const call = groupContent(toolCall);
  const isEdit = ['edit', 'delete', 'move'].includes(call.kind);
  const known = call.kind === 'execute' ? asCommand(call, cwd) : isEdit ? asEdit(call, cwd) : undefined;
  return known ?? asTool(call);
}

function groupContent({ kind, title, rawInput, locations, content }: AcpToolCall): GroupedCall {
  const parts = content ?? [];
  const isDiff = (part: Part): part is Part & { path: string } => part.type === 'diff' && Boolean(part.path);
  const isNote = (part: Part): boolean => part.type === 'content' && part.content?.text !== undefined;
  return {
    kind: kind ?? 'other',
    title: title ?? kind ?? 'A tool',
    input: rawInput ?? undefined,
    paths: (locations ?? []).map(({ path }) => path),
    diffs: parts.filter(isDiff),
    notes: parts.filter(isNote).map((part) => part.content?.text ?? ''),
    // A terminal is only where the output will go.
    otherParts: parts.filter((part) => !isDiff(part) && !isNote(part) && part.type !== 'terminal'),
  };
}

function asCommand(call: GroupedCall, workspace: string): ToolRequest | undefined {
  const { title, input, paths, diffs, notes, otherParts } = call;
  const extraFields = (line: string, folder?: string | null): ToolFields => ({
    'other content': [...diffs, ...otherParts],
    locations: paths.filter((path) => !isNamed(workspace, path, line, folder)),
  });
  if (input === undefined) {
    // Gemini sends no input: the title is the command, and a note names any other folder and ends with the reason.
    const [first = '', ...more] = notes;
    const background = first.endsWith(BACKGROUND);
    const note = background ? first.slice(0, -BACKGROUND.length) : first;
    const [read, folder, reason] = GEMINI_NOTE.exec(note) ?? [];
    const others = { background, notes: read || note === '' ? more : notes, ...extraFields(title, folder) };
    return withReason(commandRequest(workspace, title, folder, others), reason);
  }
  const { data } = shellInput.safeParse(input);
  if (!data) return undefined;
  const { command, args, commands, cwd, workdir, directory, description, summary, ...rest } = data;
  // Whether other arguments are quoted for a shell is up to the agent, so they are shown apart.
  const plainArgs = strings.refine((all) => all.every((word) => PLAIN_WORD.test(word))).safeParse(args).data;
  const line = [typeof command === 'string' ? command : command.map(quoted).join(' '), ...(plainArgs ?? [])].join(' ');
  const [folder, ...otherFolders] = new Set([cwd, workdir, directory].filter(Boolean));
  const others = {
    ...rest,
    // Droid's own rating.
    riskLevel: undefined,
    riskLevelReason: undefined,
    args: plainArgs ? undefined : args,
    // Copilot lists the parts of the line.
    commands: strings.safeParse(commands).data?.every((part) => line.includes(part)) ? undefined : commands,
    ...(otherFolders.length > 0 && { cwd, workdir, directory }),
  };
  // A title of one word is the tool's name.
  const reasons = [description, summary, title.includes(' ') ? title : '', ...notes].filter(
    (text) => text && !repeats(text, line),
  );
  const request = commandRequest(workspace, line, folder, { ...extraFields(line, folder), ...others });
  return withReason(request, [...new Set(reasons)].join(' · '));
}

function isNamed(workspace: string, path: string, line: string, folder?: string | null): boolean {
  return resolve(workspace, path) === resolve(workspace, folder ?? '') || line.includes(shortPath(workspace, path));
}

/** As in "$ ls" and "`ls` (low)". */
function repeats(text: string, line: string): boolean {
  return text.includes(line) && text.replace(line, '').length < 16;
}

function quoted(word: string): string {
  return PLAIN_WORD.test(word) && !word.includes('=') ? word : singleQuoted(word);
}

function asEdit(
  { kind, title, input, paths, diffs, notes, otherParts }: GroupedCall,
  cwd: string,
): ToolRequest | undefined {
  const entries = Object.entries(fields.safeParse(input ?? {}).data ?? { input });
  // Droid names the file only in the input, and Copilot gives the diff there.
  const named = entries.flatMap(([name, value]) => (PATH_FIELD.test(name) && typeof value === 'string' ? [value] : []));
  const changes = diffs.map(
    ({ path, oldText, newText = '' }): FileEdit => ({
      path,
      diff: kind === 'delete' && newText === '' ? deletedFileDiff(oldText ?? '') : diffOf(oldText ?? '', newText),
    }),
  );
  const known = new Set(diffs.map(({ path }) => resolve(cwd, path)));
  for (const path of [...paths, ...named]) {
    // Where `..` leads depends on links, so such a path counts as a file of its own.
    if (known.has(resolve(cwd, path)) && !path.split('/').includes('..')) continue;
    known.add(resolve(cwd, path));
    changes.push({ path, diff: kind === 'edit' ? '' : `@@ ${kind}d @@` });
  }
  if (changes.length === 0) return undefined;

  const lines = new Set(
    diffs.flatMap(({ oldText, newText }) => `${oldText}\n${newText}`.split('\n').map((line) => line.trim())),
  );
  const isShown = ([name, value]: [string, unknown]): boolean => {
    if (typeof value !== 'string') return value === false && EDIT_OPTION_FIELD.test(name);
    if (PATH_FIELD.test(name)) return changes.length === 1;
    if (!TEXT_FIELD.test(name) || diffs.length === 0) return false;
    if (diffs.some(({ oldText, newText }) => oldText?.includes(value) || newText?.includes(value))) return true;
    const changed = value.match(/^[+-](?!\+\+ |-- ).*/gm);
    return changed?.every((line) => lines.has(line.slice(1).trim())) ?? false;
  };
  const unshown = entries.filter((entry) => !isShown(entry));
  const isExpected = ([name]: [string, unknown]): boolean =>
    [PATH_FIELD, TEXT_FIELD, EDIT_OPTION_FIELD].some((pattern) => pattern.test(name));
  const unknown = Object.fromEntries(unshown.filter((entry) => !isExpected(entry)));
  const request = editRequest(cwd, changes, { 'other content': otherParts, ...unknown });

  const isDiff = (entry: [string, unknown]): entry is [string, string] =>
    entry[0] === 'diff' && typeof entry[1] === 'string';
  const detail = [
    // With no diff, or for a move, only the title may say what happens.
    ...(diffs.length === 0 || kind === 'move' ? fieldLines({ title }) : []),
    ...fieldLines({ notes }),
    ...fieldLines(Object.fromEntries(unshown.filter((entry) => isExpected(entry) && !isDiff(entry)))),
    request.detail,
    ...unshown.filter(isDiff).map(([, diff]) => diff.replace(/^\n+|(?<!\n)\n+$/g, '')),
  ];
  return { ...request, detail: detail.join('\n') };
}

function asTool({ kind, title, input, paths, diffs, notes, otherParts }: GroupedCall): ToolRequest {
  const request = toolRequest(title, input ?? (notes.length > 0 ? notes : undefined));
  const others = fieldLines({
    kind: ['delete', 'move', 'execute'].includes(kind) ? kind : undefined,
    notes: input === undefined ? undefined : notes,
    locations: paths.filter((path) => !request.detail.includes(JSON.stringify(path))),
    'other content': [...diffs, ...otherParts],
  });
  return { ...request, detail: [request.detail, ...others].join('\n') };
}
