import type { Draft } from '../draft.ts';
import type { TurnEnded } from '../events.ts';
import type { Input } from '../inputs.ts';
import { beginJobWithoutOwner } from '../jobs/job.ts';
import type { Branch, GitStatus } from '../model/workspace.ts';
import { goalOf } from '../pull-requests/goal.ts';
import { withoutFolder } from '../pull-requests/proposal.ts';
import { type Call, type Origin, type RoomState, seatOf, type Turn } from '../state.ts';
import { beginTurn, endTurn } from '../turns/floor.ts';
import { NO_CHANGES } from '../workspace/checkpoints.ts';
import {
  type CommitText,
  type Contribution,
  changeText,
  forgetText,
  type PullText,
  pullOf,
  storeText,
  type TextPart,
  type TextRequest,
  textOf,
} from './commit-text.ts';
import { contributionsOf } from './credits.ts';
import { mergeSubject, plainMessage } from './plain-message.ts';
import { readReply } from './read-reply.ts';

/** Enough to read the diff. An agent that needs more is doing something else. */
const MOST_TOOL_CALLS = 10;
const NO_ANSWER = 'Nobody is asked during this turn. Write the text from what you know.';

type Described = Branch & { stage: 'changed' | 'committed' | 'pushed' };
/** `ping` is set where the offer follows the agents' work. */
type Offering = Origin & { ping?: boolean } & Pick<GitStatus, 'changes'>;

/**
 * The text of what is about to be offered. Returns nothing if the author has been given a turn to write it, after which
 * git's status is read again.
 *
 * A text lasts for as long as the same turns' changes do. So whatever else changes the files, this very turn included,
 * cannot cause another turn.
 */
export function textFor(
  draft: Draft,
  origin: Offering,
  branch: Described,
): (CommitText & { pull: PullText }) | undefined {
  const { state } = draft;
  const isDraft = branch.stage === 'changed';
  const of = isDraft ? branch.draft : branch.commit;
  const changes = isDraft ? branch.changes : (origin.changes ?? NO_CHANGES);
  const merge = isDraft ? mergeSubject(state, branch.merges) : undefined;
  const isBareMerge = merge !== undefined && changes.files === 0;
  const turns = isBareMerge
    ? []
    : contributionsOf(state, isDraft ? 'uncommitted' : 'all').filter(({ access }) => access !== undefined);
  const plain = { of, basis: turns.at(-1)?.turn, message: merge ?? plainMessage(changes) };
  const use = (text: CommitText): ReturnType<typeof textFor> => {
    storeText(draft, text);
    return { ...text, pull: pullOf(text) };
  };

  const known = knownText(state, plain);
  if (known) return use({ ...known, ...plain, ...(!known.plain && { message: known.message }) });
  const parts: TextPart[] = isDraft ? ['message'] : [];
  if (goalOf(state)?.kind === 'open') parts.push('description');
  const author = turns.findLast((each) => canDescribe(state, each));
  if (!author || parts.length === 0)
    return use({ ...plain, plain: {}, pull: turns.length > 0 ? undefined : earlierPull(state) });
  const halt = haltWords(state);
  if (halt) return use({ ...plain, plain: { because: halt, unasked: true } });
  // `/room diff` has come before the check, which leads to an offer anyway.
  if (state.work.due) return undefined;
  // Stored first, so that the plain message stands in however the turn ends.
  storeText(draft, { ...plain, plain: { because: `${author.seat}'s turn to write one was cut short` } });
  beginDescribing(draft, origin, author, { of, changes, parts, merge });
  return undefined;
}

/**
 * Asks the author once more for a message that the repository has refused, as its `commit-msg` hook may. Returns false
 * if that has been tried, no agent can be asked, or a person wrote the message.
 */
export function describeAgain(
  draft: Draft,
  origin: Offering,
  branch: Described & { stage: 'changed' },
  refusal: string,
): boolean {
  const { state } = draft;
  const text = textOf(state, branch.draft);
  const author = contributionsOf(state, 'uncommitted').findLast((each) => canDescribe(state, each));
  const isTyped = text?.message === state.work.typedTexts?.message?.text;
  if (!text || text.plain || text.askedAgain || isTyped || !author || haltWords(state) || state.work.due) return false;
  changeText(draft, text.of, { askedAgain: true });
  const refused = { message: text.message, output: refusal };
  beginDescribing(draft, origin, author, { of: text.of, changes: branch.changes, parts: ['message'], refused });
  return true;
}

export function describingTurn({ turns }: RoomState): Turn | undefined {
  return turns.find(({ call }) => call.describes);
}

