import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { markdownToHtml } from '../../src/export/safe-html.ts';
import { READERS, repeat, SHAPES, UNITS } from '../support/hard-text.ts';

const unit = fc.array(fc.constantFrom(...UNITS), { minLength: 1, maxLength: 3 }).map((units) => units.join(''));
const runs = fc
  .array(fc.tuple(unit, fc.integer({ min: 30, max: 2000 })), { minLength: 1, maxLength: 4 })
  .map((all) => all.map(([each, length]) => repeat(each, length)).join(''));

describe.each(Object.entries(READERS))('%s', (name, read) => {
  const check = (middle: string) => {
    const text = `First\n\n${middle}\n\nLast`;
    const pieces = read(text);
    const whole = pieces.join('');
    expect(whole.length, middle.slice(0, 20)).toBeLessThan(20 * text.length);
    expect(whole).toContain('First');
    expect(whole).toContain('Last');
    expect(whole.isWellFormed()).toBe(true);
    if (name.includes('Discord')) expect(pieces.filter((piece) => piece.length > 2000)).toEqual([]);
  };

  test('what is made of repeated syntax is in proportion to it, and keeps the words around it', () => {
    fc.assert(fc.property(runs, check), { seed: 11, numRuns: 40 });
  });

  test('so it is for each shape that is known to be costly', () => {
    for (const make of Object.values(SHAPES)) check(make(8000));
  });
});

test.for(['quoted headings between lines', 'a long address, often referred to', 'a wide table with empty rows'])(
  'the HTML shows %s as written',
  (shape) => {
    expect(markdownToHtml(`<b>\n\n${SHAPES[shape](8000)}`)).toMatch(/^<pre>&lt;b&gt;\n/);
  },
);

test('dense but ordinary Markdown is drawn up to the limit, and shown as written past it', () => {
  const page = '## A\n\n> - [a][r] **b** `c`\n>   1. _d_\n\n|a|b|\n|-|-|\n|1||\n\n[r]: https://x.test/a\n\n';
  expect(markdownToHtml(repeat(page, 100_000))).toMatch(/^<h2>A<\/h2>\n<blockquote>[^]{0,40}<a href="https:/);
  expect(markdownToHtml(repeat(page, 101_000))).toMatch(/^<pre>## A/);
});
