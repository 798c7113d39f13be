import { dirname, join, relative } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { isExistingFile } from '../../base/paths.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import type { SeatFile } from '../launch/cli-folder.ts';
import { pickKeys } from '../settings/cli-setup.ts';
import { BETWEEN_TURNS, commandHook, readHooks } from './hooks.ts';
import { readServers } from './servers.ts';
import {
  filesBelow,
  leaveOutSettings,
  mentionsAllow,
  parseFrontMatter,
  readSetupFile,
  readSkills,
  type SetupReader,
  TURNED_OFF,
} from './setup-files.ts';
import { INVALID, type TrustContext } from './trusted-copy.ts';

export interface GeminiSetup {
  /** An extension, below Gemini's folder. Unlike a folder's own set-up, one loads where Gemini trusts nothing. */
  files: Record<string, SeatFile>;
  servers: Record<string, object>;
  subagents: string[];
  items: SetupItem[];
}

/** Reads a repository's set-up for Gemini. A subagent is offered only `readTools`. */
export function geminiSetup(context: TrustContext, readTools: string[]): GeminiSetup {
  const reader: SetupReader = { ...context, items: [] };
  const folder = join(context.trusted.folder, '.gemini');
  const read = readSetupFile(reader, 'setting', join(folder, 'settings.json'), settingsFile);
  const { mcpServers, mcp, hooks, hooksConfig, skills, ...others } = read ?? settingsFile.parse({});

  const skillFiles = skillsOf(reader, skills?.disabled ?? []);
  const subagents = subagentsOf(reader, join(folder, 'agents'), readTools);
  const loadedHooks = hooksOf(reader, hooks, hooksConfig);
  const isOff = (name: string): boolean => mcp?.allowed?.includes(name) === false || !!mcp?.excluded?.includes(name);
  const servers = readServers(reader, mcpServers, { schema: server, widening: WIDENING, isOff });
  leaveOutSettings(reader, otherSettings(others, folder), WIDENING);

  const files: [string, SeatFile][] = [
    ['gemini-extension.json', JSON.stringify({ name: EXTENSION, version: '1.0.0' })],
    ['hooks/hooks.json', JSON.stringify({ hooks: loadedHooks })],
    ...skillFiles,
    ...subagents.map(({ name, text }): [string, SeatFile] => [`agents/agent-${name}.md`, text]),
  ];
  return {
    files: Object.fromEntries(files.map(([path, file]) => [`extensions/${EXTENSION}/${path}`, file])),
    servers: Object.fromEntries(servers),
    subagents: subagents.map(({ name }) => name),
    items: reader.items,
  };
}

const EXTENSION = 'roomful-repository';

const words = z.array(z.string());
const texts = z.record(z.string(), z.string());
const table = z.record(z.string(), z.unknown());
const settingsFile = z.looseObject({
  mcpServers: z.record(z.string(), table).default({}),
  mcp: z.object({ allowed: words, excluded: words }).partial().optional(),
  hooks: table.default({}),
  hooksConfig: z.object({ enabled: z.boolean(), disabled: words }).partial().optional(),
  skills: z.object({ disabled: words }).partial().optional(),
});

const server = z
  .object({
    command: z.string(),
    args: words,
    cwd: z.string(),
    env: texts,
    url: z.string(),
    httpUrl: z.string(),
    type: z.enum(['stdio', 'sse', 'http']),
    headers: texts,
    timeout: z.number(),
    description: z.string(),
    includeTools: words,
    excludeTools: words,
  })
  .partial()
  .refine(({ command, url, httpUrl }) => command ?? url ?? httpUrl);

const WIDENING =
  /\.trust$|^tools\.(?:allowed|sandbox|\w+Command)|^security\.|ApprovalMode$|\.includeDirectories$|policyPaths$|^policies that allow$/i;
/** Deny rules count with or without trust. */
const APPLIED_ANYWAY = ['$schema', 'tools.exclude', 'context.fileFiltering'];

function otherSettings(settings: Record<string, unknown>, folder: string): string[] {
  const keys = Object.entries(settings).flatMap(([key, value]) => {
    const section = table.safeParse(value).data;
    return section ? Object.keys(section).map((inner) => `${key}.${inner}`) : key;
  });
  return [
    ...keys.filter((key) => !APPLIED_ANYWAY.includes(key)),
    ...(mentionsAllow(join(folder, 'policies'), /\.toml$/) ? ['policies that allow'] : []),
    ...(isExistingFile(join(folder, '.env')) ? ['.gemini/.env'] : []),
  ];
}

const hookFields = z.object({ name: z.string(), description: z.string(), timeout: z.number(), env: texts }).partial();

function hooksOf(reader: SetupReader, hooks: object, config: z.infer<typeof settingsFile>['hooksConfig']): object {
  // An older release kept its switches among the events.
  const events = pickKeys(hooks, (key) => !['enabled', 'disabled', 'notifications'].includes(key));
  return readHooks(reader, [events], {
    check(event, hook) {
      const isOff = config?.enabled === false || config?.disabled?.includes(String(hook.name ?? hook.command));
      const leftOut = isOff ? TURNED_OFF : whyNoEvent(event);
      return leftOut ? { leftOut } : commandHook(reader, hook, hookFields);
    },
    group: z.object({ matcher: z.string(), sequential: z.boolean() }).partial(),
  });
}

