import type { Difference, Versions } from './versions.ts';

export interface Checkpoint {
  before: string;
  after: string;
  undone: boolean;
}

export function keepCheckpoint(versions: Versions, turn: number, { before, after, undone }: Checkpoint): Promise<void> {
  if (!Number.isSafeInteger(turn)) throw new Error(`${turn} is not a turn.`);
  const name = `turns/${turn}`;
  return versions.keep({
    [`${name}/before`]: before,
    [`${name}/after`]: after,
    [`${name}/undone`]: undone ? after : undefined,
  });
}

/** By turn, oldest first. */
export async function checkpointsOf(versions: Versions): Promise<Map<number, Checkpoint>> {
  const refs = await versions.kept();
  const found = [...refs].flatMap(([name, after]): [number, Checkpoint][] => {
    const turn = /^turns\/(\d+)\/after$/.exec(name)?.[1];
    const before = refs.get(`turns/${turn}/before`);
    return before ? [[Number(turn), { before, after, undone: refs.has(`turns/${turn}/undone`) }]] : [];
  });
  return new Map(found.sort(([a], [b]) => a - b));
}

/** A version with the room's work taken out: each file that a checkpoint touched, as the first of them found it. */
export async function withoutCheckpoints(versions: Versions, version: string): Promise<string> {
  const standing = [...(await checkpointsOf(versions)).values()].filter(({ undone }) => !undone);
  if (standing.length === 0) return version;
  const all = await versions.differences(...standing.map(({ before, after }): [string, string] => [before, after]));
  const first = new Map<string, Difference>();
  for (const difference of all) if (!first.has(difference.path)) first.set(difference.path, difference);
  return versions.reverted(version, [...first.values()].reverse());
}
