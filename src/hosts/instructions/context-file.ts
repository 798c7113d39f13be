import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { StartingCli } from '../../agents/launch/launch.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { codeBlock } from '../../router/text/format.ts';

/**
 * The file in its own folder that a CLI puts into its system prompt, which compaction leaves alone. Of several, the CLI
 * reads the first that exists.
 */
const CONTEXT_FILES: Record<string, { paths: string[]; onlyInSandbox?: boolean }> = {
  gemini: { paths: ['.gemini/GEMINI.md'] },
  copilot: { paths: ['.copilot/copilot-instructions.md'] },
  pi: { paths: ['.pi/agent/AGENTS.override.md', '.pi/agent/AGENTS.md', '.pi/agent/CLAUDE.md'] },
  // Outside the sandbox, these would take the place of the user's ~/.claude/CLAUDE.md.
  opencode: { paths: ['.config/opencode/AGENTS.md'], onlyInSandbox: true },
  omp: { paths: ['.omp/agent/AGENTS.md'], onlyInSandbox: true },
};

/** In a turn, these two are given the same over their protocols. */
export const TERMINAL_CONTEXT_FILES: typeof CONTEXT_FILES = {
  ...CONTEXT_FILES,
  claude: { paths: ['.claude/CLAUDE.md'] },
  codex: { paths: ['.codex/AGENTS.override.md', '.codex/AGENTS.md'] },
};

/**
 * Puts texts before the user's own in the seat's context file, which has just been rebuilt, if the CLI has one. Returns a
 * function that undoes an agent's changes to it, since some CLIs read it again while they run.
 */
export function writeContextFile(
  type: string,
  { home, sandboxed }: StartingCli,
  texts: string[],
  files = CONTEXT_FILES,
): (() => void) | undefined {
  const { paths = [], onlyInSandbox } = (Object.hasOwn(files, type) && files[type]) || {};
  const inSeat = paths.map((path) => join(home, path));
  const file = inSeat.find((path) => existsSync(path)) ?? inSeat.at(-1);
  if (!file || !existsSync(dirname(file)) || (onlyInSandbox && !sandboxed)) return undefined;
  if (texts.length === 0) return () => {};
  // Outside code, the CLI would read the file that `@path` in a person's name points to, and its login is next to this one.
  const text = `${OPENING}\n\n${codeBlock(texts.join('\n\n'), 'text')}\n\n${readRegularFile(file) ?? ''}`;
  const write = (): void => {
    // It may be a link to the user's file.
    rmSync(file, { force: true, recursive: true });
    writeFileSync(file, text, { mode: 0o600, flag: 'wx' });
  };
  write();
  return write;
}

const OPENING =
  'You work in Roomful, a chat room. The block below holds its standing rules, as they were when you were started. Where a prompt from Roomful words one of them otherwise, the prompt is newer.';
