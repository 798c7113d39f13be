import { backoff } from '../../base/async.ts';
import { messageOf } from '../../base/errors.ts';
import { routeOf } from '../../router/approvers/routing.ts';
import { isOutsider, placeKey } from '../../router/model/chat.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { OutboxItem, RoomState, ShownPost } from '../../router/state.ts';
import { cardOf, fingerprint } from '../../router/text/card.ts';
import { messageCause } from '../../store/store.ts';
import { isBarred } from '../inbound/access.ts';
import type { DecisionLoop } from '../loop/decision-loop.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { DirectCopies, type DirectItem, isDirectItem, nextDirect } from './direct-copies.ts';
import { readFileContent } from './file-content.ts';
import { findApprovers, rerouteQuestions } from './find-approvers.ts';
import type { PostOptions, SendResult } from './post-once.ts';

type Post = OutboxItem & { op: 'post' };
type Update = Exclude<OutboxItem, Post | DirectItem>;
type Lane = 'posts' | 'updates' | 'direct' | 'reroute';

/** How long a place may stay closed to the bot before its posts are given up. */
const GIVE_UP_MS = 7 * 24 * 3_600_000;
/** Tries come a minute apart at most, and after this many, ten minutes: Discord bans an address for many refusals. */
const QUICK_TRIES = 60;
/** How often a silenced room looks whether the config has been mended. */
const SILENCED_POLL_MS = 1000;

/** Sends the items of a room's outbox. Posts have a lane of their own, so that edits, reactions and direct messages never hold up a reply. */
export class Outbox {
  readonly #loop: DecisionLoop;
  readonly #deps: PlatformDeps;
  readonly #copies: DirectCopies;
  readonly #running = new Set<Lane>();
  /** The lanes whose place is closed to the bot, and how often each has been refused in a row. */
  readonly #closed = new Map<Lane, { tries: number; since: number; cancel?: () => void }>();
  /** Who has been told that the place is closed, since it last took a post. */
  readonly #toldOfClosure = new Set<string>();
  /** The post that may be out in part: it was being sent when the bot last stopped, or when its place closed. */
  #maybePosted: number | undefined;
  #halted = false;
  #cancelPoll: (() => void) | undefined;
  #progressEdit: Promise<unknown> = Promise.resolve();

  constructor(loop: DecisionLoop, deps: PlatformDeps, recovered: boolean) {
    this.#loop = loop;
    this.#deps = deps;
    this.#copies = new DirectCopies(loop, deps, recovered);
    this.#maybePosted = recovered ? loop.state.outbox.find(({ op }) => op === 'post')?.id : undefined;
  }

