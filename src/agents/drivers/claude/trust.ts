import { z } from 'zod';

const init = z.object({ mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })) });

/** The MCP servers that did not start, if this is the message with which Claude begins a turn. */
export function failedServers(message: object): string[] {
  const servers = ('mcp_servers' in message && init.safeParse(message).data?.mcp_servers) || [];
  return servers.flatMap(({ name, status }) => (status === 'connected' || status === 'pending' ? [] : name));
}

const hookResponse = z.object({ hook_event: z.string(), outcome: z.string(), exit_code: z.number().optional() });

/** The event whose hook has failed or timed out, if this message says so. With exit code 2, a hook blocks on purpose. */
export function failedHook(message: object): string | undefined {
  const response = 'hook_event' in message ? hookResponse.safeParse(message).data : undefined;
  return response && response.outcome !== 'success' && response.exit_code !== 2 ? response.hook_event : undefined;
}
