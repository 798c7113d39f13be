import { messageOf } from '../../base/errors.ts';
import type { Screen } from '../../platforms/terminal/screen.ts';
import type { Terminal } from '../../platforms/terminal/terminal.ts';
import { type Form, notice } from '../../router/model/views.ts';
import { aborted, watchSignals } from '../signals.ts';
import type { RoomClient } from './room-client.ts';
import { editorOf, editText } from './text-editor.ts';

interface InputLoopOptions {
  roomClient: RoomClient;
  screen: Screen;
  terminal: Terminal;
  /** Runs beside whatever is typed, and its signal aborts when the person leaves. With a script, a pipe is not read. */
  script?: (leaving: AbortSignal) => Promise<void>;
  /** Return when `script` is over, even though a person could go on typing. */
  exitAfterScript?: boolean;
  /** Leave the room open afterwards. */
  keepOpen?: boolean;
}

/** Lets the person write in the room until they leave or the input runs out, then ends the room. */
export async function runInputLoop(options: InputLoopOptions): Promise<void> {
  const { roomClient, screen, terminal, script, exitAfterScript, keepOpen } = options;
  const edit = async ({ action, value }: Form): Promise<void> => {
    if (value === undefined || !screen.canRedraw) return;
    const editor = editorOf(process.env);
    if (editor === undefined)
      return terminal.print(notice('A pasted text may have several lines. With EDITOR set, this opens it there.'));
    const reason = await screen.lend(() => editText(editor, value));
    if (reason === '' || reason === value) return terminal.print(notice('The text stays as it was.'));
    const giveBack = (): void => terminal.print({ ...notice('Here is what you wrote, to use again:'), code: reason });
    const { answer } = await roomClient.send({ kind: 'click', text: action, reason }).catch((error: unknown) => {
      giveBack();
      throw error;
    });
    if (answer) giveBack();
  };
  const submit = async (line: string, begunAt?: number): Promise<void> => {
    const intent = terminal.parse(line, begunAt);
    if (!intent) return;
    await roomClient
      .send(intent)
      .then(({ answer }) => answer?.form && edit(answer.form))
      .catch((error: unknown) => terminal.print(notice(`That did not go through. ${messageOf(error)}`)));
  };
  const stop = (): boolean => {
    if (!screen.interactive || !terminal.busy) return false;
    void submit('/room stop');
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
      for await (const { text, begunAt } of lines) await submit(text, begunAt);
    };
    const typed = typing();
    await Promise.race([typed, script?.(signal).then(() => (exitAfterScript ? undefined : typed)) ?? typed]);
  };
  const fromPipe = async (): Promise<void> => {
    const enterAndWait = async (line: string): Promise<void> => {
      screen.echo(line);
      await submit(line);
      await roomClient.untilIdle();
    };
    await roomClient.untilIdle();
    for await (const { text } of lines) if (text.trim() !== '') await enterAndWait(text);
    // In a room that stays open, someone else may answer.
    while (!keepOpen && terminal.denyWord && !signal.aborted) {
      terminal.print(notice('The input has ended, so nobody can approve this.'));
      await enterAndWait(terminal.denyWord);
    }
  };

  try {
    const readInput = screen.interactive ? fromKeyboard : (script ?? fromPipe);
    const failure = await Promise.race([readInput(signal), roomClient.failure, aborted(signal)]);
    if (failure) throw failure;
    leaving.abort();
    terminal.hideButtons();
    if (!keepOpen) await roomClient.end();
  } finally {
    leaving.abort();
    roomClient.close();
  }
}
