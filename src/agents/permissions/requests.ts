import { relative, resolve, sep } from 'node:path';
import type { PermissionRequest } from '../../router/model/agent.ts';
import { isOrdinaryFile } from './ordinary-files.ts';

/** The fields of a tool's input that have no matching field in a request. */
export type ToolFields = Record<string, unknown>;

/** A request as a driver makes it. Only the policy sees `files`. */
export interface ToolRequest extends PermissionRequest {
  /** The paths of all that the call reads or changes, if it does nothing else. */
  files?: string[];
}

export interface FileEdit {
  path: string;
  diff: string;
}

/** Adds the agent's own words, as one line. */
export function withReason(request: ToolRequest, reason: unknown): ToolRequest {
  const line = typeof reason === 'string' ? reason.replace(/\s+/g, ' ').trim() : '';
  return line ? { ...request, reason: line } : request;
}

/**
 * A request to run a command. Its folder and other fields change what it does, so they are part of what is approved.
 * They stand above the command as comments, and no rule allows a line with a comment.
 */
export function commandRequest(
  workspace: string,
  command: string,
  folder?: string | null,
  others: ToolFields = {},
): PermissionRequest {
  const elsewhere = folder && resolve(workspace, folder) !== workspace;
  const lines = [
    ...(elsewhere ? [`# in ${quotedIfOdd(folder)}`] : []),
    ...fieldLines(others),
    // A command's own comment must not pass for one of these.
    ...(/^# (?:in\b|with\b|the command:)/.test(command) ? ['# the command:'] : []),
  ];
  return { kind: 'command', action: 'run a command', detail: [...lines, command].join('\n') };
}

/** A request to edit files. Nobody knows what `others` do, so with any of them the edit is never `inside`. */
export function editRequest(workspace: string, changes: FileEdit[], others: ToolFields = {}): ToolRequest {
  const [name = '', ...more] = new Set(changes.map(({ path }) => shortPath(workspace, path)));
  const fields = fieldLines(others);
  // An empty line of context is a space, which would be spelt out.
  const files = changes.map(({ path, diff }) =>
    `--- ${pathInLine(workspace, path)}\n${diff}`.replace(/\n$/, '').replace(/(?<=\n) (?=\n|$)/g, ''),
  );
  return {
    kind: 'edit',
    action: `edit ${more.length > 0 ? `${more.length + 1} files` : isPlainName(name) ? name : 'a file'}`,
    detail: [...fields, ...files].join('\n'),
    inside: fields.length === 0 && changes.length > 0 && changes.every(({ path }) => isOrdinaryFile(workspace, path)),
    ...(fields.length === 0 && { files: changes.map(({ path }) => path) }),
  };
}

export function toolRequest(name: string, input: unknown): PermissionRequest {
  const detail = input === undefined ? name : `${name} ${JSON.stringify(input, undefined, 2)}`;
  return { kind: 'other', action: 'use a tool', detail };
}

/** A call to a tool of an MCP server, with all of its input. */
export function mcpRequest(server: string, tool: string, input: unknown): PermissionRequest {
  const isPlain = isPlainName(server) && isPlainName(tool);
  const name = [server, tool].map((each) => (isPlainName(each) ? each : JSON.stringify(each))).join(' ');
  const action = isPlain ? `use ${tool} of the MCP server ${server}` : 'use a tool of an MCP server';
  return { ...toolRequest(name, input), action };
}

/** Whether a name can stand in the bot's own sentence, where one with spaces could pass for its words. */
export function isPlainName(name: string): boolean {
  return PLAIN_NAME.test(name);
}

export function pathInLine(workspace: string, path: string): string {
  return quotedIfOdd(shortPath(workspace, path));
}

export function shortPath(workspace: string, path: string): string {
  const short = relative(workspace, resolve(workspace, path));
  return short.split(sep)[0] === '..' || path.split(sep).includes('..') ? path : short;
}

const PLAIN_NAME = /^[\p{L}\p{N}_./@+~()[\]-]{1,200}$/u;
/** How long a CLI waits changes nothing of what runs. */
const TIMEOUT_FIELD = /^(?:timeout(?:_?ms)?|initial_wait)$/i;
const OFF_BY_DEFAULT = /^(?:(?:run_in_|is_)?background|dangerouslyDisableSandbox|fireAndForget|detach|async|pty)$/;

/** One line for each field that says something. */
export function fieldLines(fields: ToolFields): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const json = JSON.stringify(value ?? null);
    const isIdle = value === false ? OFF_BY_DEFAULT.test(name) : typeof value === 'number' && TIMEOUT_FIELD.test(name);
    if (isIdle || ['null', '""', '[]', '{}'].includes(json)) return [];
    return [`# with ${/^\w+$/.test(name) ? name : JSON.stringify(name)}: ${json}`];
  });
}

/** A newline in a name would start a line that seems to be about something else. */
function quotedIfOdd(name: string): string {
  return /[\n"]/.test(name) ? JSON.stringify(name) : name;
}
