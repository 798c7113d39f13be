import { createHash } from 'node:crypto';
import { Lanes } from '../../base/lanes.ts';
import type { Input } from '../../router/inputs.ts';
import { LOCAL, type Message, OUTSIDER, type Person, type Place } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomChoices, RoomState } from '../../router/state.ts';
import { names } from '../../router/text/format.ts';
import { findSeat, fold } from '../../router/text/names.ts';
import { messageCause } from '../../store/store.ts';
import { onlyRepeats } from '../opening/message-keys.ts';
import type { PlatformRooms } from '../platform-rooms.ts';
import { Refusal } from '../refusal.ts';
import { unreadableWords } from '../registry.ts';
import type { Reply } from '../reply.ts';
import { parseRoomId } from '../resuming/resume.ts';
import { keyPlace, type RoomAtBatch, type RoomReader } from '../room-reader.ts';
import type { Services } from '../services.ts';
import { type ParsedInput, parseInput, parseText } from './parse-input.ts';
import { findStoredMessage } from './stored-messages.ts';

/** A message, a command or a click, as the control API receives it. */
export interface ApiRequest {
  /** The request's id, which is the same on every try. */
  id: string;
  kind: ParsedInput['kind'];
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
  /** The room's private reply to the caller. */
  answer?: BotMessage;
}

type InLane = Omit<ApiResult, 'answer'> & { answer?: Reply };

/** Passes requests of the control API to any room. Throws a `Refusal` for what the room cannot take in its present state. */
export class ApiHandler {
  readonly #platformRooms: Map<string, PlatformRooms>;
  readonly #roomReader: RoomReader;
  readonly #services: Services;
  readonly #keyLanes = new Lanes();

  constructor(platformRooms: Map<string, PlatformRooms>, roomReader: RoomReader, services: Services) {
    this.#platformRooms = platformRooms;
    this.#roomReader = roomReader;
    this.#services = services;
  }

  /** Opens a local room. With `reuse`, the key's last room is taken instead, unless a person has ended it. */
  async open(
    request: ApiRequest,
    choices: RoomChoices,
    { key, reuse, run }: { key?: string; reuse?: boolean } & Pick<ParsedInput['message'], 'run'>,
  ): Promise<ApiResult> {
    const { store } = this.#services;
    const typedId = idToResume(request);
    if (typedId) return this.#resumeById(typedId, request);
    // The place comes from the id, so that a second try finds the room that the first one opened.
    const place = { platform: LOCAL, channel: createHash('sha256').update(request.id).digest('hex').slice(0, 16) };
    return this.#keyLanes.run(key ?? place.channel, async () => {
      const last = key !== undefined && reuse ? await this.#reusableRoom(key, request) : undefined;
      if (last) return { room: last };
      const result = await this.#roomsOn(place).withApiInput(place, async (dispatch) => {
        const message = { ...this.#message(request, place), choices, run };
        const answer = await dispatch(parseInput(request.kind, message));
        return this.#result((await store.roomsAt(place))[0], message, answer);
      });
      if (key !== undefined && result.room) await store.setRoomAt(keyPlace(key), result.room.state.id);
      return withAnswer(result);
    });
  }

  send({ id, place }: RoomState, request: ApiRequest): Promise<ApiResult> {
    const typedId = idToResume(request);
    if (typedId) return this.#resumeById(typedId, request, id);
    const sent = this.#roomsOn(place).withApiInput(place, async (dispatch) => {
      const state = (await this.#roomReader.read(id))?.state;
      // The room may have moved to a thread while this waited.
      const message = this.#message(request, state?.place ?? place, state);
      if (!state || (await this.#services.store.handled(messageCause(place, message.id))))
        return this.#result(id, message);
      const input = limitToRoom(parseInput(request.kind, { ...message, to: request.to }), state);
      const to = request.to && resolveSeats(state, request.to);
      return this.#result(id, message, await dispatch({ ...input, message: { ...message, to } }));
    });
    return sent.then(withAnswer);
  }

  /** Resumes any room. The caller stays in room `from`, unless that has ended and the resumed room is a local one. */
  async #resumeById(typed: string, request: ApiRequest, from?: string): Promise<ApiResult> {
    const id = parseRoomId(typed);
    const found = id === undefined ? undefined : await this.#services.store.room(id);
    if (!found) throw new Refusal('No room has that id. `roomful rooms` lists them.');
    if ('damage' in found) throw new Refusal(unreadableWords(found.damage));
    const { open, place } = found.state;
    const result: ApiResult =
      open && id !== from ? {} : await this.send(found.state, { ...request, kind: 'command', text: 'resume' });
    const own = from === undefined ? undefined : await this.#roomReader.read(from);
    const isOpen = open || result.room?.state.open;
    if (id === from || (!open && isOpen && place.platform === LOCAL && !own?.state.open)) return result;
    const join = `Room ${id} is open ${open ? 'already' : 'again'}. Join it on the page, or with \`roomful chat --room ${id}\`.`;
    return { room: own, answer: isOpen ? notice(join) : result.answer };
  }

  /** Gives an open room an input that is no message, command or click. Resolves to its private reply. */
  submit({ id, place }: RoomState, input: Input): Promise<BotMessage | undefined> {
    const rooms = this.#roomsOn(place);
    return rooms.withApiInput(place, async () => rooms.openById(id)?.submit(input));
  }

  async #reusableRoom(key: string, request: ApiRequest): Promise<RoomAtBatch | undefined> {
    for await (const room of this.#roomReader.roomsWithKey(key)) {
      if (room.state.open) return room;
      for (let n = room.n; n > 0; n--) {
        const batch = await this.#roomReader.log(room.state.id).batch(n);
        const ended = batch?.events.find((event) => event.type === 'ended');
        if (ended?.by !== undefined) return undefined;
        if (ended) break;
      }
      return (await this.send(room.state, { ...request, kind: 'command', text: 'resume' })).room;
    }
    return undefined;
  }

  #roomsOn({ platform }: Place): PlatformRooms {
    const rooms = this.#platformRooms.get(platform);
    if (rooms) return rooms;
    throw new Refusal(`That room is on ${platform}, which the running bot is not connected to. Run \`roomful start\`.`);
  }

  #message(request: ApiRequest, place: Place, state?: RoomState): Message {
    const flags = { direct: true, fromBot: false, mentionsBot: false, opensWithMention: false };
    const author = authorOf(request, place, state);
    return { id: OUTSIDER + request.id, place, author, at: this.#services.clock.now(), text: request.text, ...flags };
  }

  async #result(room: string | undefined, { place, id }: Message, answer?: Reply): Promise<InLane> {
    if (room === undefined) return { answer };
    const stored = await findStoredMessage(this.#services.store, place, id);
    return { room: await this.#roomReader.read(room), entry: stored?.room === room ? stored.entry : undefined, answer };
  }
}

