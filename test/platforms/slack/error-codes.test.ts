import { expect } from 'vitest';
import { echoAgent } from '../../store/database.ts';
import { fastForwardUntil } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';
import { reply, test } from './harness.ts';

test.for<[string, object, string]>([
  [
    'waited out',
    { kind: 'throttled', onlyHere: false },
    'team_added_to_org org_login_required message_limit_exceeded accesslimited two_factor_setup_required rate_limited',
  ],
  ['waited out in one channel', { kind: 'throttled', onlyHere: true }, 'external_channel_migrating'],
  [
    'looked up before another try',
    { kind: 'unclear' },
    'fatal_error service_unavailable request_timeout update_failed file_update_failed fetch_members_failed',
  ],
  [
    'kept until the place opens',
    { kind: 'refused', placeClosed: true },
    'not_in_channel no_permission messages_tab_disabled app_access_restricted ekm_access_denied restricted_action_thread_locked',
  ],
  ['given up', { kind: 'refused', placeClosed: false }, 'thread_not_found team_not_found'],
])('what is %s takes one attempt', async ([, expected, codes], { rig: { slack, show } }) => {
  for (const [index, code] of codes.split(' ').entries()) {
    slack.fail('post', { error: code });
    await expect(show(reply('Hello')), code).rejects.toMatchObject(expected);
    expect(slack.calls('post'), code).toHaveLength(index + 1);
  }
});

test("a reply outlasts a workspace's move into an organization, and comes once under its name", async ({
  onTestFinished,
}) => {
  const world = await startWorld(
    { onTestFinished, expect },
    { config: { agents: { ann: echoAgent('Ann answers. [DONE]') } } },
  );
  for (const error of ['team_added_to_org', 'org_login_required'])
    world.chat.fail('post', { error }, { times: 3, containing: 'Ann answers.' });
  world.mention('go');
  await fastForwardUntil(world, () => world.logs().includes('(org_login_required)') && world.replies()[0], 1000);
  expect(world.replies()).toMatchObject([{ name: 'ann', text: expect.stringContaining('Ann answers.') }]);
});
