import { contains } from '../base/paths.ts';
import { mayWrite, type RoomState } from '../router/state.ts';
import { terminalHasFolder } from '../router/takeover/state.ts';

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
 * Tracks the open rooms, of all platforms, that work in a folder in place. In a repository, one writes at a time, or
 * a checkpoint would take one room's files for another's.
 */
export class SharedFolders {
  readonly #rooms = new Map<string, { folder: string; onShared: () => void }>();
  /** The claims, granted or waiting, in the order they were made. */
  #claims: Claim[] = [];

  /** Follows a change of a room. `onShared` is called each time the room goes from being alone in its folder to sharing it. */
  update(state: RoomState, onShared: () => void): void {
    this.#drop((claim) => claim.room === state.id && !isWriting(state, claim.writer));
    const { id, open, work } = state;
    const { checkout, worker } = work;
    const folder =
      open && checkout && checkout.branch === undefined
        ? JSON.stringify([worker, checkout.top ?? checkout.folder])
        : undefined;
    if (folder === this.#rooms.get(id)?.folder) return;
    this.#rooms.delete(id);
    if (folder === undefined) return;
    const others = [...this.#rooms.values()].filter((other) => other.folder === folder);
    this.#rooms.set(id, { folder, onShared });
    if (others.length === 1) others[0]?.onShared();
    if (others.length > 0) onShared();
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

  /** Drops the claim of a turn that will not run before the next start. */
  release(room: string, turn: number): void {
    this.#drop((claim) => claim.room === room && 'turn' in claim.writer && claim.writer.turn === turn);
  }

  mustWait(state: RoomState): boolean {
    const claim = claimOf(state, { task: 0 });
    const granted = this.#claims.filter(({ wake }) => !wake);
    return claim !== undefined && granted.some((other) => conflict(claim, other));
  }

  /** Gives a room its folder back after a restart, for the turns whose changes are yet to be recorded, and for an undo. */
  restoreClaims(state: RoomState): void {
    const running = state.turns.filter((turn) => turn.dispatched && mayWrite(state, turn)).map(({ n }) => n);
    const ended = state.tasks.flatMap((task) => (task.op === 'checkpoint' ? [task.turn] : []));
    const isOpen = terminalHasFolder(state);
    const undos = state.tasks.flatMap(({ op, id }) =>
      op === 'undo' || (op === 'takeover' && isOpen) ? [{ task: id }] : [],
    );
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

  /** Grants claims in order. A room that holds its folder skips the queue, since its turn may be waiting for its tasks. */
  #grant(): void {
    for (const [index, claim] of this.#claims.entries()) {
      const granted = this.#claims.filter(({ wake }) => !wake);
      const holdsFolder = granted.some(({ room }) => room === claim.room);
      const ahead = holdsFolder ? [] : [...granted, ...this.#claims.slice(0, index)];
      if (ahead.some((other) => conflict(claim, other))) continue;
      claim.wake?.();
      claim.wake = undefined;
    }
  }
}

function claimOf({ id: room, work: { checkout, worker } }: RoomState, writer: Writer): Claim | undefined {
  if (!checkout?.git || checkout.branch !== undefined) return undefined;
  return { room, writer, worker, folder: checkout.top ?? checkout.folder };
}

function conflict(a: Claim, b: Claim): boolean {
  return a.room !== b.room && a.worker === b.worker && (contains(a.folder, b.folder) || contains(b.folder, a.folder));
}

function isWriting({ turns, tasks }: RoomState, writer: Writer): boolean {
  if ('task' in writer) return tasks.some(({ id }) => id === writer.task);
  return (
    turns.some(({ n }) => n === writer.turn) ||
    tasks.some((task) => task.op === 'checkpoint' && task.turn === writer.turn)
  );
}
