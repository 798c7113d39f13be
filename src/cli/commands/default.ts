import type { Invocation } from '../../base/invocation.ts';
import { hasAnyToken } from '../../config/chat-tokens.ts';
import { loadSetup } from '../../config/load.ts';
import { chat } from './chat.ts';
import { start } from './start.ts';

/** `roomful` with no command: `start` if a token is set, else `chat`, which falls back to the demo. */
export function defaultCommand(invocation: Invocation): Promise<void> {
  const setup = loadSetup(invocation.env, invocation.configFile);
  return hasAnyToken(setup) ? start(invocation) : chat(invocation, { orDemo: true });
}
