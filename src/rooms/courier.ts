import { messageOf } from '../base/errors.ts';
import { renderTranscript } from '../export/render.ts';
import { readTranscript } from '../export/transcript.ts';
import { cardOf, fingerprint } from '../router/card.ts';
import { placeKey } from '../router/chat.ts';
import type { Errand, FileRef, RoomState, Shown } from '../router/state.ts';
import type { Panel } from '../router/views.ts';
import { messageCause } from '../store/store.ts';
import { hostOf } from './hosting.ts';
import type { Journal } from './journal.ts';
import type { Outlet } from './outlet.ts';
import type { Delivery } from './poster.ts';
import type { Services } from './services.ts';

type Post = Errand & { op: 'post' };

/** Delivers what a room's state says is owed. Posts have a lane of their own, so edits never hold up a reply. */
export class Courier {
  readonly #journal: Journal;
  readonly #outlet: Outlet;
  readonly #services: Services;
  readonly #running = new Set<'posts' | 'touches'>();
  /** The post that may have been on its way when the bot last stopped. */
  readonly #unsure: number | undefined;
  #progressEdit: Promise<unknown> = Promise.resolve();

  constructor(journal: Journal, outlet: Outlet, services: Services, recovered: boolean) {
    this.#journal = journal;
    this.#outlet = outlet;
    this.#services = services;
    this.#unsure = recovered ? journal.state.outbox.find(({ op }) => op === 'post')?.id : undefined;
  }

  wake(): void {
    const { state } = this.#journal;
    if (nextPost(state))
      this.#run('posts', () => this.#outlet.places.run(placeKey(state.place), () => this.#sendPosts()));
    if (nextTouch(state) || staleCard(state)) this.#run('touches', () => this.#touchUp());
  }

  /** Resolves to false if the edit was dropped. */
  async showProgress(post: number, panel: Panel): Promise<boolean> {
    const { state } = this.#journal;
    const shown = shownAs(state, post);
    if (!shown || nextPost(state)) return false;
    const edit = this.#outlet.editIfSpare(shown.place, shown.message, panel);
    this.#progressEdit = edit;
    return edit;
  }

  #run(lane: 'posts' | 'touches', work: () => Promise<void>): void {
    if (this.#running.has(lane) || this.#outlet.closing.aborted) return;
    this.#running.add(lane);
    const done = async (): Promise<void> => {
      await work().finally(() => this.#running.delete(lane));
      this.wake();
    };
    this.#outlet.later(done());
  }

  async #sendPosts(): Promise<void> {
    for (let post = nextPost(this.#journal.state); post; post = nextPost(this.#journal.state)) {
      const { message, refusal } = await this.#send(post);
      await this.#journal.insist({ type: 'delivered', errand: post.id, message, refusal });
    }
  }

  async #send({ id, place, view, at, seat }: Post): Promise<Delivery> {
    const { id: room, outbox } = this.#journal.state;
    const unsure = id === this.#unsure;
    const overtaken = outbox.some((errand) => errand.op === 'remove' && errand.post === id);
    if (overtaken && !unsure) return {};
    // A thread under this post, or a reply to it, has to find its way back to the room.
    const landed = (message: string): Promise<void> =>
      this.#journal.persist(() => this.#services.store.setTrace(messageCause(place, message), { room, seat }));
    const posting = { place, id: `${room}-${id}`, since: at, unsure, landed };
    if (view.kind !== 'file') return this.#outlet.post({ ...posting, view });
    const { kind: _, source, ...file } = view;
    const content = await this.#contentOf(source).catch((error: unknown) => messageOf(error));
    return typeof content === 'string' ? { refusal: content } : this.#outlet.upload(posting, { ...file, content });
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
    const { refusal } = await this.#touch(errand);
    await this.#journal.insist({ type: 'delivered', errand: errand.id, refusal });
  }

  async #touch(errand: Exclude<Errand, Post>): Promise<Delivery> {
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
    await this.#outlet.edit(shown.place, shown.message, () => {
      if (!replyIsDue(this.#journal.state)) panel = cardOf(this.#journal.state);
      return panel;
    });
    await this.#journal.insist({ type: 'card-drawn', post: shown.post, drawn: fingerprint(panel) });
  }
}

export function owesNothing(state: RoomState): boolean {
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
function nextTouch({ outbox: [first] }: RoomState): Exclude<Errand, Post> | undefined {
  return first?.op === 'post' ? undefined : first;
}

function staleCard(state: RoomState): Shown | undefined {
  const shown = state.card && shownAs(state, state.card.post);
  return shown && !replyIsDue(state) && state.card?.drawn !== fingerprint(cardOf(state)) ? shown : undefined;
}

/** The card gives the floor back to people only once they can read what was said. */
function replyIsDue({ turns, outbox }: RoomState): boolean {
  return turns.length === 0 && outbox.some((errand) => errand.op === 'post' && errand.view.kind === 'reply');
}

function shownAs({ shown }: RoomState, post: number): Shown | undefined {
  return shown.find((each) => each.post === post);
}
