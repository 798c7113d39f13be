import type { Access } from '../model/agent.ts';
import { pickedAttempt } from '../race/state.ts';
import type { Origin, RoomState } from '../state.ts';
import { count } from '../text/format.ts';

/** A flow file with seats assigned and prompts read. The log stores it, so a later change to the file affects no room. */
export interface Flow {
  name: string;
  steps: Step[];
  loops: Loop[];
  /** What people should know about how the file was read. */
  notes: string[];
}

export interface Step {
  name: string;
  role: string;
  /** Several seats take the step at once, unseen by each other. A check step has none. */
  seats: string[];
  /** `{target}` and `{inputs}` are filled in. */
  prompt: string;
  /** Paths in the room's folder, `DIFF_INPUT` or `COMMIT_INPUT`. */
  inputs: string[];
  output?: string;
  /** The most that the step may do. A seat's own level can be stricter. */
  access?: Access;
  gate: boolean;
  /** Its replies are read as findings, and can confirm the fix of earlier ones. */
  findings?: boolean;
  /** Each seat makes an attempt in a folder of its own. Without a `judge`, the result is not ranked. */
  race?: { judge?: string /** A person has named the judge, so no other agent stands in. */; named?: boolean };
}

export const DIFF_INPUT = '@diff';
export const COMMIT_INPUT = '@commit';

/** `first`, `last` and `until.step` count steps from 0. Without `until`, it always runs `rounds` times. */
export interface Loop {
  name: string;
  first: number;
  last: number;
  rounds: number;
  until?: { step: number; marker: string };
}

/** `unapproved` has taken its last step, with a loop that nobody approved. */
export type FlowOutcome = 'done' | 'unapproved' | 'rejected' | 'stopped';

export interface FlowProgress extends Origin {
  step: number;
  round: number;
  /** A step is queued, then worked on, then closed by its check and its gate. */
  phase: 'begin' | 'work' | 'close';
  outcome?: FlowOutcome;
  /** The flow was to change files, and finished with none changed. */
  unchanged?: boolean;
  /** The seats that have approved in this round of the loop. */
  approvals?: string[];
  unclear?: UnclearVerdicts;
  /** Loops that reached their cap since the last gate was passed. */
  capped?: number[];
  /** The step's replies, until they are written to its `output`. */
  unwritten?: string;
  /** Where the transcript ends for an agent that retries a step which the others have finished. */
  blindAt?: number;
  /** What `COMMIT_INPUT` stood for when it was first read. */
  commit?: string;
  /** The files that the last diff had no room for, as people were told them. */
  leftOut?: string;
  gate?: Gate;
  /** The room ended in the middle of the step. */
  cut?: boolean;
}

/** The step's reviews whose last line opens with the verdict and goes on. Each leaves the list with its author's answer. */
interface UnclearVerdicts {
  /** A panel's review has its `text`, as the transcript that a panel is sent ends before its replies. */
  reviews: { seat: string; text?: string }[];
  /** The step's turns are now those that ask for the bare verdict. */
  asked: boolean;
}

export interface Gate {
  post: number;
  /** A hash of the outputs and the changed files that were shown. */
  seal: string;
  /** The version that was shown, for a gate of format 1, whose seal cannot be worked out again. */
  version?: string;
  /** Someone has written since the gate was posted. */
  noted?: boolean;
  /** An approver who asked for changes and has yet to say which. In format 1, `post` asked them in public. */
  reviser?: { id: string; post?: number };
}

export interface RunningFlow {
  flow: Flow;
  progress: FlowProgress;
  /** While its verdict is asked for, the step has no task, inputs or output, so that no turn redoes or overwrites it. */
  step: Step;
  loop?: Loop;
}

/** The room's flow and where it stands, while it has not ended. */
export function runningFlow({ choices: { flow }, flow: progress, race }: RoomState): RunningFlow | undefined {
  const written = progress && !progress.outcome ? flow?.steps[progress.step] : undefined;
  if (!flow || !progress || !written) return undefined;
  // Once a race has a pick, its step and those of earlier races are the author's alone, should the flow come back.
  const author = written.race && race && race.step >= progress.step ? pickedAttempt({ race })?.seat : undefined;
  const step = author === undefined ? written : { ...written, seats: [author], race: undefined };
  const loop = flow.loops.find(({ first, last }) => first <= progress.step && progress.step <= last);
  const bare = isAskingVerdict(progress) && { ...step, prompt: '', inputs: [], output: undefined };
  return { flow, progress, step: bare || step, loop };
}

export function isAskingVerdict({ unclear }: FlowProgress): boolean {
  return unclear?.asked === true;
}

/** The line with which the step approves, if it gives its loop's verdict. */
export function markerOf({ progress, loop }: RunningFlow): string | undefined {
  return loop?.until?.step === progress.step ? loop.until.marker : undefined;
}

/** The flow with another seat in one of its steps. */
export function reseated(flow: Flow, { step, from, to }: { step: number; from: string; to: string }): Flow {
  const seatsOf = ({ seats }: Step): string[] => seats.map((seat) => (seat === from ? to : seat));
  return {
    ...flow,
    steps: flow.steps.map((each, index) => (index === step ? { ...each, seats: seatsOf(each) } : each)),
  };
}

export function stepWords({ flow, progress, step, loop }: RunningFlow): string {
  const round = loop ? `, round ${progress.round} of ${loop.until ? 'at most ' : ''}${loop.rounds}` : '';
  return `step ${progress.step + 1} of ${flow.steps.length}: ${step.name}${round}`;
}

export function loopCapWords({ loops }: Flow, { capped = [] }: FlowProgress): string[] {
  return loops
    .filter((_, index) => capped.includes(index))
    .map(
      ({ name, rounds }) => `Not approved by its reviewer: ${name} stopped at its cap of ${count(rounds, 'round')}.`,
    );
}

/** Whether a step runs the workspace's check, in place of a turn. */
export function isCheckStep({ seats }: Step): boolean {
  return seats.length === 0;
}

/** Whether the bot, and not the agent, writes the step's `output`. */
export function isWrittenFromReply({ output, access }: Step): boolean {
  return output !== undefined && access === 'read-only';
}
