import { test } from 'vitest';
import { startCluster } from './cluster.ts';

test.concurrent('the bot and then its worker drain, and a hand-off runs once when both are back', async (t) => {
  const {
    workers: [worker],
    world,
  } = await startCluster(t);
  worker.clis.script('claude', [{ gate: 'go' }, 'Mine is done. [NEXT: codex]']);
  worker.clis.script('codex', 'Reviewed. [DONE]');
  world.mention('claude go');
  await worker.prompt('claude');
  const commands = [
    await world.machine.start(['shutdown', '--drain']).printed("waiting for claude's turn"),
    await worker.machine.start(['shutdown', '--drain']).printed('waits for 1 running turn'),
  ];
  worker.clis.release('go');
  const programs = [...commands, world.bot(), worker.program];
  t.expect(await Promise.all(programs.map(({ exited }) => exited))).toEqual([0, 0, 0, 0]);
  t.expect([world.replies().length, worker.clis.prompts('codex').length]).toEqual([1, 0]);
  await worker.start();
  await world.restart();
  await world.post('Reviewed.');
  t.expect([worker.clis.prompts('claude').length, worker.clis.prompts('codex').length]).toEqual([1, 1]);
  t.expect(
    world
      .posts()
      .map(({ text }) => text)
      .join(),
  ).not.toMatch(/cut off|went down/);
});

test.concurrent('SIGUSR2 drains a worker, and a plain shutdown then stops it at once', async (t) => {
  const {
    workers: [worker],
    world,
  } = await startCluster(t);
  worker.clis.script('claude', { hang: true });
  world.mention('claude go');
  await worker.prompt('claude');
  worker.program.child.kill('SIGUSR2');
  await worker.program.printed('Finishing the running turns');
  const { stdout } = await worker.machine.run(['shutdown']);
  t.expect(stdout).toBe('Worker one cuts off 1 running turn.\nThe worker has stopped.\n');
  t.expect(await worker.program.exited).toBe(0);
});
