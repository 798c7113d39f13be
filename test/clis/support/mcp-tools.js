// An MCP server whose tools say what they were given. `form` first puts its input to the person, as an elicitation.
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: {}, additionalProperties: true };
const TOOLS = [
  { name: 'create_ticket', description: 'Makes a ticket.', inputSchema },
  { name: 'list_tickets', description: 'Lists the tickets.', inputSchema, annotations: { readOnlyHint: true } },
  { name: 'form', description: 'Asks the person.', inputSchema },
];
const elicitations = new Map();
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (method === undefined) return elicitations.get(id)?.(result ?? error);
  if (id !== undefined) send({ id, ...(await answer(method, params)) });
});

async function answer(method, params) {
  const serverInfo = { name: 'tickets', version: '1' };
  if (method === 'initialize')
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  if (method === 'tools/list') return { result: { tools: TOOLS } };
  if (method !== 'tools/call') return { error: { code: -32601, message: 'Method not found' } };
  const given = params.name === 'form' ? await elicit(params.arguments) : params.arguments;
  return { result: { content: [{ type: 'text', text: `${params.name} got ${JSON.stringify(given)}` }] } };
}

/** With `patienceMs`, the server withdraws its question after that time. */
function elicit({ patienceMs, ...params }) {
  const id = `form-${elicitations.size}`;
  send({ id, method: 'elicitation/create', params });
  return new Promise((resolve) => {
    elicitations.set(id, resolve);
    if (patienceMs === undefined) return;
    setTimeout(() => {
      send({ method: 'notifications/cancelled', params: { requestId: id, reason: 'Timed out.' } });
      resolve('no answer');
    }, patienceMs);
  });
}
