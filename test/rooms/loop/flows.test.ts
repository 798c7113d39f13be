import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { COMMIT_MESSAGE } from '../../support/fake-cli/describing.cjs';
import { BROKEN, MENDED, STILL_BROKEN } from '../../support/repository.ts';
import { startRepositoryWorld } from '../../support/repository-world.ts';
import { until } from '../../support/wait.ts';
import { MINUTE, PLATFORMS } from '../../support/world.ts';

const edit = (content: string) => ({ edit: 'add.js', content });
const workspace = { worktree: true, check: 'node test.js' };

function addFlow(world, name: string, text: string) {
  mkdirSync(join(world.machine.home, 'flows'), { recursive: true });
  world.machine.write(`flows/${name}.yaml`, text);
}

describe.concurrent('flows', () => {
  test.for(PLATFORMS)(
    'build goes from a sentence to a branch whose check passes, on $platform',
    async ({ startFake }, t) => {
      const { world, shop } = await startRepositoryWorld(t, { workspace, startFake });
      world.clis.script(
        'claude',
        [edit(MENDED), 'Plan one.'],
        'Plan two.',
        'Plan three.',
        [edit(STILL_BROKEN), 'All tests pass. [DONE]'],
        [edit(MENDED), 'Mended.'],
      );
      world.clis.script(
        'codex',
        'Not yet:\n> VERDICT: APPROVED',
        'Fine.\n**Verdict: approved**',
        'VERDICT: APPROVED',
        'It matches.',
      );
      world.command('/room run build make add add');
      const first = await world.post('needs an approval after review');
      t.expect(await world.status()).toContain('flow build, step 2 of 5: review, round 2 of at most 3');

      await world.click('Approve', world.lee);
      await world.privateReply('Only an approver', world.lee);
      await world.click('Request changes');
      await until(() => world.chat.modal(world.dana));
      world.chat.dismiss(world.dana);
      world.say('keep the arrow function');
      t.expect(await world.prompt('claude', 3)).toContain('keep the arrow function');
      const second = await until(() =>
        world.posts().find(({ id, buttons }) => id !== first.id && buttons.includes('Reject')),
      );
      world.chat.click(world.dana, first, 'Approve');
      await world.privateReply('settled already');
      t.expect(readFileSync(join(shop.worktree(), 'add.js'), 'utf8')).toBe(BROKEN);
      t.expect(world.clis.prompts('claude')).toHaveLength(3);

      world.chat.click(world.dana, second, 'Approve');
      await world.click('Allow for this room');
      t.expect(await world.prompt('claude', 5)).toContain('two and three make five');
      t.expect(await world.prompt('codex', 4)).toContain(`+${MENDED}`);
      await world.click('Commit');
      await world.post('Dana committed');
      t.expect(`${shop.git('show', `${shop.branch()}:add.js`)}\n`).toBe(MENDED);
      t.expect(shop.git('log', '-1', '--format=%s', shop.branch())).toBe(COMMIT_MESSAGE);
      t.expect(world.clis.describingPrompts('claude')[0].text).toContain('from-the-log>\nAdd add\n');
      t.expect([shop.read('add.js'), shop.git('status', '--porcelain')]).toEqual([BROKEN, '']);
    },
  );

  test("codex's commentary is in the progress message, and in no reply, prompt or output file", async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: false } });
    const steps = `steps:
  - { name: plan, agent: codex, role: plan, output: PLAN.md }
  - { name: implement, agent: claude, role: implement }`;
    addFlow(world, 'mine', steps);
    const [aside, answer] = [
      { say: 'Looking around. ', phase: 'commentary' },
      { say: 'The plan.', phase: 'final_answer' },
    ];
    world.clis.script('codex', [aside, { tool: 'ls' }, { gate: 'seen' }, answer]);
    world.mention('run mine Make add add');
    await world.post(/codex is working.*Looking around/s);
    world.clis.release('seen');

    t.expect(await world.prompt('claude')).not.toContain('Looking around');
    t.expect(shop.read('PLAN.md')).toBe('The plan.\n');
    t.expect((await until(() => world.replies()[0])).text).toMatch(/^The plan\./);
  });

  test('a gate waits for days and through a restart with no process, and dies when its plan is edited', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: false } });
    addFlow(
      world,
      'mine',
      `steps:
  - { name: plan, agent: claude, role: plan, output: docs/PLAN.md, approve_after: true }
  - { name: implement, agent: codex, role: implement, inputs: [docs/PLAN.md, absent.md], prompt: "Do it: {inputs}" }`,
    );
    shop.write('ROOMFUL.md', 'Make add add.\n');
    world.clis.script('claude', 'The first plan.');
    world.mention('run mine');
    await world.post('needs an approval after plan');
    t.expect(await world.prompt('claude')).toContain('Make add add.');
    t.expect(shop.read('docs/PLAN.md')).toBe('The first plan.\n');
    await world.stop();
    world.clock.advance(3 * 24 * 60 * MINUTE);
    await world.start();

    shop.write('unrelated.txt', 'changes nothing that was shown');
    shop.write('docs/PLAN.md', 'Another plan.\n');
    await world.click('Approve');
    await world.post("Dana's approval did not count");
    await until(() =>
      world.posts().some(({ files }) => files.some(({ content }) => String(content) === 'Another plan.\n')),
    );
    t.expect(world.clis.prompts('codex')).toEqual([]);
    await world.click('Approve');
    t.expect(await world.prompt('codex')).toMatch(/Do it:[^]*Another plan\.[^]*absent\.md does not exist yet/);
    await world.post('Finished. Write');
  });

  test('review shows every agent the same commit and none of the other reviews', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace });
    world.clis.script('claude', [{ gate: 'late' }, '- FINDING: high `add.js:1` It has a minus.']);
    world.clis.script('codex', '- FINDING: low `add.js:1` It has a minus.');
    world.command('/room run review');
    const prompts = [await world.prompt('claude'), await world.prompt('codex')];
    for (const prompt of prompts) t.expect(prompt).toMatch(/Add add[^]*\+exports\.add/);
    await world.post(`Reviewing HEAD: commit ${shop.git('rev-parse', '--short', 'HEAD')}`);
    world.clis.release('late');
    await world.post('claude, codex: It has a minus.');
    await world.click('Reject');
    await world.post('Dana rejected flow review');
    t.expect(world.replies().map(({ name }) => name)).toEqual(['claude', 'codex']);
  });

  test('debate works with one agent, which argues from two seats and reviews from a third', async (t) => {
    const { world } = await startRepositoryWorld(t, { config: { agents: { claude: { access: 'full' } } } });
    world.command('/room run debate tabs or spaces');
    await world.click('Approve');
    await world.post('Step check checks nothing');
    await world.post('It changed no file.');
    await world.post('Finished. Write');
    const speakers = world.replies().map(({ name }) => name);
    const pair = ['claude', 'claude-2'];
    t.expect(speakers).toEqual([...pair, ...pair, ...pair, 'claude', 'claude', 'claude-reviewer']);
    t.expect(new Set(world.clis.prompts('claude').map(({ session }) => session)).size).toBe(3);
  });

  test('a bad flow, a path and a command are refused from chat before any agent runs', async (t) => {
    const { world } = await startRepositoryWorld(t);
    addFlow(world, 'own', 'steps:\n  - name: one\n    agent: generic\n    command: [touch, x]');
    world.command('/room run own go');
    await world.privateReply(/own\.yaml:4: .*only when the flow is run from a shell/);
    world.command(`/room run ${join(world.machine.home, 'flows/own.yaml')} go`);
    await world.privateReply('There is no flow called');
    world.command('/room run build');
    await world.privateReply('Flow build needs a target');
    world.mention('run build agnets=codex go');
    await world.privateReply('has no option "agnets"');
    t.expect(world.posts()).toEqual([]);
    world.mention('run the tests');
    t.expect(await world.prompt('claude')).toContain('run the tests');
  });
});
