import { existsSync, realpathSync } from 'node:fs';
import type { Setup } from '../config/load.ts';
import type { Checked } from '../config/roster.ts';
import type { Workspace } from '../router/workspace.ts';
import { contains, type Invocation, suggest } from './invocation.ts';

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
  const files = [config.file, envFile].filter((file) => existsSync(file));
  return workspaces.flatMap(({ name, path }) =>
    files
      .filter((file) => contains(path, file) || contains(realpathSync(path), realpathSync(file)))
      .map(
        (file) =>
          `Workspace ${name} contains ${file}, which agents there can read and may change. Keep it outside the workspace.`,
      ),
  );
}

export function slackSteps(invocation: Invocation, envFile: string): string {
  return [
    `To connect Slack, run ${suggest(invocation, 'manifest')} for a link that creates the app,`,
    `put SLACK_BOT_TOKEN and SLACK_APP_TOKEN in ${envFile},`,
    `and run ${suggest(invocation, 'start')}.`,
  ].join('\n');
}
