import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { resolveLinks } from '../../base/paths.ts';
import type { Access, PermissionRequest, Protection } from '../../router/model/agent.ts';
import { isCommandAllowed } from './allow-commands.ts';

/** `byRule` is a command of `allow_commands`, which may change files. */
export type PermissionDecision = { allow: true; byRule?: boolean } | { allow: false; reason: string };

/** The fields of a tool's input that a request has no place of its own for. */
export type ToolFields = Record<string, unknown>;

export interface FileEdit {
  path: string;
  diff: string;
}

/** What settles a turn's requests with no person. */
export interface PermissionPolicy {
  access: Access;
  protection: Protection;
  /** The workspace's `allow_commands`. */
  allowCommands: readonly string[];
  /** Whether a command may run unasked if it only reads. */
  mayRead: (command: string) => boolean;
}

/** What the level and the workspace's rules say about a request. With no verdict, a person decides. */
export async function decideByPolicy(
  policy: PermissionPolicy,
  { kind, detail, inside }: PermissionRequest,
): Promise<PermissionDecision | undefined> {
  const { access, protection, allowCommands, mayRead } = policy;
  if (kind === 'host') return undefined;
  if (access === 'read-only') return { allow: false, reason: 'This turn is read-only.' };
  // A CLI that confines itself asks only for what its own sandbox does not cover.
  if (access === 'full' || (access === 'auto' && protection !== 'cli')) return { allow: true };
  if (kind === 'edit') return access !== 'ask' && inside ? { allow: true } : undefined;
  if (kind !== 'command') return undefined;
  const reading = protection === 'sandbox' && mayRead(detail);
  if (reading && (await isCommandAllowed(detail, [], { reading }))) return { allow: true };
  const byRule = allowCommands.length > 0 && (await isCommandAllowed(detail, allowCommands, { reading }));
  return byRule ? { allow: true, byRule } : undefined;
}

/** Adds the agent's own words, as one line. */
export function withReason(request: PermissionRequest, reason: unknown): PermissionRequest {
  const line = typeof reason === 'string' ? reason.replace(/\s+/g, ' ').trim() : '';
  return line ? { ...request, reason: line } : request;
}

/** Whether every path is a file that people attached, links followed. */
export function areAttachments(folder: string | undefined, paths: string[]): boolean {
  return (
    folder !== undefined && paths.length > 0 && paths.every((path) => isAbsolute(path) && isOrdinaryFile(folder, path))
  );
}

/**
 * The same command does something else in another folder or with other fields, so those are part of what is approved.
 * They stand above it as comments, and no rule allows a line with a comment.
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

/** Nobody knows what `others` do, so with any of them the edit is no ordinary one. */
export function editRequest(workspace: string, changes: FileEdit[], others: ToolFields = {}): PermissionRequest {
  const [name = '', ...more] = new Set(changes.map(({ path }) => shortPath(workspace, path)));
  const fields = fieldLines(others);
  // An empty line of context is a space, which would be spelt out.
  const files = changes.map(({ path, diff }) =>
    `--- ${pathInLine(workspace, path)}\n${diff}`.replace(/\n$/, '').replace(/(?<=\n) (?=\n|$)/g, ''),
  );
  return {
    kind: 'edit',
    // The action is part of the bot's sentence, where a name with spaces could pass for its words.
    action: `edit ${more.length > 0 ? `${more.length + 1} files` : PLAIN_NAME.test(name) ? name : 'a file'}`,
    detail: [...fields, ...files].join('\n'),
    inside: fields.length === 0 && changes.length > 0 && changes.every(({ path }) => isOrdinaryFile(workspace, path)),
  };
}

export function toolRequest(name: string, input: unknown): PermissionRequest {
  const detail = input === undefined ? name : `${name} ${JSON.stringify(input, undefined, 2)}`;
  return { kind: 'other', action: 'use a tool', detail };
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
const WAITING = /^(?:timeout(?:_?ms)?|initial_wait)$/i;
const OFF_BY_DEFAULT = /^(?:(?:run_in_|is_)?background|dangerouslyDisableSandbox|fireAndForget|detach|async|pty)$/;
/** Writing these makes git or a CLI run commands later, so they never count as an ordinary edit. */
const TOOL_SETTINGS =
  /^\.(git|claude|claude\.json|mcp\.json|codex|gemini|agents|qwen|qoder|opencode|factory|omp|pi|cursor|amp|aider\.conf\.yml)$|^(opencode\.jsonc?|bunfig\.toml)$/i;
const COPILOT_HOOKS = /(^|\/)\.github\/hooks(\/|$)/i;

/** One line for each field that says something. */
export function fieldLines(fields: ToolFields): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const json = JSON.stringify(value ?? null);
    const isIdle = value === false ? OFF_BY_DEFAULT.test(name) : typeof value === 'number' && WAITING.test(name);
    if (isIdle || ['null', '""', '[]', '{}'].includes(json)) return [];
    return [`# with ${/^\w+$/.test(name) ? name : JSON.stringify(name)}: ${json}`];
  });
}

/** A newline in a name would start a line that seems to be about something else. */
function quotedIfOdd(name: string): string {
  return /[\n"]/.test(name) ? JSON.stringify(name) : name;
}

/** Whether a path, with its links followed, is in the workspace and not among the settings of git or a CLI. */
export function isOrdinaryFile(workspace: string, path: string): boolean {
  // Where `..` or `~` leads depends on who reads the path.
  if (path.split(sep).includes('..') || path.startsWith('~')) return false;
  try {
    const { real, links } = resolveLinks(resolve(workspace, path));
    // The file need not exist yet, but a link must lead somewhere. `lstatSync` throws in a folder that cannot be entered.
    if (!links.every(existsSync) || lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
    const within = relative(realpathSync(workspace), real);
    if (COPILOT_HOOKS.test(within)) return false;
    return !isAbsolute(within) && within.split(sep).every((part) => part !== '..' && !TOOL_SETTINGS.test(part));
  } catch {
    return false;
  }
}
