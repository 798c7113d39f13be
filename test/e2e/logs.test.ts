import { join } from 'node:path';
import Database from 'libsql';
import { describe, test } from 'vitest';
import { apiOf } from '../support/api.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

const SECRET = 'hunter2hunter2';

describe.concurrent.for(PLATFORMS)('the log on $platform', ({ startFake }) => {
  test('has room and turn ids, and no secret or message text, whatever fails', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { startFake, env: { MY_KEY: SECRET } });
    world.expectErrors();
    const { chat, clis } = world;
    clis.script('claude', [{ noise: true }, { command: 'echo zebra' }, `zebra ${SECRET} [NEXT: codex]`], 'zebra two');
    clis.script('codex', { crash: `zebra on stderr ${SECRET}` });
    chat.say(world.lee, world.main, 'zebra in the context');
    chat.fail('post', 'throttle');
    world.mention(`claude: zebra ${SECRET}`);
    await world.click('Approve');
    await world.post('codex failed');
    chat.fail('post', { error: 'restricted_action' }, { containing: 'zebra two' });
    world.mention('claude: zebra again');
    await until(() => world.logs().includes('"outcome":"refused"'));
    const { client, call } = apiOf(world);
    const [{ id }] = await client.rooms();
    expect(await call(`/api/rooms/${id}/messages`, { body: '{"text": zebra}' })).toMatchObject({ status: 400 });

    const db = new Database(join(world.machine.home, 'roomful.db'));
    db.exec('PRAGMA busy_timeout = 5000');
    db.exec("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'disk is full'); END");
    world.mention('// zebra on a full disk');
    await until(() => world.logs().includes('disk is full'));
    db.exec('DROP TRIGGER full');
    await world.stop();
    // The parser's error quotes what is around the damage.
    db.exec(`UPDATE entries SET value = 'zebra' || value WHERE value LIKE '%zebra%'`);
    db.close();
    await world.start();
    await until(() => world.logs().includes('cannot be read'));
    await client.rooms();

    const lines = world.logs().trim().split('\n');
    const turns = lines.map((line) => JSON.parse(line)).filter(({ msg }) => msg.startsWith('Turn '));
    expect(turns.slice(0, 4)).toMatchObject([
      { room: id, turn: `${id}-t1`, agent: 'claude' },
      { room: id, turn: `${id}-t1`, outcome: 'finished' },
      { room: id, turn: `${id}-t2`, agent: 'codex' },
      { room: id, turn: `${id}-t2`, outcome: 'crashed' },
    ]);
    const tokens = Object.entries(chat.env).flatMap(([name, value]) => (name.endsWith('TOKEN') ? [value] : []));
    expect(lines.filter((line) => ['zebra', SECRET, ...tokens].some((word) => line.includes(word)))).toEqual([]);
  });
});
