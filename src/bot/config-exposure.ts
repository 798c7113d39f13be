import { existsSync } from 'node:fs';
import type { AgentConfig } from '../agents/agent.ts';
import { confinementOf } from '../agents/launch/confinement.ts';
import type { Clock } from '../base/clock.ts';
import { contains, resolveLinks } from '../base/paths.ts';
import { type BotSetup, hostSetup } from '../config/load.ts';
import { hasSandbox } from '../hosts/local/room-sandbox.ts';
import type { Workspace } from '../router/model/workspace.ts';

/**
 * Warns of each of the bot's files that agents can reach. An agent that can edit the config can widen its own access,
 * and one that can read the `.env` has the tokens.
 */
export function exposureWarnings(setup: BotSetup, workspaces: Workspace[], clock: Clock): string[] {
  const { config, envFile } = setup;
  const plugins = config.plugins ?? [];
  return [config.file, envFile, ...plugins].flatMap((file) => {
    const name = existsSync(file) && exposingWorkspace(file, setup, workspaces, clock)?.name;
    const meanwhile = plugins.includes(file)
      ? 'they can put code into the bot'
      : 'a change to the config needs a restart';
    return name
      ? `Workspace ${name} contains ${file}, where agents could change it or what it leads to. Keep it outside the workspace. Until then, ${meanwhile}.`
      : [];
  });
}

/**
 * The workspace whose agents can change one of the bot's own files. The sandbox protects the file, but no link to it,
 * and nothing that a plugin imports.
 */
export function exposingWorkspace(
  file: string,
  setup: BotSetup,
  workspaces: Workspace[],
  clock: Clock,
): Workspace | undefined {
  const workspace = workspaceContaining(file, workspaces);
  const host = { ...hostSetup(setup), clock };
  const isConfined = (agent: AgentConfig): boolean =>
    agent.type === 'api' || confinementOf(agent, agent.access, host).kind === 'sandbox';
  const isProtected =
    workspace &&
    !setup.config.plugins?.includes(file) &&
    resolveLinks(file).links.length === 0 &&
    hasSandbox(host) &&
    setup.config.agents.every(isConfined);
  return isProtected ? undefined : workspace;
}

/** The workspace that holds the file, the path where it would be made, or a link on the way to it. */
export function workspaceContaining(file: string, workspaces: Workspace[]): Workspace | undefined {
  const { real, links } = resolveLinks(file);
  return workspaces.find(({ path }) => [...links, real].some((step) => contains(resolveLinks(path).real, step)));
}
