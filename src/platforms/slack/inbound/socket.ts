import { SocketModeReceiver } from '@slack/bolt';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Network } from '../../../base/network/network.ts';
import type { Connection } from '../../connection.ts';
import type { PlatformClock } from '../../platform-clock.ts';
import { BAD_TOKEN, clientOptions, SlackError, sdkLogger, TIMEOUT_MS, toSlackError } from '../api.ts';
import { saysSocketModeIsOff } from '../error-codes.ts';
import { appTokenRejected, socketModeOff } from '../setup/tokens.ts';
import { watchHeartbeat } from './heartbeat.ts';

export interface SlackEnvelope {
  type: string;
  body: unknown;
  ack(): Promise<void>;
}

interface SocketOptions {
  appToken: string;
  apiUrl: string;
  network: Network;
  time: PlatformClock;
  log: Logger;
  connection: Connection;
  onConnect(connections: number): void;
  onEnvelope(envelope: SlackEnvelope): void;
}

const ControlFrame = z.object({
  type: z.string(),
  reason: z.string().optional(),
  num_connections: z.number().optional(),
});

/**
 * Makes one Socket Mode connection, and resolves when it has closed. The SDK supplies the heartbeat, but its own
 * reconnecting is off: that turns a revoked token or a network error into an unhandled rejection.
 */
export async function runSocket(options: SocketOptions): Promise<void> {
  const { appToken, apiUrl, network, time, log, connection } = options;
  const { signal } = connection;
  const route = await network.socketRoute();
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher: route?.dispatcher,
    logger: sdkLogger(log),
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiUrl, signal, time, network) },
  });
  const disconnect = (): void => void client.disconnect();
  // The SDK would wait for Slack's greeting for ever. Like its heartbeat, this runs on real time.
  const deadline = setTimeout(disconnect, 2 * TIMEOUT_MS);
  let unwatch: (() => void) | undefined;
  signal.addEventListener('abort', disconnect);

  let reason: string | undefined;
  client.on('authenticated', (answer: object) => {
    // Slack does not document this warning, so it must not stop a bot that might get its events.
    if (saysSocketModeIsOff(answer)) log.warn(socketModeOff().message);
  });
  client.on('ws_message', (data: unknown) => {
    const control = parseControlFrame(data);
    if (control?.type === 'disconnect') reason = control.reason;
    if (control?.type !== 'hello') return;
    unwatch ??= watchHeartbeat(client, () => (connection.aliveAt = time.now()), disconnect);
    connection.aliveAt = time.now();
    const connections = control.num_connections ?? 1;
    if (connections > 1) log.warn(sharedAppWarning(connections, connection.everConnected));
    options.onConnect(connections);
  });
  // Bolt's `App` acknowledges an event before any listener has stored it, so envelopes are taken from the receiver.
  client.on('slack_event', (envelope: SlackEnvelope) => options.onEnvelope(envelope));
  const lost = new Promise((resolve) => client.once('disconnected', resolve));

  try {
    await client.start();
    clearTimeout(deadline);
    await lost;
  } catch (cause) {
    if (reason === 'link_disabled') throw socketModeOff();
    const failure = route?.failure() ?? cause;
    if (failure === undefined) throw new SlackError('unclear', '', 'The socket closed before Slack had greeted it');
    const error = toSlackError(failure);
    throw BAD_TOKEN.test(error.code) || error.code === 'missing_scope' ? appTokenRejected(error.code) : error;
  } finally {
    clearTimeout(deadline);
    unwatch?.();
    route?.close();
    signal.removeEventListener('abort', disconnect);
  }
  if (signal.aborted) return;
  if (reason === 'link_disabled') throw socketModeOff();
  if (reason) log.info({ reason }, 'Slack asked for a new connection');
  else log.warn('The connection to Slack closed or stopped answering its heartbeat; reconnecting');
}

function sharedAppWarning(connections: number, reconnected: boolean): string {
  const stale = reconnected ? ' One may be the connection that was just lost.' : '';
  return `This Slack app has ${connections} connections, and each message goes to only one of them. Stop any other program that uses this SLACK_APP_TOKEN.${stale}`;
}

function parseControlFrame(data: unknown): z.infer<typeof ControlFrame> | undefined {
  try {
    return ControlFrame.parse(JSON.parse(String(data)));
  } catch {
    return undefined;
  }
}
