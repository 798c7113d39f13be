import { expect, test } from 'vitest';
import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { startWorld } from '../support/world.ts';

test('a run with nobody there exits at a question and at a plan, which a later command answers', async () => {
  const clis = installFakeClis(tempFolder());
  const machine = new Machine({
    config: JSON.stringify({ agents: { claude: {} }, sandbox: false }),
    path: [clis.path],
  });
  clis.script(
    'claude',
    { ask: [{ text: 'Where?', choices: ['Here', 'There'] }] },
    { plan: 'Go there.' },
    'Went there.',
  );

  const asked = await machine.run(['run', 'go somewhere', '--yes']);
  expect(asked).toMatchObject({ code: 3, stdout: expect.stringMatching(/claude asks: Where\?.*“Here”, “There”/s) });
  const [, room] = /chat --room (\w+)/.exec(asked.stderr);
  const answered = await machine.run(['chat', '--room', room], '2\n');
  expect(answered.stdout).toMatch(/Type “Here” or “There”.*answered: There.*wants its plan approved.*Go there\./s);

  expect(await machine.run(['run', '--resume', '--yes'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Went there.'),
  });
  expect(clis.prompts('claude')[2].text).toContain("approved claude's plan");
  expect((await machine.run(['audit'])).stdout).toMatch(/plan +approved .*Go there\..*run --yes/s);
});

test('ask exits at a question, and the next ask answers it and prints the reply of the same turn', async (t) => {
  const { clis, machine } = await startWorld(t);
  clis.script('claude', [{ ask: [{ text: 'Where?', choices: ['Here', 'There'] }] }, 'Went there.']);
  const asked = await machine.run(['ask', '--to', 'claude', 'go somewhere']);
  expect(asked).toMatchObject({ code: 3, stderr: expect.stringMatching(/claude asks: Where\?.*“Here”, “There”/s) });
  expect(await machine.run(['ask', '--to', 'claude', 'there'])).toMatchObject({ code: 0, stdout: 'Went there.\n' });
  expect(clis.answers('claude')).toEqual([['There']]);
});
