import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_TIMEOUT_MS } from '../../src/agents/catalog/catalog.ts';
import { SetupError } from '../../src/base/errors.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { tempFolder } from '../support/folders.ts';

const parse = (text) => parseConfig(text, '/etc/bot/roomful.yaml', '/home/dana');

function refusal(text) {
  try {
    parse(text);
  } catch (error) {
    expect(error).toBeInstanceOf(SetupError);
    return error.message.replaceAll('/etc/bot/roomful.yaml:', '');
  }
  throw new Error('The config was accepted.');
}

test.each(['', '# nothing yet\n', 'allow:\nagents:\nroom:\n', 'allow: []'])('the config %j admits nobody', (text) => {
  expect(parse(text)).toStrictEqual({
    file: '/etc/bot/roomful.yaml',
    allow: [],
    approvers: [],
    people: [],
    agents: [],
    workspaces: [],
    workspaceAccess: new Map(),
    room: {},
    teams: new Map(),
    channels: new Map(),
    limits: { turns: 8, processes: 16 },
  });
});

test('every key reaches the config, with paths starting at the file', () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'user/shop'), { recursive: true });
  writeFileSync(join(folder, 'role.md'), '\ufeffYou review.\r\nBe brief.\r\n');
  const text = `
version: 1
allow: [U1, U2]
approvers: [U2]
people: { lead: U2 }
agents:
  claude:
  critic: { type: codex, model: 5.10, prompt_file: role.md, access: read-only, avatar: ":mag:", display_name: Zoë,
    env: { PORT: 8080, ZIP: 01234, ON: True }, command: bin/codex, args: [-c, ./as-written], timeout: 1m30s }
  mine: { type: exec, command: [python3, ./wrap.py, a/b], access: full, end_marker: END }
workspaces: { shop: { path: ~/shop } }
room: { agents: [claude, "claude:second"], workspace: shop, prompt: Small steps., mode: directed, rounds: 2,
  listen: addressed, max_turns: 3, threads: false, window: 4, idle: 90s, close_after: 2d }
teams: { solo: { agents: [mine] } }
channels: { C1: { team: solo, threads: true } }
limits: { turns: 2, processes: 3 }`;
  const defaults = { args: [], env: {}, timeoutMs: DEFAULT_TIMEOUT_MS };
  expect(parseConfig(text, join(folder, 'r.yaml'), join(folder, 'user'))).toStrictEqual({
    file: join(folder, 'r.yaml'),
    allow: ['U1', 'U2'],
    approvers: ['U2'],
    workspaceAccess: new Map([['shop', {}]]),
    people: [{ name: 'lead', id: 'U2' }],
    agents: [
      { name: 'claude', type: 'claude', access: 'ask', ...defaults },
      {
        name: 'critic',
        type: 'codex',
        model: '5.10',
        prompt: 'You review.\nBe brief.',
        access: 'read-only',
        avatar: ':mag:',
        displayName: 'Zoë',
        env: { PORT: '8080', ZIP: '01234', ON: 'True' },
        command: [join(folder, 'bin/codex')],
        args: ['-c', './as-written'],
        timeoutMs: 90_000,
      },
      {
        name: 'mine',
        type: 'exec',
        access: 'full',
        command: ['python3', join(folder, 'wrap.py'), 'a/b'],
        endMarker: 'END',
        ...defaults,
      },
    ],
    workspaces: [{ name: 'shop', path: join(folder, 'user/shop') }],
    room: {
      agents: ['claude', 'claude:second'],
      workspace: 'shop',
      prompt: 'Small steps.',
      mode: 'directed',
      rounds: 2,
      listen: 'addressed',
      maxTurns: 3,
      threads: false,
      window: 4,
      idleMs: 90_000,
      closeAfterMs: 172_800_000,
    },
    teams: new Map([['solo', { agents: ['mine'] }]]),
    channels: new Map([['C1', { team: 'solo', threads: true }]]),
    limits: { turns: 2, processes: 3 },
  });
});

