import type { AgentEvent } from '../agents/agent.ts';
import { type Clock, sleep } from '../base/clock.ts';
import type { ChecklistItem } from '../router/model/agent.ts';
import type { Host } from './host.ts';

export const DEMO_QUESTION = 'Why does checkout charge twice when a payment is retried?';

type Step =
  | { say: string }
  | { tool: string }
  | { steps: string[]; at: number }
  | { ask: string; approved: string; denied: string };

const FIX = ['Make the key once for each order', 'Add a test'];

/** Each agent's turns, in order. The last one repeats. */
const SCRIPT: Record<string, Step[][]> = {
  builder: [
    [
      { tool: 'Read src/retry.ts' },
      {
        say: 'Each attempt makes a new idempotency key, so the gateway sees two payments.\nCan you check that?\n\n[NEXT: reviewer]',
      },
    ],
    [
      { steps: FIX, at: 0 },
      { tool: 'Edit src/retry.ts' },
      { steps: FIX, at: 1 },
      { tool: 'Edit test/retry.test.ts' },
      { say: 'Now the key is made once for each order, and the new test passes.\n\n[DONE]' },
    ],
    [
      { say: 'I only follow a script, so I cannot read that. But this is how a real agent asks before it acts.' },
      { tool: 'Run npm test -- retry' },
      {
        ask: 'npm test -- retry',
        approved: 'You approved, so a real agent would have run it. I ran nothing.\n\n[DONE]',
        denied: 'You said no, so a real agent would have to find another way.\n\n[DONE]',
      },
    ],
  ],
  reviewer: [
    [
      { tool: 'Run npm test -- retry' },
      {
        say: 'Confirmed with a failing test: one timeout, two charges.\nMake the key before the loop.\n\n[NEXT: builder]',
      },
    ],
    [{ say: 'I am scripted too, but the room is real: try `/status`, `/why` or `/help`.\n\n[DONE]' }],
  ],
};

interface DemoTurn {
  cancel: AbortController;
  answer?: (allow: boolean) => void;
}

/** Two agents that follow a script. They read nothing, run nothing and cost nothing. */
export function demoHost(clock: Clock, wordMs: number): Host {
  const turns = new Map<string, DemoTurn>();
  const turnsTaken = new Map<string, number>();
  const cancel = (turn: string): void => {
    turns.get(turn)?.cancel.abort();
    turns.get(turn)?.answer?.(false);
  };

  return {
    agents: () =>
      Object.keys(SCRIPT).map((agent) => ({
        agent,
        type: 'scripted',
        displayName: `${agent} (scripted)`,
        access: 'ask',
        enforced: true,
        sessions: false,
      })),
    workspaces: () => [],

    start({ id, agent }, listener) {
      if (turns.has(id)) return;
      const running: DemoTurn = { cancel: new AbortController() };
      turns.set(id, running);
      const script = SCRIPT[agent] ?? [];
      const taken = turnsTaken.get(agent) ?? 0;
      turnsTaken.set(agent, taken + 1);
      const emit = (event: AgentEvent): void => {
        if (!running.cancel.signal.aborted) listener(event);
      };
      void play(script[taken] ?? script.at(-1) ?? [], running, emit).finally(() => turns.delete(id));
    },

    has: async (turn) => turns.has(turn),
    answer: (turn, _request, allow) => turns.get(turn)?.answer?.(allow),
    async cancel(turn) {
      cancel(turn);
      return undefined;
    },
    async close() {
      for (const turn of turns.keys()) cancel(turn);
    },

    // There are no processes to limit, start early or end.
    async reserve() {},
    warm() {},
    async release() {},
  };

  async function play(steps: Step[], running: DemoTurn, emit: (event: AgentEvent) => void): Promise<void> {
    const { signal } = running.cancel;
    const pause = (words: number): Promise<void> => sleep(clock, words * wordMs, signal);
    let text = '';
    const say = async (words: string): Promise<void> => {
      for (const word of (text === '' ? words : `\n\n${words}`).split(/(?<= )/)) {
        text += word;
        emit({ type: 'text', text: word });
        await pause(1);
      }
    };
    await pause(8);
    for (const step of steps) {
      if (signal.aborted) return;
      if ('say' in step) await say(step.say);
      else if ('steps' in step) emit({ type: 'checklist', items: checklistAt(step.steps, step.at) });
      else if ('tool' in step) {
        emit({ type: 'tool', title: step.tool });
        await pause(15);
      } else {
        const allowed = await new Promise<boolean>((resolve) => {
          running.answer = resolve;
          emit({
            type: 'permission',
            id: '1',
            request: { kind: 'command', action: 'run a command', detail: step.ask },
          });
        });
        await say(allowed ? step.approved : step.denied);
      }
    }
    emit({ type: 'usage', usage: { input: 0, cached: 0, output: 0, usd: 0 } });
    emit({ type: 'finished', text });
  }
}

function checklistAt(steps: string[], at: number): ChecklistItem[] {
  return steps.map((text, n) => ({ text, status: n < at ? 'done' : n === at ? 'active' : 'pending' }));
}
