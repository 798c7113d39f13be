import { pino } from 'pino';
import { systemClock as clock } from '../base/clock.ts';
import { type Environment, userName } from '../base/invocation.ts';
import { createMask } from '../base/secrets/mask.ts';
import { parseConfig } from '../config/parse.ts';
import { demoHost } from '../hosts/demo-host.ts';
import { Forges } from '../rooms/pull-requests/forges.ts';
import { RoomManager } from '../rooms/room-manager.ts';
import { memoryStore } from '../store/open.ts';
import { ControlServer } from '../web/server.ts';
import type { Bot } from './bot.ts';

/** Starts a bot with two scripted agents and a store in memory. `wordMs` is the pause between the words of a reply. */
export async function startDemoBot(env: Environment, wordMs: number): Promise<Bot> {
  const host = demoHost(clock, wordMs);
  const log = pino({ enabled: false });
  const mask = createMask([env]);
  const config = parseConfig('');
  const forges = new Forges(
    () => ({ config, home: '', envFile: '', variables: {}, forgeTokens: {}, withheld: [], mask }),
    clock,
  );
  const roomManager = new RoomManager({ config, store: memoryStore(), host, forges, platforms: [], clock, log, mask });
  const server = new ControlServer({ roomManager, kind: 'demo', user: userName(env) });
  await roomManager.start();
  const close = async (): Promise<void> => {
    await roomManager.close().finally(() => host.close());
    await server.close();
  };
  return { roomManager, server, close };
}
