import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { MENDED } from '../support/repository.ts';
import { PLATFORMS } from '../support/world.ts';
import { FORGES, startForgeWorld } from './support/forges.ts';

const FLOW = `steps:
  - { name: review, agent: codex, role: review, inputs: ['@commit'], prompt: Review., approve_after: true }
  - { name: fix, agent: claude, role: implement, prompt: Fix. }
`;

// One forge is enough: adapters.test.ts and branches.test.ts find and fetch a pull request on both.
describe.concurrent.each(FORGES.slice(0, 1))('a review on %s', (type) => {
  test("reads a pull request's whole range, keeps to it through a restart, and pushes the fix to its branch", async (t) => {
    const { world, shop, forge } = await startForgeWorld(t, type);
    mkdirSync(join(world.machine.home, 'flows'));
    world.machine.write('flows/look.yaml', FLOW);
    await forge.push({ branch: 'release', files: { 'release.txt': 'r\n' } });
    await forge.push({ branch: 'topic', from: 'release', files: { 'one.txt': 'one\n' } });
    const tip = await forge.push({ branch: 'topic', files: { 'two.txt': 'two\n' } });
    const number = await forge.openPull({ branch: 'topic', base: 'release' });

    world.command('/room run look topci mind the locking');
    await world.privateReply('The nearest is origin/topic');
    t.expect([world.posts(), world.clis.prompts('codex')]).toEqual([[], []]);

    world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Fixed.']);
    world.command(`/room run look #${number}, mind the locking`);
    const words = `Reviewing pull request #${number}: 2 commits since it left release`;
    const prompt = await world.prompt('codex');
    t.expect(prompt).toContain(words);
    t.expect(prompt.match(/^diff --git a\/\S+/gm)).toEqual(['diff --git a/one.txt', 'diff --git a/two.txt']);
    await world.post(words);
    t.expect(readFileSync(join(shop.worktree(), 'two.txt'), 'utf8')).toBe('two\n');
    await world.post('needs an approval');

    await world.restart();
    await world.click('Approve');
    await world.click('Commit');
    await world.click('Push');
    await world.post(/pushed/i);
    t.expect(forge.git('rev-parse', 'topic^')).toBe(tip);
    t.expect(forge.git('show', 'topic:add.js')).toBe(MENDED.trim());
    t.expect(shop.git('branch', '--show-current')).toBe('main');
  });

  test("of a branch is of its pull request, and the look-up holds up no other room's Stop", async (t) => {
    const { startFake } = PLATFORMS[1];
    const { world, forge } = await startForgeWorld(t, type, { startFake });
    await forge.push({ branch: 'release', files: { 'release.txt': 'r\n' } });
    await forge.push({ branch: 'topic', from: 'release', files: { 'one.txt': 'one\n' } });
    const number = await forge.openPull({ branch: 'topic', base: 'release' });
    world.clis.script('claude', [{ hang: true }], 'NO FINDINGS');
    world.clis.script('codex', 'NO FINDINGS');
    world.mention('claude: think');
    await world.prompt('claude');

    const held = forge.hold(/^GET .*\/pulls\?/, 'before');
    world.mention('run review topic');
    await held.reached();
    world.say('stop');
    await world.post(/stopped/i);
    held.release();
    world.chat.click(world.dana, await world.privateReply('A room is already open here'), 'End and replace');
    await world.post(`Reviewing pull request #${number}: 1 commit since it left release`);
    await world.post(`Review for #${number}`);
  });

  test.runIf(type === 'github')(
    "a dry run says what it would read of a fork's pull request, and refuses a range that does not exist",
    async (t) => {
      const { world, forge } = await startForgeWorld(t, type);
      const tip = await forge.push({ branch: 'topic', fork: true, files: { 'one.txt': 'one\n' } });
      const number = await forge.openPull({ branch: 'topic', fork: true });
      const [{ url }] = await forge.pulls();
      const [found, missing] = await Promise.all([
        world.machine.run(['run', 'review', url, '--dry-run', '--json']),
        world.machine.run(['run', 'review', 'main..nope', '--dry-run']),
      ]);
      t.expect(JSON.parse(found.stdout).review).toMatchObject({ name: `pull request #${number}`, to: tip });
      t.expect(missing).toMatchObject({
        code: 78,
        stderr: t.expect.stringContaining('no branch, tag or commit `nope`'),
      });
    },
  );
});
