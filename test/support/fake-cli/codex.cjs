const { readFileSync } = require('node:fs');
const {
  argv,
  exit,
  isLoggedOut,
  listen,
  recordMidTurn,
  play,
  randomUUID,
  print,
  Questions,
  send,
  sessions,
} = require('./common.cjs');

const FAILURES = {
  401: {
    message: 'unexpected status 401 Unauthorized: Incorrect API key provided',
    codexErrorInfo: { httpConnectionFailed: { httpStatusCode: 401 } },
  },
  429: {
    message: 'exceeded retry limit, last status: 429 Too Many Requests',
    codexErrorInfo: { responseTooManyFailedAttempts: { httpStatusCode: 429 } },
  },
  quota: { message: 'You’ve hit your usage limit. Try again at 10:21 PM.', codexErrorInfo: 'usageLimitExceeded' },
  context: { message: "Codex ran out of room in the model's context window.", codexErrorInfo: 'contextWindowExceeded' },
  400: {
    message: '{"error":{"type":"invalid_request_error","message":"A call has no output."}}',
    codexErrorInfo: 'other',
  },
  length: { message: 'Incomplete response returned, reason: max_output_tokens', codexErrorInfo: 'other' },
  filter: { message: 'Incomplete response returned, reason: content_filter', codexErrorInfo: 'other' },
};

const questions = new Questions();
const threads = new Map();
const turns = new Map();
let initialized = false;
let isExperimental = false;

if (!argv.includes('app-server')) void exit(1, 'Error: stdin is not a terminal');
else listen(receive);

function receive({ id, method, params, result }) {
  const reply = (result) => send({ id, result });
  const refuse = (message) => send({ id, error: { code: -32600, message } });
  if (method === undefined) return questions.answer(id, result);
  if (id === undefined) return;
  if (method === 'initialize') {
    initialized = Boolean(params.clientInfo.name && params.clientInfo.version);
    isExperimental = params.capabilities?.experimentalApi === true;
    return reply({ userAgent: 'fake' });
  }
  if (!initialized) return refuse('Not initialized');
  if (params?.approvalPolicy?.granular && !isExperimental)
    return refuse('askForApproval.granular requires experimentalApi capability');
  switch (method) {
    case 'config/read':
      return reply({ config: { mcp_servers: {} } });
    case 'account/read':
      return reply({ account: isLoggedOut() ? null : { type: 'apiKey' }, requiresOpenaiAuth: true });
    case 'thread/start': {
      const thread = { id: randomUUID() };
      threads.set(thread.id, params);
      return reply({ thread });
    }
    case 'thread/resume':
      if (!sessions.load(params.threadId)) return refuse(`no rollout found for thread id ${params.threadId}`);
      threads.set(params.threadId, params);
      reply({ thread: { id: params.threadId } });
      return reportUsage(params.threadId, randomUUID());
    case 'turn/start':
      if (!threads.has(params.threadId)) return refuse(`thread not found: ${params.threadId}`);
      return takeTurn(params, reply);
    case 'turn/interrupt':
      if (!turns.has(params.turnId)) return refuse('no active turn to interrupt');
      reply({});
      return turns.get(params.turnId).cancel();
    case 'turn/steer':
      recordMidTurn(params.input[0].text);
      if (!turns.has(params.expectedTurnId)) return refuse('no active turn to steer');
      reply({ turnId: params.expectedTurnId });
      return turns.get(params.expectedTurnId).steer(params);
    default:
      return refuse(`Invalid request: unknown variant \`${method}\``);
  }
}

