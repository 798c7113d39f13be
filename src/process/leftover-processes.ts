import { basename } from 'node:path';
import { type Clock, sleep } from '../base/clock.ts';
import type { Child } from './child.ts';
import { commandLineOf, lastPid, listProcesses, type ProcessInfo, stdinOf } from './process-tree.ts';
import { RELAY_NAME } from './sandbox/port-relay.ts';

interface LeftoversOptions {
  child: Child;
  sandboxed: boolean;
  /** The CLI is known to give its commands no pipe, or else a session of their own, so its servers can be told apart. */
  knownCli: boolean;
  /** The command lines of other processes that the CLI keeps for itself. */
  helperProcesses?: RegExp;
  clock: Clock;
}

/** Finds the processes that a turn has left running, as opposed to those that make up the CLI itself. */
export class LeftoverProcesses {
  readonly #options: LeftoversOptions;
  #own = new Set<string>();
  /** Every process of the last scan, whose variables need not be read again. */
  #seen = new Set<string>();
  /** What `lastPid` was before the last scan that found nothing. */
  #cleanAt: string | undefined;

  constructor(options: LeftoversOptions) {
    this.#options = options;
  }

  /** What runs before the first prompt is the CLI's own. */
  async recordBaseline(): Promise<void> {
    const { tree } = this.#options.child;
    const all = await listProcesses();
    tree.update(all);
    this.#seen = new Set(all.map(keyOf));
    this.#own = new Set(all.filter(({ pid }) => tree.members.has(pid)).map(keyOf));
  }

  /** The names of the programs that do not end by themselves within a moment, as a hook would. */
  async find(): Promise<string[]> {
    const latest = lastPid();
    // A scan reads every process, which a hand-off would have to wait for.
    if (latest !== '' && latest === this.#cleanAt) return [];
    let left = await this.#scan();
    for (let round = 0; round < GRACE_ROUNDS && left.length > 0; round++) {
      await sleep(this.#options.clock, ROUND_MS);
      left = await this.#scan();
    }
    if (left.length === 0) this.#cleanAt = latest;
    // An agent can give a process any name.
    const names = left.map(([program = '']) => /[\w.+-]{1,40}/.exec(basename(program))?.[0] ?? 'unnamed');
    return [...new Set(names)].slice(0, MAX_NAMES);
  }

  /** The command line of each process that is not the CLI's own. */
  async #scan(): Promise<string[][]> {
    const { child, sandboxed } = this.#options;
    const all = await listProcesses();
    child.tree.update(all);
    // In a sandbox, an orphan becomes a child of the first process, and so stays in the tree.
    const unseen = sandboxed ? [] : all.filter((each) => !this.#seen.has(keyOf(each)));
    if (unseen.length > 0) await child.tree.adopt(all, unseen);
    this.#seen = new Set(all.map(keyOf));

    const members = new Map(all.filter(({ pid }) => child.tree.members.has(pid)).map((each) => [each.pid, each]));
    const left: string[][] = [];
    for (const member of members.values())
      if (!(await this.#isOwn(member, members))) left.push(await commandLineOf(member.pid));
    return left.filter((words) => !SHORT_SLEEP.test(words.join(' ')));
  }

  async #isOwn(process: ProcessInfo, members: Map<number, ProcessInfo>): Promise<boolean> {
    const { child, sandboxed, knownCli, helperProcesses } = this.#options;
    if (process.pid === child.pid || this.#own.has(keyOf(process))) return true;
    const parent = members.get(process.parent);
    if (!parent || !(await this.#isOwn(parent, members))) return false;
    if (sandboxed && parent.pid === child.pid) return true;
    if (process.session !== undefined && process.session !== parent.session) return false;
    const command = (await commandLineOf(process.pid)).join(' ');
    if ((sandboxed && command.trim() === RELAY_NAME) || helperProcesses?.test(command)) return true;
    // A server that the CLI talks to, such as one for MCP or a language, may start in any turn.
    return knownCli && /^(?:pipe|socket):|^$/.test(stdinOf(process.pid));
  }
}

/** Droid can leave a `sleep` after any command. It does nothing, and a shell that waits for it counts by itself. */
const SHORT_SLEEP = /^sleep [0-2]$/;
const ROUND_MS = 50;
const GRACE_ROUNDS = 10;
const MAX_NAMES = 5;

function keyOf({ pid, began }: ProcessInfo): string {
  return `${pid} ${began}`;
}
