import { contains } from '../base/paths.ts';
import { mayWrite, type RoomState } from '../router/state.ts';

/** What writes in a folder: a turn, until its checkpoint is taken, or a task. */
type Writer = { turn: number } | { task: number };

interface Claim {
  room: string;
  writer: Writer;
  worker?: string;
  folder: string;
  /** Absent once the claim is granted. */
  wake?: () => void;
}

/**
 * The open rooms, of all platforms, that work in a folder in place. In a repository, one of them writes at a time, or
 * a checkpoint would take one room's files for another's.
 */
export class SharedFolders {
  readonly #folders = new Map<string, Map<string, () => void>>();
  readonly #places = new Map<string, string>();
  /** In order of asking. */
  #claims: Claim[] = [];

  /** Call it whenever a room has changed. `tell` is called when the room has company, once for each time it is alone. */
  update(state: RoomState, tell: () => void): void {
    this.#drop((claim) => claim.room === state.id && !isWriting(state, claim.writer));
    const { id, open, work } = state;
    const { checkout, worker } = work;
    const folder =
      open && checkout && checkout.branch === undefined
        ? JSON.stringify([worker, checkout.top ?? checkout.folder])
        : undefined;
    const before = this.#places.get(id);
    if (folder === before) return;
    if (before !== undefined) {
      this.#places.delete(id);
      this.#folders.get(before)?.delete(id);
      if (this.#folders.get(before)?.size === 0) this.#folders.delete(before);
    }
    if (folder === undefined) return;
    const rooms = (this.#folders.get(folder) ?? new Map<string, () => void>()).set(id, tell);
    this.#folders.set(folder, rooms);
    this.#places.set(id, folder);
    if (rooms.size > 1) for (const each of rooms.size === 2 ? rooms.values() : [tell]) each();
  }

  /** Resolves when the room may write, or `signal` aborts. The claim lasts while the room's state has the writer. */
  claim(state: RoomState, writer: Writer, signal: AbortSignal): Promise<void> {
    const claim = claimOf(state, writer);
    if (!claim || !isWriting(state, writer)) return Promise.resolve();
    return new Promise((resolve) => {
      const giveUp = (): void => this.#drop((each) => each === claim);
      claim.wake = () => {
        signal.removeEventListener('abort', giveUp);
        resolve();
      };
      signal.addEventListener('abort', giveUp);
      this.#claims.push(claim);
      this.#grant();
    });
  }

  mustWait(state: RoomState): boolean {
    const claim = claimOf(state, { task: 0 });
    const granted = this.#claims.filter(({ wake }) => !wake);
    return claim !== undefined && granted.some((other) => collide(claim, other));
  }

  /** After a restart, a room has the folder for the turns whose changes are yet to be recorded, and for an undo. */
  restoreClaims(state: RoomState): void {
    const running = state.turns.filter((turn) => turn.dispatched && mayWrite(state, turn)).map(({ n }) => n);
    const ended = state.tasks.flatMap((task) => (task.op === 'checkpoint' ? [task.turn] : []));
    const undos = state.tasks.flatMap(({ op, id }) => (op === 'undo' ? [{ task: id }] : []));
    const writers = [...[...running, ...ended].map((turn) => ({ turn })), ...undos];
    this.#claims.unshift(...writers.flatMap((writer) => claimOf(state, writer) ?? []));
  }

  #drop(isOver: (claim: Claim) => boolean): void {
    const over = this.#claims.filter(isOver);
    if (over.length === 0) return;
    this.#claims = this.#claims.filter((claim) => !over.includes(claim));
    for (const claim of over) claim.wake?.();
    this.#grant();
  }

  /** A room's tasks do not queue behind other rooms while it has the folder, since its turn may be waiting for them. */
  #grant(): void {
    for (const [index, claim] of this.#claims.entries()) {
      const granted = this.#claims.filter(({ wake }) => !wake);
      const hasIt = granted.some(({ room }) => room === claim.room);
      const ahead = hasIt ? [] : [...granted, ...this.#claims.slice(0, index)];
      if (ahead.some((other) => collide(claim, other))) continue;
      claim.wake?.();
      claim.wake = undefined;
    }
  }
}

function claimOf({ id: room, work: { checkout, worker } }: RoomState, writer: Writer): Claim | undefined {
  if (!checkout?.git || checkout.branch !== undefined) return undefined;
  return { room, writer, worker, folder: checkout.top ?? checkout.folder };
}

function collide(a: Claim, b: Claim): boolean {
  return a.room !== b.room && a.worker === b.worker && (contains(a.folder, b.folder) || contains(b.folder, a.folder));
}

function isWriting({ turns, tasks }: RoomState, writer: Writer): boolean {
  if ('task' in writer) return tasks.some(({ id }) => id === writer.task);
  return (
    turns.some(({ n }) => n === writer.turn) ||
    tasks.some((task) => task.op === 'checkpoint' && task.turn === writer.turn)
  );
}
