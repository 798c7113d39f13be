import { CLI_TYPES, catalogRow } from '../../agents/catalog/catalog.ts';
import { speakingTurns } from '../../router/activity.ts';
import { memoryOf, type RoomState, type Seat } from '../../router/state.ts';
import { names, quoted } from '../../router/text/format.ts';
import { findSeat } from '../../router/text/names.ts';
import { Refusal } from '../refusal.ts';

/** The seat to take over: the one named, or else the last speaker or the only one. Throws if it cannot be taken over. */
export function chooseSeat(state: RoomState, name: string | undefined): Seat {
  const { id, seats, floor, work, settings } = state;
  const last = speakingTurns(state)[0]?.call.seat ?? floor.lastSpeaker;
  const wanted = name?.replace(/^@/, '') ?? (seats.length === 1 ? seats[0]?.name : last);
  if (wanted === undefined)
    throw new Refusal(`No agent has spoken in that room yet, so name one after the room. It has ${names(seats)}.`);
  const seat = findSeat(seats, wanted);
  if (!seat) throw new Refusal(`No agent in that room is called ${quoted(wanted)}. It has ${names(seats)}.`);
  if (work.worker !== undefined || settings.clustered) {
    const where = work.worker === undefined ? 'a worker' : `worker ${work.worker}`;
    throw new Refusal(
      `Room ${id} runs on ${where}, and a takeover works only on the bot's own host. ${instead(state, seat)}`,
    );
  }
  if (!seat.sessions)
    throw new Refusal(`${seat.name} keeps no session, so there is none to open. ${instead(state, seat)}`);
  if (!catalogRow(seat.type).terminal) {
    const able = CLI_TYPES.filter((type) => catalogRow(type).terminal).join(', ');
    throw new Refusal(
      `Roomful cannot open ${seat.name}, of type ${seat.type}, in a terminal. It can with these types: ${able}. ${instead(state, seat)}`,
    );
  }
  return seat;
}

function instead(state: RoomState, { name }: Seat): string {
  const { checkout, worker } = state.work;
  const { session } = memoryOf(state, name);
  const where = `${checkout?.folder}${worker === undefined ? '' : ` on ${worker}`}`;
  return [
    'The room has not been paused.',
    `To talk to ${name} from this terminal, run \`roomful chat --room ${state.id}\`.`,
    checkout &&
      `To edit by hand, type \`/room pause\`, work in ${where}, then type \`/room resume\` and \`/room diff\`.`,
    session !== undefined && `Its session is ${session}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
