import type { Mask } from '../base/secrets/mask.ts';
import { type FlowOutcome, isCheckStep, type RunningFlow, runningFlow } from '../router/flows/flow.ts';
import type { RoomState } from '../router/state.ts';
import type { AuditEntry } from './audit/entry.ts';
import { pickedIn } from './race-view.ts';
import { iso, type LogStep } from './replay.ts';

/** A flow as a transcript has it. Prompts are left out, as the channel never sees them. */
export interface TranscriptFlow {
  name: string;
  /** Absent until the flow has ended. */
  outcome?: FlowOutcome;
  steps: { name: string; role: string; agents: string[]; gate: boolean; runs: StepRun[] }[];
}

/** One time that a step was taken. */
export interface StepRun {
  round: number;
  startedAt: string;
  endedAt?: string;
  outcome:
    | ('unfinished' | 'done' | 'skipped' | 'retried' | 'stopped')
    | ('passed' | 'failed')
    | ('approved' | 'not-approved' | 'changes-requested' | 'rejected');
}

/** Works out from a room's log when each step of its flow was taken, and how it ended. */
export class FlowHistory {
  readonly #runs: { step: number; run: StepRun }[] = [];
  /** The run under way, and the seats that have finished their turn in it. */
  #current: { run: StepRun; finished: Set<string> } | undefined;

  /** `closed` is the question that this decision has closed. */
  add({ event, batch, before, after }: LogStep, closed: AuditEntry | undefined): void {
    if (event.type === 'turn-ended' && event.outcome === 'finished') this.#current?.finished.add(event.seat);
    if (event.type !== 'flow') return;
    const isPick = pickedIn(batch) !== undefined;
    const [was, now] = [runningFlow(before), runningFlow(after)];
    if (was && this.#current && (!now || now.progress.phase === 'begin')) {
      const { run, finished } = this.#current;
      run.endedAt = iso(batch.at);
      const gate = was.step.gate && closed?.kind === 'gate' ? closed.outcome : undefined;
      // A changed pick takes the flow back to its race.
      const isUndone = isPick && was.progress.step !== after.race?.step;
      run.outcome = isUndone ? 'retried' : (interruptionOf(was, after, gate) ?? resultOf(was, before, finished, gate));
      this.#current = undefined;
    } else if (now && now.progress.phase !== 'begin' && !this.#current) {
      const run: StepRun = { round: now.progress.round, startedAt: iso(batch.at), outcome: 'unfinished' };
      this.#runs.push({ step: now.progress.step, run });
      this.#current = { run, finished: new Set() };
    }
    // A pick ends the work of a race's step, even if that attempt has not finished or is from an earlier run.
    if (isPick && now && now.progress.step === after.race?.step)
      for (const seat of now.step.seats) this.#current?.finished.add(seat);
  }

  flowOf({ choices: { flow }, flow: progress }: RoomState, mask: Mask): TranscriptFlow | undefined {
    if (!flow) return undefined;
    const steps = flow.steps.map(({ name, role, seats, gate }, index) => {
      const runs = this.#runs.filter(({ step }) => step === index).map(({ run }) => run);
      return { name: mask(name), role, agents: seats, gate, runs };
    });
    return { name: mask(flow.name), outcome: progress?.outcome, steps };
  }
}

/** What a person did that kept the flow from going on after the step. */
function interruptionOf(
  { progress }: RunningFlow,
  { flow }: RoomState,
  gate?: AuditEntry['outcome'],
): StepRun['outcome'] | undefined {
  if (flow?.outcome === 'stopped' || flow?.outcome === 'rejected') return flow.outcome;
  if (gate === 'changes-requested') return gate;
  const isSame = !flow?.outcome && flow?.step === progress.step && flow.round === progress.round;
  return isSame ? 'retried' : undefined;
}

function resultOf(
  { step, progress, loop }: RunningFlow,
  { work }: RoomState,
  finished: Set<string>,
  gate?: AuditEntry['outcome'],
): StepRun['outcome'] {
  if (isCheckStep(step)) {
    if (!work.checked || work.checked.version !== work.version) return 'skipped';
    return work.checked.passed ? 'passed' : 'failed';
  }
  if (!step.seats.every((seat) => finished.has(seat))) return 'skipped';
  // A reviewer's verdict outranks the gate's, which has a record of its own.
  if (loop?.until?.step === progress.step)
    return step.seats.every((seat) => progress.approvals?.includes(seat)) ? 'approved' : 'not-approved';
  return gate === 'approved' ? 'approved' : 'done';
}
