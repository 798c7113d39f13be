import { SetupError } from '../base/errors.ts';
import { contains, realPath } from '../base/paths.ts';
import { CHAT_PLATFORMS, idPattern, type PlatformInfo } from '../base/platforms.ts';
import type { Config, WorkspaceAccess } from './config.ts';
import type { FileWorkspace } from './schema.ts';
import { withoutNullish } from './value-types.ts';
import type { YamlFile } from './yaml-file.ts';

const LISTS = ['allow', 'approvers', 'channels'] as const;

/** Whether an entry has only what the bot decides: its lists and its forge. With `cluster`, that stands for a worker's workspace. */
export function isForWorker(written: FileWorkspace): boolean {
  return Object.keys(withoutNullish(written)).every((key) => key === 'forge' || LISTS.some((list) => list === key));
}

export function isRestricted(access: WorkspaceAccess): boolean {
  return LISTS.some((key) => access[key] !== undefined);
}

export function resolveWorkspaceAccess(yaml: YamlFile, name: string, written: FileWorkspace): WorkspaceAccess {
  // Commenting out a list's last line must not open the workspace to all.
  const [allow, approvers, channels] = LISTS.map((key) => (written[key] === null ? [] : written[key]));
  const everyone = allow?.includes('everyone');
  if (everyone && allow?.length !== 1)
    yaml.report(['workspaces', name, 'allow'], 'must be either "everyone" or a list of ids, not both.');
  return withoutNullish({ allow: everyone ? undefined : allow, approvers, channels });
}

/** The lists that an approver of a workspace is on, each of them. Without `access`, those of the top level. */
export function listsToApprove({ allow, approvers }: Config, access: WorkspaceAccess = {}): string[][] {
  return [access.approvers, access.allow, approvers, allow].filter((list) => Array.isArray(list));
}

/** Reports lists that contradict the rest of the config. */
export function checkWorkspaceAccess(yaml: YamlFile, config: Config): void {
  for (const [name, access] of config.workspaceAccess) {
    if (!leavesNoApprover(config, access)) continue;
    yaml.report(
      ['workspaces', name, access.approvers ? 'approvers' : 'allow'],
      "leaves the workspace no approver. Someone must be in allow and in approvers, both at the top level and in the workspace's own lists.",
    );
  }
  checkChannelSettings(yaml, config);
  checkSharedFolders(yaml, config);
}

/** Throws for a worker's config that says who may use a workspace. Only the bot knows people, so it would be ignored. */
export function checkWorkerConfig({ file, workspaces, workspaceAccess }: Config): void {
  for (const [name, access] of workspaceAccess) {
    if (isRestricted(access))
      throw new SetupError(
        `${file}: a worker cannot enforce the allow, approvers or channels of workspace ${name}. Move them to workspaces.${name} in the bot's config, where the entry needs no path.`,
      );
    if (!workspaces.some((workspace) => workspace.name === name))
      throw new SetupError(`${file}: workspaces.${name} needs a path on a worker, such as "path: ~/code/shop".`);
  }
}

function leavesNoApprover(config: Config, access: WorkspaceAccess): boolean {
  // A workspace that is closed to all needs none.
  if (access.allow?.length === 0 || !mayShareAPerson(listsToApprove(config))) return false;
  return !mayShareAPerson(listsToApprove(config, access));
}

/** Whether one person could be on all the lists. Who is in a group is not known here, so a group may hold anyone. */
function mayShareAPerson(lists: string[][]): boolean {
  return CHAT_PLATFORMS.some((platform: PlatformInfo) => {
    const own = lists.map((list) => list.filter((id) => idPattern('member', [platform]).test(id)));
    const [first, ...rest] = own.filter((list) => !list.some((id) => idPattern('group', [platform]).test(id)));
    return first === undefined || first.some((id) => rest.every((list) => list.includes(id)));
  });
}

function checkChannelSettings(yaml: YamlFile, { channels, teams, workspaceAccess }: Config): void {
  for (const [id, { workspace, team = '' }] of channels) {
    const name = workspace ?? teams.get(team)?.workspace;
    if (name === undefined || (workspaceAccess.get(name)?.channels?.includes(id) ?? true)) continue;
    yaml.report(
      ['channels', id, workspace === undefined ? 'team' : 'workspace'],
      `picks workspace ${name}, whose channels leave this one out. Add ${id} there, or pick another.`,
    );
  }
}

/** A workspace's agents read all of its folder, so a wider one must not hold the files of a narrower one. */
function checkSharedFolders(yaml: YamlFile, { workspaces, workspaceAccess }: Config): void {
  for (const inner of workspaces) {
    for (const key of ['allow', 'channels'] as const) {
      const narrow = workspaceAccess.get(inner.name)?.[key];
      const isWider = (name: string): boolean =>
        workspaceAccess.get(name)?.[key]?.some((id) => !narrow?.includes(id)) ?? true;
      const outer =
        narrow && workspaces.find(({ name, path }) => isWider(name) && contains(realPath(path), realPath(inner.path)));
      if (!outer) continue;
      yaml.report(
        ['workspaces', inner.name, key],
        `would not hold, because workspace ${outer.name} has the same files. Give that one the same list, or move a folder.`,
      );
    }
  }
}