test('prices, limits, budgets and refereed workspaces reach the config', () => {
  const config = parse(`
allow: [U1, S0614TZR7, 123456789012345678]
approvers: [S0614TZR7]
agents:
  claude: { fallback: codex, announcement: Hello., rate_limit: { turns: 10, burst: 3 } }
  codex: { price: { input: $1.50, output: 10 }, rate_limit: { turns: 1, per: 2s } }
  local: { type: api, model: m, base_url: "http://localhost:1/v1", api_key_env: MY_KEY, temperature: 0.0, max_tokens: 4k,
    price: { input: 0, cached: 0.10, output: 0 } }
workspaces: { shop: { path: /, setup: npm ci, check: npm test, remote: origin, timeout: 5m } }
room: { delay: 2s, budget: { usd: 2.50, tokens: 1.5m, minutes: 30 } }
teams: { fast: { delay: 0 } }
daily_budget: { usd: 50 }`);
  expect(config).toMatchObject({
    allow: ['U1', 'S0614TZR7', '123456789012345678'],
    approvers: ['S0614TZR7'],
    agents: [
      { fallback: 'codex', announcement: 'Hello.', rateLimit: { everyMs: 6000, burst: 3 } },
      { price: { input: 1.5, cached: 1.5, output: 10 }, rateLimit: { everyMs: 2000, burst: 1 } },
      {
        baseUrl: 'http://localhost:1/v1',
        apiKeyEnv: 'MY_KEY',
        temperature: 0,
        maxTokens: 4000,
        price: { input: 0, cached: 0.1, output: 0 },
      },
    ],
    workspaces: [{ worktree: true, setup: 'npm ci', check: 'npm test', remote: 'origin', timeoutMs: 300_000 }],
    room: { delayMs: 2000, budget: { usd: 2.5, tokens: 1_500_000, minutes: 30 } },
    teams: new Map([['fast', { delayMs: 0 }]]),
    dailyBudget: { usd: 50 },
  });
});

test('a long id written as a bare number keeps every digit', () => {
  const config = parse(
    'allow: [123456789012345678]\npeople: { lead: 987654321098765431 }\nchannels: { 111111111111111113: {} }',
  );
  expect(config.allow).toEqual(['123456789012345678']);
  expect(config.approvers).toEqual(['123456789012345678']);
  expect(config.people).toEqual([{ name: 'lead', id: '987654321098765431' }]);
  expect([...config.channels.keys()]).toEqual(['111111111111111113']);
});

test('two long ids that differ in their last digit are two keys', () => {
  const { channels } = parse('channels:\n  111111111111111113: { rounds: 2 }\n  111111111111111114: { rounds: 3 }');
  expect([...channels.values()]).toEqual([{ rounds: 2 }, { rounds: 3 }]);
});

const levels = (line) => Array.from({ length: 30 }, (_, n) => line(`a${n + 1}`, `*a${n}`)).join('\n');
test.each([
  [
    'aliases of aliases',
    `a0: &a0 [x, x]\n${levels((a, b) => `${a}: &${a} [${b}, ${b}, ${b}]`)}`,
    'limit of 20000 keys',
  ],
  [
    'merges of merges',
    `a0: &a0 { x: 1 }\n${levels((a, b) => `${a}: &${a} { <<: [${b}, ${b}] }`)}`,
    'limit of 20000 keys',
  ],
  ['an alias of itself', 'room: { mode: &a [*a] }', '1: The file passes the limit of 20000 keys'],
  ['a long text, repeated', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(50)}]`, '2: The file passes the limit'],
  ['an endless amount', `daily_budget: { usd: ${'1'.repeat(250_000)}x }`, 'must be an amount of dollars'],
  ['an endless gap', `allow: a${' '.repeat(250_000)}b`, 'must be a member id'],
  ['an endless word', `room: { mode: ${'x'.repeat(250_000)} }`, `cannot be "${'x'.repeat(79)}…`],
  ['very many aliases', `a: &a x\nb: [${'*a,'.repeat(1001)}]`, 'limit of 1000 aliases'],
  ['very deep lists', `a: ${'['.repeat(10_000)}${']'.repeat(10_000)}`, '1: This is nested too deeply.'],
])('a config with %s is refused', (_, text, message) => {
  expect(refusal(text)).toContain(message);
});

test('one set of settings may be shared by hundreds of channels', () => {
  const lines = Array.from({ length: 300 }, (_, n) => `  C${n}: *r`);
  expect(parse(`room: &r { rounds: 2 }\nchannels:\n${lines.join('\n')}`).channels.get('C299')).toEqual({ rounds: 2 });
});

test('admitting everyone does not let everyone approve', () => {
  expect(parse('allow: everyone\napprovers: [U1]')).toMatchObject({ allow: 'everyone', approvers: ['U1'] });
  expect(refusal('allow: everyone')).toContain('add "approvers: [U012ABCDEF]"');
});

test.each([
  ['allow: U1, U2', 'allow: [U1, U2]'],
  ['room: { rounds: "2", threads: yes }', 'room: { rounds: 2, threads: true }'],
  ['room: { mode: Directed }', 'room: { mode: directed }'],
  ["allow: ['123456789012345679']", 'allow: [123456789012345679]'],
  ['# who\rallow: [U1]\r', 'allow: [U1]'],
  ['limits: { processes: 2 }', 'limits: { turns: 2, processes: 2 }'],
  ['room: &r { rounds: 2 }\nteams: { a: { <<: *r } }', 'room: { rounds: 2 }\nteams: { a: { rounds: 2 } }'],
])('%j means the same as %j', (typed, clean) => {
  expect(parse(typed)).toStrictEqual(parse(clean));
});

