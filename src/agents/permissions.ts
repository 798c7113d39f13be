import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Access, PermissionRequest, Protection } from '../router/agent.ts';
import { isAllowed } from './command-rules.ts';

/** `byRule` is a command of `allow_commands`, which may change files. */
export type Verdict = { allow: true; byRule?: boolean } | { allow: false; reason: string };

/** What settles a turn's requests with no person. */
export interface Policy {
  access: Access;
  protection: Protection;
  /** The workspace's `allow_commands`. */
  allowCommands: readonly string[];
  /** Whether a command may run unasked if it only reads. */
  mayRead: (command: string) => boolean;
}

/** What the level and the workspace's rules say about a request. With no verdict, a person decides. */
export async function ruleOn(
  policy: Policy,
  { kind, detail, inside }: PermissionRequest,
): Promise<Verdict | undefined> {
  const { access, protection, allowCommands, mayRead } = policy;
  if (kind === 'host') return undefined;
  if (access === 'read-only') return { allow: false, reason: 'This turn is read-only.' };
  // A CLI that confines itself asks only for what its own sandbox does not cover.
  if (access === 'full' || (access === 'auto' && protection !== 'cli')) return { allow: true };
  if (kind === 'edit') return access !== 'ask' && inside ? { allow: true } : undefined;
  if (kind !== 'command') return undefined;
  const reading = protection === 'sandbox' && mayRead(detail);
  if (reading && (await isAllowed(detail, [], { reading }))) return { allow: true };
  const byRule = allowCommands.length > 0 && (await isAllowed(detail, allowCommands, { reading }));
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

/** The same command does something else in another folder, so the folder is part of what is approved. */
export function commandRequest(workspace: string, command: string, folder?: string | null): PermissionRequest {
  const elsewhere = folder && resolve(workspace, folder) !== workspace;
  return { kind: 'command', action: 'run a command', detail: elsewhere ? `# in ${folder}\n${command}` : command };
}

export function editRequest(workspace: string, changes: { path: string; diff: string }[]): PermissionRequest {
  const names = [...new Set(changes.map(({ path }) => shortPath(workspace, path)))];
  return {
    kind: 'edit',
    action: `edit ${names.length === 1 ? names[0] : `${names.length} files`}`,
    detail: changes.map(({ path, diff }) => `--- ${shortPath(workspace, path)}\n${diff}`.trimEnd()).join('\n'),
    inside: changes.length > 0 && changes.every(({ path }) => isOrdinaryFile(workspace, path)),
  };
}

export function toolRequest(name: string, input: unknown): PermissionRequest {
  const detail = input === undefined ? name : `${name} ${JSON.stringify(input, undefined, 2)}`;
  return { kind: 'other', action: 'use a tool', detail };
}

/** Everything from the first line that differs to the last, with a few lines around it. */
export function diffOf(before: string, after: string): string {
  const [old, next] = [linesOf(before), linesOf(after)];
  const shared = Math.min(old.length, next.length);
  let head = 0;
  while (head < shared && old[head] === next[head]) head++;
  let tail = 0;
  while (head + tail < shared && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  return [
    ...old.slice(Math.max(0, head - CONTEXT_LINES), head).map((line) => ` ${line}`),
    ...old.slice(head, old.length - tail).map((line) => `-${line}`),
    ...next.slice(head, next.length - tail).map((line) => `+${line}`),
    ...old.slice(old.length - tail, old.length - tail + CONTEXT_LINES).map((line) => ` ${line}`),
  ].join('\n');
}

export function shortPath(workspace: string, path: string): string {
  const short = relative(workspace, resolve(workspace, path));
  return short.split(sep)[0] === '..' || path.split(sep).includes('..') ? path : short;
}

const CONTEXT_LINES = 3;
/** Writing these makes git or a CLI run commands later, so they never count as an ordinary edit. */
const TOOL_SETTINGS =
  /^\.(git|claude|claude\.json|mcp\.json|codex|gemini|agents|qwen|qoder|opencode|factory|omp|pi|cursor|amp|aider\.conf\.yml)$|^(opencode\.jsonc?|bunfig\.toml)$/i;
const COPILOT_HOOKS = /(^|\/)\.github\/hooks(\/|$)/i;

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** Whether a path, with its links followed, is in the workspace and not among the settings of git or a CLI. */
export function isOrdinaryFile(workspace: string, path: string): boolean {
  // Where `..` or `~` leads depends on who reads the path.
  if (path.split(sep).includes('..') || path.startsWith('~')) return false;
  try {
    const within = relative(realpathSync(workspace), followLinks(resolve(workspace, path)));
    if (COPILOT_HOOKS.test(within)) return false;
    return !isAbsolute(within) && within.split(sep).every((part) => part !== '..' && !TOOL_SETTINGS.test(part));
  } catch {
    return false;
  }
}

/** The file need not exist yet. A link that leads nowhere throws. */
function followLinks(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(followLinks(dirname(path)), basename(path));
}
