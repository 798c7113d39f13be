import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfigExample } from '../support/manual.ts';

const folder = join(import.meta.dirname, '../../config');

describe.each(readdirSync(folder).filter((name) => name.endsWith('.yaml')))('%s', (name) => {
  const text = readFileSync(join(folder, name), 'utf8');
  const captures = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, word]) => word);

  test('is safe to try as it stands: it admits no stranger, and keeps every agent in the sandbox', () => {
    const { allow, sandbox, agents } = loadConfigExample(text);
    expect(allow).not.toBe('everyone');
    expect(sandbox).not.toBe(false);
    expect(agents.filter((agent) => agent.access === 'full' || agent.sandbox === false)).toEqual([]);
  });

  test('loads, and admits someone, once its commented-out keys are switched on', () => {
    const switchedOn = text.replace(/^# (?= *[a-z_]+:(?: |$))/gm, '');
    expect(switchedOn).not.toBe(text);
    expect(loadConfigExample(switchedOn).allow).toEqual(['U012ABCDEF']);
  });

  test('mentions only files, agents, teams and people that exist', () => {
    const { agents, teams, people } = loadConfigExample(text);
    const names = [...agents, ...people].map((each) => each.name);
    expect(captures(/\$schema=(\S+)/g).filter((file) => existsSync(join(folder, file)))).toHaveLength(1);
    expect(captures(/ -c (\S+\.yaml)/g).filter((file) => file !== name)).toEqual([]);
    expect(names).toEqual(expect.arrayContaining(captures(/(?:\/room add|NEXT:|hand over to) (\w+)(?=[".\]])/g)));
    expect([...teams.keys()]).toEqual(expect.arrayContaining(captures(/team=(\w+)/g)));
  });
});
