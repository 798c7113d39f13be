import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { until } from '../support/wait.ts';
import { FORGES } from './support/forges.ts';
import { gitTripwire } from './support/git-tripwire.ts';
import { DESCRIPTIONS, PATIENCE_MS, READ_PULL, REPLY, startJob, TURNS } from './support/job.ts';

const COMMIT = 'update-ref -m commit';
const CLEAN_UP = 'diff-index --cached --name-only';
const PUSH = /^POST .*\/git-receive-pack$/;
const OPEN = /^POST .*\/pulls$/;
const READ_CI = /^GET .*\/commits\/\w+\/status/;

test.concurrent.for(FORGES)('on %s, the job is done once though the bot is killed at every step', async (type, t) => {
  const { world, shop, forge, question, ...job } = await startJob(t, type, { program: true });
  const { clis } = world;
  const git = gitTripwire(world);
  const when = (look: () => unknown) => ({ reached: () => until(look, PATIENCE_MS) });
  clis.script('claude', TURNS.work, [TURNS.ciFix[0], { hang: true }], TURNS.ciFix, TURNS.reviewFix);
  clis.scriptDescribing('claude', [{ hang: true }], DESCRIPTIONS.work, DESCRIPTIONS.ciFix, DESCRIPTIONS.reviewFix);

  /** Starts the bot if it is down, does what leads to `point`, and leaves the bot killed there. */
  async function killAt(step: string, point, lead?: () => unknown) {
    try {
      // The tripwire may go off before the bot says that it is ready.
      if (!world.bot()) await world.start().catch(() => {});
      await lead?.();
      await point.reached();
    } catch (cause) {
      throw new Error(`The bot never got to the point ${step}.`, { cause });
    }
    t.expect(await world.bot().stop('SIGKILL'), step).toBe('SIGKILL');
    await world.stop();
    point.drop?.();
  }
  const click = (label: string) => async () => world.chat.click(world.dana, await question(label), label);
  const pulls = async () => (await forge.pulls()).length;

  world.mention('claude: add() is wrong');
  await killAt(
    'while the commit message is written',
    when(() => clis.describingPrompts('claude')[0]),
  );
  await killAt('before the commit', git(COMMIT, 'before'), click('Open pull request'));
  const [branch, worktree] = [shop.branch(), shop.worktree()];
  await killAt('after the commit', git(COMMIT, 'after'));
  await killAt('before the push', forge.hold(PUSH, 'before'));
  t.expect(forge.tip(branch)).toBeUndefined();
  await killAt('after the push', forge.hold(PUSH, 'after'));
  t.expect(forge.tip(branch)).toBe(shop.git('rev-parse', branch));
  await killAt('before the pull request is opened', forge.hold(OPEN, 'before'));
  t.expect(await pulls()).toBe(0);
  await killAt('after the pull request is opened', forge.hold(OPEN, 'after'));
  t.expect(await pulls()).toBe(1);

  await job.failCi();
  await killAt('as CI is read', forge.hold(READ_CI, 'after'));
  await killAt(
    'in the middle of the fix',
    when(() => readFileSync(join(worktree, 'add.js'), 'utf8').includes('strict')),
  );
  // A turn that may have changed files runs again only if a person says so.
  await killAt('after the fix is pushed', forge.hold(PUSH, 'after'), async () => {
    await click('Retry')();
    await click('Push')();
  });

  await job.review();
  await killAt('while Push waits for a click', { reached: () => job.posted(/Push also answers 2 comments/) });
  await killAt('before the first answer', forge.hold(REPLY, 'before'), click('Push'));
  t.expect(await job.answers()).toHaveLength(0);
  await killAt('after the first answer', forge.hold(REPLY, 'after'));
  t.expect(await job.answers()).toHaveLength(1);
  await killAt('after the second answer', forge.hold(REPLY, 'after'));
  t.expect(await job.answers()).toHaveLength(2);

  await forge.merge(1);
  await killAt('as the merge is read', forge.hold(READ_PULL, 'after'));
  await killAt('before the worktree is removed', git(CLEAN_UP, 'after'));
  await world.start();

  await job.expectFinished(worktree);
  // Each has one more than the job needs: the turn that was cut off.
  t.expect(clis.prompts('claude')).toHaveLength(4);
  t.expect(clis.describingPrompts('claude')).toHaveLength(4);
});
