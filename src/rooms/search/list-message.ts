import type { Mask } from '../../base/secrets/mask.ts';
import { shorten } from '../../platforms/cut-text.ts';
import { isBusy } from '../../router/activity.ts';
import { button } from '../../router/model/buttons.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import { openQuestions } from '../../router/questions/open-questions.ts';
import type { RoomState } from '../../router/state.ts';
import { count, duration, joinWithDots, oneLine } from '../../router/text/format.ts';
import { deliveryWords, pullWords } from '../../router/text/format-changes.ts';
import { asQuotation } from '../../router/text/invisible-characters.ts';
import { holdWords } from '../../router/turns/floor.ts';
import type { FoundRoom } from './room-search.ts';
import { branchOf } from './room-text.ts';

const LONGEST = { topic: 80, name: 30, branch: 80, state: 120 };
const MOST_PEOPLE = 3;

interface RoomList {
  /** An open room has `where`, which ends the phrase "Open …". */
  rooms: (FoundRoom & { where: string | false })[];
  more: number;
  /** There may be more still. */
  cut: boolean;
  searched: boolean;
  inChat: boolean;
  now: number;
  mask: Mask;
}

/** The reply to `/room list`. It does not repeat the words, which may be part of a secret. */
export function listMessage(list: RoomList): BotMessage {
  const { rooms, more, cut, searched, inChat } = list;
  const place = inChat ? 'in this channel' : 'outside chat';
  if (rooms.length === 0)
    return notice(
      searched
        ? `No room ${place} has all of those words. Try fewer, or part of a word.`
        : `There are no rooms ${place} yet. \`/room start\` opens one.`,
    );
  const hint = searched ? 'Add a word to narrow the list.' : 'Find one with `/room list WORDS`.';
  const rest = more > 0 ? [`${cut ? 'At least ' : ''}${count(more, 'more room')}. ${hint}`] : [];
  const text = [...rooms.map((room) => linesOf(room, list)), ...rest].join('\n\n');
  const buttons = rooms.flatMap(({ state: { id, open } }) =>
    open ? [] : button(`Resume ${id}`, { verb: 'resume', room: id }),
  );
  const title = `Rooms ${place}${searched ? ' with those words' : ''}`;
  return { ...notice(text, buttons.length > 0 ? buttons : undefined), title };
}

function linesOf({ state, excerpt, where }: RoomList['rooms'][number], { now, mask }: RoomList): string {
  // Masked before it is cut, as the mask would not know half of a secret.
  const plain = (text: string, longest = Infinity): string => shorten(asText(mask(text)), longest);
  const { id, members, activeAt, work, choices } = state;
  const topic = plain(state.topic, LONGEST.topic);
  const people = members.slice(0, MOST_PEOPLE).map(({ name }) => plain(name, LONGEST.name));
  const others = members.length - people.length;
  const branch = branchOf(state);
  const quote = excerpt && asText(excerpt.text);
  const lines = [
    `\`${id}\` ${topic ? `“${topic}”` : plain(choices.flow ? `Flow ${choices.flow.name}` : 'No topic', LONGEST.topic)}`,
    joinWithDots(
      people.join(', ') + (others > 0 ? ` and ${others} more` : ''),
      now - activeAt < 120_000 ? 'just now' : `${duration(now - activeAt)} ago`,
      where && `Open ${where}`,
      plain(stateWords(state), LONGEST.state),
      branch && `branch \`${plain(branch, LONGEST.branch)}\``,
      work.delivery?.stage === 'changed' ? 'uncommitted work' : deliveryWords(work),
      pullWords(state),
    ),
    excerpt && quote !== topic && `${plain(excerpt.name, LONGEST.name)}: “${quote}”`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** What an open room does or waits for, or how a room ended. */
function stateWords(state: RoomState): string {
  const { open, floor } = state;
  if (!open) return floor.rest || 'Ended';
  // The result of a race that is decided asks nothing.
  const question = openQuestions(state).find(({ kind }) => kind !== 'attempts');
  if (isBusy(state) && !question?.interrupts) return 'Working';
  if (floor.hold?.kind === 'wait') return holdWords(floor.hold);
  return question?.label ?? (floor.paused ? 'Paused' : '');
}

/** One line that can neither pass for the bot's words nor reorder them. */
function asText(text: string): string {
  return asQuotation(oneLine(text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ')));
}
