import pDefer from 'p-defer';
import { z } from 'zod';
import { Connection } from '../../connection.ts';
import { type HeardEvent, type Listener, NotChecked, TEST_ACTION } from '../../live-probe.ts';
import { PlatformClock } from '../../platform-clock.ts';
import { SlackMessage } from '../inbound/parse-message.ts';
import { Click } from '../inbound/receive.ts';
import { runSocket, type SlackEnvelope } from '../inbound/socket.ts';
import type { SlackOptions } from '../platform.ts';
import type { SlackBotUser } from './tokens.ts';

export const SHARED_APP_FIX = 'To check events too, stop whatever uses this SLACK_APP_TOKEN, and run this again.';

const Callback = z.object({
  event: SlackMessage.extend({
    type: z.literal('message'),
    channel: z.string(),
    deleted_ts: z.string().optional(),
    message: SlackMessage.optional(),
    previous_message: SlackMessage.optional(),
  }),
});

interface ListenOptions extends SlackOptions {
  apiUrl: string;
  self: SlackBotUser;
  channel: string;
  silenceFix: string;
  onEvent(event: HeardEvent): void;
}

interface Socket {
  /** Resolves to how many connections the app has, this one included. */
  greeted: Promise<number>;
  isOpen(): boolean;
  close(): Promise<void>;
}

/**
 * Listens for the bot's own posts and the test button. Slack gives each event to one connection, so this leaves at once
 * if there is another, and acknowledges nothing else: Slack then sends a message again, and tells a person that their
 * click did not arrive.
 */
export function listen(options: ListenOptions): Listener {
  const { self, channel, silenceFix } = options;
  const socket = openSocket(options, (envelope) => {
    if (Click.safeParse(envelope.body).data?.actions[0].value === TEST_ACTION) {
      // The connection closes once the click is known.
      const tell = (): void => options.onEvent('click');
      return void envelope.ack().then(tell, tell);
    }
    const event = Callback.safeParse(envelope.body).data?.event;
    if (
      event?.channel !== channel ||
      ![event, event.message, event.previous_message].some((each) => each?.bot_id === self.bot)
    )
      return;
    envelope.ack().catch(() => {});
    if (event.deleted_ts) options.onEvent(`deletion ${event.deleted_ts}`);
    else if (event.message) options.onEvent(`edit ${event.message.ts}`);
    else options.onEvent(`post ${event.ts}`);
  });
  const shared = (): NotChecked =>
    new NotChecked(
      'Another program is connected for this app, and Slack gives each event to only one.',
      SHARED_APP_FIX,
    );

  return {
    connected: socket.greeted.then(async (connections) => {
      if (connections === 1) return;
      await socket.close();
      throw shared();
    }),
    async explainSilence() {
      if (!socket.isOpen()) throw new NotChecked('Slack closed the connection meanwhile.', 'Run this again.');
      // Only a greeting counts the connections, and a bot may have started since the first.
      const second = openSocket(options, () => {});
      if ((await second.greeted.finally(() => second.close())) > 2) throw shared();
      return silenceFix;
    },
    close: () => socket.close(),
  };
}

function openSocket(
  { appToken, apiUrl, network, clock, log }: ListenOptions,
  onEnvelope: (envelope: SlackEnvelope) => void,
): Socket {
  const connection = new Connection({ label: 'Slack', apiUrl, clock, log, minRetryMs: () => 0 });
  const greeting = pDefer<number>();
  const time = new PlatformClock(clock);
  let isOpen = true;
  const ended = runSocket({ appToken, apiUrl, network, time, log, connection, onConnect: greeting.resolve, onEnvelope })
    .catch(greeting.reject)
    .finally(() => (isOpen = false));
  return {
    greeted: greeting.promise,
    isOpen: () => isOpen,
    async close() {
      await connection.close();
      await ended;
    },
  };
}
