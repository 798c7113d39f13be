import type { AgentConfig } from '../agents/agent.ts';
import { CLI_TYPES } from '../agents/catalog.ts';
import type { Failure } from '../router/agent.ts';
import { defaultAgent } from './agents.ts';
import type { Config } from './config.ts';

export interface Checked {
  agent: AgentConfig;
  /** Why it cannot take a turn, if that is already known. */
  failure?: Failure;
}

export interface Roster {
  seated: Checked[];
  /** CLIs that were looked for, and are missing or logged out. */
  passedOver: Checked[];
}

const MOST_FOUND = 3;

/** The configured agents or, with none, the CLIs that room settings name and the first ones that work. */
export async function findRoster(
  config: Config,
  probe: (agent: AgentConfig) => Promise<Failure | undefined>,
): Promise<Roster> {
  const check = async (agent: AgentConfig): Promise<Checked> => ({ agent, failure: await probe(agent) });
  if (config.agents.length > 0) return { seated: await Promise.all(config.agents.map(check)), passedOver: [] };

  const all = await Promise.all(CLI_TYPES.map(defaultAgent).map(check));
  const seats = [config.room, ...config.teams.values(), ...config.channels.values()].flatMap(
    ({ agents }) => agents ?? [],
  );
  const named = all.filter(({ agent }) => seats.some((seat) => seat.split(':')[0] === agent.name));
  const others = all.filter((checked) => !named.includes(checked));
  const found = others.filter(({ failure }) => !failure).slice(0, Math.max(0, MOST_FOUND - named.length));
  return {
    seated: all.filter((checked) => named.includes(checked) || found.includes(checked)),
    passedOver: others.filter(({ failure }) => failure),
  };
}
