import { messageOf } from '../../base/errors.ts';
import type { Screen } from '../../platforms/terminal/screen.ts';
import type { Terminal } from '../../platforms/terminal/terminal.ts';
import { notice } from '../../router/model/views.ts';
import { aborted, watchSignals } from '../signals.ts';
import type { RoomClient } from './room-client.ts';

interface Scene {
  conversation: RoomClient;
  screen: Screen;
  terminal: Terminal;
  /** Runs beside whatever is typed, and its signal aborts when the person leaves. A pipe is then not read. */
  opening?: (leaving: AbortSignal) => Promise<void>;
  /** Return when `opening` is over, even though a person could go on typing. */
  once?: boolean;
  /** Leave the room open afterwards. */
  keep?: boolean;
}

/** Lets the person write in the room until they leave or the input runs out, then ends the room. */
export async function runInputLoop({ conversation, screen, terminal, opening, once, keep }: Scene): Promise<void> {
  const enter = async (line: string, begunAt?: number): Promise<void> => {
    const intent = terminal.parse(line, begunAt);
    if (intent)
      await conversation
        .send(intent)
        .catch((error: unknown) => terminal.print(notice(`That did not go through. ${messageOf(error)}`)));
  };
  const stop = (): boolean => {
    if (!screen.interactive || !terminal.busy) return false;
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
    () => terminal.completions(),
  );

  const fromKeyboard = async (): Promise<void> => {
    const typing = async (): Promise<void> => {
      for await (const { text, begunAt } of lines) await enter(text, begunAt);
    };
    const typed = typing();
    await Promise.race([typed, opening?.(signal).then(() => (once ? undefined : typed)) ?? typed]);
  };
  const fromPipe = async (): Promise<void> => {
    const take = async (line: string): Promise<void> => {
      screen.echo(line);
      await enter(line);
      await conversation.untilIdle();
    };
    await conversation.untilIdle();
    for await (const { text } of lines) if (text.trim() !== '') await take(text);
    // In a room that stays open, someone else may answer.
    while (!keep && terminal.denyWord && !signal.aborted) {
      terminal.print(notice('The input has ended, so nobody can approve this.'));
      await take(terminal.denyWord);
    }
  };

  try {
    const talk = screen.interactive ? fromKeyboard : (opening ?? fromPipe);
    const failure = await Promise.race([talk(signal), conversation.failure, aborted(signal)]);
    if (failure) throw failure;
    leaving.abort();
    terminal.hideButtons();
    if (!keep) await conversation.end();
  } finally {
    leaving.abort();
    conversation.close();
  }
}
