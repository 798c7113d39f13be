import { resolve } from 'node:path';
import { z } from 'zod';
import { contains, realPath } from '../../../base/paths.ts';
import { hostRequest } from '../../../router/questions/permissions.ts';
import { replacementDiff, wholeFileDiff } from '../../permissions/edit-diff.ts';
import {
  commandRequest,
  editRequest,
  mcpRequest,
  shortPath,
  type ToolRequest,
  toolRequest,
  withReason,
} from '../../permissions/requests.ts';
import type { ControlRequest } from './messages.ts';

type Input = Record<string, unknown>;
type AboutCall = Pick<ControlRequest['request'], 'mcp_server' | 'decision_reason' | 'blocked_path'>;

const bash = z.looseObject({ command: z.string() });
const write = z.looseObject({ file_path: z.string(), content: z.string() });
const replacement = z.object({ old_string: z.string(), new_string: z.string(), replace_all: z.boolean().optional() });
const edit = replacement.extend({ file_path: z.string() }).loose();
const multiEdit = z.looseObject({ file_path: z.string(), edits: z.array(replacement.strict()) });
const notebookEdit = z.looseObject({ notebook_path: z.string() });

export function claudeToolTitle(name: string, input: Input, cwd: string): string {
  if (name === 'Bash') return textOf(input.command);
  const mcp = mcpToolOf(name);
  if (mcp) return mcp.join(' ');
  const path = textOf(input.file_path ?? input.notebook_path);
  const subject = path ? shortPath(cwd, path) : textOf(input.pattern ?? input.url ?? input.query ?? input.description);
  return `${name} ${subject}`;
}

/** A tool that is unknown, or whose input is not as expected, is shown with all of its input. */
export function claudeRequest(name: string, input: Input, cwd: string, about: AboutCall = {}): ToolRequest {
  const mcp = mcpToolOf(name, about.mcp_server?.name);
  const request = mcp ? mcpRequest(...mcp, input) : (knownRequest(name, input, cwd) ?? toolRequest(name, input));
  // The warning comes first, so that a long reason cannot push it out.
  return withReason(request, [warningOf(about, cwd), request.reason].filter(Boolean).join(' · '));
}

/** Why Claude Code itself would ask. It names a path for any command that writes, which is news only if it is elsewhere. */
function warningOf({ decision_reason: reason, blocked_path: path }: AboutCall, cwd: string): string {
  const isOutside = path && ![cwd, realPath(cwd)].some((folder) => contains(folder, resolve(cwd, path)));
  const warnings = [reason, isOutside && `It uses ${path}, outside the workspace`].filter(Boolean);
  return warnings.length > 0 ? `Claude Code warns: ${warnings.join('. ')}` : '';
}

/** The server and the tool in a name such as `mcp__tickets__create`, which has `_` for any odd character. */
function mcpToolOf(name: string, server?: string): [server: string, tool: string] | undefined {
  const prefix = `mcp__${server?.replace(/[^\w-]/g, '_')}__`;
  if (server && name.startsWith(prefix)) return [server, name.slice(prefix.length)];
  const [, named, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return named && tool ? [server ?? named, tool] : undefined;
}

function knownRequest(name: string, input: Input, cwd: string): ToolRequest | undefined {
  const read = <Shape>(schema: z.ZodType<Shape>, make: (fields: Shape) => ToolRequest): ToolRequest | undefined =>
    schema.transform(make).safeParse(input).data;
  switch (name) {
    case 'Bash':
      return read(bash, ({ command, description, ...rest }) =>
        withReason(commandRequest(cwd, command, undefined, rest), description),
      );
    case 'SandboxNetworkAccess':
      return hostRequest(textOf(input.host));
    case 'Write':
      return read(write, ({ file_path: path, content, ...rest }) =>
        editRequest(cwd, [{ path, diff: wholeFileDiff(content) }], rest),
      );
    case 'Edit':
      return read(edit, ({ file_path: path, old_string, new_string, replace_all, ...rest }) =>
        editRequest(cwd, [{ path, diff: diffFor({ old_string, new_string, replace_all }) }], rest),
      );
    case 'MultiEdit':
      return read(multiEdit, ({ file_path: path, edits, ...rest }) =>
        editRequest(cwd, [{ path, diff: edits.map(diffFor).join('\n') }], rest),
      );
    case 'NotebookEdit':
      return read(notebookEdit, ({ notebook_path: path }) =>
        editRequest(cwd, [{ path, diff: JSON.stringify(input, undefined, 2) }]),
      );
    case 'Read':
      return { ...toolRequest(name, input), files: [textOf(input.file_path)] };
    default:
      return undefined;
  }
}

function diffFor({ old_string, new_string, replace_all = false }: z.infer<typeof replacement>): string {
  return replacementDiff(old_string, new_string, replace_all);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
