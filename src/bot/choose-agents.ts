import { type ProbeOptions, probeAgent } from '../agents/probe.ts';
import { SetupError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { findRoster, type Roster } from '../config/find-agents.ts';
import { type BotSetup, hostSetup } from '../config/load.ts';
import { agentProblems } from './warnings.ts';

export const AGENTS_NOT_CHECKED = 'The agents could not be checked.';

type ProbeDeps = Pick<ProbeOptions, 'clock' | 'log' | 'probe'>;

export async function chooseAgents(setup: BotSetup, deps: ProbeDeps): Promise<Config['agents']> {
  const { log } = deps;
  const checked = checkRoster(setup, deps).then((roster) => {
    for (const problem of agentProblems(roster.seated)) log.warn(problem);
    return roster;
  });
  if (setup.config.agents.length > 0) {
    // The roster does not depend on the answers, so the connection need not wait for them.
    checked.catch((err: unknown) => log.warn({ err }, AGENTS_NOT_CHECKED));
    return setup.config.agents;
  }
  const roster = await checked;
  if (roster.seated.length === 0) throw noAgentsError(setup, roster);
  for (const problem of agentProblems(roster.skipped)) log.info(`Left out of the roster: ${problem}`);
  return roster.seated.map(({ agent }) => agent);
}

/** The agents of a bot with workers, which may be none: only the rooms that stay on this machine need a CLI here. */
export async function chooseLocalAgents(setup: BotSetup, deps: ProbeDeps): Promise<Config['agents']> {
  if (setup.config.agents.length > 0) return setup.config.agents;
  const { seated } = await checkRoster(setup, deps);
  return seated.flatMap(({ agent, failure }) => (failure?.kind === 'not-installed' ? [] : agent));
}

export function checkRoster(setup: BotSetup, deps: ProbeDeps): Promise<Roster> {
  return findRoster(setup.config, (agent) => probeAgent(agent, { ...hostSetup(setup), ...deps }));
}

export function noAgentsError({ config, mask }: BotSetup, { skipped }: Roster): SetupError {
  const fix = `Install one and log in. If it is installed, add its folder to PATH, or give its command under agents in ${config.file}.`;
  return new SetupError(
    mask(['No agent CLI is ready to use.', ...agentProblems(skipped).map((line) => `  ${line}`), fix].join('\n')),
  );
}
