import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { FORGES, startForgeWorld } from './support/forges.ts';

describe.concurrent.each(FORGES)('on %s', (type) => {
  test('a room refuses what it cannot work on, takes a pull request through a sync with conflicts, and explains a refused push', async (t) => {
    const { world, forge } = await startForgeWorld(t, type, {
      startFake: type === 'github' ? startFakeSlack : startFakeDiscord,
      access: 'full',
      workspace: { check: 'true' },
      forge: { people: ['dana'] },
    });
    await forge.push({ branch: 'topic', files: { 'add.js': 'topic\n' } });
    const number = await forge.openPull({ branch: 'topic', by: 'lee' });
    const [{ url }] = await forge.pulls();
    const { client } = apiOf(world);
    const refusal = (choices: object) =>
      client.open({ text: 'go', choices }).then(({ answer }) => answer?.text, String);
    t.expect(await refusal({ branch: 'nope' })).toContain('origin has no branch nope');
    t.expect(await refusal({ branch: 'main' })).toContain('never pushes straight to that');
    t.expect(await refusal({ branch: '--upload-pack=x' })).toContain('cannot be the name of a branch');
    t.expect(await refusal({ pr: 99 })).toMatch(/99/);
    t.expect(await refusal({ pr: `${forge.url}/other/shop/pull/1` })).toContain('is not one of');
    t.expect(await client.rooms()).toEqual([]);

    const main = await forge.push({ branch: 'main', files: { 'add.js': 'main\n', 'more.js': 'main\n' } });
    world.command(`/room start agents=claude pr=${url}`);
    await world.post('on topic');
    t.expect(await refusal({ branch: 'topic' })).toMatch(/Room \w+ on \w+ already works on #1/);
    const mend = forge.down();
    world.command('/room sync');
    await world.post('The connection to origin failed');
    mend();
    world.refillBursts();
    world.clis.script('claude', [{ edit: 'add.js', content: 'both\n' }, 'Resolved. [DONE]']);
    world.command('/room sync');
    t.expect(await world.prompt('claude')).toMatch(/not in the forge's `people`[^]*These have conflicts: "add.js"/);
    const offer = await until(() => world.posts().findLast(({ buttons }) => buttons.includes('Push')));
    t.expect(offer.text).toMatch(/1 file \+1/);
    t.expect(offer.text).not.toContain('check passed');
    await world.click('Push');
    await world.post(/pushed \w{7}/);
    t.expect(forge.git('rev-parse', 'topic^2')).toBe(main);

    await forge.protect('topic');
    world.refillBursts();
    world.clis.script('claude', [{ edit: 'add.js', content: 'more\n' }, 'Done. [DONE]']);
    world.say('more');
    await world.click('Push');
    await world.post('Nothing was pushed. A rule on origin protects topic.');
    forge.refuse(/git-receive-pack/, { status: 401 });
    world.refillBursts();
    await until(() => world.posts().at(-1).buttons.includes('Push'));
    await world.click('Push');
    await world.post(
      "Nothing was pushed. origin did not accept the forge's token, and the host has no git credentials",
    );

    await forge.close(number);
    t.expect(await refusal({ pr: `#${number}` })).toContain('is closed');
  });
});

test('a room that is resumed after a squash merge opens a second pull request, with only the new work', async (t) => {
  const { world, forge } = await startForgeWorld(t, 'github');
  world.clis.script('claude', [{ edit: 'one.txt', content: 'one\n' }, 'Done.']);
  world.mention('claude add one');
  await world.click('Open pull request');
  await world.post('#1 is open');
  await forge.merge(1, { squash: true, deleteBranch: true });
  await fastForwardUntil(world, () => world.posts().find(({ buttons }) => buttons.includes('Resume')), 1000);

  world.refillBursts();
  await world.click('Resume');
  await world.post('new work starts from main');
  world.clis.script('claude', [{ edit: 'two.txt', content: 'two\n' }, 'Done.']);
  world.say('claude add two');
  await world.click('Open pull request');
  await world.post('#2 is open');
  const { branch } = (await forge.pulls()).find(({ number }) => number === 2);
  t.expect(forge.git('rev-parse', `${branch}^`)).toBe(forge.tip('main'));
  t.expect(forge.git('diff', '--name-only', 'main', branch)).toBe('two.txt');
});
