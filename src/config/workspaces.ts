import { insideHomeProblem, isFolder } from '../base/paths.ts';
import type { Workspace } from '../router/model/workspace.ts';
import { resolveSandbox } from './sandbox.ts';
import type { FileWorkspace } from './schema.ts';
import { withoutNullish } from './value-types.ts';
import type { YamlFile } from './yaml-file.ts';

export function resolveWorkspace(yaml: YamlFile, name: string, written: FileWorkspace, home?: string): Workspace {
  const at = ['workspaces', name];
  const path = yaml.resolve(written.path ?? '');
  if (!written.path) yaml.report(at, 'needs a path, such as "path: ~/code/shop".');
  else if (!isFolder(path)) {
    yaml.onRead(path);
    yaml.report([...at, 'path'], `names ${path}, which is not a folder.`);
  }
  const homeProblem = written.path && home !== undefined && insideHomeProblem(home, path);
  if (homeProblem) yaml.report([...at, 'path'], `names ${path}, which ${homeProblem} Move the workspace elsewhere.`);
  const { remote, timeout, trust } = written;
  const [setup, check] = [written.setup, written.check].map((command) => command?.trim() || undefined);
  const worktreeKeys = Object.keys(withoutNullish({ setup, remote }));
  // With `setup` or `remote`, a folder that can have no worktree is an error, and no reason to work in place.
  const worktree = written.worktree ?? (worktreeKeys.length > 0 || undefined);
  for (const key of worktreeKeys) {
    if (!worktree) yaml.report([...at, key], 'works only where each room has a worktree. Remove "worktree: false".');
  }
  if (timeout && !setup && !check) yaml.report([...at, 'timeout'], 'is for setup and check, and neither is set.');
  const sandbox = written.sandbox && resolveSandbox(yaml, [...at, 'sandbox'], written.sandbox);
  const allowCommands = written.allow_commands;
  return {
    name,
    path,
    ...withoutNullish({ worktree, setup, check, remote, timeoutMs: timeout, trust, allowCommands, sandbox }),
  };
}
