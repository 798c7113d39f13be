import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { endFlow } from '../flows/steps.ts';
import { endJob } from '../jobs/job.ts';
import { type Click, UNATTENDED } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { InquiryAnswer } from '../model/inquiry.ts';
import type { OpenInquiry } from '../model/open-inquiry.ts';
import { clearFloor } from '../turns/floor.ts';
import { deliver, entriesSince } from './answers.ts';
import { forget, openInquiries, settleInquiry } from './inquiries.ts';
import { askForReason, recordReason, withReason } from './reasons.ts';

export function onPlanClick(draft: Draft, click: Click): boolean {
  const { verb, ref, by, choice, reason } = click;
  const open = openInquiries(draft.state).find(({ post, inquiry }) => post === ref && inquiry.kind === 'plan');
  if (!open) return false;
  const { seat } = open.call;
  const after = draft.state.entries;
  const answer = (given: InquiryAnswer): void =>
    deliver(draft, { ...open, entries: [...open.entries, ...entriesSince(draft, after)] }, by, given);
  if (verb === 'reject') reject(draft, open, by);
  else if (verb === 'pass') {
    const how = choice === UNATTENDED && { reason: 'given in advance, by `roomful run --yes`' };
    settleInquiry(draft, open, `Approved by ${by.name}`, { outcome: 'approved', by, ...how });
    draft.tellAgents(`${by.name} approved ${seat}'s plan. Its access has not changed.`);
    answer({ kind: 'approved' });
  } else if (reason === undefined) {
    askForReason(draft, click, {
      title: 'Request changes',
      hint: 'The agents read this, and so does everyone in the room.',
      otherwise: 'That needs a reason, so nothing has changed yet. Try again.',
    });
  } else {
    settleInquiry(draft, open, withReason(`${by.name} requested changes`, reason), {
      outcome: 'changes-requested',
      by,
      reason,
    });
    draft.tellAgents(
      `${by.name} did not approve ${seat}'s plan. The next message says what to change in it, before ${seat} asks again.`,
    );
    recordReason(draft, by, reason);
    answer({
      kind: 'declined',
      reason: `${by.name} did not approve the plan. Change it and ask again. They wrote: ${reason}`,
    });
  }
  return true;
}

function reject(draft: Draft, open: OpenInquiry, by: Person): void {
  const what = `${by.name} rejected ${open.call.seat}'s plan`;
  const running = runningFlow(draft.state);
  settleInquiry(draft, open, `Rejected by ${by.name}`, { outcome: 'rejected', by });
  forget(draft, open);
  clearFloor(draft, what);
  if (running) return endFlow(draft, running, 'rejected', what);
  endJob(draft);
  draft.tellAgents(`${what}. Do not carry it out unless asked again.`);
  draft.explain(what, `${what}, so people have the floor.`);
}
