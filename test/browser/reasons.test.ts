import { test } from 'vitest';
import { until } from '../support/wait.ts';
import { startSite } from './browser.ts';

test('a reason is written in a dialog, which keeps the text if the question has closed', async (t) => {
  const { world, client, open } = await startSite(t);
  world.clis.script('claude', [{ command: 'touch a' }, { command: 'touch b' }, { tool: 'ls' }, 'Done.']);
  const { room } = await client.open({ text: 'go', choices: { agents: ['claude'] } });
  const { page, button, shows } = await open();
  const dialog = page.getByRole('dialog', { name: 'Deny with a reason' });
  const write = async (text: string) => {
    await button('Deny with a reason').click();
    await dialog.getByRole('textbox').fill(text);
  };

  await write('Not that file.');
  await dialog.getByRole('button', { name: 'Send' }).click();
  await shows('[role=log]', 'Not that file.');
  await shows('.question', 'touch b');
  t.expect(world.clis.decisions('claude')[0].reason).toContain('who wrote: Not that file.');

  await write('Nor this one.');
  await client.answer(room.id, (await client.room(room.id)).questions[0].buttons[0].action);
  await until(() => world.clis.decisions('claude')[1]);
  await dialog.getByRole('button', { name: 'Send' }).click();
  await shows('dialog [role=alert]', 'settled already');
  t.expect(await dialog.getByRole('textbox').inputValue()).toBe('Nor this one.');
});
