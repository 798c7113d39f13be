import type { AgentConfig } from '../agents/agent.ts';
import { AUTO_DETECTED_TYPES, CLI_TYPES, MAIN_TYPES } from '../agents/catalog/catalog.ts';
import type { Failure } from '../router/model/agent.ts';
import { defaultAgent } from './agents.ts';
import type { Config } from './config.ts';

export interface ProbedAgent {
  agent: AgentConfig;
  /** Why the agent cannot take a turn, if that is already known. */
  failure?: Failure;
}

export interface Roster {
  seated: ProbedAgent[];
  /** CLIs that were looked for and do not work. Of the missing ones, only the main three are listed. */
  skipped: ProbedAgent[];
}

export const MAX_FOUND_AGENTS = 3;

/** The configured agents or, with none, the CLIs that room settings name and the first ones that work. */
export async function findRoster(
  config: Config,
  probe: (agent: AgentConfig) => Promise<Failure | undefined>,
): Promise<Roster> {
  const check = async (agent: AgentConfig): Promise<ProbedAgent> => ({ agent, failure: await probe(agent) });
  if (config.agents.length > 0) return { seated: await Promise.all(config.agents.map(check)), skipped: [] };

  const seats = [config.room, ...config.teams.values(), ...config.channels.values()].flatMap(
    ({ agents }) => agents ?? [],
  );
  const named = CLI_TYPES.filter((type) => seats.some((seat) => seat.split(':')[0] === type));
  const waiting = AUTO_DETECTED_TYPES.filter((type) => !named.includes(type));
  const skipped: ProbedAgent[] = [];
  // One search for each free seat, so that no more CLIs are started than it takes to fill them.
  const findOne = async (): Promise<ProbedAgent[]> => {
    const type = waiting.shift();
    if (!type) return [];
    const checked = await check(defaultAgent(type));
    if (!checked.failure) return [checked];
    if (MAIN_TYPES.includes(type) || checked.failure.kind !== 'not-installed') skipped.push(checked);
    return findOne();
  };
  const seated = await Promise.all([
    ...named.map(defaultAgent).map(check),
    ...Array.from({ length: MAX_FOUND_AGENTS - named.length }, findOne),
  ]);
  return { seated: inOrder(seated.flat()), skipped: inOrder(skipped) };
}

function inOrder(list: ProbedAgent[]): ProbedAgent[] {
  return list.toSorted((a, b) => CLI_TYPES.indexOf(a.agent.type) - CLI_TYPES.indexOf(b.agent.type));
}
