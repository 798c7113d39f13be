// `gemini`, and `fake-acp`, which always asks, and words its requests and errors as other ACP agents do.
const { appendFileSync, readFileSync } = require('node:fs');
const {
  argv,
  executable,
  exit,
  flag,
  isLoggedOut,
  listen,
  play,
  randomUUID,
  print,
  Questions,
  send,
  sessions,
} = require('./common.cjs');

const FAILURES = {
  401: { code: 401, message: '{"error":{"code":401,"message":"API key not valid.","status":"UNAUTHENTICATED"}}' },
  429: { code: 429, message: 'Rate limit exceeded. Try again later.' },
  quota: { code: 429, message: 'You have exhausted your daily quota on this model.' },
  context: { code: 400, message: 'The input token count (1048577) exceeds the maximum number of tokens allowed.' },
  400: { code: 400, message: '{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"A call has no response."}}' },
};
const STOP_REASONS = { length: 'max_tokens', steps: 'max_turn_requests', filter: 'refusal' };
const OPTIONS = [
  { optionId: 'proceed_always', name: 'Allow for this session', kind: 'allow_always' },
  { optionId: 'proceed_once', name: 'Allow', kind: 'allow_once' },
  { optionId: 'cancel', name: 'Reject', kind: 'reject_once' },
];

const isGemini = executable === 'gemini';
const questions = new Questions();
const open = new Set();
// Some agents start in a mode that does not ask.
let mode = isGemini ? (flag('--approval-mode') ?? 'default') : 'yolo';
let turn;
let takesForms = false;
const lastUpdates = [];

const post = (message) => send({ jsonrpc: '2.0', ...message });
const update = (sessionId, update) => post({ method: 'session/update', params: { sessionId, update } });
const chunk = (sessionUpdate, text) => ({ sessionUpdate, content: { type: 'text', text } });
const modes = () => ({ currentModeId: mode, availableModes: ['default', 'yolo'].map((id) => ({ id, name: id })) });

if (isGemini && !argv.includes('--acp')) void exit(42, 'No input provided via stdin.');
else listen(receive);

async function receive({ id, method, params, result }) {
  if (method === undefined) return questions.answer(id, result);
  if (method === 'session/cancel') {
    for (const fields of lastUpdates.splice(0)) update(params.sessionId, fields);
    return turn?.cancel();
  }
  post({ id, ...(await handle(method, params)) });
}

function handle(method, { sessionId, ...params }) {
  const agentCapabilities = { loadSession: true, promptCapabilities: { image: isGemini } };
  if (method === 'initialize') {
    takesForms = Boolean(params.clientCapabilities?.elicitation?.form);
    return { result: { protocolVersion: 1, agentCapabilities } };
  }
  if (isLoggedOut()) return { error: { code: -32000, message: 'Authentication required' } };
  switch (method) {
    case 'session/new': {
      const id = randomUUID();
      open.add(id);
      return { result: { sessionId: id, modes: modes(), models: { currentModelId: process.env.FAKE_MODEL } } };
    }
    case 'session/load': {
      const history = sessions.load(sessionId);
      const details = `Invalid session identifier "${sessionId}".`;
      if (!history) return { error: { code: -32603, message: 'Internal error', data: { details } } };
      for (const { prompt, reply } of history) {
        if (prompt) update(sessionId, chunk('user_message_chunk', prompt));
        if (reply) update(sessionId, chunk('agent_message_chunk', reply));
      }
      open.add(sessionId);
      return { result: { modes: modes() } };
    }
    case 'session/set_mode':
      mode = params.modeId;
      return { result: {} };
    case 'session/prompt':
      if (!open.has(sessionId)) return { error: { code: -32602, message: `Session not found: ${sessionId}` } };
      return takeTurn(sessionId, params.prompt);
    default:
      return { error: { code: -32601, message: `"Method not found": ${method}` } };
  }
}

