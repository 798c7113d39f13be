import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { isRunning } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

/** Runs the launchd file's script, with a `roomful` that runs `body`. */
function launch(body) {
  const plist = readFileSync(new URL('../../config/service/roomful.plist', import.meta.url), 'utf8');
  const home = tempFolder();
  for (const folder of ['.local/bin', 'Library/Logs']) mkdirSync(join(home, folder), { recursive: true });
  writeFileSync(join(home, '.local/bin/roomful'), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  symlinkSync('/bin/sleep', join(home, '.local/bin/sleep'));
  const child = spawn('/bin/sh', ['-c', /CDATA\[([^]*)\]\]>/.exec(plist)[1]], { env: { HOME: home, PATH: home } });
  const exited = once(child, 'exit').then(([code]) => code);
  return { child, exited, log: () => readFileSync(join(home, 'Library/Logs/roomful.log'), 'utf8') };
}

describe.concurrent('as a service', () => {
  test('SIGTERM lets a waiting post go out, and leaves no process', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { program: true });
    const { chat, clis } = world;
    clis.script('claude', [{ gate: 'go' }, 'Last words. [NEXT: codex]']);
    clis.script('codex', [{ ignoreCancel: true }, { spawn: 'child' }, { spawn: 'detached' }, { hang: true }]);
    world.mention('go');
    await world.prompt('claude');
    const release = chat.hold('post');
    clis.release('go');
    await until(() => clis.descendants('codex')[1]);
    const pids = ['claude', 'codex'].flatMap((name) => [clis.prompts(name)[0].pid, ...clis.descendants(name)]);
    expect(pids).toHaveLength(4);
    expect(pids.filter(isRunning)).toEqual(pids);

    const exited = world.bot().stop('SIGTERM');
    // The turn is cancelled first, so the bot is by now on its way out.
    await until(() => !isRunning(clis.prompts('codex')[0].pid));
    release();
    expect(await exited).toBe(0);
    expect(world.replies().map(({ text }) => text)).toEqual([expect.stringContaining('Last words.')]);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('the launchd script asks for a restart after a crash, but not after exit 78', async ({ expect }) => {
    expect(await Promise.all([0, 1, 78].map((code) => launch(`exit ${code}`).exited))).toEqual([0, 1, 0]);
  });

  test('the launchd script passes SIGTERM on, and waits', async ({ expect }) => {
    const { child, exited, log } = launch(
      `trap 'sleep 0.1; echo drained; exit' TERM; echo "$1"; while :; do sleep 0.1; done`,
    );
    await until(log);
    child.kill('SIGTERM');
    expect(await exited).toBe(0);
    expect(log()).toBe('start\ndrained\n');
  });
});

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
