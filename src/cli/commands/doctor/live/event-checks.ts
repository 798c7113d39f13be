import pDefer from 'p-defer';
import { type Clock, within } from '../../../../base/clock.ts';
import {
  type EventKind,
  ensure,
  type HeardEvent,
  type Listener,
  type LiveChannel,
  type LiveCheck,
  NotChecked,
  TEST_ACTION,
} from '../../../../platforms/live-probe.ts';
import type { Platform } from '../../../../platforms/platform.ts';
import { aborted } from '../../../signals.ts';
import type { TestPosts } from './test-posts.ts';

export interface LiveRun {
  platform: Platform;
  channel: LiveChannel;
  posts: TestPosts;
  clock: Clock;
  /** Aborts on Ctrl-C, and when the time is up. */
  stop: AbortSignal;
}

/** Shows a request to the person at the terminal. Resolves if they decline it before `signal` aborts. */
export type AskPerson = (request: string, signal: AbortSignal) => Promise<void>;

/** A socket that hangs must leave time for the other checks. */
export const CONNECT_WAIT_MS = 10_000;
export const EVENT_WAIT_MS = 6000;
export const CLICK_WAIT_MS = 30_000;
const BUTTON = 'Click me';
const KINDS: EventKind[] = ['post', 'edit', 'deletion'];

/** Connects only for as long as it takes to hear of one post, its edit and its deletion, and of a person's click. */
export function eventChecks({ platform, channel, posts, clock, stop }: LiveRun, ask?: AskPerson): LiveCheck[] {
  const heard = new Set<HeardEvent>();
  let canPost = false;
  let onHeard: (() => void) | undefined;
  let listener: Listener | undefined;

  async function connect(): Promise<string> {
    const opened = channel.listen((event) => {
      heard.add(event);
      onHeard?.();
    });
    stop.addEventListener('abort', () => void opened.close());
    try {
      const isUp = await within(
        clock,
        CONNECT_WAIT_MS,
        opened.connected.then(() => true),
      );
      ensure(
        isUp,
        `It did not open in ${CONNECT_WAIT_MS / 1000} s. Check that no firewall or proxy blocks WebSockets.`,
      );
    } catch (error) {
      void opened.close();
      throw error;
    }
    listener = opened;
    return 'opened and greeted';
  }

  async function hearOwnPost(open: Listener): ReturnType<LiveCheck['run']> {
    const post = await posts.post(channel.place, { kind: 'progress', text: 'Roomful is checking its events.' });
    canPost = true;
    await platform.edit(post.place, post.id, { kind: 'progress', text: 'Roomful is checking its events, still.' });
    await posts.remove(post);
    const missing = (): EventKind[] => KINDS.filter((kind) => !heard.has(`${kind} ${post.id}`));
    await within(
      clock,
      EVENT_WAIT_MS,
      heardEnough(() => missing().length === 0),
    );
    if (missing().length === 0) return 'a post, its edit and its deletion arrived';
    const detail = `No event came in ${EVENT_WAIT_MS / 1000} s for the bot's own ${missing().join(', ')}.`;
    return { status: 'failed', detail, fix: await open.explainSilence() };
  }

  async function hearClick(open: Listener): Promise<string> {
    if (!ask) throw new NotChecked('It needs a person.', 'Run this at a terminal, which waits for a click.');
    if (!canPost) throw new NotChecked('It needs the check "post".');
    const fix = channel.fixForClicks();
    const buttons = [{ label: BUTTON, action: TEST_ACTION, style: 'primary' as const }];
    const post = await posts.post(channel.place, { kind: 'question', text: 'Roomful is checking clicks.', buttons });
    const waited = new AbortController();
    const request = `Click "${BUTTON}" in the channel within ${CLICK_WAIT_MS / 1000} s, or press Enter to skip that.`;
    const ends = [heardEnough(() => heard.has('click')), ask(request, waited.signal), aborted(stop)];
    await within(clock, CLICK_WAIT_MS, Promise.race(ends));
    waited.abort();
    // After a stop, and after a failure here, the clean-up removes it.
    if (!stop.aborted) await posts.remove(post).catch(() => {});
    if (heard.has('click')) return "a person's click arrived";
    // Throws if the click may have gone elsewhere.
    if (!stop.aborted) await open.explainSilence();
    throw new NotChecked('No click came.', `If you did click: ${fix}`);
  }

  function heardEnough(isEnough: () => boolean): Promise<void> {
    const { promise, resolve } = pDefer<void>();
    onHeard = () => isEnough() && resolve();
    onHeard();
    return promise;
  }

  function connected(): Listener {
    if (!listener) throw new NotChecked('It needs the connection.');
    return listener;
  }

  return [
    { name: 'connection', run: connect },
    { name: 'events', needs: 'post', run: async () => hearOwnPost(connected()) },
    { name: 'click', needs: 'post', run: async () => hearClick(connected()).finally(() => listener?.close()) },
  ];
}
