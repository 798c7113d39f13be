import { expect, test } from 'vitest';
import { parseCommand } from '../../../src/router/commands/parser.ts';
import { findLateKeys, findStartKeys } from '../../../src/router/commands/start-keys.ts';

const isWorkspace = (name: string) => name === 'api';

test('every key means what it means after /room start', () => {
  const line =
    'agents=claude, codex:critic team=core mode=panel rounds=2 listen=addressed workspace=api branch=fix pr=7 thread=true budget=5 rename it';
  expect(findStartKeys(line)).toEqual(parseCommand(`start ${line}`));
  expect(Object.keys(findStartKeys(line).command.options)).toHaveLength(10);
});

test.each([
  'workspace=api rename it',
  'Workspace=api rename it',
  'WORKSPACE=api rename it',
  'workspace=api\u00a0rename it',
  '\u00a0workspace=api\nrename it',
  '\u200bworkspace=api\u200b rename it',
  ', workspace=api rename it',
  'workspace=api, rename it',
  'workspace=api: rename it',
  'workspace=api — rename it',
  'workspace=api -- rename it',
  ...['""', '“”', '””', '„“', '«»', "''", '‘’'].map(([open, close]) => `workspace=${open}api${close} rename it`),
])('%j picks the workspace', (text) => {
  expect(findStartKeys(text)).toEqual({
    command: { name: 'start', options: { workspace: 'api' }, argument: 'rename it' },
  });
});

test.each([
  ...['workspce', 'worksapce', 'workspaces', 'work-space', 'repo'].map((key) => [`${key}=api`, '`workspace=…`']),
  ...[
    'workspace = api',
    'workspace: api',
    '--workspace=api',
    '—workspace=api',
    '`workspace=api`',
    '*workspace=api*',
    '“workspace=api”',
    'workspace＝api',
  ].map((text) => [text, '`workspace=…`']),
  ['--workspace api', '`workspace=NAME`'],
  ['workspace= api', 'must be a name'],
  ['agent=codex', '`agents=…`'],
  ['taem=core', '`team=…`'],
  ['brnach=fix', '`branch=…`'],
  ['BRANCH=fix', '`branch=…`'],
  ['mode=fast', 'must be one of'],
  ['DEBUG=1 workspace=api', 'no option "DEBUG"'],
  ['agents=codex workspce=api', 'no option "workspce"'],
])('%j is refused, with the way to send it as text', (keys, words) => {
  const { error, isCommand } = findStartKeys(`${keys} rename it`, isWorkspace);
  expect(isCommand).toBe(true);
  expect(error).toContain(words);
  expect(error).toContain('`--`');
});

test.each([
  'DEBUG=1 crashes it',
  'NODE_ENV=test MODE=production crashes it',
  'threads=4 is slow',
  'term=xterm breaks the colours',
  'model=opus is ignored',
  'x=1 y=2 gives the wrong sum',
  'mode: the switch is broken',
  'workspace settings are lost',
  '-- workspace=api is in the config',
  '-- why does it fail with mode=panel',
  'why does it fail with `mode=panel`',
  'why does it fail with mode=fast',
  'the line workspace=api in the config is ignored',
  'run npm test --workspace=api',
  'Repo: https://example.com/acme/shop\nThe build fails',
  'workspace: the folder is missing after a restart',
  'workspaces:\n  - packages/*\nis this right?',
  'ws=wss://example.com drops after a minute',
  '`workspace=web` is ignored by npm',
  '--workspace web is ignored by npm',
  'the script fails on repo=acme/shop',
  'why is bcrypt slow with rounds=12?',
  'filter the list by team=core',
  'the deploy fails if branch=main',
  'the link breaks with workspace=acme',
  'see\n```\nworkspace=api\n```',
])('%j is a sentence', (text) => {
  expect(findStartKeys(text, isWorkspace) ?? findLateKeys(text, isWorkspace)).toBeUndefined();
});

test.each([
  ['rename it workspace=api', { workspace: 'api' }],
  ['rename it (workspace=api).', { workspace: 'api' }],
  ['rename it workspace=api budget=5', { workspace: 'api', budget: { usd: 5 } }],
  ['rename it agents=claude, codex', { agents: ['claude', 'codex'] }],
  ['claude workspace=api rename it', { workspace: 'api' }],
  ['hi there @Roomful workspace=api rename it', { workspace: 'api' }],
  ['rename it\nworkspace=api\nthanks', { workspace: 'api' }],
  ['rename it with workspace=api', { workspace: 'api' }],
  ['rename it with budget=5', { budget: { usd: 5 } }],
  ['rename it on branch=fix', { branch: 'fix' }],
  ['rename it workspace=apu', { workspace: 'apu' }],
  ['rename it repo=api', undefined],
  ['rename it workspce=api', undefined],
])('the keys in %j come too late', (text, options) => {
  expect(findLateKeys(text, isWorkspace).error).toContain('Keys go first');
  expect(findLateKeys(text, isWorkspace).options).toEqual(options);
});
