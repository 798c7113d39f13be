import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { contains, resolveLinks } from '../../base/paths.ts';
import type { Mount, Sandbox } from './sandbox.ts';

export type MountMode = Mount['mode'] | 'absent';

export function isShown(mode: MountMode): boolean {
  return mode === 'read' || mode === 'write';
}

/** A sandbox's mounts with their links followed, in the order in which to make them. */
export class MountTable {
  readonly mounts: Mount[];
  /** Links on the way to a mount that no mount holds, so that a path works as it was spelt. */
  readonly links: string[];

  constructor({ mounts, untrusted }: Pick<Sandbox, 'mounts' | 'untrusted'>) {
    const byPath = new Map<string, Mount>();
    const links = new Set<string>();
    for (const mount of mounts) {
      const { real: path, links: followed } = resolveLinks(mount.path);
      if (mount.mode !== 'hide') {
        if (followed.some((link) => untrusted.some((folder) => contains(folder, link)))) continue;
        if (!('source' in mount) && !existsSync(path)) continue;
        for (const link of followed) links.add(link);
      }
      byPath.set(path, { ...mount, path });
    }
    this.mounts = [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
    this.links = [...links].filter((link) => !isShown(this.#modeAt(link)));
  }

  /** The mount that holds a real path. */
  mountAt(path: string): Mount | undefined {
    return this.mounts.findLast((mount) => path === mount.path || path.startsWith(`${mount.path}/`));
  }

  /** What may be done with the host's file at this path. */
  modeOf(path: string): MountMode {
    return this.#modeAt(resolveLinks(path).real);
  }

  isSecret(path: string): boolean {
    return 'secret' in (this.mountAt(resolveLinks(path).real) ?? {});
  }

  /** What may be done in the host's folder around a mount. */
  parentMode({ path }: Mount): MountMode {
    return this.#modeAt(dirname(path));
  }

  #modeAt(real: string): MountMode {
    const mount = this.mountAt(real);
    return !mount || 'source' in mount ? 'absent' : mount.mode;
  }
}
