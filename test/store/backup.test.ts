import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { Machine } from '../support/program.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { transcripts } from './database.ts';

describe.concurrent('roomful backup', () => {
  test('taken in the middle of a turn, it restores the room, its files and its queue', async (t) => {
    const world = await startWorld(t);
    const { machine, clis } = world;
    const copy = join(machine.root, "dana's backups", 'monday');
    clis.script('claude', 'The cause is the key.');
    clis.script('codex', { hang: true }, 'Confirmed. [FILE: $ROOMFUL_OUTPUT/a.csv]');
    world.mention('what is wrong?', { files: [{ name: 'trace.txt', content: 'stack' }] });
    await world.prompt('codex');
    await world.post('The cause is the key.');
    const [{ id }] = await transcripts(machine.home);
    execFileSync('mkfifo', [join(machine.home, 'rooms', id, 'pipe')]);
    writeFileSync(join(machine.home, 'rooms', id, 'output', 'a.csv'), 'a,b');

    const backup = machine.run(['backup', copy]);
    const asides = [];
    await until(() => {
      if (asides.length < 30) asides.push(world.say(`// note ${asides.length}`).text);
      return existsSync(join(copy, 'roomful.db'));
    });
    t.expect(await backup).toMatchObject({ code: 0, stdout: t.expect.stringContaining('The config and the .env are') });
    t.expect(readdirSync(copy).sort()).toEqual(['roomful.db', 'rooms']);
    t.expect(statSync(join(copy, 'roomful.db')).mode & 0o777).toBe(0o600);

    // A stop would wait for the reactions to the asides, which are paced.
    const isAllSent = () => world.bot().roomManager.platformStatuses()[0].rooms[0].outbox.length === 0;
    await fastForwardUntil(world, isAllSent, 1400);
    await world.stop();
    const before = world.posts().length;
    renameSync(machine.home, `${machine.home}-lost`);
    renameSync(copy, machine.home);
    world.configure({});
    await world.start();
    await fastForwardUntil(world, () =>
      world.posts().some(({ buttons }, index) => index >= before - 1 && buttons.includes('Retry')),
    );
    world.mention('retry');
    await fastForwardUntil(world, () => world.posts().some(({ text }) => text.includes('Confirmed.')));
    await fastForwardUntil(world, () => world.posts().some(({ files }) => String(files[0]?.content) === 'a,b'));
    const [{ messages }] = await transcripts(machine.home);
    t.expect(messages.filter(({ aside }) => aside)).toHaveLength(asides.length);
    t.expect(world.replies().map(({ name, files }) => files[0]?.name ?? name)).toEqual(['claude', 'codex', 'a.csv']);
    t.expect(readFileSync(join(machine.home, 'rooms', id, 'files', 'trace.txt'), 'utf8')).toBe('stack');
    await fastForwardUntil(world, isAllSent, 1400);
  });

  test('refuses a home with no rooms, a folder that is in use, and one inside the home', async (t) => {
    const machine = new Machine();
    const refusal = async (folder: string) => {
      const { code, stderr } = await machine.run(['backup', folder]);
      return `${code} ${stderr}`;
    };
    t.expect(await refusal('copy')).toMatch(/^1 There is no roomful\.db in /);
    await (await openStore(machine.home)).close();
    t.expect(await refusal(machine.root)).toMatch(/^1 .* is not empty\. Name a new folder/);
    t.expect(await refusal(join(machine.home, 'rooms', 'copy'))).toMatch(/^1 .* is inside the home folder/);
  });
});