  sync(): void {
    const { state } = this.#loop;
    this.#cancelPoll?.();
    if (this.#isSilenced()) {
      if (!this.#halted && !hasNothingPending(state))
        this.#cancelPoll = this.#deps.services.clock.after(SILENCED_POLL_MS, () => this.sync());
      return;
    }
    if (nextPost(state))
      this.#run('posts', () => this.#deps.sender.placeLanes.run(placeKey(state.place), () => this.#sendPosts()));
    if (nextUpdate(state) || staleCard(state, this.#draining)) this.#run('updates', () => this.#sendNextUpdate());
    if (nextDirect(state)) this.#run('direct', () => this.#copies.sendNext());
  }

  /** Tries a closed place again at once, and approvers who could not be reached. Call it on any sign that either may work. */
  retryClosed(only?: Lane): void {
    for (const [lane, closed] of this.#closed) {
      if (this.#halted || lane !== (only ?? lane)) continue;
      closed.cancel?.();
      closed.cancel = undefined;
    }
    if (!only && !this.#halted && this.#loop.state.routes?.length)
      this.#run('reroute', () => rerouteQuestions(this.#deps, this.#loop, { unreached: true }));
    this.sync();
  }

  /** Stops retrying closed places. Their items wait for the next start. */
  halt(): void {
    this.#halted = true;
    this.#cancelPoll?.();
    for (const { cancel } of this.#closed.values()) cancel?.();
  }

  /** Edits a progress message. Resolves to false if the edit was dropped. */
  async showProgress(post: number, view: BotMessage): Promise<boolean> {
    const { state } = this.#loop;
    const shown = findShown(state, post);
    const isOwed = state.outbox.some((item) => 'post' in item && item.post === post);
    if (!shown || isOwed || nextPost(state) || this.#isSilenced()) return false;
    const edit = this.#deps.sender.editIfSpare(shown.place, shown.message, view);
    this.#progressEdit = edit;
    return edit;
  }

  /** Edits a progress message for the last time before the bot stops, so the edit is not dropped. */
  async leaveProgress(post: number, view: BotMessage): Promise<void> {
    await this.#progressEdit;
    const shown = findShown(this.#loop.state, post);
    if (shown && !this.#isSilenced()) await this.#deps.sender.edit(shown.place, shown.message, () => view);
  }

  get #draining(): boolean {
    return this.#deps.services.drain.active;
  }

  /** Whether the room is barred from its place by a config that may yet be mended. Its items then wait. */
  #isSilenced(): boolean {
    const { state } = this.#loop;
    return (state.open || this.#deps.services.config.removals !== undefined) && isBarred(this.#deps, state);
  }

  #run(lane: Lane, work: () => Promise<void>): void {
    if (this.#running.has(lane) || this.#closed.get(lane)?.cancel || this.#deps.sender.closing.aborted) return;
    this.#running.add(lane);
    const done = async (): Promise<void> => {
      await work().finally(() => this.#running.delete(lane));
      this.sync();
    };
    this.#deps.background.add(done());
  }

  /** Schedules another try if the place is closed to the bot. Returns whether the lane now waits for that. */
  #retryIfClosed(lane: Lane, { placeClosed, refusal }: SendResult): boolean {
    const { clock, log } = this.#deps.services;
    const { tries = 0, since = clock.monotonic() } = this.#closed.get(lane) ?? {};
    if (!placeClosed) {
      this.#closed.delete(lane);
      return false;
    }
    if (clock.monotonic() - since > GIVE_UP_MS) {
      const { id: room } = this.#loop.state;
      log.warn({ room }, `A post is given up, as its place has been closed for a week: ${refusal}`);
      return false;
    }
    const ms = tries < QUICK_TRIES ? backoff(tries, 1000, 60_000) : 600_000;
    const cancel = this.#halted ? () => {} : clock.after(ms, () => this.retryClosed(lane));
    this.#closed.set(lane, { tries: tries + 1, since, cancel });
    return true;
  }

  async #sendPosts(): Promise<void> {
    for (let next = nextPost(this.#loop.state); next; next = nextPost(this.#loop.state)) {
      const post = await this.#addressed(next);
      if (this.#isSilenced()) return;
      const { place } = this.#loop.state;
      let result = await this.#send(post);
      // A thread under one of the room's messages may be locked or gone, while the room goes on.
      const moved = result.placeClosed === true && placeKey(post.place) !== placeKey(place);
      if (moved) result = await this.#send({ ...post, place });
      if (this.#retryIfClosed('posts', result)) {
        this.#maybePosted = post.id;
        this.#tellOfClosure(result);
        return;
      }
      this.#toldOfClosure.clear();
      const { message, refusal } = result;
      await this.#loop.submitUntilStored({ type: 'delivered', item: post.id, message, refusal, moved });
      if (message !== undefined) this.retryClosed('updates');
    }
  }

  /** Those who have addressed the bot would otherwise see nothing, while their agents work. */
  #tellOfClosure({ refusal }: SendResult): void {
    const { place, members } = this.#loop.state;
    const text = `I cannot post there, so the room's posts are waiting: ${refusal}. Give me access and the right to post, or unlock the thread. They then go out by themselves.`;
    for (const { id, name, participant } of members) {
      if (!participant || isOutsider({ id, name }) || this.#toldOfClosure.has(id)) continue;
      this.#toldOfClosure.add(id);
      this.#deps.sender.postPrivately(place, { id, name }, notice(text));
    }
  }

  /** Has the room decide whom a question pings, if its asker cannot answer it. That is stored before the post goes out. */
  async #addressed(post: Post): Promise<Post> {
    const { state } = this.#loop;
    if (post.view.kind !== 'question' || routeOf(state, post.id)) return post;
    const found = await findApprovers(this.#deps, state, post.id);
    if (found) await this.#loop.submitUntilStored({ ...found, unposted: true });
    return nextPost(this.#loop.state) ?? post;
  }

  async #send({ id, place, view, at, seat, repeats }: Post): Promise<SendResult> {
    // Such a room has ended, and its place is told so. What its agents wrote stays in the transcript.
    if (isBarred(this.#deps, this.#loop.state)) return {};
    const { services } = this.#deps;
    const { poster } = this.#deps.sender;
    const { id: room } = this.#loop.state;
    const maybePosted = id === this.#maybePosted;
    const laterUpdate = (): OutboxItem | undefined =>
      this.#loop.state.outbox.find((item) => (item.op === 'settle' || item.op === 'remove') && item.post === id);
    // A thread under this post, or a reply to it, has to find its way back to the room.
    const onPosted = (message: string): Promise<void> =>
      this.#loop.retryUntilStored(() => services.store.setTrace(messageCause(place, message), { room, seat }));
    const options: PostOptions = { place, id: `${room}-${id}`, since: at, maybePosted, onPosted };
    if (view.kind === 'file') {
      const { kind: _, source, ...file } = view;
      const content = await readFileContent(services, this.#loop.state, source).catch(messageOf);
      if (content === undefined)
        return { refusal: 'copy' in source ? 'this host keeps no files' : 'the room has no log' };
      return typeof content === 'string' ? { refusal: content } : poster.upload(options, { ...file, content });
    }
    if (repeats !== undefined && view.kind === 'notice') {
      // Drawn as a question, so that it too says where a part is masked or a line goes on.
      const isWanted = (): boolean => this.#loop.state.questions.some(({ post }) => post === repeats);
      return poster.post({ ...options, isWanted }, { ...view, kind: 'question' });
    }
    const result =
      laterUpdate() && !maybePosted ? {} : await poster.post({ ...options, isWanted: () => !laterUpdate() }, view);
    const update = laterUpdate();
    if (update?.op !== 'settle' || result.message !== undefined || result.placeClosed) return result;
    // If a question was settled before any of it went out, only its outcome is posted.
    const outcome = await poster.post({ ...options, id: `${options.id}-settled` }, update.panel);
    return { ...outcome, message: undefined };
  }

  async #sendNextUpdate(): Promise<void> {
    const item = nextUpdate(this.#loop.state);
    if (!item) return this.#redrawCard();
    const { state } = this.#loop;
    const { refusal, placeClosed } = await this.#sendUpdate(item);
    const place = item.op === 'react' ? undefined : findShown(state, item.post)?.place;
    // Nothing waits for a reaction, or for a thread that is not the room's own.
    const inOwnPlace = place !== undefined && placeKey(place) === placeKey(state.place);
    if (this.#retryIfClosed('updates', { refusal, placeClosed: placeClosed && inOwnPlace })) return;
    await this.#loop.submitUntilStored({ type: 'delivered', item: item.id, refusal });
  }

  async #sendUpdate(item: Update): Promise<SendResult> {
    if (item.op === 'react') return this.#deps.sender.react(item.place, item.message);
    const shown = findShown(this.#loop.state, item.post);
    if (!shown) return {};
    if (!shown.question) await this.#progressEdit;
    if (item.op === 'remove') return this.#deps.sender.remove(shown.place, shown.message);
    return this.#deps.sender.edit(shown.place, shown.message, () => item.panel);
  }

  async #redrawCard(): Promise<void> {
    const shown = staleCard(this.#loop.state, this.#draining);
    if (!shown) return;
    let view = cardOf(this.#loop.state, undefined, this.#draining);
    const result = await this.#deps.sender.edit(shown.place, shown.message, () => {
      if (!hasUnsentReply(this.#loop.state)) view = cardOf(this.#loop.state, undefined, this.#draining);
      return view;
    });
    if (this.#retryIfClosed('updates', result)) return;
    await this.#loop.submitUntilStored({ type: 'card-drawn', post: shown.post, drawn: fingerprint(view) });
  }
}

export function hasNothingPending(state: RoomState): boolean {
  return state.outbox.length + state.tasks.length === 0 && !staleCard(state);
}

/** The next post to send. A reply waits for its turn's checkpoint, which completes its footer. */
function nextPost({ outbox, tasks, work }: RoomState): Post | undefined {
  const post = outbox.find((item) => item.op === 'post');
  const isHeld = post && !work.away && tasks.some((task) => task.op === 'checkpoint' && task.turn === post.turn);
  return isHeld ? undefined : post;
}

/** The next edit, removal or reaction. It waits for earlier posts, so that progress is removed only once the reply is there. */
function nextUpdate({ outbox }: RoomState): Update | undefined {
  const first = outbox.find((item): item is Post | Update => !isDirectItem(item));
  return first?.op === 'post' ? undefined : first;
}

function staleCard(state: RoomState, draining = false): ShownPost | undefined {
  const shown = state.card && findShown(state, state.card.post);
  return shown && !hasUnsentReply(state) && state.card?.drawn !== fingerprint(cardOf(state, undefined, draining))
    ? shown
    : undefined;
}

/** The card waits for such a reply, so that it gives the floor back to people only once they can read what was said. */
function hasUnsentReply({ turns, outbox }: RoomState): boolean {
  return turns.length === 0 && outbox.some((item) => item.op === 'post' && item.view.kind === 'reply');
}

function findShown({ shown }: RoomState, post: number): ShownPost | undefined {
  return shown.find((each) => each.post === post);
}
