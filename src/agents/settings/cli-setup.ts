import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import withoutComments from 'strip-json-comments';
import type { z } from 'zod';
import { contains } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import type { MountTable } from '../../process/sandbox/mount-table.ts';
import type { NetworkRules } from '../../process/sandbox/sandbox.ts';
import type { Access } from '../../router/model/agent.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import type { AgentConfig } from '../agent.ts';
import { refusal } from '../failures.ts';
import type { SeatFile } from '../launch/cli-folder.ts';
import type { Confinement } from '../launch/confinement.ts';
import type { OutputFolder } from '../permissions/output-files.ts';
import type { TrustedCopy } from '../trust/trusted-copy.ts';

/** What a CLI's settings are worked out from, before each start. */
export interface CliSetupContext {
  agent: AgentConfig;
  access: Access;
  confinement: Confinement;
  cwd: string;
  outputFolder?: OutputFolder;
  /** The CLI puts its requests to a person at its own screen, where Roomful can refuse none. */
  inTerminal?: boolean;
  /** The folders whose deny rules count: the room's, the top of its checkout, and both in the user's own checkout. */
  projects: { folder: string; inRoom: string }[];
  /** Where to load the repository's set-up from. Absent unless the workspace has `trust` and a commit. */
  trusted?: TrustedCopy;
  /** At `full`, the parts of the set-up in the room's folder that an agent with less access may have written. */
  changedSetup?: string[];
  env: Record<string, string>;
  /** The user's own folder for the CLI, and the folder with the login, if the CLI may use one. */
  userFolder: string;
  login?: string;
  /** Holds the seat's own folders for the CLI, each at its `path`. */
  seatHome: string;
  /** Writes a file that the CLI can read, and gives its path. */
  write: (name: string, text: string) => string;
  /** What a sandbox would show and let through, for a CLI that confines itself. */
  limits: () => { table: MountTable; network: NetworkRules };
}

export interface CliSetup {
  /** Written into the seat's folder for the CLI, in place of the user's entries of those names. */
  files?: Record<string, SeatFile>;
  /** The entries of that folder that the CLI reads again while it runs. The sandbox lets nothing change them. */
  readOnly?: string[];
  args?: string[];
  env?: Record<string, string>;
  /** The URLs of the model and the login. By default, the row's `hosts` and the URLs in the CLI's variables. */
  endpoints?: string[];
  /** Programs that the user's settings run, and other paths that the CLI must be able to read. */
  programs?: string[];
  /** Paths that the CLI's rules forbid it to read, where only the sandbox can enforce that. */
  hidden?: string[];
  /** The CLI has rules against reading some files, which a plain `grep` would get round. */
  hidesFiles?: boolean;
  /** Whether these settings have ceased to be safe, so that the next turn needs a new process. */
  isOutdated?: () => boolean;
  /** The file in which the CLI will log its calls to the model. */
  usageLog?: string;
  /** What is loaded from `trusted`, and what is left out. Absent for a CLI that can load none of it. */
  repository?: SetupItem[];
  /** The MCP servers from `trusted` that the driver hands to the CLI. */
  servers?: Record<string, object>;
}

/** Reads a CLI's settings file, if it exists. An invalid file refuses the turn, since its deny rules would be lost. */
export function readSettings<Value>(
  path: string,
  schema: z.ZodType<Value>,
  parse: (text: string) => unknown = parseJsonc,
  within?: string,
): Value | undefined {
  const text = readRegularFile(path, { within });
  try {
    return text?.trim() ? schema.parse(parse(text)) : undefined;
  } catch {
    // The parser's own message quotes the file, which may be a link to a secret.
    const message = `${path} cannot be read as the CLI's settings, so the rules in it would not hold.`;
    throw refusal(message, 'Mend that file on the host, or remove it.');
  }
}

export function parseJsonc(text: string): unknown {
  return JSON.parse(withoutComments(text, { trailingCommas: true }));
}

export function pickKeys(settings: object, isKept: (key: string) => boolean): object {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => isKept(key)));
}

export function filesIn(folder: string, ending: string): string[] {
  // Not `isFolder`, which takes a closed folder for a missing one: the deny rules in it would be lost.
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names.flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));
}

/** A CLI's deny rule has no exceptions, so a folder that holds something shown is denied entry by entry. */
export function pathsToDeny(path: string, shown: string[]): string[] {
  if (shown.includes(path)) return [];
  if (!shown.some((each) => contains(path, each))) return [path];
  const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  return entries.flatMap(({ name }) => pathsToDeny(join(path, name), shown));
}
