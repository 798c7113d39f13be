import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { database, transcripts } from '../store/database.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';
import { startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

const DAY = 24 * 60 * MINUTE;

test("retention removes a room's files on its worker, and waits only so long for one that is gone", async (t) => {
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const worker = await startWorker(t, redis.url, 'one');
  const config = { cluster: { redis: redis.url }, agents: undefined, workspaces: undefined, retention: '10d' };
  const world = await startWorld(t, { config });
  const db = database(world.machine.home);
  const isStored = (id: string) => db.keys().some((key) => key.includes(id));
  const hasFiles = (id: string) => existsSync(join(worker.machine.home, 'rooms', id));
  const endedRoom = async () => {
    const replies = world.replies().length;
    world.mention('claude: look', { files: [{ name: 'notes.txt', content: 'private' }] });
    await until(() => world.replies().length > replies);
    world.mention('end');
    await until(() => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
    return (await transcripts(world.machine.home, 1))[0].id;
  };
  const after = async (days: number, look: () => boolean) => {
    world.clock.advance(days * DAY);
    await fastForwardUntil(world, look, MINUTE);
  };

  const first = await endedRoom();
  t.expect(hasFiles(first)).toBe(true);
  await after(11, () => !isStored(first));
  t.expect(hasFiles(first)).toBe(false);

  await until(() => world.bot().roomManager.platformStatuses()[0].connected);
  const second = await endedRoom();
  await worker.program.stop();
  await after(11, () => world.logs().includes(`Room ${second} could not be removed`));
  t.expect(isStored(second)).toBe(true);
  t.expect(await transcripts(world.machine.home)).toEqual([]);
  await after(10, () => !isStored(second));
  t.expect(world.logs()).toContain('but for its files on worker one, which is gone');
});
