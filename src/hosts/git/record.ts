import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { roomFolder } from '../files.ts';

const repository = z.object({
  /** The top of the user's own checkout. */
  top: z.string(),
  gitDir: z.string(),
  /** Holds the objects and refs that all worktrees share. */
  commonDir: z.string(),
  /** The way from the top to the workspace: empty, or with a slash at its end. */
  prefix: z.string(),
});
export type Repository = z.infer<typeof repository>;

const record = z.object({
  /** The workspace's real path. */
  source: z.string(),
  repository: repository.optional(),
  /** Agents are let in only at `ready`. `start` is the commit that the branch began at. */
  worktree: z.object({ start: z.string(), phase: z.enum(['checkout', 'setup', 'ready']) }).optional(),
});
/** Where a room works. It is kept outside the room's folder, so nothing that agents write there can redirect git. */
export type RoomRecord = z.infer<typeof record>;

export function readRecord(home: string, room: string): RoomRecord | undefined {
  return readJson(recordFile(home, room), record);
}

export function writeRecord(home: string, room: string, value: RoomRecord): void {
  writeJson(recordFile(home, room), value);
}

export function readJson<Value>(file: string, schema: z.ZodType<Value>): Value | undefined {
  return existsSync(file) ? schema.parse(JSON.parse(readFileSync(file, 'utf8'))) : undefined;
}

export function writeJson(file: string, value: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.new`, JSON.stringify(value), { flush: true });
  renameSync(`${file}.new`, file);
}

function recordFile(home: string, room: string): string {
  return join(roomFolder(home, room, 'git'), 'room.json');
}