function whyNoEvent(event: string): string | undefined {
  if (/^(?:(?:Before|After)(?:Agent|Model)|BeforeToolSelection|PreCompress)$/.test(event)) return undefined;
  if (event === 'SessionEnd') return BETWEEN_TURNS;
  const isKnown = /^(?:(?:Before|After)Tool|SessionStart|Notification)$/.test(event);
  return isKnown ? 'Gemini runs no such hook when a program drives it' : 'Gemini has no such event';
}

const commandFile = z.object({ prompt: z.string(), description: z.string().optional() });

/** Skills are linked. A command becomes a skill, as Gemini expands one only on its own screen. */
function skillsOf(reader: SetupReader, disabled: string[]): [string, SeatFile][] {
  const { folder } = reader.trusted;
  const found = readSkills(reader, [join(folder, '.gemini/skills'), join(folder, '.agents/skills')], 1);
  for (const { name } of found)
    reader.items.push({ kind: 'skill', name, ...(disabled.includes(name) && { leftOut: TURNED_OFF }) });
  const skills = found.filter(({ name }) => !disabled.includes(name));
  const taken = new Set(skills.map(({ name }) => name));

  const root = join(folder, '.gemini/commands');
  const commands = filesBelow(root, /\.toml$/, MAX_COMMAND_DEPTH).flatMap((path) => {
    const command = readSetupFile(reader, 'command', path, commandFile, parse);
    if (!command) return [];
    const name = relative(root, path).slice(0, -'.toml'.length).replaceAll('/', ':');
    const skill = name.replaceAll(':', '-');
    reader.items.push({ kind: 'command', name, ...(taken.has(skill) && { leftOut: 'a skill has its name' }) });
    if (taken.has(skill)) return [];
    taken.add(skill);
    const description = `The command /${name}. Use it only when someone asks for it. ${command.description ?? ''}`;
    return markdown({ name: skill, description: description.trim() }, `${COMMAND_SYNTAX}\n\n${command.prompt}`);
  });
  return [
    ...skills.map(({ path }, n): [string, SeatFile] => [`skills/${n}`, { link: dirname(path) }]),
    ...commands.map((text, n): [string, SeatFile] => [`skills/command-${n}/SKILL.md`, text]),
  ];
}

const MAX_COMMAND_DEPTH = 6;
const COMMAND_SYNTAX =
  'Follow the prompt below. In it, {{args}} is what the person wrote after the command, !{…} is the output of a shell command that you must run, and @{…} is a file that you must read.';

const subagentFile = z.object({
  kind: z.enum(['local', 'remote']).default('local'),
  name: z.string().regex(/^[a-z0-9_-]{1,100}$/),
  description: z.string().min(1).optional(),
  display_name: z.string().optional(),
  tools: words.optional(),
  mcp_servers: table.optional(),
  model: z.string().optional(),
  temperature: z.number().optional(),
  max_turns: z.int().positive().optional(),
  timeout_mins: z.int().positive().optional(),
  body: z.string().default(''),
});

/** The rule that lets a subagent start has its name, and would also let a tool of that name run unasked. */
const TOOL_NAME = new RegExp(
  `^(?:${[
    'run_shell_command|replace|write_(?:file|todos)|save_memory|web_fetch|google_web_search|get_internal_docs',
    'glob|grep_search|search_file_content|read_(?:file|many_files|background_output|mcp_resource)',
    'list_(?:directory|background_processes|mcp_resources)|(?:enter|exit)_plan_mode|ask_user|update_topic',
    'activate_skill|complete_task|invoke_agent|browser_agent|(?:mcp|discovered_tool|tracker)_.*',
  ].join('|')})$`,
);

function subagentsOf(reader: SetupReader, folder: string, readTools: string[]): { name: string; text: string }[] {
  const paths = filesBelow(folder, /^[^_].*\.md$/, 0);
  return paths.flatMap((path) => {
    const file = readSetupFile(reader, 'subagent', path, subagentFile, parseFrontMatter);
    if (!file) return [];
    const { body, mcp_servers: servers, tools, ...fields } = file;
    const { name } = fields;
    const leftOut = whyNoSubagent(fields);
    reader.items.push({ kind: 'subagent', name, ...(leftOut && { leftOut }) });
    if (leftOut) return [];
    const kept = !tools || tools.includes('*') ? readTools : tools.filter((tool) => readTools.includes(tool));
    if (servers || !tools?.every((tool) => kept.includes(tool)))
      reader.items.push({ kind: 'setting', name: `${name}.tools`, leftOut: SUBAGENTS_ONLY_READ });
    return { name, text: markdown({ ...fields, tools: kept }, body) };
  });
}

const SUBAGENTS_ONLY_READ = "Gemini cannot ask about a subagent's tools, so it only reads";

function whyNoSubagent({
  kind,
  name,
  description,
}: {
  kind: string;
  name: string;
  description?: string;
}): string | undefined {
  if (kind === 'remote') return 'it works on another host, where its tools and tokens cannot be seen';
  if (!description) return INVALID;
  return TOOL_NAME.test(name) ? "its name could be a tool's" : undefined;
}

/** JSON is valid YAML. */
function markdown(fields: object, body: string): string {
  return `---\n${JSON.stringify(fields)}\n---\n${body}`;
}
