import { join } from 'node:path';
import pDefer from 'p-defer';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.ts';
import type { Environment } from '../base/invocation.ts';
import { userName } from '../base/invocation.ts';
import type { BotSetup } from '../config/load.ts';
import type { RoomManager } from '../rooms/room-manager.ts';
import type { BotStatus } from '../web/api-types.ts';
import { ControlServer } from '../web/server.ts';
import { socketPath } from '../web/socket-path.ts';
import { webToken } from '../web/token.ts';

export interface BotControl {
  server: ControlServer;
  /** Resolves when a caller has asked the bot to stop. */
  shutdownRequested: Promise<undefined>;
}

/** Creates the control API over a room manager, not yet listening. */
export function createControlServer(roomManager: RoomManager, kind: BotStatus['kind'], env: Environment): BotControl {
  const { promise: shutdownRequested, resolve: shutdown } = pDefer<undefined>();
  return { server: new ControlServer({ roomManager, kind, user: userName(env), shutdown }), shutdownRequested };
}

/** Listens on the socket, and with `web` on the port. Resolves to the port's address. */
export async function listen(
  server: ControlServer,
  { home, config, variables }: BotSetup,
  log: Logger,
): Promise<string | undefined> {
  await server.listenOnSocket(socketPath(home));
  if (!config.web) return undefined;
  try {
    const { token, source } = webToken(home, variables);
    const url = await server.listenOnPort(config.web, token, join(home, 'web-sign-ins'));
    log.info({ url }, `Listening on ${url}. The token is in ${source}.`);
    return url;
  } catch (error) {
    if (server.deps.kind === 'service') throw error;
    // Whoever typed `ask` or `chat` does not need the port.
    log.warn(messageOf(error));
    return undefined;
  }
}
