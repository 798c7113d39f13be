import { within } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { LOCAL, type Place, placeKey } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import type { Actor } from '../inbound/access.ts';
import { Refusal } from '../refusal.ts';
import type { InboundDeps } from '../registry.ts';
import type { Reply } from '../reply.ts';
import { listMessage } from './list-message.ts';
import { isSameChannel, VisibleRooms } from './visible-rooms.ts';
import { searchWords } from './words.ts';

/** Their buttons fit in one message, and their text in the five replies that Slack takes to one command. */
const SHOWN = 10;
const LINK_WAIT_MS = 2000;

/** Answers `/room list`, with a private reply. */
export class ListCommand {
  readonly #deps: InboundDeps;
  readonly #visibleRooms: VisibleRooms;

  constructor(deps: InboundDeps) {
    this.#deps = deps;
    this.#visibleRooms = new VisibleRooms(deps);
  }

  /** The search begins once the reply is asked for, so nothing in the channel waits for it. */
  run(typed: string, actor: Actor): Reply {
    const words = searchWords(typed);
    if ('error' in words) return notice(words.error);
    return () =>
      this.#list(words, actor).catch((err: unknown) => {
        if (err instanceof Refusal) return notice(err.message);
        this.#deps.services.log.warn({ err }, 'A search failed');
        return notice(`The search failed (${messageOf(err)}). Try it again.`);
      });
  }

  async #list(words: string[], actor: Actor): Promise<BotMessage> {
    const { searcher, clock, mask } = this.#deps.services;
    const search = { words, where: (place: Place) => isSameChannel(place, actor.place) };
    const { visible, cut } = await this.#visibleRooms.of(actor, await searcher.matches(search));
    const { rooms, more } = await searcher.read(visible, search, SHOWN);
    const listed = await Promise.all(
      rooms.map(async (room) => ({ ...room, where: room.state.open && (await this.#whereIs(room.state, actor)) })),
    );
    const inChat = actor.place.platform !== LOCAL;
    return listMessage({ rooms: listed, more, cut, searched: words.length > 0, inChat, now: clock.now(), mask });
  }

  async #whereIs({ id, place }: RoomState, actor: Actor): Promise<string> {
    const { sender, services } = this.#deps;
    if (placeKey(place) === placeKey(actor.place)) return 'here';
    if (place.platform === LOCAL) return `on the page, or with \`roomful chat --room ${id}\``;
    if (place.thread === undefined) return 'in the channel';
    // The list is worth having without a link.
    const asked = sender.platform.permalink?.(place, undefined).catch(() => undefined);
    const link = asked && (await within(services.clock, LINK_WAIT_MS, asked));
    return link ? `in ${link}` : 'in a thread';
  }
}
