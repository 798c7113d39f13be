import type { WorkspaceState } from '../model/workspace-state.ts';
import type { RoomState } from '../state.ts';
import { bySeverity, type Finding, type Location, type Reading, type Severity, type Status } from './finding.ts';

/** A room's findings as everyone is shown them. The API and the JSON export send this, so no field can be taken away. */
export interface FindingsView {
  items: FindingView[];
  reviews: ({ agent: string } & Omit<Reading, 'seat'>)[];
  /** The address of each review on the pull request. */
  posted: string[];
}

export interface FindingView extends Location {
  number: number;
  /** The highest that a reviewer gave, unless a person has changed it. */
  severity: Severity;
  claim: string;
  foundBy: string[];
  reports: { agent: string; severity: Severity; claim: string }[];
  /** A person has put `claim` in place of the reviewers' words. */
  reworded: boolean;
  status: Status;
  /** Who had the last word on it, and why. */
  statusBy?: string;
  reason?: string;
  posted: boolean;
}

type Mask = (text: string) => string;

/** Undefined until a step has given findings. */
export function findingsOf({ work }: RoomState, mask: Mask = (text) => text): FindingsView | undefined {
  if (!work.findings) return undefined;
  return {
    items: work.findings.list.map((finding) => viewOf(finding, work, mask)),
    reviews: work.findings.readings.map(({ seat, step, ...reading }) => ({
      step: mask(step),
      agent: seat,
      ...reading,
    })),
    posted: (work.findings.posted ?? []).map((url) => mask(url)),
  };
}

export function viewOf(finding: Finding, work: WorkspaceState, mask: Mask = (text) => text): FindingView {
  const { number, file, line, endLine, changed, posted = false } = finding;
  const reports = finding.reports.map(({ seat, severity, text }) => ({ agent: seat, severity, claim: mask(text) }));
  const [worst] = reports.toSorted(bySeverity);
  return {
    number,
    file: file && mask(file),
    line,
    endLine,
    severity: changed?.severity ?? worst?.severity ?? 'unrated',
    claim: changed?.text === undefined ? (worst?.claim ?? '') : mask(changed.text),
    foundBy: reports.map(({ agent }) => agent),
    reports,
    reworded: changed?.text !== undefined,
    ...outcomeOf(finding, work, mask),
    posted,
  };
}

export function isUnsettled({ status }: Pick<FindingView, 'status'>): boolean {
  return status === 'open' || status === 'disputed';
}

/** A fix is looked up in the files' history each time, so an undo opens its finding and a redo closes it again. */
function outcomeOf(
  { ruling }: Finding,
  { version, checkpoints = [], undone = [] }: WorkspaceState,
  mask: Mask,
): Pick<FindingView, 'status' | 'statusBy' | 'reason'> {
  if (!ruling) return { status: 'open' };
  const isKept = (turn: number): boolean =>
    checkpoints.some((each) => each.turn === turn) && !undone.some((each) => each.turn === turn);
  if (ruling.status === 'fixed' && ruling.version !== version && !ruling.turns.every(isKept))
    return { status: 'open', reason: 'a change that was part of its fix is gone' };
  return { status: ruling.status, statusBy: mask(ruling.by), ...(ruling.text && { reason: mask(ruling.text) }) };
}
