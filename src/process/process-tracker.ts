import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Clock } from '../base/clock.ts';
import { writeFileAtomic } from '../base/write-file.ts';
import { listProcesses, type ProcessInfo, ProcessTree } from './process-tree.ts';
import type { StartedProcess } from './start.ts';

type Tracked = Pick<StartedProcess, 'child' | 'mark'>;

/** A record on disk of the processes that a host has started, so that the next host can end what a crash left. */
export class ProcessTracker {
  readonly #folder: string;
  readonly #log: Logger;
  readonly #owner: ProcessRecord['owner'];
  readonly #tracked = new Map<string, Tracked>();

  private constructor(folder: string, owner: ProcessRecord['owner'], log: Logger) {
    this.#folder = folder;
    this.#owner = owner;
    this.#log = log;
  }

  /** Ends the leftovers of hosts that are no longer running. */
  static async open(folder: string, clock: Clock, log: Logger): Promise<ProcessTracker> {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const all = await listProcesses();
    await Promise.all(readdirSync(folder).map((name) => endOrphans(join(folder, name), all, clock, log)));
    return new ProcessTracker(folder, [process.pid, all.find(({ pid }) => pid === process.pid)?.began ?? ''], log);
  }

  /** The folder for one process's record and files. */
  newFolder(): string {
    return join(this.#folder, randomUUID());
  }

  /** Records a process that is about to start, so that a crash right after its start leaves nothing. Returns its mark. */
  announce(folder: string): string {
    const mark = randomUUID();
    this.#writeRecord(folder, { mark, members: [] });
    return mark;
  }

  async track(folder: string, started: Tracked): Promise<void> {
    this.#tracked.set(folder, started);
    this.#write(folder, started);
    await this.refresh();
  }

  /** Records the descendants that have appeared since the last scan. */
  async refresh(): Promise<void> {
    // A process that starts during the scan is not in its result.
    const tracked = [...this.#tracked];
    const all = await listProcesses();
    for (const [folder, started] of tracked) {
      if (this.#tracked.has(folder) && started.child.tree.update(all)) this.#write(folder, started);
    }
  }

  forget(folder: string): void {
    this.#tracked.delete(folder);
    rmSync(folder, { recursive: true, force: true });
  }

  #write(folder: string, { child, mark }: Tracked): void {
    if (child.pid !== undefined) this.#writeRecord(folder, { mark, members: [...child.tree.members] });
  }

  #writeRecord(folder: string, known: Omit<ProcessRecord, 'owner'>): void {
    const record: ProcessRecord = { owner: this.#owner, ...known };
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileAtomic(join(folder, RECORD), JSON.stringify(record));
    } catch (error) {
      this.#log.warn({ err: error }, 'Could not record a process, so a crash would leave it running');
    }
  }
}

const RECORD = 'process.json';
const member = z.tuple([z.number(), z.string()]);
const recordSchema = z.object({ owner: member, mark: z.string().min(1), members: z.array(member) });
type ProcessRecord = z.infer<typeof recordSchema>;

async function endOrphans(folder: string, all: readonly ProcessInfo[], clock: Clock, log: Logger): Promise<void> {
  const record = readRecord(folder);
  if (record) {
    if (all.some(({ pid, began }) => pid === record.owner[0] && began === record.owner[1])) return;
    // The group's id may have been reused since, so being in that group is no proof.
    const tree = new ProcessTree(undefined, record.mark, record.members);
    await tree.adopt(all);
    if (tree.members.size > 0) log.info({ pids: [...tree.members.keys()] }, 'Ending processes left by a crash');
    await tree.end(clock);
  }
  rmSync(folder, { recursive: true, force: true });
}

function readRecord(folder: string): ProcessRecord | undefined {
  try {
    return recordSchema.parse(JSON.parse(readFileSync(join(folder, RECORD), 'utf8')));
  } catch {
    // With no record, there is nothing that can safely be ended.
    return undefined;
  }
}