test('without agents, room settings may name the CLIs that Roomful looks for', () => {
  expect(parse('room: { agents: [codex, "claude:critic"] }').room.agents).toEqual(['codex', 'claude:critic']);
});

describe('a mistake is named with its line', () => {
  test.each([
    ['version: 1\nalow: [U1]', '2: alow is not a known key. Did you mean "allow"?'],
    ['alow:', '1: alow is not a known key. Did you mean "allow"?'],
    ['room:\n  mode: directed\n  maxTurns: 3', '3: room.maxTurns is not a known key. Did you mean "max_turns"?'],
    ['room:\n  team: a', '2: room.team is not a known key.'],
    ['allow:\n  - U1\n  - dana', '3: allow (item 2) must be a member id'],
    ['allow: [everyone, U1]\napprovers: [U1]', '1: allow must be either "everyone" or a list of ids'],
    ['channels:\n  general: {}', '2: channels.general must be a channel id'],
    ['```yaml\nallow: [U1]\n```', '1: The file starts with ```'],
    ['allow: [1.2345678901234568e+17]', '1: allow (item 1) must be a member id'],
    ['version: 2', '1: version must be 1.'],
    ['- a', '1: The file must hold lines of the form "key: value"'],
    ['agents: [claude]', '1: agents must hold lines of the form "name: …"'],
    ['agents:\n  cluade:', '2: agents.cluade needs a type, because its name is not one. Did you mean "claude"?'],
    ['agents:\n  all: { type: claude }', '2: agents.all has a meaning in [NEXT: …]'],
    [
      'agents:\n  claude:\n    access: readonly',
      '3: agents.claude.access cannot be "readonly". Did you mean "read-only"?',
    ],
    ['agents:\n  claude:\n    timeout: 30', '3: agents.claude.timeout must be a length of time with its unit'],
    ['agents:\n  claude:\n    end_marker: END', '3: agents.claude.end_marker works only with type exec'],
    ['agents:\n  a: { type: acp }', '2: agents.a needs a command'],
    [
      'agents:\n  a: { type: acp, command: kimi acp }',
      '2: agents.a.command must be a list of the program and its arguments',
    ],
    ['agents:\n  a: { type: exec, command: [x] }', '2: agents.a must state its access'],
    [
      'agents:\n  a: { type: exec, command: [x], access: full, model: m }',
      '2: agents.a.model has no effect with type exec',
    ],
    [
      'agents:\n  claude:\n  codex: { display_name: Claude }',
      '3: agents.codex.display_name has the same name as agents.claude',
    ],
    ['agents: { claude: }\npeople: { Claude: U1 }', '2: people.Claude has the same name as agents.claude'],
    [
      'agents: { claude: }\nroom:\n  agents: [claude, codex]',
      '3: room.agents (item 2) names "codex", which is not under agents.',
    ],
    ['room:\n  agents: [claude, claude]', '2: room.agents (item 2) seats "claude" twice.'],
    ['room:\n  agents: ["claude:all"]', '2: room.agents (item 1) cannot name a seat "all".'],
    [
      'teams: { review: }\nchannels:\n  C1: { team: reveiw }',
      '3: channels.C1.team names "reveiw", which is not under teams. Did you mean "review"?',
    ],
    [
      'teams:\n  a: { workspace: shop }',
      '2: teams.a.workspace names "shop", which is not under workspaces. None is defined.',
    ],
    [
      'workspaces:\n  shop: { path: nowhere }',
      '2: workspaces.shop.path names /etc/bot/nowhere, which is not a folder.',
    ],
    ['workspaces:\n  shop:', '2: workspaces.shop needs a path'],
    ['room:\n  prompt_file: no.md', '2: room.prompt_file names /etc/bot/no.md, which does not exist.'],
    ['room:\n  prompt: a\n  prompt_file: b', '3: room.prompt_file cannot be set beside prompt.'],
    ['room: { rounds: 0 }', '1: room.rounds must be a whole number from 1 to 100.'],
    ['room: { delay: 2 }', '1: room.delay must be a length of time with its unit'],
    ['room: { budget: {} }', '1: room.budget sets no limit.'],
    ['room:\n  budget:\n    usd: 2,50', '3: room.budget.usd must be an amount of dollars'],
    [
      'daily_budget: { tokens: 200.000 }',
      '1: daily_budget.tokens must be a whole number above zero with no separators',
    ],
    ['people: { team: S0614TZR7 }', '1: people.team must be a member id'],
    ['agents: { claude: { price: { input: 3 } } }', '1: agents.claude.price needs input and output'],
    ['agents: { claude: { rate_limit: { burst: 3 } } }', '1: agents.claude.rate_limit needs turns'],
    ['agents: { claude: { fallback: claude } }', '1: agents.claude.fallback names the agent itself.'],
    ['agents: { claude: { fallback: codex } }', '1: agents.claude.fallback names "codex", which is not under agents.'],
    ['agents: { claude: { temperature: 0 } }', '1: agents.claude.temperature works only with type api.'],
    ['agents: { api: }', '1: agents.api needs a model'],
    ['agents: { acp: { command: [x], models: [a] } }', '1: agents.acp.models has no effect with type acp'],
    [
      'agents: { claude: { args: [--model=a], models: [b] } }',
      '1: agents.claude.models has no effect while command or args holds --model',
    ],
    ['agents: { api: { model: m, args: [x] } }', '1: agents.api.args has no effect with type api'],
    ['agents: { api: { model: m, api_key_env: sk-abc } }', '1: agents.api.api_key_env must be the name of a variable'],
    ['agents: { api: { model: m, api_key_env: DISCORD_TOKEN } }', "api_key_env names one of Roomful's own variables"],
    ['agents: { exec: { command: [x, "{model}"], access: full } }', '1: agents.exec needs a model'],
    [
      'agents: { exec: { command: [x, "--in={prompt}"], access: full } }',
      '1: agents.exec has {prompt} inside the longer',
    ],
    ['agents: { ollama: }', '1: agents.ollama needs a model'],
    ['agents: { antigravity: }', '1: agents.antigravity needs access: auto or full'],
    [
      'workspaces: { a: { path: /, worktree: false, setup: npm ci } }',
      '1: workspaces.a.setup works only where each room has a worktree.',
    ],
    [
      'workspaces: { a: { path: /, worktree: false, remote: origin } }',
      '1: workspaces.a.remote works only where each room has a worktree.',
    ],
    [
      'workspaces: { a: { path: /, worktree: true, remote: --all } }',
      '1: workspaces.a.remote must be the name of a git remote',
    ],
    ['workspaces: { a: { path: /, timeout: 1m } }', '1: workspaces.a.timeout is for setup and check'],
    ['sandbox: maybe', '1: sandbox must be false, or hold lines'],
    ['sandbox:\n  host: [a.example]', '2: sandbox.host is not a known key. Did you mean "hosts"?'],
    ['sandbox:\n  hosts: ["https://a.example/x"]', '2: sandbox.hosts (item 1) must be a host with no http://'],
    ['sandbox: { hosts: ["*"] }', 'sandbox.hosts (item 1) must be a host'],
    ['sandbox: { ports: [443] }', 'sandbox.ports (item 1) must be 1024 or higher'],
    ['sandbox: { read: ["~"] }', 'which holds the whole home folder'],
    ['sandbox: { write: [~/.claude/skills] }', 'would let agents change'],
    ['agents: { claude: { access: full, sandbox: true } }', 'agents.claude.sandbox cannot be true'],
    [
      'sandbox: false\nworkspaces: { a: { path: /, sandbox: { ports: 5432 } } }',
      '2: workspaces.a.sandbox has no effect',
    ],
    [
      'workspaces: { a: { path: /, allow_commands: ["git status; rm x"] } }',
      'allow_commands (item 1) must be one command',
    ],
    ['room: { idle: 0m }', '1: room.idle must be longer than zero.'],
    ['limits: { turns: 4, processes: 2 }', '1: limits.processes must be at least limits.turns'],
    ['room:\n\tmode: directed', '2: Indent with spaces, not tabs.'],
    ['allow: [U1]\nallow: [U2]', '2: This key is already set above.'],
    ['room:\n  prompt: Rule: be brief', '2: Check the indentation, and put quotes around'],
    ['version: 1\nallow:\u00a0[U1]', '2: This line has a no-break space'],
    ['room:\n  prompt: *bold*', 'Put quotes around a value that starts with "*".'],
  ])('%j', (text, message) => {
    expect(refusal(text)).toContain(message);
  });

  test('a no-break space is told without the syntax error that it causes further down', () => {
    expect(refusal('version:\u00a01\n# Who may\nallow: [U1]')).toMatch(/^1: This line has a no-break space[^\n]*$/);
  });

  test('several are told at once, in the order of the file', () => {
    expect(refusal('room: { mode: x }\nallow: [dana]').split('\n')).toEqual([
      expect.stringMatching(/^1: room.mode/),
      expect.stringMatching(/^2: allow/),
    ]);
  });
});
