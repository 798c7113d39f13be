import type { AgentConfig } from '../agents/agent.ts';
import { CLI_TYPES, FOUND_TYPES, MAIN_TYPES } from '../agents/catalog.ts';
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
  /** CLIs that were looked for and do not work. Of the missing ones, only the main three are listed. */
  passedOver: Checked[];
}

export const MOST_FOUND = 3;

/** The configured agents or, with none, the CLIs that room settings name and the first ones that work. */
export async function findRoster(
  config: Config,
  probe: (agent: AgentConfig) => Promise<Failure | undefined>,
): Promise<Roster> {
  const check = async (agent: AgentConfig): Promise<Checked> => ({ agent, failure: await probe(agent) });
  if (config.agents.length > 0) return { seated: await Promise.all(config.agents.map(check)), passedOver: [] };

  const seats = [config.room, ...config.teams.values(), ...config.channels.values()].flatMap(
    ({ agents }) => agents ?? [],
  );
  const named = CLI_TYPES.filter((type) => seats.some((seat) => seat.split(':')[0] === type));
  const waiting = FOUND_TYPES.filter((type) => !named.includes(type));
  const passedOver: Checked[] = [];
  // One search for each free seat, so that no more CLIs are started than it takes to fill them.
  const findOne = async (): Promise<Checked[]> => {
    const type = waiting.shift();
    if (!type) return [];
    const checked = await check(defaultAgent(type));
    if (!checked.failure) return [checked];
    if (MAIN_TYPES.includes(type) || checked.failure.kind !== 'not-installed') passedOver.push(checked);
    return findOne();
  };
  const seated = await Promise.all([
    ...named.map(defaultAgent).map(check),
    ...Array.from({ length: MOST_FOUND - named.length }, findOne),
  ]);
  return { seated: inOrder(seated.flat()), passedOver: inOrder(passedOver) };
}

function inOrder(list: Checked[]): Checked[] {
  return list.toSorted((a, b) => CLI_TYPES.indexOf(a.agent.type) - CLI_TYPES.indexOf(b.agent.type));
}
