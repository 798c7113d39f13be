import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { CLIS } from './support/mock-model.ts';
import { startRealWorld } from './support/room.ts';

test("a denial's reason reaches each model, with nobody writing again", async (t) => {
  const world = await startRealWorld(t);
  const { chat, dana, model } = world;
  for (const cli of CLIS) {
    const reason = `Call it ${cli}.md`;
    model.script(
      cli,
      { write: { path: world.file(`${cli}.txt`), content: 'written\n' } },
      { text: `${cli} has the reason.`, when: new RegExp(reason) },
      { text: 'I was denied. [DONE]' },
    );
    world.mention(`${cli}: write a file`);
    await until(
      () => world.posts().some(({ text, buttons }) => text.includes(`${cli}.txt`) && buttons.length > 1),
      90_000,
    );
    await world.click('Deny with a reason');
    await until(() => chat.modal(dana));
    chat.submit(dana, reason);
    await world.reply(`${cli} has the reason.`);
  }

  const firstWithReason = (cli) => model.turns(cli).findIndex(({ conversation }) => conversation.includes(`${cli}.md`));
  // Gemini cannot be steered, so it answers the bare denial first.
  expect(CLIS.map(firstWithReason)).toEqual([1, 1, 2]);
  expect(CLIS.map((cli) => model.turns(cli).length)).toEqual([2, 2, 3]);
  expect(world.seen('claude')).toMatch(/"tool_result","content":"Denied by Dana, who wrote: Call it claude\.md/);
});
