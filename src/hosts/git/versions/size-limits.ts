import { parentFolders } from '../file-system.ts';

/** A larger file is left out of versions. */
export const MAX_VERSIONED_BYTES = 50 * 2 ** 20;
/** How much untracked data one scan takes in. Past either limit, the heaviest folders are left out. */
const MAX_NEW_FILES = 5000;
const MAX_NEW_BYTES = 200 * 2 ** 20;

interface NewFile {
  path: string;
  size: number;
}

/** Picks the folders, or top-level files, to leave out so that the rest is within the limits. */
export function pathsOverLimit(files: NewFile[]): string[] {
  let count = files.length;
  let bytes = files.reduce((sum, { size }) => sum + size, 0);
  const isTooMuch = (): boolean => count > MAX_NEW_FILES || bytes > MAX_NEW_BYTES;
  if (!isTooMuch()) return [];
  const leftOut: string[] = [];
  for (const group of groupsOf(files, '')) {
    if (!isTooMuch()) break;
    leftOut.push(group.root);
    count -= group.files.length;
    bytes -= group.files.reduce((sum, { size }) => sum + size, 0);
  }
  return leftOut;
}

interface Group {
  root: string;
  files: NewFile[];
  weight: number;
}

/** Groups files by folder, heaviest first. A folder that is nearly all one subfolder is split, to spare the rest. */
function groupsOf(files: NewFile[], folder: string): Group[] {
  const groups = childrenOf(files, folder).flatMap((group) => {
    if (!group.root.endsWith('/')) return [group];
    const isMost = ({ root, weight }: Group): boolean => root.endsWith('/') && weight >= group.weight * 0.9;
    return childrenOf(group.files, group.root).some(isMost) ? groupsOf(group.files, group.root) : [group];
  });
  return groups.sort((a, b) => b.weight - a.weight);
}

function childrenOf(files: NewFile[], folder: string): Group[] {
  const children = new Map<string, Group>();
  for (const file of files) {
    const root = folder + (parentFolders(file.path.slice(folder.length))[0] ?? file.path.slice(folder.length));
    const group = children.get(root) ?? { root, files: [], weight: 0 };
    group.files.push(file);
    group.weight += 1 / MAX_NEW_FILES + file.size / MAX_NEW_BYTES;
    children.set(root, group);
  }
  return [...children.values()];
}
