import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { importTeam } from '../../src/config/import/import.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { tempFolder } from '../support/folders.ts';

const file = join(tempFolder(), 'team.json');

function imported(content: object) {
  writeFileSync(file, JSON.stringify(content));
  const { yaml, notes } = importTeam(file, '/home/dana');
  return { yaml, notes: notes.join('\n') };
}

function firstAgent(content: object) {
  const { yaml, notes } = imported(content);
  return { agent: parseConfig(yaml).agents[0], yaml, notes };
}

const pipe = (keys: object) => ({ agents: [{ id: 'one', ...keys }] });
const chatter = (agentType: string | undefined, ...agents: object[]) => ({
  agents,
  team: { members: [{ name: 'one', type: 'ai', agentType }] },
});

describe('an AgentPipe agent', () => {
  test.each([
    [
      { type: 'openrouter', model: 'a/b' },
      { type: 'api', model: 'a/b', baseUrl: 'https://openrouter.ai/api/v1', apiKeyEnv: 'OPENROUTER_API_KEY' },
      'OPENROUTER_API_KEY',
    ],
    [
      { type: 'Requesty', model: 'a/b' },
      { type: 'api', baseUrl: 'https://router.requesty.ai/v1', apiKeyEnv: 'REQUESTY_API_KEY' },
      'REQUESTY_API_KEY',
    ],
    [
      { type: 'groq' },
      { type: 'api', model: 'moonshotai/kimi-k2-instruct', baseUrl: 'https://api.groq.com/openai/v1' },
      'GROQ_API_KEY',
    ],
    [{ type: 'kimi', model: 'k2' }, { type: 'acp', command: ['kimi', 'acp'], access: 'ask' }, 'its model is left out'],
    [
      { type: 'crush', model: 'm' },
      { type: 'exec', model: 'm', command: ['crush', 'run', '--quiet', '--model', '{model}'] },
      'access auto',
    ],
    [{ type: 'continue' }, { type: 'exec', command: ['cn', '-p', '--silent'], access: 'auto' }, 'access auto'],
    [{ type: 'claude', model: 'claude-haiku-4.5' }, { model: 'claude-haiku-4-5' }, 'its model is now'],
    [{ type: 'copilot', model: 'claude-haiku-4.5' }, { model: 'claude-haiku-4.5' }, ''],
    [{ type: 'opencode', model: 'a/b' }, { type: 'opencode', model: 'a/b' }, ''],
    [{ type: 'aider', model: 'm' }, { type: 'aider', model: 'm' }, ''],
  ])('of %j gets all that it needs to run', (keys, expected, note) => {
    const { agent, notes } = firstAgent(pipe(keys));
    expect(agent).toMatchObject(expected);
    expect(notes).toEqual(note ? expect.stringContaining(note) : '');
  });

  test.each(['amp', 'opencode'])('of type %s loses a model that the CLI would refuse', (type) => {
    const { agent, notes } = firstAgent(pipe({ type, model: 'some-model' }));
    expect(agent.model).toBeUndefined();
    expect(notes).toContain('its model is left out');
  });

  test('at an endpoint keeps its sampling, where zero means that it is not set', () => {
    const keys = { type: 'openrouter', model: 'a/b' };
    const { agent, notes } = firstAgent(pipe({ ...keys, temperature: 0.4, max_tokens: 900 }));
    expect(agent).toMatchObject({ temperature: 0.4, maxTokens: 900 });
    expect(notes).not.toContain('temperature');
    expect(imported(pipe({ ...keys, temperature: 0, max_tokens: 0 })).yaml).not.toMatch(/temperature|max_tokens/);
  });

  test('with an endpoint of its own is told where its key goes, and the key is not shown', () => {
    const { agent, yaml, notes } = firstAgent(
      pipe({ type: 'api', api_endpoint: 'https://llm.example.com/v1', api_key: 'hunter2' }),
    );
    expect(agent).toMatchObject({ model: 'auto', baseUrl: 'https://llm.example.com/v1', apiKeyEnv: 'API_KEY_1' });
    expect(notes).toContain('Put its key in API_KEY_1');
    expect(yaml + notes).not.toContain('hunter2');
  });

  test.each(['openrouter', 'aider', 'ollama'])('of type %s with no model is told the line that needs one', (type) => {
    expect(imported(pipe({ type })).notes).toMatch(/Line \d+: agents\.one needs a model/);
  });
});

describe('an Agent Chatter member', () => {
  test.each([
    ['claude-code', 'claude'],
    ['Claude Code', 'claude'],
    ['openai-codex', 'codex'],
    ['google-gemini', 'gemini'],
    ['ＧＥＭＩＮＩ', 'gemini'],
  ])('of type %s runs as %s, with or without an entry that has no command', (agentType, type) => {
    expect(firstAgent(chatter(agentType)).agent).toMatchObject({ type, access: 'ask' });
    expect(firstAgent(chatter(agentType, { name: agentType })).agent).toMatchObject({ type, access: 'ask' });
  });

  test("finds its entry under the CLI's other name, but prefers its own", () => {
    const short = { name: 'claude', args: ['--append-system-prompt', 'Be brief.'] };
    expect(firstAgent(chatter('claude-code', short)).agent.prompt).toBe('Be brief.');
    expect(firstAgent(chatter('claude-code', short, { name: 'claude-code', command: 'mine' })).agent.type).toBe('exec');
  });

  test.each([
    ['claude', ['--model', 'opus'], { type: 'claude', model: 'opus' }],
    ['codex', ['exec', '-m', 'gpt-5'], { type: 'codex', model: 'gpt-5' }],
    ['aider', ['--model=m', '-m', 'hello'], { type: 'aider', model: 'm' }],
    ['ollama', ['run', 'llama3.2'], { type: 'ollama', model: 'llama3.2' }],
    ['cursor-agent', [], { type: 'cursor' }],
  ])('whose command is %s %j keeps its model', (command, args, expected) => {
    expect(firstAgent(chatter('x', { name: 'x', command, args })).agent).toMatchObject(expected);
  });
});

test.each([
  [pipe({ type: 'open-router' }), 'knows no agent type "open-router". Did you mean "openrouter"?'],
  [pipe({ type: 'constructor' }), 'add an agent of type acp, exec or api'],
  [pipe({ type: 'api' }), 'it has no api_endpoint'],
  [chatter('claude-cod'), 'Did you mean "claude-code"?'],
  [chatter(undefined), 'it has no agentType'],
])('%j is refused with the cause and the fix', (content, message) => {
  expect(() => imported(content)).toThrow(message);
});
