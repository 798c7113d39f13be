import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { SocketModeReceiver } from '@slack/bolt';

type Client = SocketModeReceiver['client'];

/** The SDK does not pass pongs on. This is the diagnostics channel on which it hears of them itself. */
const PONGS = 'undici:websocket:pong';
/** The SDK pings three times in five seconds, and gives up after five without a pong. */
const SILENCE_MS = 15_000;

/**
 * Calls `alive` at each pong or frame on the client's socket, and `silent` when they have stopped. The SDK's own check goes
 * by the wall clock, so a step back turns it off. The returned function ends the watch.
 */
export function watchHeartbeat(client: Client, alive: () => void, silent: () => void): () => void {
  const timer = setTimeout(silent, SILENCE_MS);
  const beat = (): void => {
    timer.refresh();
    alive();
  };
  const pong = (message: unknown): void => {
    const own: unknown = client.websocket && Reflect.get(client.websocket, 'websocket');
    if ((message as { websocket?: unknown }).websocket === own) beat();
  };
  subscribe(PONGS, pong);
  client.on('ws_message', beat);
  return () => {
    clearTimeout(timer);
    unsubscribe(PONGS, pong);
    client.off('ws_message', beat);
  };
}
