import { insideHomeProblem, isFolder } from '../base/paths.ts';
import { type ForgeConfig, TOKEN_VARIABLES } from '../forge/forge.ts';
import type { Workspace } from '../router/model/workspace.ts';
import { resolveSandbox } from './sandbox.ts';
import type { FileConfig, FileWorkspace } from './schema.ts';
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
  const { base, timeout, trust, hooks } = written;
  const forge = written.forge ? true : undefined;
  const [setup, check] = [written.setup, written.check].map((command) => command?.trim() || undefined);
  const worktreeKeys = Object.keys(withoutNullish({ setup, remote: written.remote, base, forge }));
  // With one of these keys, a folder that can have no worktree is an error, and no reason to work in place.
  const worktree = written.worktree ?? (worktreeKeys.length > 0 || undefined);
  for (const key of worktreeKeys) {
    if (!worktree) yaml.report([...at, key], 'works only where each room has a worktree. Remove "worktree: false".');
  }
  const remote = written.remote ?? (base || forge ? 'origin' : undefined);
  if (base?.startsWith(`${remote}/`))
    yaml.report(
      [...at, 'base'],
      `must name the branch without its remote, as in "base: ${base.slice(`${remote}/`.length)}".`,
    );
  if (timeout && !setup && !check) yaml.report([...at, 'timeout'], 'is for setup and check, and neither is set.');
  const sandbox = written.sandbox && resolveSandbox(yaml, [...at, 'sandbox'], written.sandbox);
  const allowCommands = written.allow_commands;
  return {
    name,
    path,
    ...withoutNullish({
      worktree,
      setup,
      check,
      remote,
      base,
      forge,
      timeoutMs: timeout,
      trust,
      hooks,
      allowCommands,
      sandbox,
    }),
  };
}

export function resolveForges(
  yaml: YamlFile,
  { workspaces, agents }: FileConfig,
): Map<string, ForgeConfig> | undefined {
  const forges = new Map<string, ForgeConfig>();
  for (const [name, workspace] of Object.entries(workspaces ?? {})) {
    if (!workspace?.forge) continue;
    const at = ['workspaces', name, 'forge'];
    const { type, url, repository, people, follow_up: followUp, token_env: variable } = workspace.forge;
    if (!type) {
      yaml.report(at, 'needs a type. Add "type: github", or "type: gitea", which also serves Forgejo.');
      continue;
    }
    if (!workspace.path && !(url && repository))
      yaml.report(at, 'needs both url and repository, since the workspace has no path here whose remote could say.');
    const tokenEnv = variable ?? TOKEN_VARIABLES[type];
    for (const [agent, entry] of Object.entries(agents ?? {})) {
      if (entry?.api_key_env === tokenEnv)
        yaml.report(
          ['agents', agent, 'api_key_env'],
          `names ${tokenEnv}, which holds the forge's token and goes to no agent. Give one of the two another variable.`,
        );
    }
    forges.set(name, {
      type,
      ...withoutNullish({ url, repository }),
      tokenEnv,
      people: (people ?? []).map((login) => login.toLowerCase()),
      followUp: followUp ?? 'ask',
    });
  }
  return forges.size > 0 ? forges : undefined;
}
