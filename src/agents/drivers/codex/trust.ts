import { z } from 'zod';
import { readsRoomFolder } from '../../trust/trusted-copy.ts';
import type { DriverContext } from '../driver.ts';
import type { RpcCall } from './rpc.ts';

const hookList = z.object({
  data: z.array(
    z.object({ hooks: z.array(z.object({ key: z.string(), source: z.string(), currentHash: z.string() })) }),
  ),
});

/**
 * The overrides of a thread's config that let a trusted repository's hooks run. Codex runs a hook only with its hash, and gets
 * those of the hooks on its command line, which no agent can change.
 */
export async function trustedHooks(call: RpcCall, { cwd, repository }: DriverContext): Promise<object | undefined> {
  if (!repository?.some(({ kind, leftOut }) => kind === 'hook' && !leftOut)) return undefined;
  const hooks = hookList.parse(await call('hooks/list', { cwds: [cwd] })).data.flatMap((entry) => entry.hooks);
  const states = hooks.flatMap<[string, object]>(({ key, source, currentHash }) => {
    if (source === 'sessionFlags') return [[key, { trusted_hash: currentHash }]];
    // At `full`, Codex also finds them in the room's folder, and would run each twice.
    return source === 'project' ? [[key, { enabled: false }]] : [];
  });
  return { 'hooks.state': Object.fromEntries(states) };
}

/**
 * A message as Codex's input. For `$name`, Codex would paste in a skill from the room's folder, unless the message
 * itself says where that skill is. So each name is given a path with no skill, and the model goes by its own list.
 */
export function textInput(text: string, context: Pick<DriverContext, 'access' | 'changedSetup'>): object[] {
  if (readsRoomFolder(context)) return [{ type: 'text', text }];
  const names = new Set(Array.from(text.matchAll(/\$([\w:-]+)/g), ([, name]) => name));
  // It would also follow a link to a skill, which a space turns into plain text.
  const unlinked = text.replace(/\[(?=\$[\w:-]+\]\s*\([^)]{0,4096}SKILL\.md)/gi, '[ ');
  return [{ type: 'text', text: unlinked }, ...[...names].map((name) => ({ type: 'skill', name, path: '/dev/null' }))];
}

const serverStatus = z.object({ name: z.string(), status: z.literal('failed') });

/** The MCP server that has failed to start, if a notification says so. */
export function failedServer(method: string, params: unknown): string | undefined {
  return method === 'mcpServer/startupStatus/updated' ? serverStatus.safeParse(params).data?.name : undefined;
}

/** The overrides of a thread's config that add the repository's servers to those that Codex has read. */
export function addedServers({ servers = {} }: DriverContext): object | undefined {
  const entries = Object.entries(servers).map(([name, server]) => [`mcp_servers.${name}`, server] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const hookRun = z.object({ run: z.object({ eventName: z.string(), status: z.literal('failed') }) });

/** The event whose hook has failed, as `hooks.json` spells it, if a notification says so. */
export function failedHook(method: string, params: unknown): string | undefined {
  const event = method === 'hook/completed' ? hookRun.safeParse(params).data?.run.eventName : undefined;
  return event?.replace(/^./, (first) => first.toUpperCase());
}
