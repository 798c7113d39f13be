import { pino } from 'pino';
import { systemClock as clock } from '../base/clock.ts';
import { createMask } from '../base/secrets.ts';
import { parseConfig } from '../config/parse.ts';
import { DEMO_QUESTION, DemoHost } from '../hosts/demo.ts';
import { Screen } from '../platforms/local/screen.ts';
import { Terminal } from '../platforms/local/terminal.ts';
import { Hub } from '../rooms/hub.ts';
import { memoryStore } from '../store/open.ts';
import { createApp } from '../web/app.ts';
import { Client } from '../web/client.ts';
import { connectSteps } from './advice.ts';
import { control } from './control.ts';
import { Conversation } from './conversation.ts';
import { converse } from './converse.ts';
import { type Invocation, suggest } from './invocation.ts';

/** Slow enough to read along. */
const WORD_MS = 45;

/** `missing` says why the demo is playing in place of a real room. */
export async function demo(invocation: Invocation, missing: string[] = []): Promise<void> {
  const { env } = invocation;
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = new Terminal(screen);
  const host = new DemoHost(clock, process.stdout.isTTY ? WORD_MS : 1);
  const log = pino({ enabled: false });
  const mask = createMask([env]);
  const hub = new Hub({ config: parseConfig(''), store: memoryStore(), host, platforms: [], clock, log, mask });
  const { server } = control(hub, 'demo', env);
  const app = createApp(server.control);
  // No socket, since that would be a file.
  const client = new Client(async (path, init) => {
    const { status, body } = await app.request(path, init);
    return { status, body: body ?? new Blob([]).stream() };
  });
  const conversation = new Conversation({ client, terminal });

  const why = missing.length > 0 ? ['No chat token is set and no agent CLI is ready, so here is a demo.'] : [];
  const label = 'Both agents are scripted. No model is called, no file is touched and nothing is stored.';
  terminal.say({ kind: 'notice', title: 'Roomful demo', text: [...why, label].join('\n') });
  if (!screen.typed) terminal.unattend();

  const opening = async (leaving: AbortSignal): Promise<void> => {
    screen.echo(DEMO_QUESTION);
    await conversation.open({ text: DEMO_QUESTION });
    await conversation.rested();
    if (leaving.aborted) return;
    const lines = [
      `For real agents, install Claude Code, Codex or Gemini CLI, log in, and run ${suggest(invocation, 'chat')}.`,
      ...missing.map((line) => `  ${line}`),
      '',
      connectSteps(invocation),
      ...(screen.typed ? ['', 'Or write anything here, to see how an agent asks for approval.'] : []),
    ];
    terminal.say({ kind: 'notice', title: 'That was the script', text: lines.join('\n') });
  };
  await hub.start();
  try {
    await converse({ conversation, screen, terminal, opening });
  } finally {
    await hub.close().finally(() => host.close());
    await server.close();
  }
}
