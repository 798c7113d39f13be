import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { forgeCommitMessage, forgeLine, forgeText, forgeTitle } from '../../../src/router/text/forge-text.ts';

const parser = new MarkdownIt({ html: true, linkify: true });
const seen = (text: string) => text.replaceAll('\u200B', '');

/** What a forge would act on, by an independent parser. */
function activeIn(markdown: string): string[] {
  const tokens = parser.parse(markdown, {}).flatMap((token) => token.children ?? token);
  return [
    ...(markdown.match(/<!--/g) ?? []),
    ...tokens.flatMap(({ type, content }) => {
      if (/^html|^image/.test(type)) return type;
      return type === 'text' ? (content.match(/(?<![a-z\d])@\w+/gi) ?? []) : [];
    }),
  ];
}

test.each([
  'Thanks @dana and (@acme/team)',
  '&#64;dana &commat;dana @&#100;ana \\@dana',
  '<!-- roomful:key -->',
  '```\n<!-- roomful:key -->\n```',
  '![a](https://example.com/a.png) <img src="https://example.com/a.png">',
  '![a]\n\n[a]: https://example.com/a.png',
  '| a | b |\n| - | - |\n| `x | @dana` |',
  '[a](x`) @dana `',
  '`a\nb` @dana `c`',
  '- a\n  ```\n@dana',
])('%j does nothing on a forge', (markdown) => {
  expect(activeIn(markdown)).not.toEqual([]);
  expect(activeIn(forgeText(markdown))).toEqual([]);
});

test('no mix of Markdown gets through', () => {
  const pieces = ['`', '``', '```', '~~~', '\n', '\n\n', '  ', '    ', '> ', '- ', '|', '\\', '[a](', ')', ' "', '\r'];
  pieces.push(' @dana ', '<img>', '![a](b)', 'http://a.com/', '<!--', '\n|-|-|\n');
  let seed = 1;
  const pick = () => pieces[(seed = (seed * 48_271) % 2_147_483_647) % pieces.length];
  const texts = Array.from({ length: 300 }, () => Array.from({ length: 12 }, pick).join(''));
  expect(texts.filter((text) => activeIn(forgeText(text)).length > 0)).toEqual([]);
});

test('ordinary Markdown and code are left as they are', () => {
  const text =
    '## Why\n\n- [x] Use `@types/node` and `Vec<T>`, says a@example.com\n\n```java\n@Override <T>\n```\nDone.';
  expect(forgeText(text)).toBe(text);
});

test('what is defused reads the same, and a link still works', () => {
  expect(seen(forgeText('Ask @dana about Vec<T>.'))).toBe('Ask @dana about Vec<T>.');
  expect(forgeText('https://example.com/@a/b')).toBe('https://example.com/%40a/b');
});

test('an open fence does not take in what follows', () => {
  expect(forgeText('```js\na')).toBe('```js\na\n```');
});

test('only a text that an approver was shown closes an issue', () => {
  const text = 'Fixes #12, closes: acme/shop#3 and resolved https://example.com/a/b/issues/4';
  expect(forgeText(text, { shown: true })).toBe(text);
  expect(forgeText(text)).toBe(
    'Fixes issue #12, closes: issue acme/shop#3 and resolved issue https://example.com/a/b/issues/4',
  );
});

test("a template's layout works in a text that an approver was shown, and in no other", () => {
  const text = '<details open>\n<summary><b>Why</b></summary>\n\nA<br>b <sub>c</sub>\n\nUse `<T>`.\n\n</details>\n';
  expect(forgeText(text, { shown: true })).toBe(text);
  expect(activeIn(forgeText(text))).toEqual([]);
});

test('layout lets no other HTML through, and folds nothing that follows', () => {
  const pieces = ['<details>', '</details>', '<br>', '<sub>', '</sub>', '<b id=a>', '<img>', ' @dana ', '`', '\\'];
  pieces.push('\n', '\n\n', '\n```\n', '    ', '> ', '- ');
  let seed = 1;
  const pick = () => pieces[(seed = (seed * 48_271) % 2_147_483_647) % pieces.length];
  for (const text of Array.from({ length: 300 }, () => Array.from({ length: 12 }, pick).join(''))) {
    const html = parser.render(forgeText(text, { shown: true })).replace(/<code>[^]*?<\/code>/g, '');
    const tags = html.match(/<\/?details>/g) ?? [];
    expect(html, text).not.toMatch(/<img|<b |@dana/);
    expect(
      tags.reduce((open, tag) => Math.max(0, open + (tag === '<details>' ? 1 : -1)), 0),
      text,
    ).toBe(0);
  }
});

test('a name is one line of plain text', () => {
  const name = '@dana\n# [a](https://example.com) \u001B[31m`<b>`\u202E';
  expect(activeIn(forgeLine(name))).toEqual([]);
  expect(seen(new MarkdownIt().renderInline(forgeLine(name)))).toBe('@dana # [a](https://example.com) `&lt;b&gt;`');
});

test('a commit that nobody was shown mentions nobody and closes nothing', () => {
  expect(forgeCommitMessage('Mend it\n\nFixes #1 for @dana')).toBe('Mend it\n\nFixes issue #1 for @\u200Bdana');
});

test('a title mentions nobody', () => {
  expect(forgeTitle('Ask\n@dana')).toBe('Ask @\u200Bdana');
});
