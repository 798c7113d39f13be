import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { z } from 'zod';
import { fingerprints } from '../../agents/trust/fingerprints.ts';
import { readsRoomFolder, SETUP_PATHS_BY_TYPE } from '../../agents/trust/trusted-copy.ts';
import type { Access } from '../../router/model/agent.ts';
import { readJson, writeJson } from '../git/json-files.ts';
import { readRecord } from '../git/room-record.ts';
import { roomPath } from '../room-path.ts';
import { hasUntrustedCode } from '../workspace/untrusted-code.ts';
import type { ResolvedSeat } from './seat-process.ts';

// At `full`, a CLI loads the set-up in the room's folder, and runs its hooks and servers with no sandbox. An agent with
// less access must not get out that way, so the set-up is recorded before the first of them can write.

interface RoomPlace {
  home: string;
  room: string;
  cwd: string;
}

const recorded = z.record(z.string(), z.record(z.string(), z.string()));

/** Records the set-up in the room's folder, once for the room's whole life. */
export function recordSetup(place: RoomPlace): void {
  if (existsSync(fileOf(place))) return;
  const types = Object.keys(SETUP_PATHS_BY_TYPE);
  writeJson(fileOf(place), Object.fromEntries(types.map((type) => [type, current(type, place)])));
}

/** The parts of a CLI's set-up that are new or have changed since it was recorded. What is gone cannot run. */
export function changedSetup(type: string, place: RoomPlace): string[] {
  // Nobody has vouched for any part of an untrusted room's.
  const before: Record<string, string> | undefined = hasUntrustedCode(place.home, place.room)
    ? {}
    : readJson(fileOf(place), recorded)?.[type];
  if (!before) return [];
  return Object.entries(current(type, place)).flatMap(([name, digest]) => (before[name] === digest ? [] : name));
}

export function writesBelowFull({ access }: { access: Access }): boolean {
  return access !== 'read-only' && access !== 'full';
}

/** Such a process takes up new hooks while it is idle, or runs a script as it ends, so it must end before one is written. */
export function watchesSetup(seat: Pick<ResolvedSeat, 'agent' | 'access' | 'changedSetup'>): boolean {
  return readsRoomFolder(seat) && Object.hasOwn(SETUP_PATHS_BY_TYPE, seat.agent.type);
}

function fileOf({ home, room }: RoomPlace): string {
  return roomPath(home, room, 'setup.json');
}

function current(type: string, { home, room, cwd }: RoomPlace): Record<string, string> {
  const { repository, scope } = readRecord(home, room) ?? {};
  const prefix = scope === '' ? (repository?.prefix ?? '') : '';
  return fingerprints(type, resolve(cwd, relative(prefix, '')), cwd);
}
