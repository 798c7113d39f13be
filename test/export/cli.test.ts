import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { SqliteStore } from '../../src/store/sqlite.ts';
import { TestRoom } from '../router/test-room.ts';
import { apiOf } from '../support/control-api.ts';
import { Machine } from '../support/program.ts';
import { startWorld } from '../support/world.ts';

describe.concurrent('rooms and export', () => {
  test('both work beside a running bot', async (t) => {
    const world = await startWorld(t, { config: { agents: { claude: {} } } });
    world.command(`/room start why \x1b[2J\n${world.chat.env.SLACK_BOT_TOKEN}`);
    await world.post('Your turn');
    await apiOf(world).call('/api/rooms', { body: {} });
    const [, local, line] = (await world.machine.run(['rooms'])).stdout.split('\n');
    t.expect(local).toMatch(/ local$/);
    t.expect(line).toMatch(/^\w+ +open .* UTC +1 +\$0\.01 +slack\/C0MAIN001 +why \\x1b\[2J \[secret\]$/);
    const { code, stdout } = await world.machine.run(['export', line.split(' ')[0], '--format', 'json']);
    t.expect([code, JSON.parse(stdout).messages.at(-1).text]).toEqual([0, 'ok']);
  });

  test('neither creates a missing home folder', async ({ expect }) => {
    const machine = new Machine();
    expect(await machine.run(['rooms'])).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('There are no rooms'),
    });
    const { code, stderr } = await machine.run(['export', 'abc']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('There is no room "abc"')]);
    expect(existsSync(machine.home)).toBe(false);
  });

  test('the latest rooms and all open ones are listed, and a damaged one spoils only its line', async ({ expect }) => {
    const machine = new Machine();
    const store = await openStore(machine.home);
    await store.setActive('test', 'r1', true);
    for (let n = 1; n <= 23; n++) {
      const { batches } = n === 1 ? new TestRoom() : new TestRoom().command('end');
      const log = store.log(`r${n}`);
      await store.list.add(`r${n}`);
      for (const batch of batches) await log.append(batch);
    }
    await store.close();
    await new SqliteStore(join(machine.home, 'roomful.db')).set('roomful:log/r22/000000001', '{"value":');
    const list = async (...flags: string[]) =>
      (await machine.run(['rooms', ...flags])).stdout.match(/^r\d+ +\w+/gm).map((line) => line.replace(/ +/, ' '));
    const recent = await list();
    expect([...recent.slice(0, 3), ...recent.slice(19)]).toEqual([
      'r23 ended',
      'r22 damaged',
      'r21 ended',
      'r4 ended',
      'r1 open',
    ]);
    expect(await list('--all')).toHaveLength(23);
    const { code, stderr } = await machine.run(['export', 'r22']);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^Room r22 cannot be read .*\n$/)]);
  });
});