/** Takes the inputs that a describing turn treats in its own way, and returns false for the rest. */
export function onDescribingInput(draft: Draft, turn: Turn, input: Extract<Input, { turn: number }>): boolean {
  const { n, call } = turn;
  if (!call.describes) return false;
  switch (input.type) {
    case 'ready':
      // Someone has written meanwhile, so the files are likely to change again.
      return draft.floor.queue.length > 0 && cancelDescribing(draft);
    case 'goes-on':
      if (input.tools <= MOST_TOOL_CALLS) return false;
      endWithoutText(draft, turn, `${call.seat} went on working when asked for one`, { usage: input.usage });
      return true;
    case 'permission':
      draft.emit({ type: 'answered', turn: n, id: input.id, allow: false, reason: NO_ANSWER });
      return true;
    case 'inquiry':
    case 'inquiry-blocked':
      draft.emit({
        type: 'turn-told',
        turn: n,
        id: input.id,
        answer: { kind: 'declined', reason: NO_ANSWER },
        entries: [],
      });
      return true;
    case 'finished':
      takeReply(draft, call.seat, call.describes, input.text);
      endTurn(draft, turn, { outcome: 'finished', usage: input.usage });
      // People have the last reply by now, so whatever has changed without a tool call is their edit.
      if (input.usedNoTool) draft.dropTasks('checkpoint');
      return true;
    case 'failed': {
      const { failure, usage } = input;
      endWithoutText(draft, turn, `${call.seat} failed to write one`, { outcome: 'failed', failure, usage });
      return true;
    }
    default:
      return false;
  }
}

/** Runs the turn again after a restart, but only once, in case it is what brings the bot down. */
export function onDescribingLost(draft: Draft, turn: Turn, onWorker: boolean): void {
  endTurn(draft, turn, { outcome: 'lost' });
  const { queue, paused } = draft.floor;
  if (queue.length > 0 && turn.call.describes) forgetText(draft, turn.call.describes.of);
  else if (!onWorker && !paused && !turn.call.again) beginTurn(draft, { ...turn.call, again: ['restart'] });
}

/** Ends the turn, so that the offer has the plain message. `because` follows "as". */
export function endWithoutText(
  draft: Draft,
  turn: Turn,
  because: string,
  ending: Partial<Pick<TurnEnded, 'outcome' | 'usage' | 'failure'>> = {},
): void {
  if (turn.call.describes) explainPlain(draft, turn.call.describes.of, because);
  endTurn(draft, turn, { outcome: turn.dispatched ? 'stopped' : 'put-off', ...ending });
}

/** Ends the turn, if there is one, for something that goes first. A later offer asks for the text again. */
export function cancelDescribing(draft: Draft): boolean {
  const turn = describingTurn(draft.state);
  if (!turn?.call.describes) return false;
  forgetText(draft, turn.call.describes.of);
  endTurn(draft, turn, { outcome: turn.dispatched ? 'stopped' : 'put-off' });
  return true;
}

function knownText({ work: { commitTexts = [] } }: RoomState, { of, basis }: CommitText): CommitText | undefined {
  const settled = commitTexts.filter(({ plain, pull }) => !plain?.unasked || pull);
  return (
    settled.find((each) => each.of === of) ?? settled.findLast((each) => basis !== undefined && each.basis === basis)
  );
}

/** A merge, or a change by hand, leaves the pull request about the agents' work. */
function earlierPull(state: RoomState): PullText | undefined {
  const turns = contributionsOf(state, 'all').map(({ turn }) => turn);
  const text = state.work.commitTexts?.findLast(({ basis }) => basis !== undefined && turns.includes(basis));
  return text && pullOf(text);
}

/** The turn has the access of the author's last, since another level would restart its CLI. */
function beginDescribing(draft: Draft, origin: Offering, { seat, access }: Contribution, describes: TextRequest): void {
  const { asker, place, ping } = origin;
  const call: Call = { kind: 'call', by: 'mode', seat, asker, place, access, describes };
  draft.changeWork({ due: { asker, place, ...(!ping && { quiet: true }) } });
  draft.changeFloor({ idle: false });
  beginJobWithoutOwner(draft, origin);
  beginTurn(draft, call);
}

function takeReply(draft: Draft, seat: string, { of, parts }: TextRequest, reply: string): void {
  const { message, pull } = readReply(withoutFolder(reply, draft.state.work.checkout?.folder));
  if (pull && parts.includes('description')) changeText(draft, of, { pull });
  if (!parts.includes('message')) return;
  if (message) changeText(draft, of, { message, plain: undefined });
  else explainPlain(draft, of, `${seat}'s reply had none`);
}

/** A second try that fails leaves the first text. */
function explainPlain(draft: Draft, of: string, because: string): void {
  if (textOf(draft.state, of)?.plain) changeText(draft, of, { plain: { because } });
}

/** A plain command would do its work again, whatever the prompt says. */
function canDescribe(state: RoomState, { seat, access }: Contribution): boolean {
  const type = seatOf(state, seat)?.type;
  return access !== undefined && type !== undefined && type !== 'exec';
}

/** Why no agent may speak now, if none may. */
function haltWords({ floor }: RoomState): string | undefined {
  if (floor.paused || floor.hold) return 'the room is paused';
  return floor.cutOff ? 'the work was stopped' : undefined;
}
