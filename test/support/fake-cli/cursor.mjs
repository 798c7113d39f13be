// `cursor-agent acp`, as documented. Its reply says what it has been told.
import { createInterface } from 'node:readline';

const post = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const sessionId = 'S-1';
const say = (text) =>
  post({
    method: 'session/update',
    params: { sessionId, update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } },
  });
const modes = { currentModeId: 'agent', availableModes: ['agent', 'plan', 'ask'].map((id) => ({ id, name: id })) };
let authenticated = false;
let prompt;

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === 'initialize') post({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  else if (method === 'authenticate') {
    // Logged out, it waits for a browser.
    authenticated = params.methodId === 'cursor_login' && 'CURSOR_API_KEY' in process.env;
    if (authenticated) post({ id, result: {} });
  } else if (!authenticated) post({ id, error: { code: -32000, message: 'Authentication required' } });
  else if (method === 'session/new') post({ id, result: { sessionId, modes } });
  else if (method === 'session/load') {
    say('An old reply. [NEXT: bob]');
    post({ id, result: { modes } });
  } else if (method === 'session/set_mode') {
    modes.currentModeId = params.modeId;
    post({ id, result: {} });
  } else if (method === 'session/prompt') {
    prompt = id;
    post({ id: 'question', method: 'cursor/ask_question', params: { toolCallId: 'c1', questions: [] } });
  } else if (id === 'question') {
    say(`${process.argv.slice(2).join(' ')}, in ${modes.currentModeId}, ${result?.outcome.outcome}`);
    post({ id: prompt, result: { stopReason: 'end_turn' } });
  }
}
