import { existsSync } from 'node:fs';
import type { AgentConfig } from '../agents/agent.ts';
import { confinementOf } from '../agents/launch/confinement.ts';
import type { Clock } from '../base/clock.ts';
import { commandHint, type Invocation } from '../base/invocation.ts';
import { contains, linkChain } from '../base/paths.ts';
import type { Config } from '../config/config.ts';
import type { ProbedAgent } from '../config/find-agents.ts';
import { type BotSetup, hostSetup } from '../config/load.ts';
import { hasSandbox } from '../hosts/local/room-sandbox.ts';
import { findBubblewrap } from '../process/sandbox/bubblewrap.ts';
import { trustedVariables } from '../process/sandbox/from-config.ts';
import type { Workspace } from '../router/model/workspace.ts';

/** One line for each agent that cannot take a turn. */
export function agentProblems(agents: ProbedAgent[]): string[] {
  return agents.flatMap(({ agent, failure }) => {
    if (!failure) return [];
    const reason = failure.message.trim().replace(/(?<![.!?])$/, '.');
    return [`${agent.name}: ${[reason, failure.fix].filter(Boolean).join(' ')}`];
  });
}

/** What a start should say of its host. A bot with workers may have no agent of its own. */
export function hostWarnings(setup: BotSetup, clock: Clock, worker = false): string[] {
  const missing = (worker || !setup.config.cluster) && missingSandbox(setup, clock);
  return [...(missing ? [missing.join(' ')] : []), ...exposureWarnings(setup, setup.config.workspaces, clock)];
}

/** Why the sandbox that the config wants is not there, and the two fixes. */
export function missingSandbox(setup: BotSetup, clock: Clock): [reason: string, fix: string] | undefined {
  const { config } = setup;
  const bubblewrap =
    config.sandbox === false ? undefined : findBubblewrap(trustedVariables(hostSetup(setup)), clock.monotonic());
  if (!bubblewrap || bubblewrap.starts) return undefined;
  return [
    `There is no sandbox, because ${bubblewrap.reason}. Below full access, Claude Code, Codex and Gemini are held by their own permissions, other CLIs are refused, and a check is asked for.`,
    `To get one, ${bubblewrap.fix}. If this host is itself a sandbox, set \`sandbox: false\` in ${config.file}.`,
  ];
}

/** An agent that can edit the config can widen its own access, and one that can read the `.env` has the tokens. */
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

/** The workspace whose agents can change one of the bot's own files. The sandbox covers the file, but no link to it, and nothing that a plugin imports. */
export function exposingWorkspace(
  file: string,
  setup: BotSetup,
  workspaces: Workspace[],
  clock: Clock,
): Workspace | undefined {
  const workspace = workspaceContaining(file, workspaces);
  const host = { ...hostSetup(setup), clock };
  const isHeld = (agent: AgentConfig): boolean =>
    agent.type === 'api' || confinementOf(agent, agent.access, host).kind === 'sandbox';
  const isCovered =
    workspace &&
    !setup.config.plugins?.includes(file) &&
    linkChain(file).length === 1 &&
    hasSandbox(host) &&
    setup.config.agents.every(isHeld);
  return isCovered ? undefined : workspace;
}

/** The workspace that holds the file, the place where it would be made, or a link on the way to it. */
export function workspaceContaining(file: string, workspaces: Workspace[]): Workspace | undefined {
  const steps = linkChain(file);
  return workspaces.find(({ path }) => {
    const real = linkChain(path).at(-1) ?? path;
    return steps.some((step) => contains(real, step));
  });
}

export function emptyAllowWarning({ file }: Config): string {
  return `Nobody is admitted, because allow is empty. Add "allow: [your member id]" to ${file}. Mention the bot, and it tells you your id.`;
}

export function connectHint(invocation: Invocation): string {
  return `To connect Slack or Discord, run ${commandHint(invocation, 'init')}.`;
}
