import { ChildProcess } from 'node:child_process';
import { fstatSync, readdirSync } from 'node:fs';
import { queryObjects } from 'node:v8';
import { expect, test } from 'vitest';
import { DecisionLoop } from '../../src/rooms/loop/decision-loop.ts';
import { RoomLog } from '../../src/store/room-log.ts';
import { echoAgent } from '../store/database.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

/** The network's sockets come and go with their pools, so only files are counted. A pipe would keep its process. */
function openFiles() {
  return readdirSync('/dev/fd').filter((fd) => {
    try {
      return fstatSync(Number(fd)).isFile();
    } catch {
      return false;
    }
  }).length;
}

// It counts what is left after a full collection, so a few rooms show what `npm run bench churn` needs thousands for.
test('rooms that come and go leave no object, process, open file or timer behind', async (t) => {
  const world = await startWorld(t, { config: { agents: { ann: echoAgent('Ann answers.') } } });
  const alive = (kind) => queryObjects(kind, { format: 'count' });
  const idleTimers = world.clock.pending;
  let files;
  for (let room = 1; room <= 8; room++) {
    world.mention('a job');
    await fastForwardUntil(world, () => world.replies().length === room);
    if (room === 1) expect(alive(DecisionLoop)).toBe(1);
    world.mention('end');
    await fastForwardUntil(world, () => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
    files ??= openFiles();
  }
  await fastForwardUntil(world, () => world.clock.pending <= idleTimers);
  await until(() => [DecisionLoop, RoomLog, ChildProcess].every((kind) => alive(kind) === 0));
  expect(openFiles()).toBeLessThanOrEqual(files);
});
