import type { Seat } from '../state.ts';
import { fold } from '../text/names.ts';
import type { Flow } from './flow.ts';

type Steps = Pick<Flow, 'steps' | 'loops'>;

const LONGEST_NAME = 32;
/** `review-plan` and `code-review`, but not `preview`, or `address-review`, which is the author's work. */
const REVIEW =
  /^review|^(?!(?:fix|address|apply|answer|respond|resolve|handle|incorporate|after|post|pre|before|prepare)(?:[-_ ]|$)).+[-_ ]review(?:er)?$/i;

/** Whether a step judges other steps' work: by its role, by its name, or by giving their loop's verdict. */
function isReviewing({ steps, loops }: Steps, index: number): boolean {
  const { role = '', name = '', race } = steps[index] ?? {};
  if (race || role === 'plan' || role === 'implement') return false;
  if (REVIEW.test(role === 'generic' ? name : role)) return true;
  return loops.some(({ first, last, until }) => until?.step === index && first < last);
}

/** The seats of a reviewing step whose sessions would hold other work: that of an earlier step, or of an earlier round. */
export function sharedSeats(flow: Steps, index: number): string[] {
  if (!isReviewing(flow, index)) return [];
  const end = flow.loops.find(({ first, last }) => first <= index && index <= last)?.last ?? index;
  const authors = authorsOf(flow, end);
  return flow.steps[index]?.seats.filter((seat) => authors.includes(seat)) ?? [];
}

/** The seat that takes a reviewing step in place of `seat`. It is one of `known`, or a new one. */
export function reviewerFor(seat: Seat, flow: Steps, index: number, known: Seat[]): Seat {
  const busy = [...authorsOf(flow, flow.steps.length), ...(flow.steps[index]?.seats ?? [])];
  return secondSeat(seat, 'reviewer', known, busy);
}

/** Another seat for the same agent, and so another session, such as `claude-reviewer`. */
export function secondSeat(seat: Seat, suffix: string, known: Seat[], busy: string[] = []): Seat {
  const agentOf = ({ agent, replaces }: Seat): string => replaces ?? agent;
  for (let n = 1; ; n++) {
    const ending = n === 1 ? `-${suffix}` : `-${suffix}-${n}`;
    const name =
      Array.from(seat.name)
        .slice(0, LONGEST_NAME - ending.length)
        .join('') + ending;
    const holder = known.find((other) => fold(other.name) === fold(name));
    if (!holder) return { ...seat, name, displayName: undefined, avatar: undefined, announcement: undefined };
    if (agentOf(holder) === agentOf(seat) && ![seat.name, ...busy].includes(holder.name)) return holder;
  }
}

function authorsOf(flow: Steps, last: number): string[] {
  return flow.steps.flatMap(({ seats }, index) => (index <= last && !isReviewing(flow, index) ? seats : []));
}
