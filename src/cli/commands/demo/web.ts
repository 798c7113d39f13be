import { systemClock as clock, sleep } from '../../../base/clock.ts';
import type { Invocation } from '../../../base/invocation.ts';
import { startDemoBot } from '../../../bot/demo-bot.ts';
import { DEMO_QUESTION } from '../../../hosts/demo-host.ts';
import { newToken } from '../../../web/token.ts';
import { aborted, watchSignals } from '../../signals.ts';

/** Slow enough to read along. */
const WORD_MS = 70;
const POLL_MS = 100;

/** Serves the live page over two scripted agents, on a free port and with a token that lasts until the demo ends. */
export async function demoWeb({ env }: Invocation): Promise<void> {
  const { signal } = watchSignals();
  const { roomManager, server, close } = await startDemoBot(env, WORD_MS);
  try {
    await server.listenOnPort({ host: '127.0.0.1', port: 0, origins: [] }, newToken());
    const { link, streams, user } = server.deps;
    process.stdout.write(
      `Open this in a browser:\n\n  ${link}\n\n` +
        'Both agents are scripted. No model is called, no file is touched and nothing is stored.\n' +
        'When they have finished, write anything to see how an agent asks for approval. Ctrl-C ends the demo.\n',
    );
    // The script begins when somebody is there to watch it.
    while (streams.readers === 0 && !signal.aborted) await sleep(clock, POLL_MS, signal);
    if (signal.aborted) return;
    const question = { id: 'demo', kind: 'message', text: DEMO_QUESTION, from: user, via: 'web' } as const;
    await roomManager.apiHandler.open(question, {}, {});
    await aborted(signal);
  } finally {
    await close();
  }
}
