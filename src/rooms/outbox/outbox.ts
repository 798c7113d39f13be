import { messageOf } from '../../base/errors.ts';
import { renderTranscript } from '../../export/render.ts';
import { readTranscript } from '../../export/transcript.ts';
import { placeKey } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { FileRef, OutboxItem, RoomState, ShownPost } from '../../router/state.ts';
import { cardOf, fingerprint } from '../../router/text/card.ts';
import { messageCause } from '../../store/store.ts';
import { hostOf } from '../host-lookup.ts';
import type { DecisionLoop } from '../loop/decision-loop.ts';
import type { Services } from '../services.ts';
import type { PostOptions, SendResult } from './post-once.ts';
import type { Sender } from './sender.ts';

type Post = OutboxItem & { op: 'post' };
type Lane = 'posts' | 'touches';

/** How long a place may stay closed to the bot before what is owed to it is given up. */
const PATIENCE_MS = 7 * 24 * 3_600_000;
/** Tries come a minute apart at most, and after this many, ten minutes: Discord bans an address for many refusals. */
const QUICK_TRIES = 60;

/** Delivers what a room's state says is owed. Posts have a lane of their own, so edits never hold up a reply. */
export class Outbox {
  readonly #journal: DecisionLoop;
  readonly #outlet: Sender;
  readonly #services: Services;
  readonly #running = new Set<Lane>();
  /** The lanes whose place is closed to the bot, and how often each has been refused in a row. */
  readonly #closed = new Map<Lane, { tries: number; since: number; cancel?: () => void }>();
  /** The post that may have landed in part: it was on its way when the bot last stopped, or when its place closed. */
  #unsure: number | undefined;
  #halted = false;
  #progressEdit: Promise<unknown> = Promise.resolve();

  constructor(journal: DecisionLoop, outlet: Sender, services: Services, recovered: boolean) {
    this.#journal = journal;
    this.#outlet = outlet;
    this.#services = services;
    this.#unsure = recovered ? journal.state.outbox.find(({ op }) => op === 'post')?.id : undefined;
  }

  sync(): void {
    const { state } = this.#journal;
    if (nextPost(state))
      this.#run('posts', () => this.#outlet.placeLanes.run(placeKey(state.place), () => this.#sendPosts()));
    if (nextTouch(state) || staleCard(state)) this.#run('touches', () => this.#touchUp());
  }

