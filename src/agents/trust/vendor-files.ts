import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import withoutComments from 'strip-json-comments';
import { z } from 'zod';
import { isExistingFile, isFolder } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { parseYaml } from '../../base/yaml-limits.ts';
import type { SetupItem, SetupKind } from '../../router/model/repository-setup.ts';
import { trustedArgv, trustedCommand } from './commands.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS, whyNoPrograms } from './trusted-copy.ts';

// What Codex's and Gemini's files have in common.

/** A trusted copy that is being read, and the report so far. */
export interface SetupReader extends TrustContext {
  items: SetupItem[];
}

type Report = Pick<SetupReader, 'items'> & Partial<Pick<SetupReader, 'trusted'>>;

export const TURNED_OFF = "the repository's settings turn it off";
export const BETWEEN_TURNS = 'its event is not part of a turn';

/** Reads a file of the copy. One that is not valid is reported, and the rest still loads. */
export function readSetupFile<Value>(
  reader: Report,
  kind: SetupKind,
  path: string,
  schema: z.ZodType<Value>,
  parse: (text: string) => unknown = (text) => JSON.parse(withoutComments(text, { trailingCommas: true })),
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

/** Splits Markdown into the fields at its top and the `body` after them. */
export function parseFrontMatter(text: string): object {
  const [, head = '', body] = /^---\r?\n(.*?)\r?\n---(?:\r?\n(.*))?$/s.exec(text) ?? [];
  try {
    return Object.assign({}, parseYaml(head), { body });
  } catch {
    // Both CLIs put up with a colon in a description that has no quotes.
    const lines = [...head.matchAll(/^(name|description):[ \t]*(.+?)\r?$/gm)];
    return { ...Object.fromEntries(lines.map(([, key, value]) => [key, value])), body };
  }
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

const hookGroups = z.array(z.looseObject({ hooks: z.array(z.looseObject({ type: z.string() })) }));

interface HookRules {
  /** Why a hook of this event is left out, if it is. */
  whyNot: (event: string, hook: Record<string, unknown>) => string | undefined;
  /** The fields of a hook that are passed on, beside its command. */
  hook: z.ZodType<object>;
  group: z.ZodType<object>;
}

/** The hooks that may run, by event, with their scripts taken from the copy. */
export function readHooks(reader: SetupReader, tables: object[], rules: HookRules): Record<string, object[]> {
  const kept = new Map<string, object[]>();
  for (const [event, value] of tables.flatMap((table) => Object.entries(table))) {
    const groups = hookGroups.safeParse(value).data;
    if (!groups) reader.items.push({ kind: 'hook', name: event, leftOut: INVALID });
    for (const group of groups ?? []) {
      const fields = rules.group.safeParse(group).data;
      const hooks = group.hooks.flatMap((hook) => {
        const result = fields ? checkHook(reader, event, hook, rules) : { leftOut: INVALID };
        const name = typeof group.matcher === 'string' && group.matcher ? `${event}(${group.matcher})` : event;
        reader.items.push({ kind: 'hook', name, ...('leftOut' in result && result) });
        return 'leftOut' in result ? [] : result.hook;
      });
      if (hooks.length > 0) kept.set(event, [...(kept.get(event) ?? []), { ...fields, hooks }]);
    }
  }
  return Object.fromEntries(kept);
}

function checkHook(
  reader: SetupReader,
  event: string,
  hook: { type: string; command?: unknown },
  rules: HookRules,
): { hook: object } | { leftOut: string } {
  const leftOut = rules.whyNot(event, hook);
  if (leftOut) return { leftOut };
  if (hook.type !== 'command') return { leftOut: 'it would call a tool or a model unasked' };
  const fields = rules.hook.safeParse(hook).data;
  if (!fields || typeof hook.command !== 'string') return { leftOut: INVALID };
  const result = trustedCommand(hook.command, reader);
  return 'leftOut' in result ? result : { hook: { ...fields, type: 'command', ...result } };
}

interface Server {
  command?: string;
  args?: string[];
  cwd?: string;
}

/**
 * The MCP servers that may start, with their scripts taken from the copy. `schema` has the fields that are passed on,
 * and any other is reported.
 */
export function readServers<Value extends Server>(
  reader: SetupReader,
  table: Record<string, Record<string, unknown>>,
  { schema, widening, isOff }: { schema: z.ZodType<Value>; widening: RegExp; isOff: (name: string) => boolean },
): [name: string, server: Value][] {
  return Object.entries(table).flatMap<[string, Value]>(([name, written]) => {
    const server = schema.safeParse(written).data;
    const leftOut = isOff(name) ? TURNED_OFF : undefined;
    const result = server && !leftOut ? checkServer(reader, server) : { leftOut: leftOut ?? INVALID };
    reader.items.push({ kind: 'MCP server', name, ...('leftOut' in result && result) });
    if ('leftOut' in result) return [];
    // `trust: false` and a mode of `prompt` ask for what happens anyway.
    const dropped = Object.keys(written).filter(
      (key) => !Object.hasOwn(result.server, key) && written[key] !== 'prompt' && written[key] !== false,
    );
    leaveOutSettings(
      reader,
      dropped.map((key) => `${name}.${key}`),
      widening,
    );
    return [[name, result.server]];
  });
}

function checkServer<Value extends Server>(
  reader: SetupReader,
  server: Value,
): { server: Value } | { leftOut: string } {
  const leftOut = reader.access === 'read-only' ? 'a read-only turn may call none of its tools' : whyNoPrograms(reader);
  if (leftOut) return { leftOut };
  if (server.command === undefined) return { server };
  const result = trustedArgv([server.command, ...(server.args ?? [])], reader, server.cwd);
  if ('leftOut' in result) return result;
  const [command, ...args] = result.argv;
  return { server: { ...server, command, args, cwd: resolve(reader.cwd, server.cwd ?? '.') } };
}