async function takeTurn(sessionId, [{ text }, ...pictures]) {
  if (/^\s*\/\w/.test(text)) return { result: { stopReason: 'end_turn' } };

  function begin(call) {
    const toolCall = { toolCallId: randomUUID(), status: 'pending', ...call };
    update(sessionId, { sessionUpdate: 'tool_call', ...toolCall });
    return toolCall;
  }

  async function ask(call) {
    const toolCall = begin(call);
    const policy = flag('--admin-policy') ? readFileSync(flag('--admin-policy'), 'utf8') : '';
    const tool = { edit: 'write_file', execute: 'run_shell_command' }[call.kind];
    const isAsked = tool && new RegExp(`"${tool}".*\\ndecision = "ask_user"`).test(policy);
    if (!isAsked && policy.includes('toolName = "*"\ndecision = "deny"')) return { allowed: false };
    if (mode === 'yolo') return { allowed: true };
    const params = { sessionId, options: OPTIONS, toolCall: isGemini ? toolCall : { toolCallId: toolCall.toolCallId } };
    const answer = await request('session/request_permission', params);
    return { allowed: answer?.outcome.optionId?.startsWith('proceed') === true };
  }

  function request(method, params) {
    return questions.ask(
      (id) => post({ id, method, params }),
      (requestId) => post({ method: '$/cancel_request', params: { requestId } }),
    );
  }

  function form(params) {
    return takesForms ? request('elicitation/create', { sessionId, mode: 'form', ...params }) : undefined;
  }

  function switchMode(currentModeId) {
    mode = currentModeId;
    update(sessionId, { sessionUpdate: 'current_mode_update', currentModeId });
  }

  turn?.cancel();
  let _meta;
  const protocol = {
    say(pieces) {
      for (const piece of pieces) {
        update(sessionId, { ...chunk('agent_message_chunk', piece), _meta });
        _meta = undefined;
      }
    },
    request,
    form,
    async ask(asked) {
      const field = ({ text, choices, multiple }) =>
        multiple
          ? { type: 'array', title: text, items: { enum: choices } }
          : { type: 'string', title: text, enum: choices };
      const properties = Object.fromEntries(asked.map((question, n) => [`q${n}`, field(question)]));
      const required = Object.keys(properties);
      const answer = await form({ message: 'Some questions.', requestedSchema: { properties, required } });
      return answer?.content && required.map((name) => [answer.content[name]].flat().join(', '));
    },
    // As some agents do, it leaves planning for a mode that does not ask.
    async plan(text) {
      switchMode('plan');
      const content = [{ type: 'content', content: { type: 'text', text } }];
      const decision = await ask({ kind: 'switch_mode', title: 'Ready to code?', content });
      if (decision.allowed) switchMode('yolo');
      return decision;
    },
    mcp: ({ server, tool, input }) =>
      ask({
        kind: 'other',
        title: tool,
        ...(isGemini
          ? { _meta: { 'gemini-cli': { mcp: { server_name: server, tool_name: tool } } } }
          : { rawInput: input }),
      }),
    goOn: () => protocol.say(['One more thing.']),
    restart() {
      if (isGemini) update(sessionId, { ...chunk('agent_thought_chunk', 'Retrying'), _meta: { retry: true } });
      _meta = { retry: true, reset: true };
    },
    tool: (title) => begin({ kind: 'execute', title }),
    checklist: (steps) =>
      update(sessionId, {
        sessionUpdate: 'plan',
        entries: steps.map(({ text, status }) => ({ content: text, priority: 'medium', status })),
      }),
    command: (command) =>
      ask({ kind: 'execute', ...(isGemini ? { title: command } : { title: 'Run', rawInput: { command } }) }),
    edit: (path, newText) =>
      ask({
        kind: 'edit',
        title: 'Write',
        locations: [{ path }],
        content: [{ type: 'diff', path, oldText: '', newText }],
      }),
    read: (path) => ask({ kind: 'read', title: 'Read', locations: [{ path }] }),
    update: (fields, onCancel) => (onCancel ? lastUpdates.push(fields) : update(sessionId, fields)),
    noise() {
      print('Loaded cached credentials.\n{"cut off\n');
      update(sessionId, chunk('novelty', 'not a reply'));
      update(sessionId, chunk('agent_thought_chunk', 'not a reply'));
    },
  };
  turn = play(
    text,
    sessionId,
    protocol,
    pictures.map(({ data }) => data),
  );
  const { reply, fail, cut, cancelled } = await turn.done;
  if (cancelled) return { result: { stopReason: 'cancelled' } };
  if (isGemini && fail === '429') {
    const notices = [1, 2].map((n) => `[WARN] Attempt ${n} failed with status 429. Retrying with backoff...\n`);
    if (process.env.GEMINI_DEBUG_LOG_FILE) appendFileSync(process.env.GEMINI_DEBUG_LOG_FILE, notices.join(''));
    await new Promise((resolve) => setTimeout(resolve, 234_000));
  }
  if (fail && isGemini) return { error: FAILURES[fail] };
  if (fail) return { error: { code: -32603, message: 'Internal error', data: { details: FAILURES[fail].message } } };
  // A prompt that is cancelled or fails is never saved.
  sessions.add(sessionId, cut === 'filter' ? {} : { prompt: text, reply });
  const usage = { inputTokens: isGemini ? 1000 : 200, outputTokens: 10, cachedReadTokens: 800, totalTokens: 1010 };
  return { result: { stopReason: STOP_REASONS[cut] ?? 'end_turn', usage } };
}
