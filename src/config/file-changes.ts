import { statSync } from 'node:fs';

/** How some files looked when they were read. A stat by path notices every way of saving, and every swapped link. */
export class FileSnapshot {
  readonly #seen = new Map<string, string>();

  readonly add = (path: string): void => {
    if (!this.#seen.has(path)) this.#seen.set(path, stampOf(path));
  };

  changed(): string[] {
    return [...this.#seen].filter(([path, stamp]) => stampOf(path) !== stamp).map(([path]) => path);
  }

  /** A snapshot of the same files as they are now. */
  retake(): FileSnapshot {
    const snapshot = new FileSnapshot();
    for (const path of this.#seen.keys()) snapshot.add(path);
    return snapshot;
  }
}

function stampOf(path: string): string {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats) return 'missing';
    // A pipe's times change as it is read.
    return stats.isFile() ? [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join() : 'not a file';
  } catch {
    return 'unreadable';
  }
}