async function takeTurn({ threadId, sandboxPolicy, input: [{ text }, ...pictures] }, reply) {
  const turnId = randomUUID();
  const notify = (method, params) => send({ method, params: { threadId, turnId, ...params } });
  const { approvalPolicy, ...thread } = threads.get(threadId);
  const sandbox = sandboxPolicy?.type === 'dangerFullAccess' ? 'danger-full-access' : thread.sandbox;
  let message;

  function endMessage() {
    if (message) notify('item/completed', { item: message });
    message = undefined;
  }

  function begin(item) {
    endMessage();
    const id = randomUUID();
    notify('item/started', { item: { id, ...item } });
    return id;
  }

  async function ask(item, params, inside) {
    const itemId = begin(item);
    const isOpen = sandbox === 'danger-full-access' || (sandbox === 'workspace-write' && inside);
    if (isOpen && approvalPolicy !== 'untrusted') return { allowed: true };
    if (approvalPolicy === 'never' || approvalPolicy.granular?.sandbox_approval === false) return { allowed: false };
    const answer = await request(`item/${item.type}/requestApproval`, { itemId, ...params });
    if (answer?.decision === 'cancel') turns.get(turnId).cancel();
    return { allowed: answer?.decision === 'accept' };
  }

  function request(method, params) {
    return questions.ask(
      (id) => send({ method, id, params: { threadId, turnId, ...params } }),
      (requestId) => notify('serverRequest/resolved', { requestId }),
    );
  }

  function elicit(params) {
    if (approvalPolicy === 'never') return { action: 'decline' };
    return request('mcpServer/elicitation/request', { serverName: 'tickets', mode: 'form', _meta: null, ...params });
  }

  function item(fields) {
    notify('item/completed', { item: { id: begin(fields), ...fields } });
  }

  const protocol = {
    request,
    item,
    form: elicit,
    async mcp({ server, tool, input }) {
      begin({ type: 'mcpToolCall', server, tool });
      if (approvalPolicy === 'never') return { allowed: sandbox === 'danger-full-access' };
      const answer = await elicit({
        serverName: server,
        _meta: { codex_approval_kind: 'mcp_tool_call', tool_name: tool, tool_params: input },
        message: `Allow the ${server} MCP server to run tool "${tool}"?`,
        requestedSchema: { type: 'object', properties: {} },
      });
      return { allowed: answer?.action === 'accept' };
    },
    async ask(asked, isAsync) {
      if (isAsync) {
        const questions = asked.map(({ text, choices = null }) => ({ title: text, options: choices }));
        const text = asked.map(({ text, choices = [] }) => [text, ...choices].join('\n- ')).join('\n\n');
        return item({ type: 'agentMessage', text, phase: 'final_answer', delivery: 'async', questions });
      }
      const questions = asked.map(({ text, choices }, n) => ({
        id: `q${n}`,
        header: '',
        question: text,
        isOther: true,
        isSecret: false,
        options: choices?.map((label) => ({ label, description: '' })) ?? null,
      }));
      const answer = await request('item/tool/requestUserInput', { questions });
      return answer && questions.map(({ id }) => answer.answers[id]?.answers.join(', '));
    },
    say(pieces, phase = null) {
      if (message?.phase !== phase) endMessage();
      message ??= { type: 'agentMessage', id: begin({ type: 'agentMessage', text: '', phase }), text: '', phase };
      message.text += pieces.join('');
      for (const delta of pieces) notify('item/agentMessage/delta', { itemId: message.id, delta });
    },
    tool: (command) => begin({ type: 'commandExecution', command }),
    checklist: (steps) =>
      notify('turn/plan/updated', {
        explanation: null,
        plan: steps.map(({ text, status }) => ({ step: text, status: status.replace('_p', 'P') })),
      }),
    command: (command) =>
      ask({ type: 'commandExecution', command }, { kind: 'command', command, cwd: process.cwd() }, true),
    edit: (path, diff) =>
      ask({ type: 'fileChange', changes: [{ path, kind: { type: 'add' }, diff }] }, {}, path.startsWith(process.cwd())),
    goOn: () => notify('turn/started', { turn: { id: randomUUID() } }),
    restart() {
      message = undefined;
      notify('error', { error: { message: 'Reconnecting... 1/5' }, willRetry: true });
    },
    noise() {
      print('A new version is available\n{"cut off\n');
      notify('novelty/arrived', { delta: 'not a reply' });
      notify('error', { error: { ...FAILURES[429], message: 'Reconnecting... 1/5' }, willRetry: true });
    },
  };

  reply({ turn: { id: turnId, status: 'inProgress' } });
  notify('turn/started', { turn: { id: turnId } });
  begin({ type: 'userMessage', content: [{ type: 'text', text }] });
  /** A message that is being written is cut off, and never completed. */
  function steer({ input, clientUserMessageId: clientId }) {
    message = undefined;
    begin({ type: 'userMessage', clientId, content: input });
    sessions.add(threadId, { prompt: input[0].text });
  }
  const images = pictures.map(({ path }) => readFileSync(path, 'base64'));
  if (!isLoggedOut()) turns.set(turnId, { ...play(text, threadId, protocol, images), steer });
  sessions.add(threadId, { prompt: text });
  const {
    cut,
    fail = cut,
    cancelled,
    resetsAt = Date.now() + 3_600_000,
  } = (await turns.get(turnId)?.done) ?? { fail: '401' };
  turns.delete(turnId);

  if (fail === 'quota') {
    const primary = { usedPercent: 100, resetsAt: Math.floor(resetsAt / 1000) };
    send({ method: 'account/rateLimits/updated', params: { rateLimits: { primary, secondary: null } } });
  }
  if (fail) notify('error', { error: FAILURES[fail], willRetry: false });
  if (!fail && !cancelled) {
    endMessage();
    sessions.add(threadId, { reply: true });
    reportUsage(threadId, turnId);
  }
  const status = fail ? 'failed' : cancelled ? 'interrupted' : 'completed';
  notify('turn/completed', { turn: { id: turnId, status, error: FAILURES[fail] ?? null } });
}

function reportUsage(threadId, turnId) {
  const tokens = (calls) => ({ inputTokens: 1000 * calls, cachedInputTokens: 800 * calls, outputTokens: 10 * calls });
  const total = tokens(sessions.load(threadId).filter((entry) => entry.reply).length);
  send({ method: 'thread/tokenUsage/updated', params: { threadId, turnId, tokenUsage: { total, last: tokens(1) } } });
}
