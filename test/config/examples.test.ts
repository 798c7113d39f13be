import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSetup } from '../../src/config/load.ts';
import { tempFolder } from '../support/folders.ts';

const folder = join(import.meta.dirname, '../../config');
const EXAMPLES = {
  'brainstorm.yaml': ['free-form', 'dreamer/gemini builder/claude customer/codex'],
  'code-review.yaml': ['panel', 'bugs/claude security/codex'],
  'debate.yaml': [undefined, 'pro/claude con/codex judge/gemini'],
  'incident.yaml': ['directed', 'investigator/claude standby/gemini fixer/codex'],
  'roomful.example.yaml': ['round-robin', 'claude/claude reviewer/codex'],
};

test.each(readdirSync(folder).filter((name) => name.endsWith('.yaml')))('%s loads', (name) => {
  const { room, agents } = loadSetup({ HOME: tempFolder() }, join(folder, name)).config;
  expect([room.mode, agents.map(({ name, type }) => `${name}/${type}`).join(' ')]).toEqual(EXAMPLES[name]);
});
