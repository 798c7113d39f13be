import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { StartingCli } from '../../agents/launch/launch.ts';
import { readSettings } from '../../agents/settings/cli-setup.ts';
import { contains, foldersDown, realPath } from '../../base/paths.ts';
import type { InstructionFolders } from './instruction-file.ts';

/** Names of files in a folder. With `all` they add up, and otherwise the first that is there stands for the rest. */
export interface FileNames {
  names: readonly string[];
  all?: boolean;
}

/** How a CLI, as it is being started, treats a repository's instructions. */
export interface CliFiles {
  /** Its vendor's files, which win over those of the others. */
  own?: FileNames;
  /** What it loads by itself from one folder. */
  loads?: (folder: string) => (FileNames & { skipsEmpty?: boolean }) | undefined;
  /** It also loads what those files import with `@path`, from this folder down. */
  importsWithin?: string;
}

const AGENTS: FileNames = { names: ['AGENTS.override.md', 'AGENTS.md'] };
const CLAUDE: FileNames = { names: ['CLAUDE.md', '.claude/CLAUDE.md'], all: true };
const GEMINI: FileNames = { names: ['GEMINI.md'] };
const QWEN: FileNames = { names: ['QWEN.md'] };
const COPILOT: FileNames = { names: ['.github/copilot-instructions.md'] };

/** Where a folder has no file of the agent's own vendor, the first of these that it has is used. */
export const EVERY_VENDOR: readonly FileNames[] = [AGENTS, CLAUDE, GEMINI, QWEN, COPILOT];

/** A type with no row is taken to load nothing: better the instructions twice than not at all. */
export function cliFiles(type: string, cli: StartingCli, folders: InstructionFolders): CliFiles {
  return (Object.hasOwn(CLI_FILES, type) && CLI_FILES[type]?.(cli, folders)) || {};
}

/** What the real CLIs do. The tests of instructions in `test/clis/` hold them to it. */
const CLI_FILES: Record<string, (cli: StartingCli, folders: InstructionFolders) => CliFiles> = {
  claude({ args }, { top, cwd }) {
    const flag = args.lastIndexOf('--setting-sources');
    if (flag >= 0 && !args[flag + 1]?.includes('project'))
      return { own: CLAUDE, loads: (folder) => (folder === cwd ? CLAUDE : undefined), importsWithin: cwd };
    const hasOwn = foldersDown(top, cwd).some((folder) =>
      [...CLAUDE.names, 'CLAUDE.local.md'].some((name) => existsSync(join(folder, name))),
    );
    return { own: CLAUDE, loads: () => (hasOwn ? CLAUDE : { names: ['AGENTS.md'] }), importsWithin: cwd };
  },
  codex({ home }) {
    const more = readSettings(join(home, '.codex/config.toml'), codexConfig, parse)?.project_doc_fallback_filenames;
    return { own: AGENTS, loads: () => ({ names: [...AGENTS.names, ...(more ?? [])] }) };
  },
  gemini(cli, { top, cwd }) {
    const settings = readSettings(join(cli.home, '.gemini/settings.json'), geminiSettings);
    const own = { names: [...GEMINI.names, ...[settings?.context?.fileName ?? []].flat()], all: true };
    const trusts = geminiTrusts(cli, cwd, settings?.security?.folderTrust?.enabled ?? true);
    return { own, loads: () => (trusts ? own : undefined), importsWithin: top };
  },
  qwen({ args }, { top }) {
    const own = { names: [...QWEN.names, 'AGENTS.md'], all: true };
    return { own, loads: () => (args.includes('--safe-mode') ? undefined : own), importsWithin: top };
  },
  opencode({ env }, { top, cwd }) {
    const hasAgents = foldersDown(top, cwd).some((folder) => existsSync(join(folder, 'AGENTS.md')));
    const names = [hasAgents ? 'AGENTS.md' : 'CLAUDE.md'];
    return { loads: () => (env.OPENCODE_DISABLE_PROJECT_CONFIG ? undefined : { names }) };
  },
  copilot: (_, { top }) => ({
    loads: () => ({ names: ['AGENTS.md', 'CLAUDE.md', ...GEMINI.names, ...COPILOT.names], all: true }),
    importsWithin: top,
  }),
  omp: (_, { top, cwd }) => ({
    loads: (folder) => ({
      names: [...(folder === cwd ? ['.claude/CLAUDE.md'] : []), 'AGENTS.md', 'CLAUDE.md'],
      skipsEmpty: true,
    }),
    importsWithin: top,
  }),
  droid: () => ({ loads: () => ({ names: ['AGENTS.md', 'CLAUDE.md'], all: true }) }),
  pi: () => ({ loads: () => ({ names: [...AGENTS.names, 'CLAUDE.md'] }) }),
};

const names = z.array(z.string());
const codexConfig = z.object({ project_doc_fallback_filenames: names.optional() }).catch({});
const geminiSettings = z
  .object({
    context: z.object({ fileName: z.union([z.string(), names]).optional() }).optional(),
    security: z.object({ folderTrust: z.object({ enabled: z.boolean().optional() }).optional() }).optional(),
  })
  .catch({});
const trustedFolders = z.record(z.string(), z.string()).catch({});

/** Gemini's own rule: a variable or a flag, and else the longest path in its list that covers the folder. */
function geminiTrusts({ args, env, home }: StartingCli, cwd: string, usesList: boolean): boolean {
  if (args.includes('--skip-trust')) return true;
  if (env.GEMINI_CLI_TRUST_WORKSPACE) return env.GEMINI_CLI_TRUST_WORKSPACE === 'true';
  if (!usesList) return true;
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(home, '.gemini/trustedFolders.json');
  const [longest] = Object.entries(readSettings(file, trustedFolders) ?? {})
    .filter(([path, level]) => contains(realPath(level === 'TRUST_PARENT' ? dirname(path) : path), cwd))
    .sort(([one], [other]) => other.length - one.length);
  return longest !== undefined && longest[1] !== 'DO_NOT_TRUST';
}
