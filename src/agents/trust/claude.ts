import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { foldersDown } from '../../base/paths.ts';
import { claudeHook } from './claude-hooks.ts';
import { type MarkdownSetup, markdownSetup } from './claude-markdown.ts';
import { trustedCommand } from './commands.ts';
import { type Hooks, readHooks } from './hooks.ts';
import { trustedServer } from './servers.ts';
import { leaveOutSettings, readSetupFile, type SetupReader, TURNED_OFF } from './setup-files.ts';
import { INVALID, type TrustContext } from './trusted-copy.ts';

/** What Claude Code may have of a repository's set-up. */
export interface ClaudeSetup extends MarkdownSetup {
  hooks: Hooks;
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
  const folders = foldersDown(top, folder).toReversed();
  const setup: ClaudeSetup = { ...markdownSetup(folders, context), hooks: {}, servers: {} };
  const reader: SetupReader = { ...context, items: setup.items };

  const layers = ['settings.json', 'settings.local.json'].map(
    (name) => readSetupFile(reader, 'file', join(folder, '.claude', name), settingsFile) ?? {},
  );
  const hooksAreOff = layers.some(({ disableAllHooks }) => disableAllHooks === true);
  setup.hooks = readHooks(
    reader,
    layers.map(({ hooks }) => hooks),
    { check: (event, hook) => (hooksAreOff ? { leftOut: TURNED_OFF } : claudeHook(event, hook, context)) },
  );
  leaveOutSettings(reader, layers.flatMap(unusedSettings), WIDENING);
  for (const file of folders.slice(1).map((above) => join(above, '.claude/settings.json'))) {
    const leftOut = "Claude Code reads settings only in the workspace's own folder";
    if (existsSync(file)) setup.items.push({ kind: 'file', name: relative(top, file), leftOut });
  }

  for (const path of ['output-styles', 'workflows'].map((name) => join(folder, '.claude', name))) {
    const leftOut = 'Roomful does not pass it on';
    if (existsSync(path)) setup.items.push({ kind: 'file', name: relative(top, path), leftOut });
  }

  const disabled = layers.flatMap((settings) => settings.disabledMcpjsonServers ?? []);
  const files = folders.toReversed().map((each) => readSetupFile(reader, 'file', join(each, '.mcp.json'), serversFile));
  const written = new Map(files.flatMap((file) => Object.entries(file?.mcpServers ?? {})));
  for (const [name, entry] of written) {
    const kept = disabled.includes(name) ? TURNED_OFF : claudeServer(entry, context);
    setup.items.push({ kind: 'MCP server', name, leftOut: typeof kept === 'string' ? kept : undefined });
    if (typeof kept !== 'string') setup.servers[name] = kept;
  }
  return setup;
}

/** The server to start, or why it is left out. */
function claudeServer(written: unknown, context: TrustContext): Server | string {
  const { data: entry } = server.safeParse(written);
  if (!entry) return INVALID;
  const isLocal = entry.type === undefined || entry.type === 'stdio';
  const result = trustedServer(context, isLocal ? { command: entry.command, args: entry.args } : {});
  if ('leftOut' in result) return result.leftOut;
  if (typeof entry.headersHelper !== 'string') return { ...entry, ...result.server };
  const helper = trustedCommand(entry.headersHelper, context);
  return 'leftOut' in helper ? helper.leftOut : { ...entry, ...result.server, headersHelper: helper.command };
}

/** Every other key is left out, since many name a command, an endpoint or a plugin. */
function unusedSettings({ permissions = {}, env = {}, ...rest }: Settings): string[] {
  return [
    ...Object.keys(permissions).flatMap((key) => (key === 'deny' ? [] : `permissions.${key}`)),
    ...Object.keys(env).map((name) => `env.${name}`),
    ...Object.keys(rest).filter((key) => !USED_KEYS.includes(key)),
  ];
}

const WIDENING = /^permissions\.(?:allow|defaultMode|additionalDirectories)$/;
/** `trust` itself is the approval that the last two give. */
const USED_KEYS = [
  '$schema',
  'hooks',
  'disableAllHooks',
  'disabledMcpjsonServers',
  'enabledMcpjsonServers',
  'enableAllProjectMcpServers',
];
