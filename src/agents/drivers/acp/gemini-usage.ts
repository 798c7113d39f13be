import { BoundedMap } from '../../../base/bounded-map.ts';
import type { Usage } from '../../../router/model/agent.ts';
import { tokensIn } from '../../../router/text/format.ts';
import { addUsage, NO_USAGE, usageOf } from '../../usage/totals.ts';
import type { DriverContext, TurnReporter } from '../driver.ts';
import { type FiledCall, type FiledChecklist, GeminiFiles } from './gemini-files.ts';
import type { UsageMeter } from './usage.ts';

interface TurnCounts {
  turn: TurnReporter;
  startedAt: number;
  /** When the latest checklist was written. An earlier one is recorded again with its message. */
  checklistAt: number;
  /** The conversation's own calls, by three accounts, of which the fullest counts. */
  main: Record<FiledCall['from'] | 'answer', Usage>;
  /** The calls of subagents, by two. */
  subagent: Record<FiledCall['from'], Usage>;
  /** Gemini's own housekeeping. */
  side: Usage;
  /** A message is recorded again whenever it changes. */
  messages: BoundedMap<true>;
  /** The tokens that Gemini has announced over the protocol, before its latest call and in that one. */
  announced: { earlier: number; latest: number };
}

/**
 * Counts Gemini's calls from its files, since over ACP it tells their tokens only when a turn has finished. Its checklist
 * is only in those files, and is passed on as they are read.
 */
export function geminiMeter(context: DriverContext, session: () => string): UsageMeter {
  const { env, usageLog, source, child, clock, log } = context;
  const files = new GeminiFiles();
  let counts: TurnCounts | undefined;
  let phase: 'new' | 'running' | 'idle' | 'closed' = 'new';
  let work = Promise.resolve();
  let readIsQueued = false;

  void child.exited.then(() => {
    void read();
    phase = 'closed';
    return queue(() => files.close());
  });

  function queue(step: () => Promise<void>): Promise<void> {
    work = work.then(step).catch((err: unknown) => log.warn({ err }, 'Could not read what Gemini has used'));
    return work;
  }

  function read(): Promise<void> {
    if (readIsQueued || phase === 'closed') return work;
    readIsQueued = true;
    return queue(async () => {
      readIsQueued = false;
      if (!counts) return;
      await files.read(count, showChecklist);
      report(counts);
    });
  }

  function count(filed: FiledCall): void {
    if (!counts) return;
    // The last side call of a turn can be written after its end, and then counts with the next.
    if (filed.by === 'housekeeping') counts.side = addUsage(counts.side, usageOf(filed.call, source));
    else if (filed.at > counts.startedAt && !(filed.from === 'recording' && counts.messages.has(filed.id))) {
      if (filed.from === 'recording') counts.messages.set(filed.id, true);
      const accounts = counts[filed.by];
      accounts[filed.from] = addUsage(accounts[filed.from], usageOf(filed.call, source));
    }
  }

  function showChecklist({ at, items }: FiledChecklist): void {
    if (!counts || !(at >= counts.checklistAt)) return;
    counts.checklistAt = at;
    counts.turn.checklist(items);
  }

  return {
    async begin(turn) {
      const onChange = (): void => void (phase === 'running' && read());
      if (phase === 'new') await queue(() => files.open(env.GEMINI_CLI_HOME ?? '', session(), usageLog, onChange));
      await work;
      if (phase !== 'closed') phase = 'running';
      files.resetLimits();
      counts = {
        turn,
        startedAt: clock.now(),
        checklistAt: clock.now(),
        main: { recording: NO_USAGE, telemetry: NO_USAGE, answer: NO_USAGE },
        subagent: { recording: NO_USAGE, telemetry: NO_USAGE },
        side: NO_USAGE,
        messages: new BoundedMap(MAX_MESSAGES),
        announced: { earlier: 0, latest: 0 },
      };
    },
    onUpdate({ used }) {
      if (!counts || phase !== 'running') return;
      const { announced } = counts;
      // Queued, as only a call that was announced before the files were read can be missing from them.
      void queue(async () => {
        announced.earlier += announced.latest;
        announced.latest = used;
        await files.read(count, showChecklist);
        if (counts) report(counts);
      });
    },
    read,
    inputOf: (id) => files.inputOf(id),
    async end(sum) {
      if (counts && sum) counts.main.answer = usageOf(sum, source);
      await read();
      if (phase === 'running') phase = 'idle';
    },
  };
}

const MAX_MESSAGES = 10_000;

function report({ turn, main, subagent, side, announced }: TurnCounts): void {
  const fullest = fullestOf(main);
  // An agent can empty the files. What is missing from them still counts, as tokens without a price.
  const missing = { ...NO_USAGE, input: Math.max(0, announced.earlier - tokensIn(fullest)) };
  const total = [fullestOf(subagent), side, missing].reduce(addUsage, fullest);
  if (tokensIn(total) > 0) turn.usage(total);
}

function fullestOf(accounts: Record<string, Usage>): Usage {
  return Object.values(accounts).reduce((best, each) => (tokensIn(each) > tokensIn(best) ? each : best));
}
