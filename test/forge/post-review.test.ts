import { describe, test } from 'vitest';
import { PLATFORMS } from '../support/world.ts';
import { FORGES, startForgeWorld } from './support/forges.ts';

const LINES = Array.from({ length: 30 }, (_, n) => `// line ${n + 1}\n`).join('');
const POST = /POST .*\/reviews$/;

describe.concurrent.each(FORGES)('on %s', (type) => {
  // Each forge meets another chat platform.
  const { startFake } = PLATFORMS[type === 'gitea' ? 0 : 1];

  test('Post review sends one review, through a failure, a double click and a restart', async (t) => {
    const { world, forge } = await startForgeWorld(t, type, { startFake, files: { 'my cart.js': LINES } });
    const commit = await forge.push({ branch: 'topic', files: { 'my cart.js': `${LINES}lock();\n` } });
    const number = await forge.openPull({ branch: 'topic' });
    world.clis.script(
      'claude',
      [
        '- FINDING: medium `my cart.js:31` The lock is never released.',
        '- FINDING: low `my cart.js:2` An old comment is stale.',
        '- FINDING: low `my cart.js:31` A matter of taste.',
      ].join('\n'),
    );
    world.clis.script(
      'codex',
      [
        '1. **High** `b/my cart.js:31`: The lock is never released on exit.',
        `2. **Medium**: No test. Ask @dana, with ${forge.token}`,
      ].join('\r\n'),
    );
    world.command(`/room run review pr=${number}`);
    await world.post('4 findings: 4 open.');
    world.mention('drop 3');
    const offer = () => world.post(/Review of \w+ by the agents claude, codex, through Roomful: 3 findings/);
    await offer();

    const mend = forge.refuse(POST, { status: 401 });
    const first = await offer();
    world.chat.click(world.dana, first, 'Post review');
    await world.post(/Posting the review failed\..*TOKEN/);
    mend();
    world.clock.advance(2000);
    const held = forge.hold(POST, 'after');
    await world.post('Dana asked to post the review · that failed');
    const again = await offer();
    for (let clicks = 0; clicks < 2; clicks++) world.chat.click(world.dana, again, 'Post review');
    await held.reached();
    await world.stop();
    held.drop();
    await world.start();
    world.refillBursts();
    await world.post(
      new RegExp(`Dana posted the review on #${number}: 1 line comment, and 2 findings in its body. .?http`),
    );

    const [review, ...others] = await forge.reviews(number);
    t.expect(others).toEqual([]);
    t.expect(review).toMatchObject({ state: 'commented', commit });
    t.expect(review.text).toMatch(/No test\. Ask @\u200Bdana, with \[secret\][^]*my cart\.js:2[^]*An old comment/);
    t.expect((await forge.comments(number)).filter(({ kind }) => kind === 'line')).toMatchObject([
      { path: 'my cart.js', line: 31, text: t.expect.stringMatching(/\*\*high\*\*.*\(codex\)\s+.*\(claude\)$/) },
    ]);
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
  });
});
