// These CLIs need their vendor's service, so the lines below follow documentation, source and published recordings.
import { describe, test } from 'vitest';
import { until } from '../../support/wait.ts';
import { replayBench } from '../recorded-cli.ts';

const ampSays = (content: object[], rest = {}) => ({
  type: 'assistant',
  message: {
    content,
    usage: { input_tokens: 5, cache_creation_input_tokens: 5, cache_read_input_tokens: 20, output_tokens: 1 },
  },
  ...rest,
});
const step = (step_index: number, step_type: string, state: string, rest = {}) => ({
  event: 'step_update',
  step_update: { step_index, step_type, state, ...rest },
});
const museSays = (payload_type: string, payload: object) => ({
  stream: { kind: 'session', id: 'S-1' },
  payload_type,
  payload,
});
const piEnds = (text: string, rest = {}) => ({
  type: 'message_end',
  message: {
    role: 'assistant',
    content: [{ type: 'text', text }],
    stopReason: 'stop',
    usage: { input: 10, output: 1, cacheRead: 30, cacheWrite: 5, cost: { total: 0.25 } },
    ...rest,
  },
});
const STEP_USAGE = { input_tokens: 15, cache_read_tokens: 30, output_tokens: 1 };
const LS = { tool_name: 'run_command', tool_info: { parameters: { CommandLine: 'ls' } } };

const CLIS = {
  amp: {
    turn: [
      { type: 'system', subtype: 'init', session_id: 'S-1' },
      ampSays([
        { type: 'text', text: 'Looking.' },
        { type: 'tool_use', name: 'Bash', input: { cmd: 'ls' } },
      ]),
      ampSays([{ type: 'text', text: 'A subagent. [DONE]' }], { parent_tool_use_id: 'T-1' }),
      ampSays([{ type: 'text', text: 'Found it.' }]),
      { type: 'result', subtype: 'success', is_error: false, result: 'Found it.' },
    ],
    expected: { tools: ['Bash ls'], usage: { input: 30, cached: 60, output: 3 }, stdin: 'Dana: hello' },
    cut: [
      { type: 'assistant', message: { content: [{ type: 'text', text: 'Half' }], stop_reason: 'max_tokens' } },
      { type: 'result', subtype: 'success', is_error: false },
    ],
    failing: (error) => [{ type: 'result', subtype: 'error_during_execution', is_error: true, error }],
    resumed:
      /^threads continue S-1 --execute --stream-json --visibility private .* --mode big --dangerously-allow-all --settings-file \S+$/,
  },
  antigravity: {
    turn: [
      { event: 'init', conversation_id: 'S-1' },
      step(1, 'agent_response', 'DONE', { text_delta: 'Looking.', usage: STEP_USAGE }),
      step(2, 'tool', 'ACTIVE', LS),
      step(2, 'tool', 'DONE', LS),
      step(3, 'agent_response', 'ACTIVE', { text_delta: 'Found ' }),
      step(3, 'agent_response', 'DONE', { text_delta: 'it.', usage: STEP_USAGE }),
      { event: 'result', result: { status: 'SUCCESS', response: 'Found it.', usage: { input_tokens: 99_999 } } },
    ],
    expected: {
      tools: ['run_command ls'],
      usage: { input: 30, cached: 60, output: 2 },
      stdin: '{"event":"user","message":{"content":"Dana: hello"}}\n',
    },
    cut: [
      step(1, 'agent_response', 'ACTIVE', { text_delta: 'Half' }),
      { event: 'result', result: { status: 'CANCELED' } },
    ],
    failing: (error) => [{ event: 'result', result: { status: 'ERROR', response: '', error } }],
    resumed: /--dangerously-skip-permissions --model big --conversation S-1$/,
  },
  muse: {
    turn: [
      museSays('run.output.delta', { text: 'Looking.' }),
      museSays('task.lifecycle.proposed', { event: { task_kind: 'tool.bash' } }),
      museSays('tool.result', { text: 'Not a reply. [DONE]' }),
      museSays('run.output.delta', { text: 'Found it.' }),
      museSays('run.usage', { models: [{ input_tokens: 90, cached_tokens: 60, output_tokens: 2 }] }),
      museSays('run.terminal.completed', { text: 'Looking.Found it.', reason: null }),
    ],
    expected: { tools: ['bash'], usage: { input: 30, cached: 60, output: 2 }, stdin: '', file: 'Dana: hello' },
    cut: [museSays('run.output.delta', { text: 'Half' }), museSays('run.terminal.cancelled', {})],
    failing: (reason) => [museSays('run.terminal.failed', { text: '', reason })],
    resumed: /^exec --json .*--yolo --model big --session-id S-1$/,
  },
  pi: {
    turn: [
      { type: 'session', id: 'S-1' },
      piEnds('Looking.'),
      { type: 'tool_execution_start', toolName: 'bash', args: { command: 'ls' } },
      { type: 'message_update', assistantMessageEvent: { type: 'text_delta', delta: 'Cut sho' } },
      piEnds('Cut sho', { stopReason: 'error', errorMessage: '429', usage: {} }),
      piEnds('Found it.'),
      { type: 'agent_settled' },
    ],
    expected: { tools: ['bash ls'], usage: { input: 30, cached: 60, output: 2, usd: 0.5 }, stdin: 'Dana: hello' },
    cut: [piEnds('Half', { stopReason: 'length' }), { type: 'agent_settled' }],
    failing: (errorMessage) => [piEnds('', { stopReason: 'error', errorMessage }), { type: 'agent_settled' }],
    resumed: /^--mode json --model big --session S-1$/,
  },
};

