import { existsSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { contains } from '../base/paths.ts';
import type { Config } from '../config/config.ts';
import type { Setup } from '../config/load.ts';
import type { Checked } from '../config/roster.ts';
import type { Workspace } from '../router/workspace.ts';
import { type Invocation, suggest } from './invocation.ts';

/** One line for each agent that cannot take a turn. */
export function agentProblems(agents: Checked[]): string[] {
  return agents.flatMap(({ agent, failure }) => {
    if (!failure) return [];
    const reason = failure.message.trim().replace(/(?<![.!?])$/, '.');
    return [`${agent.name}: ${[reason, failure.fix].filter(Boolean).join(' ')}`];
  });
}

/** An agent that can edit the config can widen its own access, and one that can read the `.env` has the tokens. */
export function exposures({ config, envFile }: Setup, workspaces: Workspace[]): string[] {
  const plugins = config.plugins ?? [];
  return [config.file, envFile, ...plugins].flatMap((file) => {
    const name = existsSync(file) && workspaceAround(file, workspaces)?.name;
    const meanwhile = plugins.includes(file)
      ? 'they can put code into the bot'
      : 'a change to the config needs a restart';
    return name
      ? `Workspace ${name} contains ${file}, which agents there can read and may change. Keep it outside the workspace. Until then, ${meanwhile}.`
      : [];
  });
}

/** The workspace that holds the file, the place where it would be made, or a link on the way to it. */
export function workspaceAround(file: string, workspaces: Workspace[]): Workspace | undefined {
  const steps = wayTo(file);
  return workspaces.find(({ path }) => {
    const real = wayTo(path).at(-1) ?? path;
    return steps.some((step) => contains(real, step));
  });
}

const MOST_LINKS = 40;

/** Each link that the system follows to reach `path`, and last the real path, which need not exist. */
function wayTo(path: string): string[] {
  const links: string[] = [];
  const follow = (written: string): string => {
    if (dirname(written) === written) return written;
    const step = join(follow(dirname(written)), basename(written));
    const target = links.length < MOST_LINKS && linkTarget(step);
    if (!target) return step;
    links.push(step);
    return follow(resolve(dirname(step), target));
  };
  const real = follow(path);
  return [...links, real];
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

export function nobodyAdmitted({ file }: Config): string {
  return `Nobody is admitted, because allow is empty. Add "allow: [your member id]" to ${file}. Mention the bot, and it tells you your id.`;
}

export function connectSteps(invocation: Invocation): string {
  return `To connect Slack or Discord, run ${suggest(invocation, 'init')}.`;
}
