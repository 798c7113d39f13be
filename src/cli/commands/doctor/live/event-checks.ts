import pDefer from 'p-defer';
import { type Clock, within } from '../../../../base/clock.ts';
import {
  type EventKind,
  ensure,
  type Listener,
  type LiveChannel,
  type LiveCheck,
  NotChecked,
} from '../../../../platforms/live-probe.ts';
import type { Platform } from '../../../../platforms/platform.ts';
import type { TestPosts } from './test-posts.ts';

export interface LiveRun {
  platform: Platform;
  channel: LiveChannel;
  posts: TestPosts;
  clock: Clock;
  /** Aborts on Ctrl-C, and when the time is up. */
  stop: AbortSignal;
}

/** A socket that hangs must leave time for the other checks. */
export const CONNECT_WAIT_MS = 10_000;
export const EVENT_WAIT_MS = 6000;
const KINDS: EventKind[] = ['post', 'edit', 'deletion'];

/** Connects only for as long as it takes to hear of one post, its edit and its deletion. */
export function eventChecks({ platform, channel, posts, clock, stop }: LiveRun): LiveCheck[] {
  const heard = new Set<string>();
  let onHeard: (() => void) | undefined;
  let listener: Listener | undefined;

  async function connect(): Promise<string> {
    const opened = channel.listen((kind, message) => {
      heard.add(`${kind} ${message}`);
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
    await platform.edit(post.place, post.id, { kind: 'progress', text: 'Roomful is checking its events, still.' });
    await posts.remove(post);
    const missing = (): EventKind[] => KINDS.filter((kind) => !heard.has(`${kind} ${post.id}`));
    const allHeard = pDefer<void>();
    onHeard = () => missing().length === 0 && allHeard.resolve();
    onHeard();
    await within(clock, EVENT_WAIT_MS, allHeard.promise);
    if (missing().length === 0) return 'a post, its edit and its deletion arrived';
    const detail = `No event came in ${EVENT_WAIT_MS / 1000} s for the bot's own ${missing().join(', ')}.`;
    return { status: 'failed', detail, fix: await open.explainSilence() };
  }

  return [
    { name: 'connection', run: connect },
    {
      name: 'events',
      needs: 'post',
      async run() {
        const open = listener;
        if (!open) throw new NotChecked('It needs the connection.');
        return hearOwnPost(open).finally(() => open.close());
      },
    },
  ];
}
