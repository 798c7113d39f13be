import { describe, expect, test } from 'vitest';
import { findDuplicates } from '../../../src/router/findings/duplicates.ts';
import { LONGEST_CLAIM } from '../../../src/router/findings/finding.ts';
import { readReview } from '../../../src/router/findings/read-review.ts';

const read = (reply: string, listed = []) => readReview(reply, { folder: '/home/my shop', listed });
const LEAK = { severity: 'high', file: 'src/cart.ts', line: 42, text: 'The lock leaks.' };

describe('a finding', () => {
  test.each([
    '- FINDING: high `src/cart.ts:42` The lock leaks.',
    'FINDING: high src/cart.ts:42 The lock leaks.',
    'Intro.\r\n\r\n* **FINDING:** **High** `src/cart.ts:42` — The lock leaks.\r\n\r\nThat is all.\r\n',
    '1. **FINDING: high** `./src/cart.ts:42`: The lock leaks.',
    '- `FINDING: high src/cart.ts:42` The lock leaks.',
    '### Finding 1: [CRITICAL] b/src/cart.ts:42 - The lock leaks.',
    '2) **Major** – `a/src/cart.ts`, line 42: The lock leaks.',
    '- [P1] `/home/my shop/src/cart.ts:42:7` The lock leaks.',
    '- 🔴 **src/cart.ts:42** (high): The lock leaks.',
    '- **High: `src/cart.ts:42` The lock leaks.**',
    '- FINDING (severity: blocker) in src/cart.ts#L42 The lock leaks.',
    '- FINDING: high [cart.ts:42](src/cart.ts#L42) The lock leaks.',
    '- FINDING: high src\\cart.ts:42 The lock leaks.',
    '| Severity | Where | What |\n| - | - | - |\n| High | `src/cart.ts:42` | The lock leaks. |',
    '| # | File | Line | Severity | Issue |\n|-|-|-|-|-|\n| 1 | `src/cart.ts` | 42 | 🔴 High | The lock leaks. |',
    '| Issue | Location | Severity |\n|-|-|-|\n| The lock leaks. | `src/cart.ts:42` | High |',
    '# Change summary: Locks.\n\n## File: src/cart.ts\n### L42: [HIGH] The lock leaks.\n\n## File: `b.ts`',
    '### 🔴 Critical Issues\n\n#### 1. The lock leaks.\n**File:** `src/cart.ts:42`\n\n### ✅ Strengths\n- `a.ts:3` is tested.',
    '### Low\nNo findings.\n\n### High\n1. The lock leaks.\n   File: src/cart.ts:42\n\n**Tests run:**\n- npm test',
    'Summary:\n- High: 1\n- Low: none\n\n- FINDING: high `src/cart.ts:42` The lock leaks.',
    '[{ "file": "src/cart.ts", "line": 42, "severity": "high", "claim": "The lock leaks." }]',
    'Here:\n```json\n{"findings":[{"title":"[P1] The lock leaks.","priority":1,"code_location":{"absolute_file_path":"/home/my shop/src/cart.ts","line_range":{"start":42}}}]}\n```',
    '## High severity\n- `src/cart.ts:42` The lock leaks.',
    '**Finding 1**\n- **File:** `src/cart.ts`\n- **Line:** 42\n- **Severity:** High\n- **Issue:** The lock leaks.',
    '- FINDING: high `src/cart.ts:42`\n\n  The lock leaks.\n\n  ```ts\n  lock.take();\n  ```',
    '- FINDING: high `src/cart.ts:42` The lock leaks.\nVERDICT: NOT APPROVED',
  ])('is read from %j', (reply) => {
    expect(read(reply)).toEqual({ claims: [LEAK], answers: [], saysNone: false, unread: 0 });
  });

  test('keeps a leading `a/` where the repository has that folder', () => {
    const reply = ['a/x.ts', 'b/x.ts', 'b/a/y.ts', 'a/a/z.ts']
      .map((path) => `- FINDING: low ${path}:1 Odd.`)
      .join('\n');
    const { claims } = readReview(reply, { realPrefixes: ['a'] });
    expect(claims.map(({ file }) => file)).toEqual(['a/x.ts', 'x.ts', 'a/y.ts', 'a/z.ts']);
  });

  test.each([
    ['FINDING: nit `src/cart.ts:42-44` Odd.', { severity: 'low', file: 'src/cart.ts', line: 42, endLine: 44 }],
    ['FINDING: warning a.ts (lines 4 to 9): Odd.', { severity: 'medium', file: 'a.ts', line: 4, endLine: 9 }],
    ['FINDING: low `docs/my notes.md:3` Odd.', { severity: 'low', file: 'docs/my notes.md', line: 3 }],
    ['FINDING: low docs/my old notes.md:3 Odd.', { severity: 'low', file: 'docs/my old notes.md', line: 3 }],
    ['FINDING: low my notes.md:3 — Odd.', { severity: 'low', file: 'my notes.md', line: 3 }],
    ['FINDING: low app/[id]/(shop)/page.tsx:3 Odd.', { severity: 'low', file: 'app/[id]/(shop)/page.tsx', line: 3 }],
    ['FINDING: low `Dockerfile` Odd.', { severity: 'low', file: 'Dockerfile' }],
    ['FINDING: low `bin/run:0` Odd.', { severity: 'low', text: '`bin/run:0` Odd.' }],
    ['FINDING: low README.md Odd.', { severity: 'low', file: 'README.md' }],
    [
      'FINDING: low a.ts:3 - 20 items are lost.',
      { severity: 'low', file: 'a.ts', line: 3, text: '20 items are lost.' },
    ],
    ['FINDING: medium No test covers it.', { severity: 'medium', text: 'No test covers it.' }],
    ['FINDING: high `user.name` may be null.', { severity: 'high', text: '`user.name` may be null.' }],
    ['FINDING: high `req.id` is unset.', { severity: 'high', text: '`req.id` is unset.' }],
    ['FINDING: `error_log.py:2` Odd.', { severity: 'unrated', file: 'error_log.py', line: 2 }],
    ['FINDING: Error handling is missing.', { severity: 'unrated', text: 'Error handling is missing.' }],
    [
      'FINDING: high Crash in a.ts:4 — twice.',
      { severity: 'high', file: 'a.ts', line: 4, text: 'Crash in a.ts:4 — twice.' },
    ],
    ['FINDING: low a.ts:4 As in /home/my shop/b.ts.', { severity: 'low', file: 'a.ts', line: 4, text: 'As in b.ts.' }],
    ['- a.ts:4 Odd.', { severity: 'unrated', file: 'a.ts', line: 4 }],
    [
      '- FINDING: low a.ts:4 Odd.\n  - See b.ts:9.',
      { severity: 'low', file: 'a.ts', line: 4, text: 'Odd.\n- See b.ts:9.' },
    ],
  ])('%j is %j', (reply, claim) => {
    expect(read(reply).claims).toEqual([{ text: 'Odd.', ...claim }]);
  });

  test.each([
    ['```\nFINDING: high a.ts:1 A sample.\n```', 1],
    ['> - FINDING: high a.ts:1 Quoted.', 1],
    ['- I doubt the loop in `a.ts:4` as well.', 1],
    ['FINDING: high `a.ts:1`', 1],
    ['- `a.ts:4` is sound.\n\nNO FINDINGS', 1],
    ['High time for tests. Finding the cause was hard.\n- Error handling is fine.', 0],
  ])('is not read from %j, which has %i lines to point out', (reply, unread) => {
    expect(read(reply)).toMatchObject({ claims: [], unread });
  });

  test('is cut between words, and a huge reply takes little time', () => {
    const [{ text }] = read(`FINDING: high a.ts:1 ${'word '.repeat(500)}`).claims;
    expect([text.length <= LONGEST_CLAIM + 1, text.slice(-6)]).toEqual([true, 'word …']);
    const started = performance.now();
    for (const unit of ['a/', '- 1 a ', '*', '`a', '\n- FINDING: x', 'a.b ']) read(`- FINDING: ${unit.repeat(10_000)}`);
    expect(performance.now() - started).toBeLessThan(5000);
  });
});

