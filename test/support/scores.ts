import { openStore } from '../../src/store/open.ts';

/** An attempt that passed and was picked, for 25 cents. */
export const pickedAttempt = (agent: string) => ({
  n: 1,
  turns: [{ turn: 1, agent, usd: 0.25, unpriced: 0, unreported: 0, cutOff: 0 }],
  result: 'passed',
  picked: true,
});

/** Gives each workspace one such attempt by the named agent, in the home folder of a bot that is not running. */
export async function seedScores(home: string, agents: Record<string, string>) {
  const store = await openStore(home);
  for (const [workspace, agent] of Object.entries(agents))
    await store.scoreboard.update(workspace, 'seeded', () => [pickedAttempt(agent)]);
  await store.close();
}
