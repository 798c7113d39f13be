import type { Batch } from '../events.ts';
import { evolve } from '../evolve.ts';
import type { Spent, TurnUsage } from '../model/usage.ts';
import type { RoomState } from '../state.ts';
import type { AttemptResult, Race } from './state.ts';

export type Cost = Pick<Spent, 'usd' | 'unpriced' | 'unreported' | 'cutOff'>;

/** What the scoreboard keeps of an attempt that has had a turn. */
export interface AttemptScore {
  n: number;
  /** Oldest first. Each names who ran it, as a fallback may have taken the seat. */
  turns: (Cost & Pick<TurnUsage, 'turn' | 'agent'>)[];
  /** Absent while the attempt is under way or halted. */
  result?: AttemptResult;
  picked?: boolean;
}

export type Outcome = Exclude<AttemptResult, 'own-tests'> | 'unfinished';

/** One agent's line. Each of its attempts has one outcome. */
export interface AgentScore extends Cost, Record<Outcome, number> {
  agent: string;
  attempts: number;
  picked: number;
}

const NO_SCORE: Omit<AgentScore, 'agent'> = {
  attempts: 0,
  passed: 0,
  failed: 0,
  unchanged: 0,
  unchecked: 0,
  unfinished: 0,
  picked: 0,
  usd: 0,
  unpriced: 0,
  unreported: 0,
  cutOff: 0,
};

/** The name under which a room's races are counted, as in its usage. */
export function scoredWorkspace({ workspace, folder }: RoomState['settings']): string | undefined {
  return workspace ?? folder;
}

/** Each race that a batch replaces or drops, as it last stood. `state` is the room before that batch. */
export function racesEndedBy(state: RoomState, { at, events }: Batch): Race[] {
  const last = events.findLastIndex(({ type }) => type === 'race');
  const ended: Race[] = [];
  let current = state;
  for (const event of events.slice(0, last + 1)) {
    if (event.type === 'race' && current.race) ended.push(current.race);
    current = evolve(current, event, at);
  }
  return ended;
}

/** Brings a room's scores up to date. What is given replaces what was known, so a repeat is harmless. */
export function withScores(known: AttemptScore[], turns: TurnUsage[], races: Race[]): AttemptScore[] {
  const scores = new Map(known.map((score) => [score.n, score]));
  for (const { attempt: n, turn, agent, usd, unpriced, unreported, cutOff } of turns) {
    if (n === undefined) continue;
    const score = scores.get(n) ?? { n, turns: [] };
    const others = score.turns.filter((other) => other.turn !== turn);
    const all = [...others, { turn, agent, usd, unpriced, unreported, cutOff }];
    scores.set(n, { ...score, turns: all.sort((a, b) => a.turn - b.turn) });
  }
  for (const race of races) {
    for (const { n, stage } of race.attempts) {
      const score = scores.get(n);
      if (!score) continue;
      scores.set(n, {
        n,
        turns: score.turns,
        ...(stage.kind === 'finished' && { result: stage.result }),
        ...(race.stage.kind === 'picked' && race.stage.attempt === n && { picked: true }),
      });
    }
  }
  return [...scores.values()];
}

/** Adds an attempt to the agents' lines. Its result is that of whoever had its last turn: the others did not finish. */
export function addAttempt(lines: Map<string, AgentScore>, { turns, result, picked }: AttemptScore): void {
  const author = turns.at(-1)?.agent;
  for (const agent of new Set(turns.map((turn) => turn.agent))) {
    const line = lines.get(agent) ?? { agent, ...NO_SCORE };
    lines.set(agent, line);
    line.attempts++;
    line[agent === author ? outcomeOf(result) : 'unfinished']++;
    if (agent === author && picked) line.picked++;
    for (const turn of turns.filter((each) => each.agent === agent))
      for (const field of ['usd', 'unpriced', 'unreported', 'cutOff'] as const) line[field] += turn[field];
  }
}

function outcomeOf(result: AttemptResult | undefined): Outcome {
  return result === 'own-tests' ? 'failed' : (result ?? 'unfinished');
}
