import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { startRepositoryWorld } from '../../support/repository-world.ts';

const REVIEW = 'The tests are thin.\nVERDICT: APPROVED — ready to build';

async function runFlow(t, reviewer: string, agents: object) {
  const { world, shop } = await startRepositoryWorld(t, { config: { agents }, workspace: { worktree: false } });
  mkdirSync(join(world.machine.home, 'flows'));
  world.machine.write(
    'flows/mine.yaml',
    `steps:
  - { name: plan, agent: claude, role: plan }
  - { name: judge, ${reviewer}, output: REVIEW.md, approve_after: true }
loops:
  - steps: [plan, judge]`,
  );
  return { world, shop };
}

describe.concurrent('the bare verdict', () => {
  test("is asked for in the reviewer's own session, also after a restart", async (t) => {
    const { world, shop } = await runFlow(t, 'agent: claude, role: review', { claude: {} });
    world.clis.script('claude', 'One.', 'No.', 'Two.', REVIEW, [{ gate: 'never' }], 'VERDICT: APPROVED');
    world.command('/room run mine add a flag');
    t.expect(await world.prompt('claude', 5)).toContain('Reply with one line');
    await world.stop();
    await world.start();
    await world.post('needs an approval after judge');

    const sessions = world.clis.prompts('claude').map(({ session }) => session);
    const [planner, reviewer] = new Set(sessions);
    t.expect(sessions).toEqual([planner, reviewer, planner, reviewer, reviewer, reviewer]);
    t.expect(world.replies().map(({ name }) => name)).toEqual([
      'claude',
      'claude-reviewer',
      'claude',
      'claude-reviewer',
    ]);
    t.expect(shop.read('REVIEW.md')).toBe(`${REVIEW}\n`);
  });

  test('does not replace the output of a command that writes its own', async (t) => {
    const script = `const [file, prompt] = process.argv.slice(1);
require('fs').writeFileSync(file, prompt.includes('Reply with one line') ? 'VERDICT: APPROVED' : ${JSON.stringify(REVIEW)})`;
    const tool = { type: 'exec', access: 'full', command: [process.execPath, '-e', script, '{output}', '{prompt}'] };
    const { world, shop } = await runFlow(t, 'agent: tool', { claude: {}, tool });
    world.command('/room run mine add a flag');
    await world.post('needs an approval after judge');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
    t.expect(shop.read('REVIEW.md')).toBe(REVIEW);
  });
});
