import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { applyBatch } from '../../../src/router/evolve.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

/** As the router of commit 4534ed6 wrote it: claude has reviewed, and codex is still at it. */
const LOG = new URL('../../fixtures/review-1.json.gz', import.meta.url);

test('a review of format 1 goes on with its own merge step, and keeps no list', () => {
  const room = new TestWorkspaceRoom();
  room.batches = JSON.parse(gunzipSync(readFileSync(LOG)).toString());
  room.state = room.batches.reduce(applyBatch, undefined);
  room.answerWith('- FINDING: low `a.ts:9` A typo.');
  expect(room.prompt).toMatch(/A typo[^]*Do merge[^]*main\.\.HEAD/);
  room.answerWith('1. The lock leaks.').press('Approve').change();
  // The check has no sandbox, so it asks too.
  room.press('Approve').answerWith('1. fixed');
  expect([room.state.flow.outcome, room.state.work.findings]).toEqual(['done', undefined]);
});
