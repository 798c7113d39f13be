// An MCP server with no tools. It adds a line to the file that it is given each time that it starts.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

appendFileSync(process.argv[2], 'started\n');
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  const serverInfo = { name: 'empty', version: '1' };
  const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo, tools: [] };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
});
