import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseEnv } from '../../src/base/env-file.ts';
import { importTeam } from '../../src/config/import/import.ts';
import { loadSetup } from '../../src/config/load.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { setUpFlowRoom } from '../../src/rooms/opening/flow-setup.ts';
import { seatFor, setUpRoom } from '../../src/rooms/opening/room-setup.ts';
import { MAX_SEATS } from '../../src/router/model/settings.ts';
import { openBody } from '../../src/web/request-schemas.ts';
import { seat } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const folder = tempFolder();
const place = { platform: 'local', channel: 'c' };
const HUGE = 'k'.repeat(100_000);
const STEP = 'steps:\n  - name: a\n';

const many = (count: number, item: (n: number) => string) => Array.from({ length: count }, (_, n) => item(n));
const seats = (count: number) => many(count, (n) => `claude:s${n}`);
const givens = (agents = [seat('claude')]) => ({
  config: parseConfig(''),
  host: { agents: () => agents, workspaces: () => [] },
});

function runFlow(text: string, agents?, choices = {}) {
  writeFileSync(join(folder, 'f.yaml'), text);
  return setUpFlowRoom(givens(agents), place, choices, { flow: 'f.yaml', roles: {}, shell: folder });
}

/** The message, which has to fit two of Discord's. */
function refusalOf(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    expect(error.message.length).toBeLessThan(3500);
    return error.message;
  }
  throw new Error('It was not refused.');
}

describe('seats', () => {
  test('a room takes as many as the limit, and not one more', () => {
    const full = setUpRoom(givens(), place, { agents: seats(MAX_SEATS) }).seats;
    expect(full).toHaveLength(MAX_SEATS);
    expect(refusalOf(() => seatFor([seat('claude')], 'claude:late', full))).toContain('at most 50 seats');
  });

  test.each([
    ['agents=', () => setUpRoom(givens(), place, { agents: seats(6000) })],
    ['a flow with agents=', () => runFlow(STEP, undefined, { agents: seats(6000) })],
    ['the config', () => parseConfig(`room: { agents: [${seats(6000).join()}] }`)],
    ['a team', () => parseConfig(`teams:\n  big:\n    agents: ${seats(6000).join()}`)],
    ['a step', () => runFlow(`${STEP}    agents: ${many(6000, () => 'claude').join()}`)],
    ['the API', () => openBody.parse({ choices: { agents: seats(6000) } })],
  ])('6,000 in %s are refused', (_, work) => {
    expect(refusalOf(work)).toContain('50 seats');
  });

  test('the steps of a flow count together', () => {
    const names = many(60, (n) => `a${n}`);
    const steps = [names.slice(0, 30), names.slice(30)].map(
      (half, n) => `  - { name: s${n}, agents: [${half.join()}] }`,
    );
    const agents = names.map((name) => seat(name, { type: 'claude' }));
    expect(refusalOf(() => runFlow(`steps:\n${steps.join('\n')}`, agents, { agents: ['a0'] }))).toContain('50 seats');
  });

  test('so do the agents of an imported team', () => {
    const file = join(folder, 'pipe.yaml');
    writeFileSync(file, `agents:\n${'  - { id: a, type: claude, name: a }\n'.repeat(100)}`);
    expect(refusalOf(() => importTeam(file, folder))).toContain('50 seats');
  });

  test.each([{ agents: [HUGE] }, { agents: [`claude:${HUGE}`] }, { team: HUGE }, { workspace: HUGE }])(
    'a huge name is not quoted back (%#)',
    (choices) => {
      expect(refusalOf(() => setUpRoom(givens(), place, choices))).toMatch(
        /Pick from: claude|Use up to 32|The config has no/,
      );
    },
  );
});

test.each([
  ['maps as keys, 250 deep', `${'{'.repeat(250)}a: b${'}: b'.repeat(249)}}`, ':1: This is nested too deeply'],
  ['explicit keys, 250 deep', `${'? '.repeat(250)}a`, 'The limit is 30 levels'],
  ['lists, 100,000 deep', `\na: ${'['.repeat(100_000)}`, ':2: This is nested too deeply'],
  ['a map as a key', `${STEP}    prompt: {{target}}`, ':3: A key cannot be a list or a map. Put quotes'],
  ['an alias of a list as a key', 'a: &a [b]\n*a : c', ':2: A key cannot be'],
  ['stray brackets', ']'.repeat(200_000), 'limit of 20000'],
  ['a list in one line of text', `${STEP}    inputs: a${','.repeat(200_000)}`, 'limit of 20000'],
  ['very many inputs', `${STEP}    inputs: ${many(101, String).join()}`, 'limit of 100 files'],
  ['a huge name', `name: ${HUGE}\n${STEP}`, 'at most 200 characters'],
  ['a huge key', `? ${HUGE}\n: 1`, 'is not a known key'],
  ['a huge agent', `${STEP}    agent: ${HUGE}`, 'which is not an agent of the config'],
  ['a thousand mistakes', `${STEP}loops:\n${'  - {}\n'.repeat(1000)}`, '… and at least 90 more.'],
  ['many long mistakes', `${STEP}    inputs: [${many(50, () => '/a b'.repeat(500)).join()}]`, 'Give a path inside it'],
])('a flow with %s gets a short refusal', (_, text, words) => {
  expect(refusalOf(() => runFlow(text))).toContain(words);
});

test('a refusal that is cut short shows no part of a word, which could be a secret', () => {
  const token = `ghp_${'s'.repeat(36)}`;
  const message = refusalOf(() => runFlow(`${STEP}    agent: ${`${token} `.repeat(100)}`));
  expect(message.replaceAll(token, '')).not.toMatch(/ghp_|sss/);
});

describe('a .env', () => {
  test.each([
    ['blank lines', '\n'],
    ['lines of a space', ' \n'],
    ['spaces', ' '],
    ['comments', '#\n'],
    ['letters on one line', 'a'],
  ])('loads with 100,000 %s before and after its variable', (_, filler) => {
    const home = tempFolder();
    const half = filler.repeat(50_000);
    writeFileSync(join(home, '.env'), `${half}\n# a comment\nDISCORD_TOKEN=abc\n${half}# the end`);
    expect(loadSetup({ ROOMFUL_HOME: home }).variables.DISCORD_TOKEN).toBe('abc');
  });

  test('loads with a value full of line separators and quotes', () => {
    expect(parseEnv(`A=x${'\u2028"a'.repeat(50_000)}\nB=1`).B).toBe('1');
  });

  test("reads as with dotenv's default parser", () => {
    const pieces = [
      'A',
      'B=',
      'C: ',
      'export ',
      '=',
      ' ',
      '\t',
      '\n',
      '\r\n',
      '#',
      '"',
      "'",
      '`',
      '\\n',
      '\\',
      'x y',
      'é',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));
    fc.assert(
      fc.property(texts, (text) => {
        expect(parseEnv(text)).toEqual(parse(text));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});
