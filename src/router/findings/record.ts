import type { Draft } from '../draft.ts';
import type { Step } from '../flows/flow.ts';
import { hasChanged } from '../model/workspace-state.ts';
import type { RoomState } from '../state.ts';
import { findDuplicates } from './duplicates.ts';
import {
  bySeverity,
  type Claim,
  type Finding,
  MAX_FINDINGS,
  NO_FINDINGS,
  type Reading,
  type Ruling,
} from './finding.ts';
import { listedFor } from './prompt.ts';
import { type Answer, readReview } from './read-review.ts';
import { viewOf } from './view.ts';

/** A reply that is about to become this entry of the transcript. */
interface Speaker {
  seat: string;
  entry: number;
}

/** Takes a step's reply into the list. Only a reviewer adds to it, or closes a finding. */
export function recordFindings(draft: Draft, step: Step, seat: string, reply: string, approves: boolean): void {
  const { state } = draft;
  if (!step.findings && !state.work.findings) return;
  const findings = state.work.findings ?? NO_FINDINGS;
  const { list, readings } = findings;
  const speaker = { seat, entry: state.entries + 1 };
  const listed = listedFor(state, seat).map(({ number }) => number);
  const { folder, root = folder, realPrefixes } = state.work.checkout ?? {};
  const { claims, answers, saysNone, unread } = readReview(reply, { folder: root, realPrefixes, listed });
  const answered = list.map((finding) => {
    const answer = answers.findLast(({ number }) => number === finding.number);
    if (!answer || isDroppedByPerson(finding)) return finding;
    return { ...finding, ruling: (step.findings ? reviewersRuling : authorsRuling)(state, finding, speaker, answer) };
  });
  if (!step.findings) return draft.changeWork({ findings: { ...findings, list: answered } });

  const { merged, overLimit } = withClaims(state, answered, speaker, claims);
  const isClear = saysNone || approves || answers.length > 0;
  const result = claims.length > 0 ? 'findings' : isClear ? 'none' : 'unreadable';
  const reading: Reading = { step: step.name, seat, result, unread, overLimit };
  const others = readings.filter((each) => each.step !== step.name || each.seat !== seat);
  draft.changeWork({ findings: { ...findings, list: merged, readings: [...others, reading] } });
}

function isDroppedByPerson({ ruling }: Finding): boolean {
  return ruling?.status === 'dropped' && ruling.from === 'person';
}

/** An author's "fixed" is only a claim, and its "dropped" only an objection. */
function authorsRuling(
  state: RoomState,
  finding: Finding,
  { seat, entry }: Speaker,
  answer: Answer,
): Ruling | undefined {
  if (['fixed', 'dropped'].includes(viewOf(finding, state.work).status)) return finding.ruling;
  const said = { by: seat, from: 'author', entry } as const;
  if (answer.status === 'fixed')
    return { ...said, status: 'open', text: 'says it is fixed, which no reviewer has confirmed' };
  return { ...said, status: answer.status === 'open' ? 'open' : 'disputed', text: answer.text };
}

function reviewersRuling(state: RoomState, finding: Finding, { seat, entry }: Speaker, answer: Answer): Ruling {
  const { work, flow } = state;
  const { status, text } = answer;
  const last = finding.ruling;
  const said = { by: seat, from: 'reviewer', entry, text } as const;
  const isPanelSplit =
    last?.from === 'reviewer' &&
    last.by !== seat &&
    (last.entry ?? 0) > (flow?.blindAt ?? Infinity) &&
    last.status !== status;
  if (isPanelSplit) return { ...said, status: 'disputed', text: `says ${status}, and ${last.by} does not` };
  if (status === 'open' && last?.status === 'disputed') return { ...said, status: 'disputed' };
  if (status !== 'fixed') return { ...said, status };
  if (finding.onCommit && work.version === work.base)
    return { ...said, status: 'open', text: 'says it is fixed, but no file has changed' };
  return { ...said, status, version: work.version, turns: changesSince(state, finding) };
}

/** The turns whose changes came after a finding, and are still there. */
function changesSince({ work: { checkpoints = [] } }: RoomState, finding: Finding): number[] {
  return checkpoints.map(({ turn }) => turn).filter((turn) => turn > finding.turn && Number.isInteger(turn));
}

function withClaims(
  state: RoomState,
  list: Finding[],
  speaker: Speaker,
  all: Claim[],
): { merged: Finding[]; overLimit: number } {
  const distinct = [...new Map(all.map((claim) => [JSON.stringify(claim), claim])).values()].sort(bySeverity);
  const claims = distinct.slice(0, 2 * MAX_FINDINGS);
  const duplicates = findDuplicates(claims, list, (finding) => changesSince(state, finding).length > 0);
  const onCommit = state.choices.review !== undefined && !hasChanged(state.work);
  const repeated = list.map((finding) => {
    const claim = claims.find((each) => duplicates.get(each) === finding);
    return claim ? withReport(state, finding, speaker, claim, onCommit) : finding;
  });
  const added = claims
    .filter((claim) => !duplicates.has(claim))
    .slice(0, MAX_FINDINGS - list.length)
    .map(({ severity, text, ...at }, index) => ({
      number: list.length + index + 1,
      ...at,
      ...(onCommit && { onCommit }),
      turn: state.turnsBegun,
      reports: [{ ...speaker, severity, text }],
    }));
  return { merged: [...repeated, ...added], overLimit: distinct.length - duplicates.size - added.length };
}

/** A seat has one report in a finding, its latest. To report it is also to say that it is still there. */
function withReport(state: RoomState, finding: Finding, speaker: Speaker, claim: Claim, onCommit: boolean): Finding {
  const { severity, text, line, endLine } = claim;
  const own = finding.reports.find(({ seat }) => seat === speaker.seat);
  const report = { ...speaker, ...own, severity, text };
  const reports = own ? finding.reports.map((each) => (each === own ? report : each)) : [...finding.reports, report];
  const { ruling } = finding;
  // A reviewer who rewords a finding drops it and reports it in one reply.
  const isClosed = ruling?.status === 'fixed' || (ruling?.status === 'dropped' && ruling.from !== 'person');
  const again = { number: finding.number, status: 'open', text: 'reported it again' } as const;
  return {
    ...finding,
    ...(finding.line === undefined && line !== undefined && { line, endLine, onCommit }),
    reports,
    ...(isClosed && { ruling: reviewersRuling(state, finding, speaker, again) }),
  };
}
