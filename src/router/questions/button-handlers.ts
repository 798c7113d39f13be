import { failedHold } from '../activity.ts';
import { onCommand } from '../commands/handlers.ts';
import { onModelClick } from '../commands/models.ts';
import { postWholeQuestion } from '../commands/status.ts';
import { onEditClick } from '../commit-text/edit-text.ts';
import type { Draft } from '../draft.ts';
import { onGateClick } from '../flows/gates.ts';
import { isAtWork } from '../jobs/job.ts';
import { stop } from '../lifecycle.ts';
import { onRememberClick } from '../memory/proposals.ts';
import { onSendClick } from '../messages/person-message.ts';
import { type ButtonAction, type Click, hasVerb, WITHOUT_HISTORY } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { Button } from '../model/views.ts';
import { onAnswersClick } from '../pull-requests/follow-up/answers.ts';
import { onPostReviewClick } from '../pull-requests/post-review.ts';
import { onDiffsClick, onJudgeClick, onRejectAllClick, onRerunClick } from '../race/commands.ts';
import { onPickClick } from '../race/pick.ts';
import { turnOf } from '../state.ts';
import { refusesClick } from '../takeover/commands.ts';
import { grantBudget } from '../turns/budget-holds.ts';
import { onSwapClick } from '../turns/failures.ts';
import { postTranscript } from '../turns/file-posts.ts';
import { withholdHistory } from '../turns/refused-prompts.ts';
import { onCheckClick } from '../workspace/checks.ts';
import { onCommitClick, onPushClick, onSendOnClick } from '../workspace/delivery-steps.ts';
import { onUndoClick } from '../workspace/undo.ts';
import { onWaitOrMoveClick } from '../workspace/worker-assignment.ts';
import { onAnswerClick } from './answers.ts';
import { onHeldFileClick } from './held-files.ts';
import { onRequestClick } from './permissions.ts';
import { onPlanClick } from './plans.ts';
import { askForReason, DENY_WITH_REASON } from './reasons.ts';

/** Returns false if the button's question is no longer open. */
type Handler = (draft: Draft, click: Click) => boolean;

interface ButtonRule {
  handle: Handler;
  style?: Button['style'];
  asks?: Button['asks'];
  approversOnly?: boolean;
  worksAfterEnd?: boolean;
}

/** Every button, by its verb. Verbs are stored in posted messages, so none can be renamed. */
export const BUTTONS = {
  approve: { handle: onApprovalClick, approversOnly: true, style: 'primary' },
  allow: { handle: onApprovalClick, approversOnly: true },
  deny: { handle: onApprovalClick, approversOnly: true, style: 'danger' },
  explain: { handle: onExplainClick, approversOnly: true, asks: 'Why, or what should be done instead?' },
  turn: { handle: onRequestClick, approversOnly: true },
  pass: { handle: onGateOrPlanClick, approversOnly: true, style: 'primary' },
  revise: { handle: onGateOrPlanClick, approversOnly: true, asks: 'What should change?' },
  reject: { handle: onGateOrPlanClick, approversOnly: true, style: 'danger' },
  commit: { handle: onCommitClick, approversOnly: true, style: 'primary' },
  push: { handle: onPushClick, approversOnly: true },
  open: { handle: onSendOnClick, approversOnly: true, style: 'primary' },
  update: { handle: onSendOnClick, approversOnly: true, style: 'primary' },
  // Commit only, beside one of those two.
  keep: { handle: onCommitClick, approversOnly: true },
  message: { handle: onEditClick, approversOnly: true, asks: 'Commit message' },
  description: { handle: onEditClick, approversOnly: true, asks: 'Title and summary' },
  review: { handle: onPostReviewClick, approversOnly: true, style: 'primary' },
  // A pick commits nothing, so whoever may have an agent change files may make one.
  pick: { handle: onPickClick },
  diffs: { handle: onDiffsClick },
  judge: { handle: onJudgeClick },
  rerun: { handle: onRerunClick },
  discard: { handle: onRejectAllClick, style: 'danger' },
  choose: { handle: onAnswerClick },
  submit: { handle: onAnswerClick },
  decline: { handle: onAnswerClick },
  confirm: { handle: onUndoClick },
  dismiss: { handle: onUndoClick },
  wait: { handle: onWaitOrMoveClick },
  move: { handle: onWaitOrMoveClick },
  send: { handle: onSendClick },
  remember: { handle: onRememberClick, worksAfterEnd: true },
  swap: { handle: onSwapClick },
  model: { handle: onModelClick },
  retry: { handle: onRetryClick, style: 'primary' },
  continue: { handle: onContinueClick, approversOnly: true, style: 'primary' },
  // The Continue of the turn cap, which any message would lift too.
  proceed: { handle: asCommand('resume'), style: 'primary' },
  skip: { handle: asCommand('skip') },
  stop: { handle: asCommand('stop') },
  end: { handle: asCommand('end') },
  resume: { handle: asCommand('resume'), worksAfterEnd: true },
  cancel: { handle: onCancelClick },
  show: { handle: onShowClick },
  transcript: { handle: onTranscriptClick, worksAfterEnd: true },
  // These open a new room, so the room opener answers them for as long as they work.
  thread: { handle: (): boolean => false },
  replace: { handle: (): boolean => false },
  // Continue and New room, for a message that no room has yet.
  rejoin: { handle: (): boolean => false, style: 'primary' },
  fresh: { handle: (): boolean => false },
} as const;

