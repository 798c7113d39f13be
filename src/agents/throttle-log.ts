import { readFileSync, truncateSync, watch } from 'node:fs';
import type { Child } from './child.ts';
import { AgentError } from './failures.ts';

/** For a CLI that waits out a throttle for minutes, and says so only in a log. */
export interface ThrottleLog {
  /** The variable that names the log's file. */
  variable: string;
  /** Matches from the notice to the end of its line. */
  notice: RegExp;
}

/** Fails the child's turn when the notice appears, so that the room can wait in plain sight. */
export function watchForThrottle(file: string, { notice }: ThrottleLog, child: Child): void {
  const watcher = watch(file, () => {
    try {
      const text = readFileSync(file, 'utf8');
      const message = notice.exec(text)?.[0];
      if (message) child.fail(new AgentError({ kind: 'throttled', message }));
      if (text.length > LONGEST_LOG) truncateSync(file);
    } catch {
      // The file is removed with the process.
      watcher.close();
    }
  });
  watcher.on('error', () => watcher.close());
  void child.exited.then(() => watcher.close());
}

const LONGEST_LOG = 200_000;
