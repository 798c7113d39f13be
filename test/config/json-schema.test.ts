import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { parseConfig } from '../../src/config/parse.ts';
import { fileSchema } from '../../src/config/schema.ts';

const folder = join(import.meta.dirname, '../../config');
const schema = z.toJSONSchema(fileSchema, {
  // What a person writes, in the draft that most editors know.
  io: 'input',
  target: 'draft-7',
  // A section already shows the description of each key, on the key itself.
  override: ({ jsonSchema: { anyOf, description } }) => {
    for (const choice of anyOf ?? []) if (choice.description === description) delete choice.description;
  },
});
const fits = new Ajv({ strict: false }).compile(schema);

test('config/roomful.schema.json is up to date. If not, run `npm run schema`', async () => {
  const text = `${JSON.stringify({ title: 'Roomful config', ...schema }, undefined, 2)}\n`;
  await expect(text).toMatchFileSnapshot(join(folder, 'roomful.schema.json'));
});

test.each(readdirSync(folder).filter((name) => name.endsWith('.yaml')))('an editor accepts %s', (name) => {
  fits(parse(readFileSync(join(folder, name), 'utf8')));
  expect(fits.errors).toBeNull();
});

test.each([
  ['allow: everyone\napprovers: U1', true],
  ['allow: [123456789012345678, S1]\nagents: { claude: , zoë: { type: acp, command: kimi } }\nroom:', true],
  ['room: { delay: 0, idle: 1h30m, budget: { usd: 2.5, tokens: 200k } }', true],
  ['alow: [U1]', false],
  ['allow: [dana]', false],
  ['agents: { claude: { access: readonly } }', false],
  ['agents: { a: { type: acp, command: kimi acp } }', false],
  ['channels: { general: {} }', false],
  ['room: { idle: 30 }', false],
  ['room: { rounds: 0 }', false],
  ['daily_budget: { usd: -1 }', false],
])('an editor and Roomful agree on %j', (text, valid) => {
  expect(fits(parse(text))).toBe(valid);
  if (valid) expect(parseConfig(text).limits.turns).toBe(8);
  else expect(() => parseConfig(text)).toThrow(/roomful.yaml:1: /);
});
