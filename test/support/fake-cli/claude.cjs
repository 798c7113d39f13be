const { existsSync, readFileSync } = require('node:fs');
const {
  argv,
  exit,
  flag,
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
  login: { error: 'authentication_failed', text: 'Not logged in · Please run /login' },
  401: { error: 'authentication_failed', status: 401, text: 'Invalid API key · Fix external API key' },
  429: { error: 'rate_limit', status: 429, text: 'API Error: Request rejected (429) · Rate limited' },
  quota: { error: 'rate_limit', status: 429, text: "You've hit your 5-hour limit · resets 10:21pm (UTC)" },
  context: { error: 'invalid_request', status: 400, text: 'Prompt is too long' },
  400: { error: 'unknown', status: 400, text: 'API Error: 400 A call has no result.' },
  length: {
    error: 'max_output_tokens',
    text: "API Error: Claude's response exceeded the 128000 output token maximum.",
  },
  filter: { error: 'invalid_request', stop: 'refusal', text: 'API Error: Safeguards flagged this message.' },
};
const USAGE = { input_tokens: 200, cache_creation_input_tokens: 0, cache_read_input_tokens: 800, output_tokens: 10 };
const MODEL_USAGE = { inputTokens: 200, cacheCreationInputTokens: 0, cacheReadInputTokens: 800, outputTokens: 10 };

const startMode = flag('--permission-mode') ?? 'manual';
let mode = startMode;
const questions = new Questions();
let session = flag('--resume') ?? flag('--session-id') ?? randomUUID();
let totalCost = 0;
let block = '';
let turn;
/** Messages that have not been taken up. One that comes in mid-turn joins it at a tool call, or else gets the next. */
const waiting = [];
let queue = Promise.resolve();

const emit = (message) => send({ ...message, session_id: session });
const assistant = (content, rest) =>
  emit({ type: 'assistant', message: { role: 'assistant', content: [content] }, parent_tool_use_id: null, ...rest });

void start();

function start() {
  if (argv.join(' ') === 'auth status') {
    print(`${JSON.stringify({ loggedIn: !isLoggedOut() }, undefined, 2)}\n`);
    return exit(isLoggedOut() ? 1 : 0);
  }
  if (!argv.includes('-p') || !argv.includes('--verbose') || flag('--input-format') !== 'stream-json') {
    return exit(1, 'Error: stream-json requires --print, --verbose and --input-format=stream-json');
  }
  if (mode === 'bypassPermissions' && process.getuid() === 0) {
    return exit(1, '--dangerously-skip-permissions cannot be used with root/sudo privileges for security reasons');
  }
  if (flag('--session-id') && sessions.load(session)) return exit(1, `Error: Session ID ${session} is already in use.`);
  if (flag('--resume') && !sessions.load(session)) {
    const error = `No conversation found with session ID: ${session}`;
    emit({ type: 'result', subtype: 'error_during_execution', is_error: true, errors: [error] });
    return exit(1, error);
  }

  listen(receive);
}

function receive(message) {
  if (message.type === 'user') {
    if (turn) recordMidTurn(message.message.content);
    waiting.push(message);
    queue = queue.then(() => waiting.length > 0 && takeTurn(waiting.shift()));
  }
  if (message.type === 'control_response') questions.answer(message.response.request_id, message.response.response);
  if (message.request?.subtype === 'get_session_cost') {
    const response = { text: `Estimated cost:        $${totalCost.toFixed(totalCost > 0.5 ? 2 : 4)}\n` };
    send({ type: 'control_response', response: { subtype: 'success', request_id: message.request_id, response } });
  }
  if (message.request?.subtype === 'set_permission_mode') setMode(message.request.mode);
  if (message.request?.subtype === 'interrupt') {
    send({ type: 'control_response', response: { subtype: 'success', request_id: message.request_id, response: {} } });
    if (message.request.cancel_queued) waiting.length = 0;
    turn?.cancel();
  }
}

function markStarted({ uuid }) {
  if (uuid) emit({ type: 'command_lifecycle', command_uuid: uuid, state: 'started' });
}

function tool(command) {
  useTool('Bash', { command });
  for (const joining of waiting.splice(0)) {
    markStarted(joining);
    sessions.add(session, { prompt: joining.message.content });
  }
}

async function takeTurn({ message, uuid, client_composed }) {
  const blocks = Array.isArray(message.content) ? message.content : [{ text: message.content }];
  const images = blocks.flatMap(({ source }) => source?.data ?? []);
  let text = blocks.map((block) => block.text ?? '').join('');
  if (!client_composed && text.startsWith('/clear')) {
    session = randomUUID();
    return emit({ type: 'result', subtype: 'success', is_error: false, result: '' });
  }
  for (const [, path] of client_composed ? [] : text.matchAll(/(?:^|\s)@(\S+)/g)) {
    if (existsSync(path)) text += `\n${readFileSync(path, 'utf8')}`;
  }
  emit({ type: 'system', subtype: 'init', cwd: process.cwd(), permissionMode: mode });
  markStarted({ uuid });
  if (isLoggedOut()) return fail({ fail: 'login' });
  const protocol = { say, tool, checklist, command, edit, mcp, ask, plan, form, request, noise, restart, goOn };
  turn = play(text, session, protocol, images);
  sessions.add(session, { prompt: text });
  const outcome = await turn.done;
  turn = undefined;
  const result = endBlock();
  if (outcome.cut === 'steps') return emit({ type: 'result', subtype: 'error_max_turns', is_error: true });
  if (outcome.fail || outcome.cut) return fail(outcome);
  if (outcome.cancelled) {
    return emit({
      type: 'result',
      subtype: 'error_during_execution',
      is_error: true,
      terminal_reason: 'aborted_streaming',
    });
  }
  totalCost += 0.01;
  emit({
    type: 'result',
    subtype: 'success',
    is_error: false,
    result,
    usage: USAGE,
    total_cost_usd: totalCost,
    model_usage_since_last_result: { fake: { ...MODEL_USAGE, costUSD: 0.01 } },
  });
}

