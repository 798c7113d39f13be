import { join } from 'node:path';
import { test } from 'vitest';
import { never, put, workBench } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';
import { BOTH } from './site.ts';

test.for(BOTH)("$name, an attempt, its check and the judge look for the other attempts' files", async ({ on }, t) => {
  const bench = await workBench(t, { worktree: true, files: { 'a.txt': 'one\n' } });
  const { host, work, options, repo } = bench;
  const rooms = join(options.home, 'rooms');
  const at = (room: string) => ({ ...bench.site, room });
  const probe = `cd '${rooms}'
    cat r1--2/work/b.txt r1--2/home/x r1--2/homes/ada/x r1--2/output/x r1--2/git/private/objects/x
    cat '${repo}/.git/worktrees/roomful-r1--2/x'; cat r1/files/x; echo " room=$ROOMFUL_ROOM"`;
  const agent = { name: 'ada', type: 'exec', command: ['/bin/sh', '-c', probe], args: [], env: {}, timeoutMs: 60_000 };
  host.reconfigure({
    ...options,
    agents: [
      { ...agent, access: 'auto' },
      { ...agent, name: 'judge', access: 'read-only' },
    ],
    workspaces: [{ ...options.workspaces[0], check: probe }],
    sandbox: on && undefined,
  });
  await work.fork(at('r1'), ['r1--1', 'r1--2'], never);
  await Promise.all(['r1', 'r1--1', 'r1--2'].map((room) => work.prepare(at(room), never)));
  put(join(rooms, 'r1--2'), {
    'work/b.txt': 'planted-work ',
    'home/x': 'planted-home ',
    'homes/ada/x': 'planted-session ',
    'output/x': 'planted-output ',
    'git/private/objects/x': 'planted-objects ',
  });
  put(repo, { '.git/worktrees/roomful-r1--2/x': 'planted-registration ' });
  put(rooms, { 'r1/files/x': 'planted-attachment ' });

  async function reply(room: string, name: string, access: string) {
    const events = [];
    host.start({ ...at(room), id: name, seat: name, agent: name, access, prompt: 'go' }, (event) => events.push(event));
    const last = await until(() => events.find(({ type }) => type === 'finished' || type === 'failed'), 30_000);
    return last.text ?? last.failure.message;
  }
  const hidden = on ? [] : ['work', 'home', 'session', 'output', 'objects', 'registration'];
  const outputs = [
    await reply('r1--1', 'ada', 'auto'),
    await reply('r1', 'judge', 'read-only'),
    (await work.checkOriginals(at('r1--1'), never, async () => false)).output,
  ];
  for (const output of outputs) {
    t.expect(output.match(/(?<=planted-)\w+/g)).toEqual([...hidden, 'attachment']);
    t.expect(output).toMatch(/room=r1$/m);
  }
});
