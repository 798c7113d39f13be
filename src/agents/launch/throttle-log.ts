import { closeSync, fstatSync, ftruncateSync, openSync, readSync, watch } from 'node:fs';
import type { Child } from '../../process/child.ts';
import { AgentError } from '../failures.ts';

/** Where to find a throttle, for a CLI that waits one out for minutes and says so only in a log. */
export interface ThrottleLog {
  /** The variable that names the log's file. */
  variable: string;
  /** Matches from the notice to the end of its line. */
  notice: RegExp;
}

/** Fails the child's turn when the notice appears, so that the room can show that it is waiting. */
export function watchForThrottle(file: string, { notice }: ThrottleLog, child: Child): void {
  // Opened once, as the agent could put a link to another file in its place.
  const log = openSync(file, 'r+');
  const watcher = watch(file, () => {
    const { size } = fstatSync(log);
    const end = Buffer.alloc(Math.min(size, 2 * MAX_LOG_BYTES));
    const message = notice.exec(end.toString('utf8', 0, readSync(log, end, 0, end.length, size - end.length)))?.[0];
    if (message) child.fail(new AgentError({ kind: 'throttled', message }));
    if (size > MAX_LOG_BYTES) ftruncateSync(log);
  });
  watcher.on('error', () => watcher.close());
  void child.exited.then(() => {
    watcher.close();
    closeSync(log);
  });
}

const MAX_LOG_BYTES = 200_000;