async function fail({ cut, fail: kind = cut, resetsAt = Date.now() + 3_600_000 }) {
  const { error, status, stop, text } = FAILURES[kind];
  if ((kind === '401' || kind === '429') && Number(process.env.CLAUDE_CODE_MAX_RETRIES ?? 10) > 3) {
    emit({ type: 'system', subtype: 'api_retry', attempt: 1, max_retries: 10, error_status: status, error });
    await new Promise((resolve) => setTimeout(resolve, 180_000));
  }
  if (kind === 'quota') {
    emit({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: Math.floor(resetsAt / 1000) } });
  }
  assistant({ type: 'text', text }, { error, is_api_error_message: true });
  emit({
    type: 'result',
    subtype: 'success',
    is_error: true,
    api_error_status: status,
    stop_reason: stop,
    result: text,
  });
}

function say(pieces) {
  for (const text of pieces) {
    block += text;
    if (!argv.includes('--include-partial-messages')) continue;
    emit({
      type: 'stream_event',
      event: { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
    });
  }
}

function goOn() {
  emit({ type: 'system', subtype: 'status', status: 'requesting' });
}

function restart() {
  block = '';
  emit({ type: 'stream_event', event: { type: 'message_start' } });
}

function endBlock() {
  const text = block;
  block = '';
  if (text) assistant({ type: 'text', text });
  return text;
}

function useTool(name, input) {
  endBlock();
  assistant({ type: 'tool_use', id: `toolu_${randomUUID()}`, name, input });
}

function checklist(steps) {
  if (!hasTool('TodoWrite')) return;
  const todos = steps.map(({ text, status }) => ({ content: text, status, activeForm: text }));
  useTool('TodoWrite', { todos });
  const content = [{ type: 'tool_result', content: 'Todos have been modified successfully.' }];
  const tool_use_result = { oldTodos: [], newTodos: todos };
  emit({ type: 'user', message: { role: 'user', content }, parent_tool_use_id: null, tool_use_result });
}

function command(command) {
  return askToUse('Bash', { command, description: 'Run a command' });
}

function edit(file_path, content) {
  return askToUse('Write', { file_path, content });
}

function mcp({ server, tool, input }) {
  return askToUse(`mcp__${server}__${tool}`, input, { mcp_server: { name: server, source: 'dynamic' } });
}

async function ask(asked) {
  const questions = asked.map(({ text, choices = [], multiple = false }) => ({
    question: text,
    header: '',
    options: choices.map((label) => ({ label, description: '' })),
    multiSelect: multiple,
  }));
  const answer = await canUse('AskUserQuestion', { questions });
  return answer?.behavior === 'allow' ? asked.map(({ text }) => answer.updatedInput.answers[text]) : answer?.message;
}

async function plan(plan) {
  if (!hasTool('EnterPlanMode')) return { allowed: false };
  setMode('plan');
  const decision = await askToUse('ExitPlanMode', { plan });
  if (decision.allowed) setMode(startMode);
  return decision;
}

function form({ requestedSchema, ...rest }) {
  return request('elicitation', {
    mcp_server_name: 'tickets',
    mode: 'form',
    requested_schema: requestedSchema,
    ...rest,
  });
}

function setMode(permissionMode) {
  mode = permissionMode;
  emit({ type: 'system', subtype: 'status', status: null, permissionMode });
}

function hasTool(name) {
  return name.startsWith('mcp__') || flag('--tools')?.split(',').includes(name) !== false;
}

async function askToUse(name, input, rest) {
  const answer = await canUse(name, input, rest);
  return { allowed: answer?.behavior === 'allow' && answer.updatedInput !== undefined, reason: answer?.message };
}

function canUse(name, input, rest) {
  useTool(name, input);
  if (!hasTool(name)) return undefined;
  const inside = input.file_path?.startsWith(`${process.cwd()}/`);
  if (mode === 'bypassPermissions' || (mode === 'acceptEdits' && inside))
    return { behavior: 'allow', updatedInput: input };
  if (mode === 'dontAsk' || flag('--permission-prompt-tool') !== 'stdio') return undefined;
  return request('can_use_tool', { tool_name: name, input, ...rest });
}

function request(subtype, fields) {
  return questions.ask(
    (id) => send({ type: 'control_request', request_id: String(id), request: { subtype, ...fields } }),
    (id) => send({ type: 'control_cancel_request', request_id: String(id) }),
  );
}

function noise() {
  print('A new version is available\n{"cut off\n');
  emit({ type: 'novelty', result: 'not a reply' });
  emit({ type: 'system', subtype: 'api_retry', attempt: 1, error_status: 429, error: 'rate_limit' });
}
