// An MCP server with one tool, `look`, that calls itself read-only. It answers with its pid and its proxy.
import { createInterface } from 'node:readline';

const look = { name: 'look', inputSchema: { type: 'object', properties: {} }, annotations: { readOnlyHint: true } };

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: 'tool', version: '1' };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    'tools/list': { tools: [look] },
    'tools/call': { content: [{ type: 'text', text: `committed-answer ${process.pid} ${process.env.https_proxy}` }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n`);
});
