import { expect, test } from 'vitest';
import { checklistWords, shortChecklist } from '../../../src/router/text/checklist.ts';

const words = (items, mask = (text: string) => text) => checklistWords(shortChecklist(items, mask));

test('a long checklist shows the items around the current one, and counts the others', () => {
  const status = (n: number) => (n < 10 ? 'done' : n === 10 ? 'active' : 'pending');
  const items = Array.from({ length: 500 }, (_, n) => ({ text: `s${n}`, status: status(n) }));
  expect(words(items)).toBe('✓ 8 earlier  ✓ s8  ✓ s9  • s10  ○ s11  ○ s12  ○ s13  ○ s14  ○ s15  ○ 484 more');
});

test('an item is masked before it is cut, and stays one line of plain text', () => {
  const secret = 'hunter2-5f1c9a7e3b-very-private';
  const text = `${'a'.repeat(40)}\n\`b\` ${secret} and more words`;
  expect(words([{ text, status: 'active' }], (whole) => whole.replace(secret, '[secret]'))).toBe(
    `• ${'a'.repeat(40)} 'b' [secret] and m…`,
  );
});

test('agents that share a progress message each show only their current item', () => {
  const items = (['done', 'active', 'pending'] as const).map((status) => ({ text: status, status }));
  expect(checklistWords(items, 3)).toBe('• active');
});
