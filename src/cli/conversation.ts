import { messageOf } from '../base/errors.ts';
import type { Terminal } from '../platforms/local/platform.ts';
import type { Screen } from '../platforms/local/screen.ts';
import { notice } from '../router/views.ts';
import { type Bot, connect } from './bot.ts';
import { aborted, watchSignals } from './signals.ts';

interface Conversation {
  bot: Pick<Bot, 'hub' | 'close'>;
  screen: Screen;
  terminal: Terminal;
  /** Runs as soon as the room can be written to, beside whatever is typed. A pipe is then not read. */
  opening?: () => Promise<void>;
}

/** Runs a room in the terminal until the person leaves or the input runs out, then ends it and closes the bot. */
export async function converse({ bot, screen, terminal, opening }: Conversation): Promise<void> {
  const { hub } = bot;
  const enter = (line: string): Promise<void> =>
    terminal
      .enter(line)
      .catch((error: unknown) => terminal.say(notice(`That did not go through: ${messageOf(error)}`)));
  const stop = (): boolean => {
    if (!screen.typed || !terminal.busy) return false;
    void enter('/room stop');
    return true;
  };
  const leaving = watchSignals(stop);
  const { signal } = leaving;
  // Nobody is reading any more, as after `| head`.
  process.stdout.on('error', () => leaving.abort());
  const lines = screen.read(
    signal,
    () => stop() || leaving.abort(),
    () => terminal.words(),
  );

  const fromKeyboard = async (): Promise<void> => {
    opening?.().catch((error: unknown) => terminal.say(notice(messageOf(error))));
    for await (const line of lines) await enter(line);
  };
  const fromPipe = async (): Promise<void> => {
    const take = async (line: string): Promise<void> => {
      screen.echo(line);
      await enter(line);
      await hub.settled(terminal.place);
    };
    await hub.settled(terminal.place);
    for await (const line of lines) if (line.trim() !== '') await take(line);
    while (terminal.denial && !signal.aborted) {
      terminal.say(notice('The input has ended, so nobody can approve this.'));
      await take(terminal.denial);
    }
  };

  await connect(bot, signal);
  try {
    const talk = screen.typed ? fromKeyboard : (opening ?? fromPipe);
    const failure = await Promise.race([talk(), hub.failure, aborted(signal)]);
    if (failure) throw failure;
    leaving.abort();
    terminal.unattend();
    await hub.leave(terminal.place);
  } finally {
    leaving.abort();
    await bot.close();
  }
}