  /** Tries a closed place again at once. Call it on any sign that it may have opened. */
  retryClosed(only?: Lane): void {
    for (const [lane, closed] of this.#closed) {
      if (this.#halted || lane !== (only ?? lane)) continue;
      closed.cancel?.();
      closed.cancel = undefined;
    }
    this.sync();
  }

  /** What a closed place is owed waits for the next start. */
  halt(): void {
    this.#halted = true;
    for (const { cancel } of this.#closed.values()) cancel?.();
  }

  /** Resolves to false if the edit was dropped. */
  async showProgress(post: number, panel: BotMessage): Promise<boolean> {
    const { state } = this.#journal;
    const shown = shownAs(state, post);
    if (!shown || nextPost(state)) return false;
    const edit = this.#outlet.editIfSpare(shown.place, shown.message, panel);
    this.#progressEdit = edit;
    return edit;
  }

  #run(lane: Lane, work: () => Promise<void>): void {
    if (this.#running.has(lane) || this.#closed.get(lane)?.cancel || this.#outlet.closing.aborted) return;
    this.#running.add(lane);
    const done = async (): Promise<void> => {
      await work().finally(() => this.#running.delete(lane));
      this.sync();
    };
    this.#outlet.later(done());
  }

  /** Whether the lane now waits to try the same again. */
  #putOff(lane: Lane, { placeClosed, refusal }: SendResult): boolean {
    const { clock, log } = this.#services;
    const { tries = 0, since = clock.monotonic() } = this.#closed.get(lane) ?? {};
    if (!placeClosed) this.#closed.delete(lane);
    if (!placeClosed) return false;
    if (clock.monotonic() - since > PATIENCE_MS) {
      log.warn(
        { room: this.#journal.state.id },
        `A post is given up, as its place has been closed for a week: ${refusal}`,
      );
      return false;
    }
    const ms = tries < QUICK_TRIES ? Math.min(1000 * 2 ** tries, 60_000) : 600_000;
    const cancel = this.#halted ? () => {} : clock.after(ms, () => this.retryClosed(lane));
    this.#closed.set(lane, { tries: tries + 1, since, cancel });
    return true;
  }

  async #sendPosts(): Promise<void> {
    for (let post = nextPost(this.#journal.state); post; post = nextPost(this.#journal.state)) {
      const { place } = this.#journal.state;
      let delivery = await this.#send(post);
      // A thread under one of the room's messages may be locked or gone, while the room goes on.
      const moved = delivery.placeClosed === true && placeKey(post.place) !== placeKey(place);
      if (moved) delivery = await this.#send({ ...post, place });
      if (this.#putOff('posts', delivery)) {
        this.#unsure = post.id;
        return;
      }
      const { message, refusal } = delivery;
      await this.#journal.submitUntilStored({ type: 'delivered', item: post.id, message, refusal, moved });
      if (message !== undefined) this.retryClosed('touches');
    }
  }

  async #send({ id, place, view, at, seat, repeats }: Post): Promise<SendResult> {
    const { id: room } = this.#journal.state;
    const unsure = id === this.#unsure;
    const ending = (): OutboxItem | undefined =>
      this.#journal.state.outbox.find((errand) => 'post' in errand && errand.post === id);
    // A thread under this post, or a reply to it, has to find its way back to the room.
    const landed = (message: string): Promise<void> =>
      this.#journal.retryUntilStored(() => this.#services.store.setTrace(messageCause(place, message), { room, seat }));
    const posting: PostOptions = { place, id: `${room}-${id}`, since: at, maybePosted: unsure, onPosted: landed };
    if (view.kind === 'file') {
      const { kind: _, source, ...file } = view;
      const content = await this.#contentOf(source).catch((error: unknown) => messageOf(error));
      return typeof content === 'string' ? { refusal: content } : this.#outlet.upload(posting, { ...file, content });
    }
    if (repeats !== undefined && view.kind === 'notice') {
      // Drawn as a question, so that it too says where a part is masked or a line goes on.
      const wanted = (): boolean => this.#journal.state.questions.some(({ post }) => post === repeats);
      return this.#outlet.post({ ...posting, view: { ...view, kind: 'question' }, isWanted: wanted });
    }
    const delivery =
      ending() && !unsure ? {} : await this.#outlet.post({ ...posting, view, isWanted: () => !ending() });
    const end = ending();
    if (end?.op !== 'settle' || delivery.message !== undefined || delivery.placeClosed) return delivery;
    // A question that was settled before any of it went out is told by its outcome alone.
    const outcome = await this.#outlet.post({ ...posting, id: `${posting.id}-settled`, view: end.panel });
    return { ...outcome, message: undefined };
  }

  async #contentOf(source: FileRef['source']): Promise<Uint8Array> {
    const { store, mask } = this.#services;
    const host = hostOf(this.#services, this.#journal.state);
    const { id } = this.#journal.state;
    if ('copy' in source) {
      if (!host.files) throw new Error('this host keeps no files');
      return host.files.read(id, source.copy);
    }
    const transcript = await readTranscript(store.log(id).batches(), mask);
    if (!transcript) throw new Error('the room has no log');
    return Buffer.from(await renderTranscript(transcript, source.transcript));
  }

  async #touchUp(): Promise<void> {
    const errand = nextTouch(this.#journal.state);
    if (!errand) return this.#redrawCard();
    const { state } = this.#journal;
    const { refusal, placeClosed } = await this.#touch(errand);
    const place = errand.op === 'react' ? undefined : shownAs(state, errand.post)?.place;
    // Nothing waits for a reaction, or for a thread that is not the room's own.
    if (
      this.#putOff('touches', {
        refusal,
        placeClosed: placeClosed && place && placeKey(place) === placeKey(state.place),
      })
    )
      return;
    await this.#journal.submitUntilStored({ type: 'delivered', item: errand.id, refusal });
  }

  async #touch(errand: Exclude<OutboxItem, Post>): Promise<SendResult> {
    if (errand.op === 'react') return this.#outlet.react(errand.place, errand.message);
    const shown = shownAs(this.#journal.state, errand.post);
    if (!shown) return {};
    if (errand.op === 'settle') return this.#outlet.edit(shown.place, shown.message, () => errand.panel);
    await this.#progressEdit;
    return this.#outlet.remove(shown.place, shown.message);
  }

  async #redrawCard(): Promise<void> {
    const shown = staleCard(this.#journal.state);
    if (!shown) return;
    let panel = cardOf(this.#journal.state);
    const delivery = await this.#outlet.edit(shown.place, shown.message, () => {
      if (!replyIsDue(this.#journal.state)) panel = cardOf(this.#journal.state);
      return panel;
    });
    if (this.#putOff('touches', delivery)) return;
    await this.#journal.submitUntilStored({ type: 'card-drawn', post: shown.post, drawn: fingerprint(panel) });
  }
}

export function hasNothingPending(state: RoomState): boolean {
  return state.outbox.length + state.tasks.length === 0 && !staleCard(state);
}

/** A reply waits for its turn's checkpoint, which completes its footer. */
function nextPost({ outbox, tasks, work }: RoomState): Post | undefined {
  const post = outbox.find((errand) => errand.op === 'post');
  return post && !work.away && tasks.some((task) => task.op === 'checkpoint' && task.turn === post.turn)
    ? undefined
    : post;
}

/** It waits for the posts before it, so that a progress message goes only once the reply is there. */
function nextTouch({ outbox: [first] }: RoomState): Exclude<OutboxItem, Post> | undefined {
  return first?.op === 'post' ? undefined : first;
}

function staleCard(state: RoomState): ShownPost | undefined {
  const shown = state.card && shownAs(state, state.card.post);
  return shown && !replyIsDue(state) && state.card?.drawn !== fingerprint(cardOf(state)) ? shown : undefined;
}

/** The card gives the floor back to people only once they can read what was said. */
function replyIsDue({ turns, outbox }: RoomState): boolean {
  return turns.length === 0 && outbox.some((errand) => errand.op === 'post' && errand.view.kind === 'reply');
}

function shownAs({ shown }: RoomState, post: number): ShownPost | undefined {
  return shown.find((each) => each.post === post);
}