export type Verb = keyof typeof BUTTONS;

export function ruleOf(verb: Verb): ButtonRule {
  return BUTTONS[verb];
}

/** Reads a button's action, or the `clickText` of a click on it. */
export function parseAction(text: string): ButtonAction | undefined {
  const [, verb = '', room, ref, choice, rest = ''] =
    /^([a-z]+):([\w-]+)(?::(\d+))?(?::(\d+))?(\n.*)?$/s.exec(text) ?? [];
  if (!Object.hasOwn(BUTTONS, verb) || !room) return undefined;
  const numbers = { ...(ref && { ref: Number(ref) }), ...(choice && { choice: Number(choice) }) };
  const reason = rest.trim();
  return { verb: verb as Verb, room, ...numbers, ...(reason && { reason }) };
}

export function asksForReason(action: string): boolean {
  const verb = parseAction(action)?.verb;
  return verb !== undefined && ruleOf(verb).asks !== undefined;
}

/** A plain Deny asks for no reason, but takes one that comes through the control API. */
export function takesReason({ verb, choice }: ButtonAction): boolean {
  return choice === undefined && (verb === 'deny' || ruleOf(verb).asks !== undefined);
}

export function needsApprover({ verb }: ButtonAction): boolean {
  return ruleOf(verb).approversOnly === true;
}

/** Whether the button may be on the copy of a question that an approver gets in a direct message. */
export function isSentToApprovers(action: ButtonAction): boolean {
  return needsApprover(action) || (action.verb === 'stop' && action.ref !== undefined);
}

export function onClick(draft: Draft, action: ButtonAction, by: Person): void {
  const { state } = draft;
  const { handle, worksAfterEnd } = ruleOf(action.verb);
  if (!state.open && !worksAfterEnd) return draft.replyPrivately('That room has ended, so nothing changed.');
  if (refusesClick(draft, action)) return;
  const place = (state.turns[0]?.call ?? failedHold(state)?.calls[0] ?? state).place;
  if (!handle(draft, { ...action, by, place }))
    draft.replyPrivately('That has been settled already, so nothing changed.');
}

function onApprovalClick(draft: Draft, click: Click): boolean {
  return [onCheckClick, onHeldFileClick, onAnswersClick, onRequestClick].some((handle) => handle(draft, click));
}

function onGateOrPlanClick(draft: Draft, click: Click): boolean {
  return onPlanClick(draft, click) || onGateClick(draft, click);
}

function onExplainClick(draft: Draft, click: Click): boolean {
  if (click.reason !== undefined) return onApprovalClick(draft, { ...click, verb: 'deny' });
  const question = draft.state.questions.find(({ post }) => post === click.ref);
  if (!question?.view.buttons?.some((each) => hasVerb(each, 'explain'))) return false;
  askForReason(draft, click, {
    title: DENY_WITH_REASON[0],
    hint: 'The agents read this, and so does everyone in the room.',
    otherwise: 'That needs a reason, so nothing is denied yet. Try again, or use Deny and write in the room.',
  });
  return true;
}

/** A button of the card has no `ref`, and always works. A hold's button works while that hold lasts. */
function isCurrent({ floor }: Draft, { ref }: Click): boolean {
  return ref === undefined || ref === floor.question;
}

function asCommand(name: 'skip' | 'stop' | 'end' | 'resume' | 'retry' | 'status'): Handler {
  return (draft, click) => {
    if (!isCurrent(draft, click)) return false;
    onCommand(draft, { name }, click.by, click.place);
    return true;
  };
}

function onRetryClick(draft: Draft, click: Click): boolean {
  if (isCurrent(draft, click) && click.choice === WITHOUT_HISTORY) withholdHistory(draft);
  return asCommand('retry')(draft, click);
}

function onContinueClick(draft: Draft, click: Click): boolean {
  return (isCurrent(draft, click) && grantBudget(draft, click.by)) || asCommand('resume')(draft, click);
}

/** The Stop of a progress message. In one that an earlier release posted, `ref` is the turn. */
function onCancelClick(draft: Draft, { ref, by, place }: Click): boolean {
  const { state } = draft;
  if (ref === undefined) return false;
  // A platform's rate limit can keep the last job's message in view while the next job spends money.
  const isStillShown = isAtWork(state) && state.shown.some(({ post }) => post === ref);
  if (ref !== state.job?.progress && !isStillShown && turnOf(state, ref)?.progress === undefined) return false;
  stop(draft, by, place);
  return true;
}

function onShowClick(draft: Draft, click: Click): boolean {
  return click.ref === undefined ? asCommand('status')(draft, click) : postWholeQuestion(draft, click.ref);
}

function onTranscriptClick(draft: Draft): boolean {
  postTranscript(draft, draft.state.place, 'md');
  return true;
}
