import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { resolveLinks } from '../../base/paths.ts';

/** Writing these makes git or a CLI run commands later, so they never count as an ordinary edit. */
const TOOL_SETTINGS =
  /^\.(git|claude|claude\.json|mcp\.json|codex|gemini|agents|qwen|qoder|opencode|factory|omp|pi|cursor|amp|aider\.conf\.yml)$|^(opencode\.jsonc?|bunfig\.toml)$/i;
/** A trusted repository's hooks and MCP servers start programs from these, unasked. */
const INSTALLED_PROGRAMS = /^(node_modules|\.venv|\.npmrc)$/i;
const COPILOT_HOOKS = /(^|\/)\.github\/hooks(\/|$)/i;

/** Whether a path, with its links followed, is in the workspace and not among the settings of git or a CLI. */
export function isOrdinaryFile(workspace: string, path: string): boolean {
  // Where `..` or `~` leads depends on who reads the path.
  if (path.split(sep).includes('..') || path.startsWith('~')) return false;
  try {
    const { real, links } = resolveLinks(resolve(workspace, path));
    // A link must lead somewhere, though the file need not exist. `lstatSync` throws in a folder that is closed.
    if (!links.every(existsSync) || lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
    const within = relative(realpathSync(workspace), real);
    if (COPILOT_HOOKS.test(within)) return false;
    const isSpecial = (part: string): boolean =>
      part === '..' || TOOL_SETTINGS.test(part) || INSTALLED_PROGRAMS.test(part);
    return !isAbsolute(within) && !within.split(sep).some(isSpecial);
  } catch {
    return false;
  }
}

/** Whether every path is a file that people attached, links followed. */
export function areAttachments(folder: string | undefined, paths: string[]): boolean {
  return (
    folder !== undefined && paths.length > 0 && paths.every((path) => isAbsolute(path) && isOrdinaryFile(folder, path))
  );
}
