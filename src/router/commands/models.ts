import type { Draft } from '../draft.ts';
import type { Price } from '../model/agent.ts';
import type { Click } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import { type RoomState, type Seat, seatOf, type Turn } from '../state.ts';
import { fingerprint } from '../text/card.ts';
import { names, quoted } from '../text/format.ts';
import { findSeat } from '../text/names.ts';

interface ModelChoice {
  seat: Seat;
  model: string;
}

const MOST_BUTTONS = 20;

/** `/room model`, with an agent, a model, both or neither. */
export function onModelCommand(draft: Draft, typed: string, by: Person, place: Place): void {
  const { seats } = draft.state;
  const [, first = '', rest = ''] = /^@?([^\s:=]*)[\s:=]*(.*)$/s.exec(typed.trim()) ?? [];
  const named = findSeat(seats, first);
  const among = named ? [named] : seats;
  const all = choicesOf(among);
  if (all.length === 0) {
    const key = `\`agents.${among.length === 1 ? among[0]?.agent : 'NAME'}.models\``;
    return draft.replyPrivately(
      `There are no models to pick for ${names(among)}. List them under ${key} in the config.`,
    );
  }
  // A model's name may begin with a seat's, as `qwen:7b` does.
  const whole = matching(choicesOf(seats), typed);
  const wanted = named ? rest : typed.trim();
  const found = whole.length > 0 ? whole : matching(all, wanted);
  const [only, another] = found;
  if (only && !another) return pick(draft, only, by, place);
  if (another) return offer(draft, found, `Several agents here have ${quoted(another.model)}. Which one is meant?`);
  offer(draft, all, wanted === '' ? undefined : `${quoted(wanted)} is not among the models that the config lists.`);
}

export function onModelClick(draft: Draft, { ref, by, place }: Click): boolean {
  const choice = choicesOf(draft.state.seats).find((each) => refOf(each) === ref);
  if (choice) pick(draft, choice, by, place);
  return choice !== undefined;
}

export function choicesOf(seats: Seat[]): ModelChoice[] {
  return seats.flatMap((seat) => (seat.models ?? []).map((model) => ({ seat, model })));
}

/** What is left of a room's pick under a new config. A resumed session may keep its last model unless given another. */
export function keptPick(picked: string | undefined, { model, models = [] }: Seat): Pick<Seat, 'picked'> {
  if (picked === undefined) return {};
  const kept = models.includes(picked) ? picked : (model ?? models[0]);
  return kept === undefined || kept === model ? {} : { picked: kept };
}

/** The config's price is that of the agent's own model, so a turn on another has none. */
export function priceOf(state: RoomState, { call, dispatched, model }: Turn): Price | undefined {
  const seat = seatOf(state, call.seat);
  return (dispatched ? model : seat?.picked) === undefined ? seat?.price : undefined;
}

function matching(choices: ModelChoice[], typed: string): ModelChoice[] {
  const wanted = typed.trim().replace(/^[`"“]|[`"”]$/g, '');
  return choices.filter(({ model }) => model.toLowerCase() === wanted.toLowerCase());
}

function pick(draft: Draft, { seat, model }: ModelChoice, by: Person, place: Place): void {
  const { settings, seats, turns } = draft.state;
  if (model === currentOf(seat)) return draft.replyPrivately(`${seat.name} uses \`${model}\` already.`);
  const { picked: _, ...plain } = seat;
  const changed = { ...plain, ...keptPick(model, seat) };
  draft.emit({ type: 'configured', settings, seats: seats.map((each) => (each === seat ? changed : each)) });
  const isSpeaking = turns.some(({ call, dispatched }) => dispatched && call.seat === seat.name);
  const when = isSpeaking ? ', from its next turn' : '';
  draft.postNotice(place, `${by.name} switched ${seat.name} to \`${model}\` in this room${when}.`);
}

function offer(draft: Draft, choices: ModelChoice[], problem?: string): void {
  const seats = [...new Set(choices.map(({ seat }) => seat))];
  const lines = seats.map((seat) => {
    const current = currentOf(seat);
    const others = (seat.models ?? []).filter((model) => model !== current).map((model) => `\`${model}\``);
    const uses = `${seat.name} uses ${current === undefined ? 'its default model' : `\`${current}\``}.`;
    return others.length > 0 ? `${uses} It can switch to ${others.join(', ')}.` : uses;
  });
  const open = choices.filter(({ seat, model }) => model !== currentOf(seat));
  const hasButtons = open.length <= MOST_BUTTONS;
  draft.replyPrivately(
    [problem, ...lines, !hasButtons && 'Pick one with `/room model AGENT MODEL`.'].filter(Boolean).join('\n'),
    hasButtons ? open.map((each) => draft.button(`${each.seat.name}: ${each.model}`, 'model', refOf(each))) : [],
  );
}

function currentOf({ picked, model }: Seat): string | undefined {
  return picked ?? model;
}

/** By name and not by position, since the list can change before the click. */
function refOf({ seat, model }: ModelChoice): number {
  return Number.parseInt(fingerprint([seat.name, model]), 36);
}
