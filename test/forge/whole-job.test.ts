import { test } from 'vitest';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { FORGES } from './support/forges.ts';
import { DESCRIPTIONS, READ_PULL, startJob, TURNS } from './support/job.ts';

/** One forge on each platform. The walk with kills has both on Slack. */
const CHATS = { github: { startFake: startFakeDiscord }, gitea: {} };

test.concurrent.for(FORGES)('on %s, a mention ends as a merged pull request', async (type, t) => {
  const { world, shop, forge, question, ...job } = await startJob(t, type, CHATS[type]);
  world.clis.script('claude', TURNS.work, TURNS.ciFix, TURNS.reviewFix);
  world.clis.scriptDescribing('claude', DESCRIPTIONS.work, DESCRIPTIONS.ciFix, DESCRIPTIONS.reviewFix);
  async function doubleClick(label: string) {
    const post = await question(label);
    for (const _ of [1, 2]) world.chat.click(world.dana, post, label);
  }

  world.mention('claude: add() is wrong');
  await question('Open pull request');
  t.expect(await forge.pulls()).toEqual([]);
  await doubleClick('Open pull request');
  t.expect(await job.posted(/^#1 is open/)).toContain((await forge.pulls())[0].url);
  const worktree = shop.worktree();

  await job.failCi();
  await doubleClick('Push');
  await job.posted(/pushed.*which updates #1/);

  // A poll that met half of the review would make two turns of it.
  const poll = forge.hold(READ_PULL, 'before');
  await poll.reached();
  await job.review();
  poll.release();
  await job.posted(/Push also answers 2 comments/);
  t.expect(await job.answers()).toEqual([]);
  await doubleClick('Push');
  await job.answered(2);

  await forge.merge(1, { squash: true, deleteBranch: true });
  await job.expectFinished(worktree);
  t.expect(world.clis.prompts('claude')).toHaveLength(3);
  t.expect(world.clis.describingPrompts('claude')).toHaveLength(3);
  // Six turns at a cent each.
  await world.post(/#1 was merged.*\$0\.06/);
});
