import { test } from 'vitest';
import { until } from '../support/wait.ts';
import { startSite } from './browser.ts';

test("an agent's choices are ticked in place, and its plan is approved", async (t) => {
  const { world, client, open } = await startSite(t);
  const question = { text: 'Which <b>parts</b>?', choices: ['Code', 'Tests', 'Docs'], multiple: true };
  world.clis.script('claude', [{ ask: [question] }, { plan: '1. Fix the pattern.' }, 'Fixed.']);
  await client.open({ text: 'go', choices: { agents: ['claude'] } });
  const { button, shows } = await open();

  await shows('.question', question.text);
  await shows('.live', 'Waiting for an answer');
  for (const label of ['Docs', 'Code']) {
    await button(label).click();
    await shows('.question', `✓ ${label}`);
  }
  await button('Done').click();
  await shows('[role=log]', 'answered: Code, Docs');
  t.expect(await until(() => world.clis.answers('claude')[0])).toEqual(['Code, Docs']);

  await shows('.question', '1. Fix the pattern.');
  await button('Approve').click();
  await shows('[role=log]', 'Fixed.');
});
