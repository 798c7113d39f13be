import { CommandError, messageOf } from '../base/errors.ts';
import type { BotStatus } from '../web/api-types.ts';
import { ApiClient, socketTransport } from '../web/client.ts';
import { socketPath } from '../web/socket-path.ts';

const TIMEOUT_MS = 20_000;

const NO_BOT_CODES = ['ENOENT', 'ENOTSOCK', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'];

/** The status of the bot on this home folder, if one is running. */
export async function findBot(home: string): Promise<BotStatus | undefined> {
  const client = clientAt(home);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    return await client.status(signal);
  } catch (error) {
    if (signal.aborted)
      throw new CommandError(`The bot on ${home} does not answer. If it was suspended with Ctrl-Z, bring it back.`);
    if (NO_BOT_CODES.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw new CommandError(
      `Cannot reach the bot: ${messageOf(error)}. Run this as the bot's user, and outside any sandbox.`,
    );
  }
}

export function clientAt(home: string, options?: ConstructorParameters<typeof ApiClient>[1]): ApiClient {
  return new ApiClient(socketTransport(socketPath(home)), options);
}
