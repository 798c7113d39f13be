import { describe, test } from 'vitest';
import { apiOf } from '../../support/control-api.ts';
import { BEGIN, keyLines, pem } from '../../support/private-keys.ts';
import { startRepositoryWorld } from '../../support/repository-world.ts';
import { until } from '../../support/wait.ts';
import { PLATFORMS, startWorld } from '../../support/world.ts';

const login = (password: string) => `psql postgres://app:${password}@db`;

describe.concurrent.for(PLATFORMS)('on $platform', ({ startFake }) => {
  test('a request is whole but for its secret, says that, and shares no grant with its like', async (t) => {
    const world = await startWorld(t, { startFake });
    const { client } = apiOf(world);
    const lines = `ls # ${BEGIN}\ntouch second\ngit push origin main`;
    const commands = [login('hunter2'), login('hunter2'), login('hunter3'), lines];
    world.clis.script('claude', [...commands.map((command) => ({ command })), 'Done.']);
    world.command('/room start agents=claude go');

    const first = await world.post(login('[secret]'));
    t.expect(first.text).toContain('1 part is masked');
    const [{ id }] = await client.rooms();
    const [question] = (await client.room(id)).questions;
    t.expect(question).toMatchObject({ code: login('[secret]'), text: t.expect.stringContaining('1 part is masked') });
    await world.click('Allow for this room');
    await world.post('Allowed for this room');
    await world.click('Deny');
    t.expect((await world.post(lines)).text).not.toContain('masked');
    await world.post(/psql.*Denied by/);
    t.expect(JSON.stringify(world.posts())).not.toContain('hunter');
  });
});

test('a key that a turn deletes is in no diff, inline or as a file, and in no export', async (t) => {
  const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: false } });
  const key = keyLines(0, 400);
  shop.write('deploy.pem', `${pem(key)}\n`);
  world.clis.script(
    'claude',
    [{ edit: 'deploy.pem', content: '' }, `It was:\n${pem(key)}\nNow it is gone.`],
    [{ edit: 'long.txt', content: 'a line\n'.repeat(5000) }, 'Added.'],
  );
  world.command('/room start agents=claude clean up');
  await world.post('Now it is gone.');
  world.command('/room diff');
  t.expect((await world.post("This room's changes")).text).toContain(`-${BEGIN}\n-[secret]\n`);

  world.say('more');
  await world.post('Added.');
  world.command('/room diff');
  world.command('/room export');
  const files = () => world.posts().flatMap((post) => post.files.map(({ content }) => String(content)));
  await until(() => files().length === 2);
  for (const text of files()) t.expect(text).toContain('[secret]');
  const all = [...files(), ...world.posts().map(({ text }) => text)].join('\n');
  t.expect(key.filter((line) => all.includes(line))).toEqual([]);
});
