import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse } from 'smol-toml';
import { foldersDown } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { parseJsonc } from '../settings/cli-setup.ts';
import { scriptsNamed } from './commands.ts';

/** What each CLI loads from a folder that it trusts. The rest of its folder is left out, as hooks keep logs there. */
const LOADED: Readonly<Record<string, string[]>> = {
  claude: [
    '.mcp.json',
    ...within('.claude', 'settings.json', 'settings.local.json', 'skills', 'commands', 'agents', 'hooks'),
  ],
  codex: ['.agents/skills', ...within('.codex', 'config.toml', 'hooks.json', 'skills', 'agents', 'rules', 'hooks')],
  gemini: [
    '.agents/skills',
    '.env',
    ...within('.gemini', 'settings.json', '.env', 'skills', 'commands', 'agents', 'policies', 'hooks'),
  ],
};

function within(folder: string, ...names: string[]): string[] {
  return names.map((name) => join(folder, name));
}

/** A digest of each part of a CLI's set-up from `top` down to `cwd`, and of each script that its settings name. */
export function fingerprints(type: string, top: string, cwd: string): Record<string, string> {
  const paths = foldersDown(top, cwd).flatMap((folder) => within(folder, ...(LOADED[type] ?? [])));
  const scripts = paths
    .flatMap(commandsIn)
    .flatMap(({ command, startsIn }) => scriptsNamed(command, top, cwd, startsIn));
  const digests = [...paths, ...scripts].map((path) => [relative(top, path), digestOf(path)] as const);
  return Object.fromEntries(digests.flatMap(([name, digest]) => (digest ? [[name, digest]] : [])));
}

interface NamedCommand {
  /** A shell line, or a program with its arguments. */
  command: string | string[];
  startsIn: string;
}

function commandsIn(path: string): NamedCommand[] {
  if (!/\.(?:json|toml)$/.test(path)) return [];
  const found: NamedCommand[] = [];
  try {
    const text = readRegularFile(path) ?? '';
    JSON.stringify(path.endsWith('.toml') ? parse(text) : parseJsonc(text), function (key, value: unknown) {
      const { args, cwd } = this as { args?: unknown; cwd?: unknown };
      if (typeof value === 'string' && /command$|helper$/i.test(key))
        found.push({
          command: Array.isArray(args) ? [value, ...args.map(String)] : value,
          startsIn: typeof cwd === 'string' ? cwd : '.',
        });
      return value;
    });
  } catch {
    // The CLI runs nothing from a file that it cannot parse.
  }
  return found;
}

/** Follows links, as the CLI does. An agent can make the tree endless, so the walk is bounded. */
function digestOf(top: string): string | undefined {
  const hash = createHash('sha256');
  const queue = [top];
  let files = 0;
  for (const path of queue) {
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        const names = readdirSync(path).filter((name) => !BY_PRODUCT.test(name));
        queue.push(...within(path, ...names.sort().slice(0, MAX_ENTRIES - queue.length)));
        continue;
      }
      const content = stats.size > MAX_READ ? [stats.size, stats.ctimeMs] : readRegularFile(path);
      hash.update(JSON.stringify([relative(top, path), content]));
      files++;
    } catch {
      // What is missing or closed is not loaded either.
    }
  }
  return files > 0 ? hash.digest('base64') : undefined;
}

const BY_PRODUCT = /^(?:node_modules|__pycache__|\.venv|\.DS_Store)$|\.(?:log|jsonl)$/;
const MAX_ENTRIES = 5000;
const MAX_READ = 200_000;