describe.concurrent.for(Object.entries(CLIS))('%s', ([type, { turn: lines, expected, cut, failing, resumed }]) => {
  test('gives its reply, tools and usage, and resumes in a new process', async (t) => {
    const { turn, host, seat, program } = await replayBench(t, type, { access: 'full', model: 'big' });
    host.warm(seat);

    const first = await turn({ stdout: [{ type: 'novelty' }, ...lines] });
    t.expect(first).toMatchObject({ text: 'Looking.\n\nFound it.', session: 'S-1', ...expected });
    t.expect(first.argv.join(' ')).not.toMatch(/hello|S-1/);
    t.expect((await turn({ stdout: lines }, { session: 'S-1' })).text).toBe(first.text);
    t.expect(program.given().argv.join(' ')).toMatch(resumed);
  });

  test('never passes on a failure as a reply, whatever its exit code', async (t) => {
    const { turn } = await replayBench(t, type, { access: 'full' });
    const kind = async (recording) => (await turn(recording)).failure?.kind;

    t.expect(await kind({ stdout: failing('401 Unauthorized') })).toBe('logged-out');
    t.expect(await kind({ stdout: failing('Rate limit reached'), code: 1 })).toBe('throttled');
    t.expect(await kind({ stdout: lines.slice(0, -1) })).toBe('crashed');
    t.expect(await kind({ stdout: failing('400 Bad Request') })).toBe('invalid-request');
  });

  test('fails a reply that is cut off, and keeps its text', async (t) => {
    const { start } = await replayBench(t, type, { access: 'full' });
    const turn = start({ stdout: cut });

    t.expect((await turn.result()).failure.kind).toBe('cut-off');
    t.expect(turn.streamed()).toBe('Half');
  });
});

describe.concurrent('a CLI that runs once', () => {
  test('is heard even if it stays alive after its result', async (t) => {
    const { start, clock } = await replayBench(t, 'amp');
    const { all } = start({ stdout: CLIS.amp.turn, code: 'stay' });

    await until(() => {
      clock.advance(100);
      return all('finished')[0];
    });
    t.expect(all('finished')[0].text).toBe('Looking.\n\nFound it.');
  });

  test('amp is held to reading by default, and its login link stays out of the room', async (t) => {
    const { turn } = await replayBench(t, 'amp');
    const stdout = 'No API key found. Starting login flow...\nhttps://example.com/auth/cli-login?authToken=dummy\n';

    const { failure, file, argv } = await turn({
      stdout,
      stderr: 'Login failed: That code looks incomplete.',
      code: 1,
    });

    t.expect(failure).toMatchObject({ kind: 'logged-out', fix: t.expect.stringContaining('`amp login`') });
    t.expect(failure.message).not.toContain('authToken');
    t.expect(JSON.parse(file)['amp.tools.enable']).toEqual(['Read', 'Grep', 'glob']);
    t.expect(argv).not.toContain('--dangerously-allow-all');
  });

  test('muse is held to reading when asked for edit', async (t) => {
    const { turn } = await replayBench(t, 'muse', { access: 'edit' });
    const { argv } = await turn({ stdout: CLIS.muse.turn });

    t.expect(argv.slice(-4)).toEqual(['--approval-mode', 'never', '--disable-write', '--disable-shell']);
  });

  test('antigravity is refused any turn below full', async (t) => {
    const { turn } = await replayBench(t, 'antigravity', { access: 'full' });

    t.expect(await turn({}, { access: 'read-only' })).toMatchObject({
      failure: { message: 'ada cannot be held to read-only, because antigravity changes files without asking.' },
      argv: undefined,
    });
  });

  test("aider replies with the model's words alone, and fails where it exits with 0 after an error", async (t) => {
    const { turn } = await replayBench(t, 'aider', { model: 'sonnet' });
    const asked = 'TO LLM 2026-01-02T03:04:05\n-------\nASSISTANT An example. [DONE]\n-------\nUSER Dana: hello\n';
    const answered = `${asked}LLM RESPONSE 2026-01-02T03:04:06\n`;
    const stdout = '\nAider v0.86.1\nModel: sonnet with ask edit format\n';

    const good = await turn(
      { stdout, output: `${answered}ASSISTANT One.\nASSISTANT \nASSISTANT Two.\n` },
      { output: 'PLAN.md' },
    );
    t.expect(good).toMatchObject({ text: 'One.\n\nTwo.', file: 'Dana: hello', session: undefined });
    t.expect(good.argv.join(' ')).toMatch(/^--model sonnet .* --chat-mode ask --dry-run --no-git/);
    t.expect(good.argv.join(' ')).not.toContain('PLAN.md');

    const bad = await turn({ stdout: `${stdout}litellm.AuthenticationError: no key\n`, output: `${answered}\n` });
    t.expect(bad.failure).toMatchObject({ kind: 'logged-out', message: t.expect.stringContaining('no key') });

    const limit = `${stdout}One\n\nModel sonnet has hit a token limit!\n`;
    t.expect((await turn({ stdout: limit, output: `${answered}ASSISTANT One\n` })).failure.kind).toBe('cut-off');
  });
});
