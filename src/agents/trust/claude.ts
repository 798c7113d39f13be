import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import { readSettings } from '../settings/cli-setup.ts';
import { type ClaudeHooks, trustedHooks } from './claude-hooks.ts';
import { type MarkdownSetup, markdownSetup } from './claude-markdown.ts';
import { trustedArgv, trustedCommand } from './commands.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS, whyNoPrograms } from './trusted-copy.ts';

/** What Claude Code may have of a repository's set-up. */
export interface ClaudeSetup extends MarkdownSetup {
  hooks: ClaudeHooks;
  servers: Record<string, Server>;
}

const variables = z.record(z.string(), z.string()).optional();
const server = z.union([
  z.looseObject({
    type: z.literal('stdio').optional(),
    command: z.string(),
    args: z.array(z.string()).default([]),
    env: variables,
  }),
  z.looseObject({
    type: z.enum(['http', 'streamable-http', 'sse', 'ws']),
    url: z.string(),
    headers: variables,
    headersHelper: z.string().optional(),
  }),
]);
type Server = z.infer<typeof server>;

const settingsFile = z.looseObject({
  permissions: z.looseObject({}).optional(),
  env: z.looseObject({}).optional(),
  disabledMcpjsonServers: z.array(z.string()).optional().catch(undefined),
});
type Settings = z.infer<typeof settingsFile>;
const serversFile = z.object({ mcpServers: z.record(z.string(), z.unknown()).default({}) });

/**
 * Reads the trusted copy as Claude would read the repository: settings in the workspace's folder, and the rest there
 * and in each folder above it.
 */
export function claudeSetup(context: TrustContext): ClaudeSetup {
  const { top, folder } = context.trusted;
  const folders = [folder];
  for (let above = folder; above !== top; folders.push(above)) above = dirname(above);
  const setup: ClaudeSetup = { ...markdownSetup(folders, context), hooks: {}, servers: {} };

  const layers = ['settings.json', 'settings.local.json'].map(
    (name) => readSettings(join(folder, '.claude', name), settingsFile) ?? {},
  );
  const hooksAreOff = layers.some(({ disableAllHooks }) => disableAllHooks === true);
  for (const settings of layers) {
    const { hooks, items } = trustedHooks(settings.hooks, context);
    setup.items.push(...items.map((item) => (hooksAreOff ? { ...item, leftOut: TURNED_OFF } : item)));
    setup.items.push(...unusedSettings(settings));
    for (const [event, groups] of Object.entries(hooksAreOff ? {} : hooks))
      setup.hooks[event] = [...(setup.hooks[event] ?? []), ...groups];
  }
  for (const file of folders.slice(1).map((above) => join(above, '.claude/settings.json'))) {
    const leftOut = "Claude Code reads settings only in the workspace's own folder";
    if (existsSync(file)) setup.items.push({ kind: 'file', name: relative(top, file), leftOut });
  }

  for (const path of ['output-styles', 'workflows'].map((name) => join(folder, '.claude', name))) {
    const leftOut = 'Roomful does not pass it on';
    if (existsSync(path)) setup.items.push({ kind: 'file', name: relative(top, path), leftOut });
  }

  const disabled = layers.flatMap((settings) => settings.disabledMcpjsonServers ?? []);
  const written = new Map(folders.toReversed().flatMap((each) => serversIn(join(each, '.mcp.json'), setup.items)));
  for (const [name, entry] of written) {
    const kept = disabled.includes(name) ? TURNED_OFF : trustedServer(entry, context);
    setup.items.push({ kind: 'MCP server', name, leftOut: typeof kept === 'string' ? kept : undefined });
    if (typeof kept !== 'string') setup.servers[name] = kept;
  }
  return setup;
}

const TURNED_OFF = "the repository's settings turn it off";

/** Unlike settings, this file holds no deny rules, so the turn can go on without it. */
function serversIn(file: string, items: SetupItem[]): [string, unknown][] {
  try {
    return Object.entries(readSettings(file, serversFile)?.mcpServers ?? {});
  } catch {
    items.push({ kind: 'file', name: '.mcp.json', leftOut: INVALID });
    return [];
  }
}

/** The server to start, or why it is left out. */
function trustedServer(written: unknown, context: TrustContext): Server | string {
  const { data: entry } = server.safeParse(written);
  if (!entry) return INVALID;
  if (context.access === 'read-only') return 'a read-only turn may call none of its tools';
  if (entry.type === undefined || entry.type === 'stdio') {
    const run = trustedArgv([entry.command, ...entry.args], context);
    if ('leftOut' in run) return run.leftOut;
    const [command = '', ...args] = run.argv;
    return { ...entry, command, args };
  }
  if (typeof entry.headersHelper !== 'string') return whyNoPrograms(context) ?? entry;
  const helper = trustedCommand(entry.headersHelper, context);
  return 'leftOut' in helper ? helper.leftOut : { ...entry, headersHelper: helper.command };
}

/** Every other key is left out, since many name a command, an endpoint or a plugin. */
function unusedSettings({ permissions = {}, env = {}, ...rest }: Settings): SetupItem[] {
  const item = (name: string, leftOut: string): SetupItem => ({ kind: 'setting', name, leftOut });
  const notTaken = "only the agent's config and the host's own settings may set it";
  return [
    ...Object.keys(permissions).flatMap((key) =>
      key === 'deny' ? [] : item(`permissions.${key}`, WIDENING_RULES.includes(key) ? WIDENS_ACCESS : notTaken),
    ),
    ...Object.keys(env).map((name) => item(`env.${name}`, notTaken)),
    ...Object.keys(rest).flatMap((key) => (USED_KEYS.includes(key) ? [] : item(key, notTaken))),
  ];
}

const WIDENING_RULES = ['allow', 'defaultMode', 'additionalDirectories'];
/** `trust` itself is the approval that the last two give. */
const USED_KEYS = [
  '$schema',
  'hooks',
  'disableAllHooks',
  'disabledMcpjsonServers',
  'enabledMcpjsonServers',
  'enableAllProjectMcpServers',
];
