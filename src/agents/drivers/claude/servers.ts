import { z } from 'zod';

const init = z.object({ mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })) });

/** The MCP servers that did not start, if this is the message with which Claude begins a turn. */
export function failedServers(message: object): string[] {
  const servers = ('mcp_servers' in message && init.safeParse(message).data?.mcp_servers) || [];
  return servers.flatMap(({ name, status }) => (status === 'connected' || status === 'pending' ? [] : name));
}
