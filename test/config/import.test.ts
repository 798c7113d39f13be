import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withoutMarker } from '../../src/config/import/end-markers.ts';
import { importTeam } from '../../src/config/import/import.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

const samples = join(import.meta.dirname, 'samples');
const folder = tempFolder();
cpSync(samples, folder, { recursive: true });
const sample = (name) => readFileSync(join(samples, name), 'utf8');

function convert(name, text = sample(name)) {
  writeFileSync(join(folder, name), text);
  const { yaml, notes } = importTeam(join(folder, name), '/home/dana');
  return { yaml, notes: notes.join('\n'), config: parseConfig(yaml) };
}

const team = (agents, members, more = {}) =>
  convert('team.json', JSON.stringify({ agents, team: { members }, ...more }));
const ai = (name, agentType, more = {}) => ({ name, type: 'ai', agentType, ...more });

test('an AgentPipe file keeps its agents, pace and cap, and the rest is listed', () => {
  const { config, notes, yaml } = convert('agentpipe.yaml');
  expect(config.agents).toMatchObject([
    {
      name: 'baker',
      type: 'claude',
      access: 'ask',
      displayName: 'Zoë the Baker',
      prompt: 'You defend sourdough.',
      announcement: 'The oven is warm.',
      model: 'haiku',
      timeoutMs: 45_000,
      rateLimit: { everyMs: 100, burst: 4 },
    },
    { name: 'miller', type: 'gemini' },
  ]);
  expect(config.room).toEqual({
    agents: ['baker', 'miller'],
    mode: 'round-robin',
    rounds: 2,
    maxTurns: 4,
    delayMs: 10,
  });
  expect(yaml).toContain('What makes a good loaf?');
  for (const key of ['baker.temperature', 'baker.max_tokens', 'initial_prompt', 'logging', '[DONE]'])
    expect(notes).toContain(key);
});

test('names that Roomful cannot take are changed, and unknown types and keys are listed without their values', () => {
  const { config, notes, yaml } = convert(
    'odd.yaml',
    `agents:
  - { id: 2, type: codex, name: Twin, rate_limit: 0.5 }
  - { id: 1, type: codex, name: twin }
  - { id: all, type: Claude }
  - { id: my agent!, type: claude }
  - { id: x, type: unheard-of }
orchestrator: { mode: reactive, max_turns: 5000 }
bridge: { api_key: hunter2 }`,
  );
  expect(config.room).toEqual({
    agents: ['2', '1', 'all-2', 'my-agent'],
    mode: 'reactive',
    rounds: 100,
    maxTurns: 400,
  });
  expect(config.agents.find(({ name }) => name === '2').rateLimit).toEqual({ everyMs: 2000, burst: 1 });
  for (const words of ['agents.x: left out', 'bridge: no equivalent', 'stops after 400', '1: its display name'])
    expect(notes).toContain(words);
  expect(notes + yaml).not.toContain('hunter2');
});

test('every type that AgentPipe has takes a seat', () => {
  const types = ['amp', 'claude', 'codex', 'copilot', 'cursor', 'factory', 'gemini', 'qoder', 'qwen', 'ollama'];
  const { config } = convert(
    'all.yaml',
    `agents:\n${types.map((type) => `- { id: ${type}, type: ${type}, model: m }`).join('\n')}`,
  );
  expect(config.agents.map(({ type }) => type)).toEqual(types.with(5, 'droid'));
});

test('an Agent Chatter team keeps its roles and instructions', () => {
  const { config, notes } = convert('chatter.json');
  expect(config.agents).toMatchObject([
    {
      name: 'taster',
      type: 'claude',
      displayName: 'Zoë',
      args: [],
      prompt: 'Your role: Taster. Judges the crumb\n\nUse few words.\n\n# Taster\n\n- Be honest.\n- Name one fault.',
    },
    { name: 'weigher', type: 'exec', command: ['fake-exec'], endMarker: '[DONE]', env: { UNIT: 'gram' } },
  ]);
  expect(config.room).toMatchObject({ rounds: 2, maxTurns: 4, prompt: 'We test recipes.\n\nGive amounts in grams.' });
  for (const key of ['usePty', 'themeColor', 'owner-1', 'weigher.md does not exist', 'workDir'])
    expect(notes).toContain(key);
});

