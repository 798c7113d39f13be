import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { listProcesses, ProcessTree } from '../../src/process/process-tree.ts';
import { BIN } from '../../test/clis/support/install.js';
import { seat } from '../../test/clis/support/seat.ts';
import { repository } from '../../test/sandbox/site.ts';
import { figure, median, now } from '../support/figures.ts';

const STARTS = 31;
const TURNS = 101;

/** A seat with the sandbox and one without, each in a worktree. */
async function pair(t, agent: object) {
  const seats = await Promise.all(
    [true, false].map(() => seat('claude', 'auto', { PATH: `${process.env.PATH}:${BIN}` })),
  );
  for (const [index, { host, options, workspace }] of seats.entries()) {
    repository(workspace);
    Object.assign(options.agents[0], agent, { sandbox: index === 0 });
    await host.work.prepare({ room: 'room', workspace: 'work', worktree: true }, t.signal);
  }
  return seats;
}

/** Resolves to the time until the turn reports this event. */
async function timeTo(type: string, { host }, id: string, session?: string) {
  const request = { id, prompt: 'Hello', room: 'room', seat: 'a', agent: 'claude', workspace: 'work', worktree: true };
  const events = [];
  const began = now();
  await new Promise((resolve, reject) =>
    host.start({ ...request, access: 'auto', session }, (event) => {
      events.push(event);
      if (event.type === type) resolve(event);
      if (event.type === 'failed') reject(new Error(event.failure.message));
    }),
  );
  return { ms: now() - began, session: events.find((event) => event.type === 'session')?.id };
}

/** Of all this process's descendants, with shared pages divided among their users. */
async function megabytes() {
  const tree = new ProcessTree(undefined, undefined);
  const all = await listProcesses();
  for (const { pid, parent, began } of all) if (parent === process.pid) tree.members.set(pid, began);
  tree.update(all);
  const sizes = [...tree.members.keys()].map(
    (pid) => /^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1],
  );
  return sizes.reduce((sum, size) => sum + Number(size), 0) / 1024;
}

test("the sandbox's share of a process's start", async (t) => {
  const seats = await pair(t, { type: 'exec', command: ['/bin/sh', '-c', 'echo ready; exec sleep 600'] });
  const [times, sizes] = [
    [[], []],
    [[], []],
  ];
  for (let round = 0; round < STARTS; round++) {
    for (const [index, each] of seats.entries()) {
      times[index].push((await timeTo('text', each, `t${round}`)).ms);
      sizes[index].push(await megabytes());
      await each.host.release('room');
    }
  }
  figure(t, 'From a turn to the first output of a bare process, median', median(times[1]), 'ms');
  figure(t, 'The sandbox adds', median(times[0]) - median(times[1]), 'ms', { under: 50 });
  figure(t, 'And in memory', median(sizes[0]) - median(sizes[1]), 'MB', { under: 10 });
});

test("the sandbox's share of a warm turn of the real Claude Code", async (t) => {
  const seats = await pair(t, {});
  const [times, sessions] = [[[], []], []];
  for (let round = 0; round < TURNS; round++) {
    for (const [index, each] of seats.entries()) {
      const { ms, session } = await timeTo('finished', each, `t${round}`, sessions[index]);
      sessions[index] = session;
      times[index].push(ms);
    }
  }
  figure(t, 'A warm turn without it, median', median(times[1]), 'ms');
  figure(t, 'The sandbox adds', median(times[0]) - median(times[1]), 'ms', { under: 1 });
});
