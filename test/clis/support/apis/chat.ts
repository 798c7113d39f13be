import { type Api, BAD_REQUESTS, type Step } from './api.ts';

type Call = Step['tool'];

interface Tools {
  shell: (command: string) => Call;
  write: (path: string, content: string) => Call;
  read: (path: string) => Call;
}

const call = (name: string, input: object): Call => ({ name, input });

/** OpenAI's Chat Completions API, below a path that names the CLI, with that CLI's own tools. */
function chat(cli: string, tools: Tools): Api {
  return {
    path: new RegExp(`^/${cli}/v1/chat/completions$`),
    isTurn: (body) => body.tools?.length > 0,
    conversation: (body) => body.messages.filter(({ role }) => role !== 'system'),

    async stream({ shell, write, read, tool, ending }, { send, pieces, id, usage }, { model }) {
      const emit = (delta: object, finish_reason = null, rest = {}) =>
        send({ id, object: 'chat.completion.chunk', model, choices: [{ index: 0, delta, finish_reason }], ...rest });
      for await (const content of pieces) emit({ role: 'assistant', content });
      const made =
        tool ??
        (shell && tools.shell(shell)) ??
        (read && tools.read(read)) ??
        (write && tools.write(write.path, write.content));
      if (made) {
        const wanted = { name: made.name, arguments: JSON.stringify(made.input) };
        emit({ role: 'assistant', tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: wanted }] });
      }
      const counts = {
        prompt_tokens: usage.input + usage.cached,
        prompt_tokens_details: { cached_tokens: usage.cached },
        completion_tokens: usage.output,
        total_tokens: usage.input + usage.cached + usage.output,
      };
      emit({}, ENDINGS[ending] ?? (made ? 'tool_calls' : 'stop'), { usage: counts });
      send('[DONE]');
    },

    refuse(fault) {
      const bad = BAD_REQUESTS[fault];
      const [status, code, message] = bad ? [bad.status, 'invalid_request_error', bad.message] : REFUSALS[fault];
      return { status, body: { error: { code, type: code, message } } };
    },
  };
}

const ENDINGS = { length: 'length', filter: 'content_filter' };

const REFUSALS = {
  unauthorized: [401, 'invalid_api_key', 'Incorrect API key provided.'],
  throttled: [429, 'rate_limit_exceeded', 'Rate limit reached.'],
  'out-of-quota': [429, 'insufficient_quota', 'You exceeded your current quota.'],
  overflow: [400, 'context_length_exceeded', "This model's maximum context length is 8192 tokens."],
} as const;

const PI_TOOLS: Tools = {
  shell: (command) => call('bash', { command }),
  write: (path, content) => call('write', { path, content }),
  read: (path) => call('read', { path }),
};

export const CHAT_APIS = {
  qwen: chat('qwen', {
    shell: (command) => call('run_shell_command', { command }),
    write: (file_path, content) => call('write_file', { file_path, content }),
    read: (file_path) => call('read_file', { file_path }),
  }),
  opencode: chat('opencode', {
    shell: (command) => call('bash', { command, description: 'Run it' }),
    write: (filePath, content) => call('write', { filePath, content }),
    read: (filePath) => call('read', { filePath }),
  }),
  copilot: chat('copilot', {
    shell: (command) => call('bash', { command, description: 'Run it' }),
    write: (path, file_text) => call('create', { path, file_text }),
    read: (path) => call('view', { path }),
  }),
  droid: chat('droid', {
    shell: (command) => call('Execute', { command, summary: 'Run it', riskLevel: 'low', riskLevelReason: 'Harmless' }),
    write: (file_path, content) => call('Create', { file_path, content }),
    read: (file_path) => call('Read', { file_path }),
  }),
  omp: chat('omp', PI_TOOLS),
  pi: chat('pi', PI_TOOLS),
};
