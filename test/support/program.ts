import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempFolder } from './folders.ts';
import { until } from './wait.ts';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Set by the suites whose programs end too soon to repay the optimizing compilers. */
const NODE_FLAGS = process.env.TEST_NODE_FLAGS?.split(' ') ?? [];

const running = new Set<Program>();

export const stopPrograms = () => Promise.all([...running].map((program) => program.stop()));

/**
 * A user's account with nothing in it: its own HOME, ROOMFUL_HOME and current folder, and a PATH that holds only
 * `node` and the folders in `path`. Programs started on it one after another share their data.
 */
export class Machine {
  readonly root = tempFolder();
  readonly home = join(this.root, 'roomful');
  readonly cwd = join(this.root, 'project');
  readonly bin = join(this.root, 'bin');
  readonly env: Record<string, string>;

  constructor({ config, dotenv, env = {}, path = [] }: MachineOptions = {}) {
    const user = join(this.root, 'user');
    for (const folder of [user, this.cwd, this.bin]) mkdirSync(folder);
    symlinkSync(process.execPath, join(this.bin, 'node'));
    this.env = { PATH: [...path, this.bin].join(delimiter), HOME: user, USER: 'dana', ROOMFUL_HOME: this.home, ...env };
    if (config !== undefined) this.write('roomful.yaml', config);
    if (dotenv !== undefined) this.write('.env', dotenv);
  }

  /** Writes a file into ROOMFUL_HOME and returns its path. */
  write(name: string, content: string | Buffer) {
    mkdirSync(this.home, { recursive: true });
    writeFileSync(join(this.home, name), content);
    return join(this.home, name);
  }

  /** Starts the built program with its input left open. It is stopped when the test file ends. */
  start(args: string[] = [], env: Record<string, string> = {}) {
    return new Program(args, this.cwd, { ...this.env, ...env });
  }

  /** Runs the built program to its end. */
  async run(args: string[] = [], input = '') {
    const program = this.start(args);
    program.child.stdin.end(input);
    const code = await program.exited;
    return { code, stdout: program.stdout, stderr: program.stderr };
  }
}

interface MachineOptions {
  config?: string;
  dotenv?: string;
  env?: Record<string, string>;
  path?: string[];
}

export class Program {
  readonly child;
  /** The exit code, or the name of the signal that killed it. */
  readonly exited: Promise<number | string>;
  stdout = '';
  stderr = '';

  constructor(args: string[], cwd: string, env: Record<string, string>) {
    this.child = spawn(process.execPath, [...NODE_FLAGS, MAIN, ...args], { cwd, env });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    // The program may exit without reading its input.
    this.child.stdin.on('error', () => {});
    this.exited = new Promise((resolve) => this.child.on('close', (code, signal) => resolve(code ?? signal)));
    running.add(this);
    void this.exited.then(() => running.delete(this));
  }

  get output() {
    return this.stdout + this.stderr;
  }

  /** The JSON log lines so far. */
  get logs() {
    return this.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  /** Waits until the output holds `text`, and shows the output if it never does. */
  async printed(text: string | RegExp) {
    const seen = () => (typeof text === 'string' ? this.output.includes(text) : text.test(this.output));
    await until(() => seen() || !running.has(this)).catch(() => {});
    if (!seen()) throw new Error(`The program did not print ${text}. It printed:\n${this.output}`);
    return this;
  }

  /** Waits until `roomful start` is connected. */
  ready() {
    return this.printed('Roomful is ready');
  }

  type(line: string) {
    this.child.stdin.write(`${line}\n`);
  }

  /** Sends a signal and waits for the exit. */
  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal);
    return this.exited;
  }
}
