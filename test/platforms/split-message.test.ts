import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { splitText } from '../../src/platforms/cut-text.ts';
import { splitMarkdown, splitView } from '../../src/platforms/split-message.ts';

const SEEDED = { seed: 7, numRuns: 100 };
const FAMILY = '👩‍👩‍👧‍👦';

const squeeze = (text: string) => text.replace(/\s/g, '');
const textOf = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((all) => all.join(''));

/** What an independent parser finds in code blocks and outside them. */
function parse(markdown: string) {
  const found = { code: '', prose: '' };
  const visit = (node) => {
    found[node.type === 'code' ? 'code' : 'prose'] += node.value ?? '';
    node.children?.forEach(visit);
  };
  visit(fromMarkdown(markdown));
  return found;
}

const prose = textOf(['word ', 'é', FAMILY, '漢字', 'x'.repeat(70), '\nline '], 30).map((text) => `Text ${text}\n`);
const code = fc
  .tuple(
    fc.constantFrom('````', '~~~~'),
    fc.constantFrom('', 'ts'),
    textOf(['a = 1;', '\n', '\n  b', '\n```\n', 'y'.repeat(90), 'z````', FAMILY], 30),
    fc.constantFrom(['', ''], ['> ', '> '], ['1. item\n\n   ', '   '], ['- ', '  ']),
  )
  .map(
    ([fence, info, body, [first, rest]]) =>
      `${first}${`${fence}${info}\n${body}\n${fence}`.replaceAll('\n', `\n${rest}`)}\n`,
  );

test('parts fit, close their code blocks, and hold every character as prose or code as before', () => {
  fc.assert(
    fc.property(
      fc.array(fc.oneof(prose, code), { maxLength: 5 }),
      fc.integer({ min: 100, max: 600 }),
      (blocks, limit) => {
        const source = blocks.join('\nThen\n\n');
        const parts = splitMarkdown(source, limit);
        for (const part of parts) {
          expect(part.length).toBeLessThanOrEqual(limit);
          expect(part.replaceAll(FAMILY, '')).not.toMatch(/[\u200D\uD800-\uDFFF]/);
          expect(parse(`${part}\n\nEND`).prose).toMatch(/END$/);
        }
        const [whole, pieces] = [parse(source), parts.map(parse)];
        expect(squeeze(pieces.map((piece) => piece.code).join(''))).toBe(squeeze(whole.code));
        expect(squeeze(pieces.map((piece) => piece.prose).join(''))).toBe(squeeze(whole.prose));
      },
    ),
    SEEDED,
  );
});

test('whatever the text, parts fit and keep its letters in order', () => {
  const soup = textOf(['```', '~~~', '`', '\n', '\r\n', '\n\n', '> ', '- ', '    ', '`'.repeat(150), 'a\n', 'b\n'], 80);
  fc.assert(
    fc.property(soup, (source) => {
      const parts = splitMarkdown(source, 120);
      expect(parts.filter((part) => part.length > 120)).toEqual([]);
      // A fence's language is repeated in each part, so only lines of one letter are compared.
      const letters = (text: string) => text.match(/^[ab]$/gm) ?? [];
      const kept = letters(parts.join('\n')).join('');
      expect(kept).toMatch(new RegExp(letters(source).join('.*')));
    }),
    SEEDED,
  );
});

test('plain text is cut into pieces that add up to it', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
      fc.integer({ min: 4, max: 50 }),
      (text, limit) => {
        const pieces = splitText(text, limit);
        expect(pieces.join('')).toBe(text);
        expect(pieces.every((piece) => piece.length <= limit && piece.isWellFormed())).toBe(true);
      },
    ),
    SEEDED,
  );
});

test('long code keeps its language, indentation and blank lines', () => {
  const body = 'def f():\n    return 1\n\n'.repeat(40);
  const parts = splitMarkdown(`\`\`\`py\n${body}\`\`\``, 200);
  expect(parts.map((part) => /^```py\n([^]*)```$/.exec(part)[1]).join('')).toBe(body);
});

test('a block that was left open is closed', () => {
  expect(splitMarkdown('Look:\n```sh\nls', 200)).toEqual(['Look:\n```sh\nls\n```']);
});

test('a long table repeats its head', () => {
  const rows = Array.from({ length: 40 }, (_, index) => `| ${index} | row |`);
  const parts = splitMarkdown(['| n | what |', '|---|:--|', ...rows].join('\n'), 150).map((part) => part.split('\n'));
  expect(new Set(parts.map((lines) => lines.slice(0, 2).join('\n')))).toEqual(new Set(['| n | what |\n|---|:--|']));
  expect(parts.flatMap((lines) => lines.slice(2))).toEqual(rows);
});

test.for(['x', '`', '> ', ' ', '\n', '```\n', '\u0301', '|-', '- '])('a megabyte of %j is split', (unit) => {
  const parts = splitMarkdown(`${unit.repeat(1_000_000 / unit.length)}end`, 3800);
  expect(parts.every((part) => part.length <= 3800)).toBe(true);
  expect(parts.at(-1)).toContain('end');
});

test('only the last part of a reply has the footer and the ping', () => {
  const end = { footer: '3 s', ping: [{ id: 'U1', name: 'Dana' }] };
  const part = { kind: 'reply' as const, name: 'claude', markdown: 'a'.repeat(80) };
  const whole = { ...part, ...end, markdown: `${part.markdown}\n\n${part.markdown}` };
  expect(splitView(whole, { reply: 100, botMessage: 100 })).toEqual([part, { ...part, ...end }]);
});
