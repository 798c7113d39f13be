import { pino } from 'pino';
import { systemClock as clock } from '../base/clock.ts';
import { createMask } from '../base/secrets.ts';
import { locate } from '../config/load.ts';
import { parseConfig } from '../config/parse.ts';
import { DEMO_QUESTION, DemoHost } from '../hosts/demo.ts';
import { Terminal } from '../platforms/local/platform.ts';
import { Screen } from '../platforms/local/screen.ts';
import { Hub } from '../rooms/hub.ts';
import { memoryStore } from '../store/open.ts';
import { connectSteps } from './advice.ts';
import { converse } from './conversation.ts';
import { type Invocation, suggest, userName } from './invocation.ts';

/** Slow enough to read along. */
const WORD_MS = 45;

/** `missing` says why the demo is playing in place of a real room. */
export async function demo(invocation: Invocation, missing: string[] = []): Promise<void> {
  const { env, configFile } = invocation;
  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = new Terminal({ screen, folder: 'demo', user: userName(env), clock });
  const host = new DemoHost(clock, process.stdout.isTTY ? WORD_MS : 1);
  const log = pino({ enabled: false });
  const mask = createMask([env]);
  const hub = new Hub({ config: parseConfig(''), store: memoryStore(), host, platforms: [terminal], clock, log, mask });

  const why = missing.length > 0 ? ['No chat token is set and no agent CLI is ready, so here is a demo.'] : [];
  const label = 'Both agents are scripted. No model is called, no file is touched and nothing is stored.';
  terminal.say({ kind: 'notice', title: 'Roomful demo', text: [...why, label].join('\n') });
  if (!screen.typed) terminal.unattend();

  const opening = async (): Promise<void> => {
    screen.echo(DEMO_QUESTION);
    await terminal.enter(DEMO_QUESTION);
    await hub.settled(terminal.place);
    if (!terminal.healthy()) return;
    const lines = [
      `For real agents, install Claude Code, Codex or Gemini CLI, log in, and run ${suggest(invocation, 'chat')}.`,
      ...missing.map((line) => `  ${line}`),
      '',
      connectSteps(invocation, locate(env, configFile).envFile),
      ...(screen.typed ? ['', 'Or write anything here, to see how an agent asks for approval.'] : []),
    ];
    terminal.say({ kind: 'notice', title: 'That was the script', text: lines.join('\n') });
  };
  await converse({ bot: { hub, close: () => hub.close().finally(() => host.close()) }, screen, terminal, opening });
}
