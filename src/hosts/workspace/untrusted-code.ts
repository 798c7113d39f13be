import { readRecord } from '../git/room-record.ts';

export const NEEDS_SANDBOX =
  "This room's code is not trusted, so none of it runs outside the sandbox, which this host lacks.";

/** Whether the room's files come from a fork or a stranger's pull request. Only the host's own record counts. */
export function hasUntrustedCode(home: string, room: string): boolean {
  return readRecord(home, room)?.worktree?.from?.untrusted === true;
}
