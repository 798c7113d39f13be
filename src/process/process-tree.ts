import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import { execa } from 'execa';
import { type Clock, sleep } from '../base/clock.ts';
import { Lanes } from '../base/lanes.ts';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Outside Linux, the session is known only for the process that leads it. */
  session?: number;
  /** When the process began. A pid is reused, but not together with this. */
  began: string;
}

/** Set in every child, so that its descendants can be recognised even after they leave its group. */
export const MARK_VARIABLE = 'ROOMFUL_PROCESS';

/** A child and its descendants. The CLIs run commands in groups of their own, so one group is not enough. */
export class ProcessTree {
  /** Members seen so far, by pid. They are remembered because an orphan no longer shows where it came from. */
  readonly members: Map<number, string>;
  readonly #mark: string | undefined;
  #group: number | undefined;

  constructor(group: number | undefined, mark: string | undefined, members: Iterable<[number, string]> = []) {
    this.#group = group;
    this.#mark = mark;
    this.members = new Map(members);
  }

  /** Brings `members` up to date, and says whether any joined. */
  update(all: readonly ProcessInfo[]): boolean {
    if (!all.some(({ group }) => group === this.#group)) this.#group = undefined;
    const found = new Map<number, string>();
    for (let size = -1; size !== found.size; ) {
      size = found.size;
      for (const { pid, parent, group, began } of all) {
        const ours = this.members.get(pid) === began || group === this.#group || found.has(parent) || found.has(group);
        if (ours) found.set(pid, began);
      }
    }
    const grew = [...found.keys()].some((pid) => !this.members.has(pid));
    this.members.clear();
    for (const [pid, began] of found) this.members.set(pid, began);
    return grew;
  }

  /** Adds the processes that carry the mark: a daemon can leave its group and its parent between two scans. */
  async adopt(all: readonly ProcessInfo[], among = all): Promise<void> {
    if (this.#mark === undefined) return;
    const marked = await pidsWith(`${MARK_VARIABLE}=${this.#mark}`, among);
    for (const { pid, began } of all) if (marked.has(pid)) this.members.set(pid, began);
    this.update(all);
  }

  /** Asks every member to end, then forces those that remain. */
  async end(clock: Clock): Promise<void> {
    for (let round = 0; round < 2 * GRACE_ROUNDS; round++) {
      const all = await listProcesses();
      this.update(all);
      if (round === 0 || this.members.size === 0) await this.adopt(all);
      if (this.members.size === 0) return;
      if (round === 0 || round >= GRACE_ROUNDS) {
        for (const pid of this.members.keys()) signal(pid, round === 0 ? 'SIGTERM' : 'SIGKILL');
      }
      await sleep(clock, ROUND_MS);
    }
  }
}

const scans = new Lanes();
let nextScan: Promise<readonly ProcessInfo[]> | undefined;

/** Every live process, from a scan that begins after the call. All who ask before it begins share that scan. */
export function listProcesses(): Promise<readonly ProcessInfo[]> {
  nextScan ??= scans.run('all', () => {
    nextScan = undefined;
    return scan();
  });
  return nextScan;
}

/** Changes whenever a process or a thread starts on this machine. Empty where the system does not show it. */
export function lastPid(): string {
  return readProc('sys/kernel/ns_last_pid');
}

/** The words of a process's command line. Outside Linux, a word with a space in it comes as two. */
export async function commandLineOf(pid: number): Promise<string[]> {
  if (process.platform !== 'linux') return (await ps('-ww', '-o', 'command=', '-p', String(pid))).split(' ');
  return readProc(`${pid}/cmdline`).split('\0').filter(Boolean);
}

/** What a process's stdin is, such as `pipe:[7]` or `/dev/null`. Empty where the system does not show that. */
export function stdinOf(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/fd/0`);
  } catch (error) {
    const isClosed = process.platform === 'linux' && (error as NodeJS.ErrnoException).code === 'ENOENT';
    return isClosed ? 'closed' : '';
  }
}

/** Linux is read from /proc, because small containers have no `ps`. */
async function scan(): Promise<ProcessInfo[]> {
  if (process.platform !== 'linux') {
    const lines = (await ps('-A', '-o', 'pid=,ppid=,pgid=,stat=,lstart=')).split('\n');
    return lines.flatMap((line) => {
      const [pid, parent, group, state, ...began] = line.trim().split(/\s+/);
      return parseProcess(pid, parent, group, state, began.join(' '), state?.includes('s') ? pid : undefined);
    });
  }
  const boot = readProc('sys/kernel/random/boot_id').trim();
  const names = readdirSync('/proc');
  const kernel = kernelThreads();
  const pids = names.filter((name) => /^\d+$/.test(name) && !kernel.has(name));
  const all: ProcessInfo[] = [];
  for (const [index, pid] of pids.entries()) {
    // A busy host has thousands, and no room should wait for all of them.
    if (index % SCAN_BATCH === SCAN_BATCH - 1) await nextTurnOfLoop();
    const stat = readStat(pid);
    // The fields follow the program's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
    all.push(...parseProcess(pid, fields[1], fields[2], fields[0], `${boot} ${fields[19]}`, fields[3]));
  }
  return all;
}

/** The kernel's threads, which are most of a quiet host's pids. Empty in a container, where pid 2 is an ordinary process. */
function kernelThreads(): Set<string> {
  return new Set(/^2 \(kthreadd\) \w 0 0 /.test(readStat('2')) ? readProc('2/task/2/children').split(' ') : []);
}

async function pidsWith(variable: string, all: readonly ProcessInfo[]): Promise<Set<number>> {
  if (process.platform === 'linux')
    return new Set(all.map(({ pid }) => pid).filter((pid) => readProc(`${pid}/environ`).includes(variable)));
  const lines = (await ps('-AEww', '-o', 'pid=,command=')).split('\n');
  return new Set(lines.filter((line) => line.includes(variable)).map((line) => Number.parseInt(line, 10)));
}

const ROUND_MS = 40;
const GRACE_ROUNDS = 25;
const SCAN_BATCH = 32;
const statBuffer = Buffer.alloc(1024);

function parseProcess(pid = '', parent = '', group = '', state = '', began = '', session?: string): ProcessInfo[] {
  const dead = state === '' || state.startsWith('Z');
  if (dead) return [];
  return [
    { pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session) || undefined, began },
  ];
}

async function ps(...args: string[]): Promise<string> {
  return (await execa('/bin/ps', args, { env: { LC_ALL: 'C', TZ: 'UTC' }, extendEnv: false, reject: false })).stdout;
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    // The process has just ended, or belongs to someone else.
    return '';
  }
}

/** `readFileSync` would allocate twice for each file, because those of /proc claim to be empty. */
function readStat(pid: string): string {
  let file: number | undefined;
  try {
    file = openSync(`/proc/${pid}/stat`, 'r');
    return statBuffer.toString('latin1', 0, readSync(file, statBuffer));
  } catch {
    // The process has just ended.
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // The process has just ended, or has become another user's.
  }
}
