import { isUtf8 } from 'node:buffer';
import { lstatSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { contains, realPath } from '../../base/paths.ts';
import { readRecord } from '../git/room-record.ts';
import { roomPath } from '../room-path.ts';
import { type HostFolders, type OwnFiles, refuseOwnFile } from '../workspace/room-folder.ts';
import { looksSecret } from '../workspace/sensitive-files.ts';
import { withWorkspaceFile } from '../workspace/workspace-file.ts';

/** The part of a repository from which a room's instructions may come. All paths are real. */
export interface InstructionFolders {
  cwd: string;
  /** The top of what the sandbox shows of the repository. */
  top: string;
  /** Other workspaces below `top`, which the sandbox hides. */
  hidden: string[];
  own: OwnFiles;
}

export interface InstructionFile {
  /** As it was asked for, and where its links lead. */
  path: string;
  real: string;
  text: string;
  /** No CLI reads any other encoding properly. */
  isUtf8: boolean;
}

/** In characters, for all files together. It is about Codex's own limit. */
export const LONGEST_INSTRUCTIONS = 32_000;
/** Enough to see that a file is over the limit, in any encoding. */
const MAX_BYTES = 4 * LONGEST_INSTRUCTIONS + 8;

export function instructionFolders(room: string, cwd: string, config: HostFolders): InstructionFolders {
  const { repository, worktree, scope } = readRecord(config.home, room) ?? {};
  // A folder that only happens to lie in a repository, as in one of dotfiles, has a scope.
  const checkout = realPath(worktree ? roomPath(config.home, room, 'work') : (scope === '' && repository?.top) || cwd);
  const others = config.workspaces.map(({ path }) => realPath(path));
  return {
    cwd,
    top: contains(checkout, cwd) ? checkout : cwd,
    hidden: others.filter((path) => !contains(path, cwd) && !contains(cwd, path)),
    own: config,
  };
}

/**
 * Reads a file of instructions, if it exists. With `hidesFiles`, the CLI has rules against reading some files, which
 * Roomful cannot apply. A refusal is an error whose message completes a sentence that starts with the file's name.
 */
export function readInstructionFile(
  path: string,
  { top, hidden, own }: InstructionFolders,
  hidesFiles = false,
): Promise<InstructionFile | undefined> {
  return withWorkspaceFile(top, path, async ({ handle, real }) => {
    refuseOwnFile(real, top, own);
    if (hidden.some((folder) => contains(folder, real))) throw new Error('is outside the workspace.');
    if ([path, real].some((each) => looksSecret(relative(top, each)))) throw new Error('may hold secrets.');
    if (!MARKDOWN.test(basename(real))) throw new Error('is not Markdown.');
    if (hidesFiles && !USUAL_NAMES.test(basename(real))) throw new Error('may fall under your deny rules.');
    const bytes = await buffer(handle.createReadStream({ end: MAX_BYTES, autoClose: false }));
    const text = new TextDecoder(UTF_16[bytes.toString('hex', 0, 2)]).decode(bytes);
    if (text.includes('\0')) throw new Error('is not text.');
    const isCutUtf8 = bytes.length > MAX_BYTES && !bytes.includes(0);
    return { path, real, text: text.replace(/\r\n?/g, '\n').trim(), isUtf8: isCutUtf8 || isUtf8(bytes) };
  });
}

export function isThere(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // The name is too long for a path, or lies below a file.
    return false;
  }
}

const MARKDOWN = /\.(?:md|mdx|mdc|markdown)$|^README$/i;
const USUAL_NAMES = /^(?:AGENTS(?:\.override)?|CLAUDE|GEMINI|QWEN|copilot-instructions)\.md$/i;
/** By byte order mark. Windows PowerShell's `>` writes the first. */
const UTF_16: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };
