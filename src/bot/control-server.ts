import { join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.ts';
import type { BotSetup } from '../config/load.ts';
import type { ControlServer } from '../web/server.ts';
import { socketPath } from '../web/socket-path.ts';
import { webToken } from '../web/token.ts';

/** Listens on the socket, and with `web` on the port. Resolves to the port's address. */
export async function listen(server: ControlServer, setup: BotSetup, log: Logger): Promise<string | undefined> {
  const { home, config, variables } = setup;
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