test('a known CLI runs without its wrapper and its flags, and a script keeps its place', () => {
  mkdirSync(join(folder, 'project'));
  symlinkSync('project', join(folder, 'link'));
  const { config, notes } = team(
    [
      { name: 'a', command: './wrappers/codex-wrapper.sh', endMarker: '<END>' },
      { name: 'b', command: '/opt/claude', args: ['--dangerously-skip-permissions'] },
      { name: 'c', command: 'tools/mine.sh', args: ['./x'] },
    ],
    [
      ai('one', 'a', { systemInstruction: ['Be kind.', 'Sign off with <END>.'], workDir: 'project' }),
      ai('two', 'b', { workDir: 'link' }),
      ai('three', 'c'),
      ai('four', 'gemini'),
    ],
  );
  expect(config.agents.map(({ type, command, args, prompt }) => [type, command, args, prompt])).toEqual([
    ['codex', undefined, [], 'Be kind.'],
    ['claude', ['/opt/claude'], [], undefined],
    ['exec', [join(folder, 'tools/mine.sh'), join(folder, 'x')], [], undefined],
    ['gemini', undefined, [], undefined],
  ]);
  expect(config.workspaces).toEqual([{ name: 'work', path: realpathSync(join(folder, 'project')) }]);
  expect(notes).toContain('left out --dangerously-skip-permissions');
});

test('a lone agent answers once, and does not talk to itself', () => {
  const { config } = team([], [ai('one', 'claude'), { name: 'me', type: 'human' }], { maxRounds: 10 });
  expect(config.room).toEqual({ agents: ['one'], maxTurns: 10 });
});

test.each([
  ['Be brief and always end with [DONE]. Be kind.', 'Be brief. Be kind.'],
  ['Be brief. End each reply\r\nwith [done] alone.\r\nBe kind.', 'Be brief.\nBe kind.'],
  ['Be brief.\nEnd with:\n\n```\n[DONE]\n```\n\nBe kind.', 'Be brief.\n\nBe kind.'],
  ['1. Be brief\n2. End with **[DONE]**\n3. Be kind', '1. Be brief\n3. Be kind'],
  ['简短。以[DONE]结尾。友善。', '简短。友善。'],
  ['Say when you are done, and end politely.', 'Say when you are done, and end politely.'],
])('%j loses only what asks for [DONE]', (prompt, expected) => {
  expect(withoutMarker(prompt).text).toBe(expected);
});

test.each(['agentpipe.yaml', 'chatter.json'])('%s gives the same config as Windows saves it', (name) => {
  const { yaml } = convert(name);
  expect(convert(name, `\ufeff${sample(name).replaceAll('\n', '\r\n')}`).yaml).toBe(yaml);
});

test.each([
  ['a.json', '{\n  "team": {}, // ours\n  "maxRounds": 1\n}', 'a.json:2: This is not valid JSON.'],
  ['a.json', '// ours\n{\n  "team": {}\n}', 'a.json:1: This is not valid JSON.'],
  ['a.json', '{\n  "maxRounds": NaN\n}', 'a.json:2: This is not valid JSON.'],
  ['a.json', '```json\n{}\n```', 'a.json:1: The file starts with ```'],
  ['a.json', '{ "team": { "roles": [] } }', 'a.json:1: team.members is missing.'],
  ['a.yaml', 'agents:\n  - id: a', 'a.yaml:2: agents.type is missing.'],
  [
    'a.yaml',
    'agents: []\norchestrator:\n  turn_timeout: 30',
    'a.yaml:3: orchestrator.turn_timeout must be a length of time',
  ],
  ['a.yaml', 'agents: []', 'has no agent that Roomful can seat'],
  ['a.yaml', 'agents: { claude: }', 'is neither an AgentPipe file'],
])('%s with %j is refused', (name, text, message) => {
  expect(() => convert(name, text)).toThrow(message);
});

describe.concurrent('an imported team', () => {
  test.for([
    ['agentpipe.yaml', 'gemini', ['Zoë the Baker', 'The Miller'], 'ok'],
    ['chatter.json', 'fake-exec', ['Zoë', 'Weigher'], 'ok\n[DONE]'],
  ])('from %s talks up to its cap', async ([name, second, names, reply], context) => {
    const world = await startWorld(context);
    const { code, stdout, stderr } = await new Machine().run(['import', join(samples, name)]);
    context.expect([code, stderr]).toEqual([0, context.expect.stringContaining('What changed, or was left out:')]);
    world.clis.script(second, reply, reply);
    world.machine.write('roomful.yaml', `${stdout}allow: [${world.dana.id}]\n`);
    await until(() => world.logs().includes('Reloaded'));
    world.mention('What makes a good loaf?');
    const replies = () => world.replies().filter(({ text }) => text.startsWith('ok'));
    await until(() => replies().length === 4);
    context.expect(replies().map((post) => post.name)).toEqual([names, names].flat());
    context.expect(await world.status()).not.toMatch(/Speaking|Next: (?!you)/);
  });
});