async function withAnswer({ answer, ...result }: InLane): Promise<ApiResult> {
  return { ...result, answer: typeof answer === 'function' ? await answer() : answer };
}

/** What follows `resume`, if the request is that command. */
function idToResume(request: ApiRequest): string | undefined {
  const input = parseText(request.kind, request);
  const command =
    input.kind !== 'click' && input.parsed && 'command' in input.parsed ? input.parsed.command : undefined;
  return command?.name === 'resume' ? command.argument : undefined;
}

/** The caller as a person. A name that could be taken for someone else's gets `@terminal` or `@web`. */
export function authorOf({ from, via }: Pick<ApiRequest, 'from' | 'via'>, place: Place, state?: RoomState): Person {
  const plain = place.platform === LOCAL && fold(from) !== 'roomful' && !findSeat(state?.seats ?? [], from);
  return { id: OUTSIDER + fold(from), name: plain ? from : `${from}@${via}` };
}

/** Makes sure that an input reaches only this room: commands go to a place, which may hold another room by now. */
function limitToRoom(input: ParsedInput, state: RoomState): ParsedInput {
  const { id, open, place } = state;
  if (input.kind === 'click') {
    if (input.action?.room !== id) throw new Refusal('That is not a button of this room.');
    return input;
  }
  const { parsed } = input;
  const name = parsed && 'command' in parsed ? parsed.command.name : undefined;
  if (open && (name === 'start' || name === 'run') && !onlyRepeats(input, state))
    throw new Refusal('A room is already open here. End it first, with `/end`.');
  // A local room has its place to itself.
  if (
    open ||
    name === 'help' ||
    name === 'usage' ||
    name === 'memory' ||
    name === 'list' ||
    (place.platform === LOCAL && (name === 'export' || name === 'agents'))
  )
    return input;
  if (name === 'resume') return { kind: 'click', message: input.message, action: { verb: 'resume', room: id } };
  throw new Refusal('That room has ended. Its `resume` command reopens it.');
}

function resolveSeats({ seats }: RoomState, wanted: string[]): string[] {
  return wanted.flatMap((name) => {
    if (fold(name) === 'all') return seats.map((seat) => seat.name);
    const seat = findSeat(seats, name.replace(/^@/, ''));
    if (!seat) throw new Refusal(`No agent in that room is called "${name}". It has ${names(seats)}.`);
    return [seat.name];
  });
}
