import { expect, test } from 'vitest';
import { withoutFileLinks } from '../../../src/router/text/file-links.ts';
import { TestRoom } from '../test-room.ts';

const FOLDER = '/home/ci/My Code/shop';
const ENCODED = FOLDER.replace(' ', '%20');

test.each([
  [`[a.txt](${FOLDER}/a.txt:1)`, '`a.txt:1`'],
  [`[cart.ts](<${FOLDER}/src/cart.ts:12:4>)`, '`src/cart.ts:12:4`'],
  [`[\`src/cart.ts:12\`](${ENCODED}/src/cart.ts#L12-L20)`, '`src/cart.ts:12-20`'],
  [`see [the cart](file://${ENCODED}/src/cart.ts "Cart").`, 'see the cart (`src/cart.ts`).'],
  [`[page.tsx](${FOLDER}/app/(shop)/[id]/page.tsx:3)`, '`app/(shop)/[id]/page.tsx:3`'],
  [`[[id].tsx](${FOLDER}/[id].tsx)`, '`[id].tsx`'],
  [`![chart](${ENCODED}/out/c++%20&%20100%.png)`, 'chart (`out/c++ & 100%.png`)'],
  [`<file://${ENCODED}/a.txt>`, '`a.txt`'],
  [`See [it][1].\n\n[1]: ${FOLDER}/a.txt:3`, 'See [it][1].\n\n1: `a.txt:3`'],
  [`[shop](${FOLDER}/)`, '`.`'],
  [`> [a](${FOLDER}/a) and [b](vscode://file${ENCODED}/b:2)`, '> `a` and `b:2`'],
  [
    `[notes](${FOLDER}-old/notes.md), [hosts](/etc/hosts:3), [rc](~/.npmrc)`,
    'notes (`notes.md`), `hosts:3`, rc (`.npmrc`)',
  ],
])('%s is posted as %s', (written, posted) => {
  expect(withoutFileLinks(written, FOLDER)).toBe(posted);
});

test.each([
  '[docs](https://example.com/a.txt:1) [cdn](//example.com/a) [setup](docs/setup.md) [top](#top)',
  'write `[a](/docs/a)` there',
  '```md\n> [a](/docs/a)\n```',
])('%s stays as it is', (written) => {
  expect(withoutFileLinks(written, FOLDER)).toBe(written);
});

test('the post and the transcript hold no link to the host', () => {
  const room = new TestRoom({ topic: 'claude go' });
  room.input({ type: 'finished', turn: 1, text: 'Fixed [a.txt](/host/path/a.txt:1).' });
  expect(room.entries.at(-1).text).toBe('Fixed `a.txt:1`.');
  expect(JSON.stringify(room.batches)).not.toContain('/host/path');
});
