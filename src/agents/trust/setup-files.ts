import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { isExistingFile, isFolder } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { parseYaml } from '../../base/yaml-limits.ts';
import type { SetupItem, SetupKind } from '../../router/model/repository-setup.ts';
import { parseJsonc } from '../settings/cli-setup.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS } from './trusted-copy.ts';

/** A trusted copy that is being read, and the report so far. */
export interface SetupReader extends TrustContext {
  items: SetupItem[];
}

type Report = Pick<SetupReader, 'items'> & Partial<Pick<SetupReader, 'trusted'>>;

export const TURNED_OFF = "the repository's settings turn it off";

/** Reads a file of the copy. One that is not valid is reported, and the rest still loads. */
export function readSetupFile<Value>(
  reader: Report,
  kind: SetupKind,
  path: string,
  schema: z.ZodType<Value>,
  parse: (text: string) => unknown = parseJsonc,
): Value | undefined {
  try {
    const text = readRegularFile(path);
    return text?.trim() ? schema.parse(parse(text)) : undefined;
  } catch {
    reader.items.push({ kind, name: relative(reader.trusted?.top ?? '/', path), leftOut: INVALID });
    return undefined;
  }
}

/** Reports settings that are not passed on. */
export function leaveOutSettings({ items }: SetupReader, names: string[], widening: RegExp): void {
  for (const name of names) {
    const leftOut = widening.test(name)
      ? WIDENS_ACCESS
      : "only the agent's config and the host's own settings may set it";
    items.push({ kind: 'setting', name, leftOut });
  }
}

/** The files below a folder whose names match, to a depth. Hidden entries are skipped, and links are followed once. */
export function filesBelow(folder: string, name: RegExp, depth: number, seen = new Set<string>()): string[] {
  if (!isFolder(folder) || seen.has(realpathSync(folder))) return [];
  seen.add(realpathSync(folder));
  const entries = readdirSync(folder).filter((entry) => !entry.startsWith('.') && entry !== 'node_modules');
  return entries.sort().flatMap((entry) => {
    const path = join(folder, entry);
    if (name.test(entry) && isExistingFile(path)) return [path];
    return depth > 0 ? filesBelow(path, name, depth - 1, seen) : [];
  });
}

/** Whether a folder of rules has one that allows something. Its rules that deny count with or without trust. */
export function mentionsAllow(folder: string, name: RegExp): boolean {
  return filesBelow(folder, name, 0).some((path) => /decision\s*=\s*["']allow/.test(readRegularFile(path) ?? ''));
}

/** Splits Markdown into the fields at its top, if it has any, and the text after them. */
export function splitFrontMatter(text: string): { fields?: Record<string, unknown>; body: string } {
  const [, head, body = text] = /^\ufeff?---[ \t]*\n(.*?)^---[ \t]*$\n?(.*)/ms.exec(text.replace(/\r\n?/g, '\n')) ?? [];
  if (!head) return { body };
  // The CLIs put up with what is not quite YAML, such as a colon in a description that has no quotes.
  const field = /^([\w-]+):[ \t]+(.+)$/gm;
  const quoted = (): string =>
    head.replace(field, (line, key: string, value: string) =>
      asFields(line) ? line : `${key}: ${JSON.stringify(value)}`,
    );
  const lines = Array.from(head.matchAll(field), ([, key = '', value]) => [key, value] as const);
  return { fields: asFields(head) ?? asFields(quoted()) ?? Object.fromEntries(lines), body };
}

function asFields(yaml: string): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).parse(parseYaml(yaml) ?? {});
  } catch {
    return undefined;
  }
}

export function parseFrontMatter(text: string): object {
  const { fields, body } = splitFrontMatter(text);
  return { ...fields, body };
}

export interface Skill {
  name: string;
  description: string;
  /** Its SKILL.md. */
  path: string;
}

const skillFile = z.object({ name: z.string().min(1).optional(), description: z.string().min(1) });

/** The skills in these folders. Of two with one name, the later counts. */
export function readSkills(reader: Report, roots: string[], depth: number): Skill[] {
  const files = roots.flatMap((root) => filesBelow(root, /^SKILL\.md$/, depth));
  const skills = files.flatMap((path) => {
    const file = readSetupFile(reader, 'skill', path, skillFile, parseFrontMatter);
    return file ? { name: file.name ?? basename(dirname(path)), description: file.description, path } : [];
  });
  return [...new Map(skills.map((skill) => [skill.name, skill])).values()];
}
