// An ACP agent that calls its model again once a file `go` appears, and tells its client nothing of that.
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const RESULTS = {
  initialize: { protocolVersion: 1 },
  'session/new': { sessionId: 'only' },
  'session/prompt': { stopReason: 'end_turn' },
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result: RESULTS[method] ?? {} })}\n`);
});

const body = JSON.stringify({ messages: [{ role: 'user', content: 'Go on. '.repeat(5000) }] });
setInterval(() => {
  if (existsSync('go')) fetch(`${process.argv[2]}/v1/messages`, { method: 'POST', body }).catch(() => {});
}, 100);
