import { insideHomeProblem, isFolder } from '../base/paths.ts';
import type { Workspace } from '../router/model/workspace.ts';
import { resolveSandbox } from './sandbox.ts';
import type { FileWorkspace } from './schema.ts';
import { withoutNullish } from './value-types.ts';
import type { YamlFile } from './yaml-file.ts';

export function resolveWorkspace(source: YamlFile, name: string, written: FileWorkspace, home?: string): Workspace {
  const at = ['workspaces', name];
  const path = source.resolve(written.path ?? '');
  if (!written.path) source.report(at, 'needs a path, such as "path: ~/code/shop".');
  else if (!isFolder(path)) {
    source.onRead(path);
    source.report([...at, 'path'], `names ${path}, which is not a folder.`);
  }
  const below = written.path && home !== undefined && insideHomeProblem(home, path);
  if (below) source.report([...at, 'path'], `names ${path}, which ${below} Move the workspace elsewhere.`);
  const { remote, timeout } = written;
  const [setup, check] = [written.setup, written.check].map((command) => command?.trim() || undefined);
  const needing = Object.keys(withoutNullish({ setup, remote }));
  // With these, a folder that can have no worktree is a mistake to report, and no reason to work in place.
  const worktree = written.worktree ?? (needing.length > 0 || undefined);
  for (const key of needing) {
    if (!worktree) source.report([...at, key], 'works only where each room has a worktree. Remove "worktree: false".');
  }
  if (timeout && !setup && !check) source.report([...at, 'timeout'], 'is for setup and check, and neither is set.');
  const sandbox = written.sandbox && resolveSandbox(source, [...at, 'sandbox'], written.sandbox);
  const allowCommands = written.allow_commands;
  return {
    name,
    path,
    ...withoutNullish({ worktree, setup, check, remote, timeoutMs: timeout, allowCommands, sandbox }),
  };
}
