import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test } from 'vitest';
import { preview, readMarkers } from '../../../src/router/text/markers.ts';

const seeded = { seed: 20_261, numRuns: 500 };

describe('a marker counts, and leaves no trace', () => {
  test.each([
    ['Over to you. [NEXT: codex]', ['codex'], false, 'Over to you.'],
    ['Look.\n\n**[NEXT: codex]**', ['codex'], false, 'Look.'],
    ['Look. [ next : @Codex ]', ['Codex'], false, 'Look.'],
    ['Look. \\[NEXT: my\\_bot\\]', ['my_bot'], false, 'Look.'],
    ['Look. [**NEXT:** `codex`]', ['codex'], false, 'Look.'],
    ['[NEXT: a, b] first, then [NEXT: c] too', ['a', 'b', 'c'], false, 'first, then too'],
    ['[NEXT: a and Lee Park]', ['a', 'Lee Park'], false, ''],
    ['**Over to codex [NEXT: codex]**', ['codex'], false, '**Over to codex**'],
    ['One\n[NEXT: a]\nTwo', ['a'], false, 'One\nTwo'],
    ['All good. [DONE]', [], true, 'All good.'],
    ['All good. [done].', [], true, 'All good.'],
    ['All good\r\n\r\n_[DONE]_\r\n', [], true, 'All good'],
    ['Fine. **[DONE] [NEXT: a]**', ['a'], true, 'Fine.'],
    ['Fine.\n`[NEXT: a]`', ['a'], false, 'Fine.'],
    ['Fine.\n`[NEXT: a]` `[DONE]`', ['a'], true, 'Fine.'],
    ['```\ncode\n```\n[DONE]', [], true, '```\ncode\n```'],
    ['- item\n\n    [NEXT: a]', ['a'], false, '- item'],
    ['> quoted\n\n[NEXT: a]', ['a'], false, '> quoted'],
    ['A lone ` tick [NEXT: a]', ['a'], false, 'A lone ` tick'],
  ])('%j', (message, next, done, text) => {
    expect(readMarkers(message, 'markdown')).toEqual({ next, done, files: [], remember: [], text });
  });
});

describe('a marker is only text', () => {
  test.each([
    'I will write [DONE] when I am done',
    'Write `[NEXT: a]` to hand over',
    'Write this: `[DONE]`',
    '`[NEXT: a]`\nis the syntax',
    '```\n[NEXT: a]\n```',
    '~~~\n```\n[NEXT: a]\n~~~',
    '````\n```\n[DONE]',
    '1. Run:\n   ```\n   [NEXT: a]\n   ```',
    'Code:\n\n    [NEXT: a]',
    '> codex said [NEXT: a]',
    '> codex said\nthis [DONE]',
    '- > [NEXT: a]',
    '> `[DONE]`',
    'See [Next: Setup](https://example.com)',
    'Nobody: [NEXT: ]',
  ])('%j', (message) => {
    expect(readMarkers(message, 'markdown')).toEqual({ next: [], done: false, files: [], remember: [], text: message });
  });
});

describe("a person's message is read as a chat box writes it", () => {
  test.each([
    ['see ```log [NEXT: a]\nmore``` please', []],
    ['```one``` [NEXT: a] ```two```', ['a']],
    ['> [NEXT: a]\n[NEXT: b]', ['b']],
    ['>>> quoted\n\n[NEXT: a]', []],
    ['    [NEXT: a]', ['a']],
    ['an open ``` fence [NEXT: a]', ['a']],
    ['type `[NEXT: a]` to hand over', []],
  ])('%j', (message, next) => {
    expect(readMarkers(message, 'chat').next).toEqual(next);
  });
});

test('a marker counts exactly where a CommonMark parser sees prose', () => {
  const line = fc.tuple(
    fc.constantFrom('', '', '', '> ', '- ', '1. ', '  ', '    ', '# '),
    fc.constantFrom('', 'words', '```', '~~~', 'a `b', 'c` d', '`x MARK y` z', 'MARK end', 'a ``b`` MARK c'),
  );
  const inProse = (node) => {
    if (node.type === 'blockquote') return [];
    return node.type === 'text'
      ? [...node.value.matchAll(/NEXT: (n\d+)/g)].map((match) => match[1])
      : (node.children ?? []).flatMap(inProse);
  };
  fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
      const text = lines.map(([prefix, body], index) => prefix + body.replace('MARK', `[NEXT: n${index}]`)).join('\n');
      expect(readMarkers(text, 'markdown').next).toEqual(inProse(fromMarkdown(text)));
    }),
    { ...seeded, numRuns: 3000 },
  );
});

test('removing markers never removes anything else that a reader would miss', () => {
  const piece = fc.constantFrom('word', ' ', '\n', '**', '`', '[NEXT: a]', '[DONE]', '.', '> ', '😀', '[', ']');
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom('markdown', 'chat'), (pieces, dialect) => {
      const message = pieces.join('');
      const { text, next } = readMarkers(message, dialect);
      expect(text.match(/word|😀/g)).toEqual(message.match(/word|😀/g));
      expect(text.split('[NEXT: a]').length).toBe(message.split('[NEXT: a]').length - next.length);
    }),
    seeded,
  );
});

test('no fragment of a marker shows while a reply is being written', () => {
  const marker = fc.constantFrom(
    '[NEXT: codex, Lee Park]',
    '**[NEXT: codex]**',
    '[ next : a ]',
    '[DONE]',
    '\n`[NEXT: a, b]`',
    '\\[NEXT: a\\]',
  );
  fc.assert(
    fc.property(marker, fc.nat(40), (ending, length) => {
      const shown = preview(`All is well. ${ending} `.slice(0, length));
      expect('All is well.'.startsWith(shown), shown).toBe(true);
    }),
    seeded,
  );
  expect(preview('See [the docs] for a li')).toBe('See [the docs] for a');
});