test.each([
  ['NO FINDINGS', true],
  ['All sound.\n\n**No findings.**', true],
  ['- Findings: none', true],
  ['No findings were dropped, but the lock leaks.', false],
  ['> NO FINDINGS', false],
  ['Looks good to me.', false],
])('%j says that there are none: %s', (reply, saysNone) => {
  expect(read(reply)).toMatchObject({ claims: [], saysNone });
});

test.each([
  ['- FINDING 2: fixed. It is released.', 'fixed'],
  ['2. **Fixed** — it is released.', 'fixed'],
  ['- #2 fixed by a `finally`', 'fixed'],
  ['- FINDING 2: high `a.ts:4` fixed: it is released.', 'fixed'],
  ['- FINDING 2: fixed, but only for the first call.', 'open'],
  ['- FINDING 2: not fixed.', 'open'],
  ['**Finding 2 (disputed):** it is never called.', 'disputed'],
  ['- FINDING 2: Fixed-size buffers overflow.', undefined],
  ['- FINDING 2: Open redirect after login.', undefined],
  ['- FINDING 2: fixed?', undefined],
  ['- FINDING 3: fixed.', undefined],
  ['> FINDING 2: fixed.', undefined],
])('%j says of finding 2: %s', (reply, status) => {
  expect(read(reply, [2]).answers.map((answer) => answer.status)).toEqual(status ? [status] : []);
});

test.each([
  ['a.ts:10 The lock is never released when `save` throws.', true],
  ['a.ts:12 If save throws, the lock is not released, so later calls hang.', true],
  ['a.ts The lock is never released when `save` throws.', true],
  ['a.ts:2-8 The lock is never released when `save` throws.', true],
  ['a.ts:40 The lock is never released when `save` throws.', false],
  ['b.ts:10 The lock is never released when `save` throws.', false],
  ['a.ts:10 The result of `save` is not awaited.', false],
  ['a.ts:10 The file is never released when `save` throws.', false],
  ['a.ts:10 The lock is never released when `load` throws an error.', false],
])('%j repeats a finding about the lock: %s', (words, repeats) => {
  const text = 'The lock is never released when `save` throws.';
  const finding = { number: 1, file: 'a.ts', line: 10, turn: 1, reports: [{ seat: 'codex', text }] };
  expect(findDuplicates(read(`FINDING: low ${words}`).claims, [finding], () => false).size).toBe(Number(repeats));
});
