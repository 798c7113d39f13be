import { basename } from 'node:path';
import { type Clock, sleep } from '../base/clock.ts';
import { commandLineOf, listProcesses, type ProcessTree, signal } from './process-tree.ts';
import { RELAY_NAME } from './sandbox/port-relay.ts';

const ROUND_MS = 50;
const ROUNDS = 40;

/** Ends an interactive CLI and its descendants, after two seconds in which it can save its session and reset the terminal. */
export async function endGently(tree: ProcessTree, clock: Clock): Promise<void> {
  await tree.adopt(await listProcesses());
  await signalInside(tree, 'SIGTERM');
  for (let round = 0; round < ROUNDS && tree.members.size > 0; round++) {
    await sleep(clock, ROUND_MS);
    tree.update(await listProcesses());
  }
  await tree.end(clock);
}

/** Signals a tree but for the sandbox's own processes. With bubblewrap, all inside it would die at once. */
export async function signalInside(tree: ProcessTree, name: NodeJS.Signals): Promise<void> {
  tree.update(await listProcesses());
  const pids = [...tree.members.keys()];
  for (const pid of pids) {
    const [program = ''] = await commandLineOf(pid);
    if (!['bwrap', RELAY_NAME].includes(basename(program))) signal(pid, name);
  }
}
