import { expect, test } from 'vitest';
import { seat } from '../test-room.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

class PlainRoom extends TestWorkspaceRoom {
  finishTask() {
    return super.finishTask({ checkout: { folder: '/shop', git: false }, version: undefined });
  }
}

test.for([
  ['ask', false],
  ['edit', true],
])('with no repository, a turn at %s that was allowed nothing needs a check: %s', ([access, needed]) => {
  const room = new PlainRoom({ seats: [seat('claude', { access })], worktree: false, sandboxed: true });
  room.version = undefined;
  room.say('a CSV, please').reply('Here. [DONE]');
  expect(room.state.tasks.some(({ op }) => op === 'check')).toBe(needed);
});
