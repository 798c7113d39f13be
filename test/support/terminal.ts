import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { shellQuote } from '../../src/base/invocation.ts';
import { MAIN, type Machine } from './program.ts';
import { until } from './wait.ts';

/** Runs the built program under a pseudo-terminal, which util-linux's `script` makes. */
export function inTerminal({ onTestFinished }, machine: Machine, args: string[]) {
  const command = [process.execPath, MAIN, ...args].map(shellQuote).join(' ');
  const line = `/bin/stty cols 160 rows 50; echo "pid $$ on $(/usr/bin/tty)"; exec ${command}`;
  const env = { ...machine.env, TERM: 'xterm-256color', LANG: 'C.UTF-8', SHELL: '/bin/sh' };
  const script = spawn('/usr/bin/script', ['-qfec', line, '/dev/null'], { cwd: machine.cwd, env });
  let raw = '';
  script.stdin.on('error', () => {});
  script.stdout.setEncoding('utf8').on('data', (text: string) => {
    raw += text;
    // A CLI asks where the cursor is and what the terminal can do, and waits for the answers.
    if (text.includes('\x1b[6n')) script.stdin.write('\x1b[1;1R');
    if (text.includes('\x1b[c')) script.stdin.write('\x1b[?62c');
  });
  const exited = new Promise<number>((resolve) => script.on('close', resolve));
  onTestFinished(() => void script.kill('SIGKILL'));
  // A screen is drawn with cursor moves in place of spaces.
  const squeezed = (text: string) => stripVTControlCharacters(text).replace(/\s/g, '');
  const terminal = {
    exited,
    hasExited: () => script.exitCode !== null,
    output: () => stripVTControlCharacters(raw),
    pid: () => Number(/pid (\d+)/.exec(raw)[1]),
    device: () => /on (\/dev\/\S+)/.exec(raw)[1],
    press: (keys: string) => void script.stdin.write(keys),
    /** Waits until `text` has been drawn, after the first `from` characters. */
    shows: (text: string, from = 0) =>
      until(() => squeezed(raw.slice(from)).includes(squeezed(text)), 60_000).catch(() => {
        throw new Error(`The terminal does not show "${text}". It shows:\n${terminal.output().slice(-3000)}`);
      }),
    /** A CLI ignores a key that comes just after a paste, or just after a dialog has opened. */
    async pressUntil(keys: string, isDone: () => unknown) {
      const repeat = setInterval(() => terminal.press(keys), 400);
      await until(isDone, 60_000)
        .catch((error) => {
          throw new Error(`${error.message}. The terminal shows:\n${terminal.output().slice(-3000)}`);
        })
        .finally(() => clearInterval(repeat));
    },
    /** Pastes a line and enters it. */
    async enter(text: string, isDone: () => unknown) {
      const from = raw.length;
      terminal.press(`\x1b[200~${text}\x1b[201~`);
      await terminal.shows(text, from);
      await terminal.pressUntil('\r', isDone);
    },
    /** Closes the terminal under the program, as a lost SSH connection does. */
    die: () => void script.kill('SIGKILL'),
  };
  return terminal;
}
