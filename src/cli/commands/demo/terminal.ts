import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { startDemoBot } from '../../../bot/demo-bot.ts';
import { connectHint } from '../../../bot/warnings.ts';
import { DEMO_QUESTION } from '../../../hosts/demo-host.ts';
import { Screen } from '../../../platforms/terminal/screen.ts';
import { Terminal } from '../../../platforms/terminal/terminal.ts';
import { createApp } from '../../../web/app.ts';
import { ApiClient } from '../../../web/client.ts';
import { runInputLoop } from '../../client/input-loop.ts';
import { RoomClient } from '../../client/room-client.ts';

/** Slow enough to read along. */
const WORD_MS = 45;

/** Plays the demo in the terminal. `missing` says why it is playing in place of a real room. */
export async function demo(invocation: Invocation, missing: string[] = []): Promise<void> {
  const { env } = invocation;
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = new Terminal(screen);
  const { server, close } = await startDemoBot(env, process.stdout.isTTY ? WORD_MS : 1);
  const app = createApp(server.deps);
  // The app is called directly, since a socket would be a file.
  const client = new ApiClient(async (path, init) => {
    const { status, body } = await app.request(path, init);
    return { status, body: body ?? new Blob([]).stream() };
  });
  const roomClient = new RoomClient({ client, terminal });

  const why = missing.length > 0 ? ['No chat token is set and no agent CLI is ready, so here is a demo.'] : [];
  const label = 'Both agents are scripted. No model is called, no file is touched and nothing is stored.';
  terminal.print({ kind: 'notice', title: 'Roomful demo', text: [...why, label].join('\n') });
  if (!screen.interactive) terminal.hideButtons();

  const script = async (leaving: AbortSignal): Promise<void> => {
    screen.echo(DEMO_QUESTION);
    await roomClient.open({ text: DEMO_QUESTION });
    await roomClient.untilIdle();
    if (leaving.aborted) return;
    const lines = [
      `For real agents, install Claude Code, Codex or Gemini CLI, log in, and run ${commandHint(invocation, 'chat')}.`,
      ...missing.map((line) => `  ${line}`),
      '',
      connectHint(invocation),
      ...(screen.interactive ? ['', 'Or write anything here, to see how an agent asks for approval.'] : []),
    ];
    terminal.print({ kind: 'notice', title: 'That was the script', text: lines.join('\n') });
  };
  try {
    await runInputLoop({ roomClient, screen, terminal, script });
  } finally {
    await close();
  }
}
