import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeTerminal, escapeTerminalJson } from '../../src/base/terminal.ts';

test('C1 codes, DEL, direction marks and line separators are spelt out', () => {
  expect(escapeTerminal('\x9b2J\x7f\u202e\u200f\u061c\u2028\té\n')).toBe(
    '\\x9b2J\\x7f\\u202e\\u200f\\u061c\\u2028\té\n',
  );
});

test('JSON holds none of them, and parses to the same value', () => {
  const text = fc.string({
    unit: fc.constantFrom(...'\x1b\x7f\x85\x9b\u202e\u2066\u200e\u2028\u2029\\"\r\nu0'.split('')),
  });
  fc.assert(
    fc.property(text, text, (key, value) => {
      const json = escapeTerminalJson(JSON.stringify({ [key]: value }, undefined, 2));
      expect(json).toMatch(/^[ -~\n]+$/);
      expect(JSON.parse(json)).toEqual({ [key]: value });
    }),
    { seed: 1 },
  );
});
