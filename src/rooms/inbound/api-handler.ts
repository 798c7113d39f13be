import { createHash } from 'node:crypto';
import { Lanes } from '../../base/lanes.ts';
import { findCommand, parseCommand } from '../../router/commands/parser.ts';
import { LOCAL, OUTSIDER, type Person, type Place } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { parseAction } from '../../router/questions/button-handlers.ts';
import type { RoomChoices, RoomState } from '../../router/state.ts';
import { names } from '../../router/text/format.ts';
import { findSeat, fold } from '../../router/text/names.ts';
import { messageCause } from '../../store/store.ts';
import { Refusal } from '../opening/room-setup.ts';
import type { PlatformRooms } from '../platform-rooms.ts';
import { keyPlace, type RoomAtBatch, type RoomReader } from '../room-reader.ts';
import type { Services } from '../services.ts';
import type { ApiInput, ParsedInput } from './dispatcher.ts';

/** A message, a command or a click from outside chat. */
export interface ApiRequest {
  /** The same on every try. */
  id: string;
  kind: ApiInput['kind'];
  text: string;
  from: string;
  via: 'terminal' | 'web';
  /** Names of seats, or `all`. */
  to?: string[];
}

export interface ApiResult {
  /** The room afterwards. Absent if none was opened. */
  room?: RoomAtBatch;
  /** The number that the message got in the transcript. */
  entry?: number;
  /** What the room says to the caller alone. */
  answer?: BotMessage;
}

/** The way into any room for the control API. Throws a `Refusal` for what the room cannot take as it stands. */
export class ApiHandler {
  readonly #stations: Map<string, PlatformRooms>;
  readonly #lookout: RoomReader;
  readonly #services: Services;
  readonly #keys = new Lanes();

  constructor(stations: Map<string, PlatformRooms>, lookout: RoomReader, services: Services) {
    this.#stations = stations;
    this.#lookout = lookout;
    this.#services = services;
  }

  /** Opens a local room. With `reuse`, the key's last room is taken instead, unless a person has ended it. */
  open(
    knock: ApiRequest,
    choices: RoomChoices,
    { key, reuse, run }: { key?: string; reuse?: boolean } & Pick<ApiInput['message'], 'run'>,
  ): Promise<ApiResult> {
    const { store } = this.#services;
    // From the id, so that a second try finds what the first one did.
    const place = { platform: LOCAL, channel: createHash('sha256').update(knock.id).digest('hex').slice(0, 16) };
    return this.#keys.run(key ?? '', async () => {
      const last = key !== undefined && reuse ? await this.#reusable(key, knock) : undefined;
      if (last) return { room: last };
      const outcome = await this.#station(place).withApiInput(place, async (visit) => {
        const message = { ...this.#message(knock, place), choices, run };
        const answer = await visit({ ...parse({ kind: knock.kind, text: knock.text }), message });
        return this.#outcome((await store.roomsAt(place))[0], message, answer);
      });
      if (key !== undefined && outcome.room) await store.setRoomAt(keyPlace(key), outcome.room.state.id);
      return outcome;
    });
  }

  send({ id, place }: RoomState, knock: ApiRequest): Promise<ApiResult> {
    return this.#station(place).withApiInput(place, async (visit) => {
      const state = (await this.#lookout.read(id))?.state;
      const message = this.#message(knock, place, state);
      if (!state || (await this.#services.store.handled(messageCause(place, message.id))))
        return this.#outcome(id, message);
      const input = aimed(parse(knock), state);
      const to = knock.to && seatsOf(state, knock.to);
      return this.#outcome(id, message, await visit({ ...input, message: { ...message, to } }));
    });
  }

  async #reusable(key: string, knock: ApiRequest): Promise<RoomAtBatch | undefined> {
    for await (const sight of this.#lookout.roomsWithKey(key)) {
      if (sight.state.open) return sight;
      for (let n = sight.n; n > 0; n--) {
        const batch = await this.#lookout.log(sight.state.id).batch(n);
        const ended = batch?.events.find((event) => event.type === 'ended');
        if (ended?.by !== undefined) return undefined;
        if (ended) break;
      }
      return (await this.send(sight.state, { ...knock, kind: 'command', text: 'resume' })).room;
    }
    return undefined;
  }

  #station({ platform }: Place): PlatformRooms {
    const station = this.#stations.get(platform);
    if (station) return station;
    throw new Refusal(`That room is on ${platform}, which the running bot is not connected to. Run \`roomful start\`.`);
  }

  #message(knock: ApiRequest, place: Place, state?: RoomState): ApiInput['message'] {
    const flags = { direct: true, fromBot: false, mentionsBot: false, opensWithMention: false };
    const author = authorOf(knock, place, state);
    return { id: OUTSIDER + knock.id, place, author, at: this.#services.clock.now(), text: knock.text, ...flags };
  }

  async #outcome(
    room: string | undefined,
    { place, id }: ApiInput['message'],
    answer?: BotMessage,
  ): Promise<ApiResult> {
    if (room === undefined) return { answer };
    const trace = await this.#services.store.trace(messageCause(place, id));
    const batch = trace?.batch === undefined ? undefined : await this.#lookout.log(room).batch(trace.batch);
    const said = batch?.events.find((event) => event.type === 'said' && event.entry.message === id);
    return { room: await this.#lookout.read(room), entry: said?.type === 'said' ? said.entry.n : undefined, answer };
  }
}

/** The name says where it came from, wherever it could be taken for someone else's. */
function authorOf({ from, via }: ApiRequest, place: Place, state?: RoomState): Person {
  const plain = place.platform === LOCAL && fold(from) !== 'roomful' && !findSeat(state?.seats ?? [], from);
  return { id: OUTSIDER + fold(from), name: plain ? from : `${from}@${via}` };
}

/** A message with `to` is never a command. */
function parse({ kind, text, to }: Pick<ApiRequest, 'kind' | 'text' | 'to'>): ParsedInput {
  if (kind === 'click') return { kind, action: parseAction(text) };
  if (kind === 'command') return { kind, parsed: parseCommand(text) };
  return { kind, parsed: to ? undefined : findCommand(text, false) };
}

/** Commands go to a place, which may hold another room by now. This makes sure that they reach only this one. */
function aimed(input: ParsedInput, { id, open, place }: RoomState): ParsedInput {
  if (input.kind === 'click') {
    if (input.action?.room !== id) throw new Refusal('That is not a button of this room.');
    return input;
  }
  const { parsed } = input;
  const name = parsed && 'command' in parsed ? parsed.command.name : undefined;
  if (open && (name === 'start' || name === 'run'))
    throw new Refusal('A room is already open here. End it first, with `/end`.');
  // A local room has its place to itself.
  if (open || name === 'help' || (place.platform === LOCAL && (name === 'export' || name === 'agents'))) return input;
  if (name === 'resume') return { kind: 'click', action: { verb: 'resume', room: id } };
  throw new Refusal('That room has ended. Its `resume` command reopens it.');
}

function seatsOf({ seats }: RoomState, wanted: string[]): string[] {
  return wanted.flatMap((name) => {
    if (fold(name) === 'all') return seats.map((seat) => seat.name);
    const seat = findSeat(seats, name.replace(/^@/, ''));
    if (!seat) throw new Refusal(`No agent in that room is called "${name}". It has ${names(seats)}.`);
    return [seat.name];
  });
}
