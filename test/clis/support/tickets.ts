import { fileURLToPath } from 'node:url';
import type { Step } from './apis/api.ts';

const SERVER = { command: process.execPath, args: [fileURLToPath(new URL('mcp-tools.js', import.meta.url))] };

/** The `args` that give a CLI the MCP server `tickets`. The variable has the sandbox show its script. */
export function ticketsSetup(cli: 'claude' | 'codex', codexSettings = '') {
  const env = { TICKETS: SERVER.args[0] };
  if (cli === 'claude') return { env, args: ['--mcp-config', JSON.stringify({ mcpServers: { tickets: SERVER } })] };
  const table = `command=${JSON.stringify(SERVER.command)},args=${JSON.stringify(SERVER.args)}${codexSettings}`;
  return { env, args: ['-c', `mcp_servers.tickets={${table}}`] };
}

export const TICKETS_SERVER = SERVER;

/** The model's call to a tool of that server. */
export function ticketsCall(cli: string, name: string, input: object): Step {
  if (cli === 'codex') return { tool: { namespace: 'mcp__tickets', name, input } };
  return { tool: { name: cli === 'claude' ? `mcp__tickets__${name}` : `mcp_tickets_${name}`, input } };
}
