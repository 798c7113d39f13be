import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { MountTable } from './mount-table.ts';
import { LOWEST_PORT } from './proxy.ts';

interface DenialContext {
  cwd: string;
  home: string;
  /** The ports that are forwarded to the host. */
  ports: number[];
  readKey: string;
}

/**
 * Explains what a sandbox has refused, in sentences that name the config key which would allow it. The kernel reports
 * no refusal, so paths and ports are read from the errors that programs print.
 */
export class SandboxDenials {
  readonly #table: MountTable;
  readonly #context: DenialContext;
  readonly #seen = new Set<string>();
  readonly #unreported: string[] = [];

  constructor(table: MountTable, context: DenialContext) {
    this.#table = table;
    this.#context = context;
  }

  add(reason: string): void {
    if (this.#seen.has(reason) || this.#seen.size >= MAX_DENIALS) return;
    this.#seen.add(reason);
    this.#unreported.push(reason);
  }

  /** Looks for refusals in a program's output. `input` is the command or tool arguments, for an error with no path. */
  scanOutput(output: string, input = ''): void {
    const lines = output.slice(-READ_CHARACTERS).split('\n');
    for (const line of lines.filter((each) => ERRORS.test(each)).slice(0, READ_LINES)) {
      const named = pathsIn(line);
      const paths = named.length > 0 ? named : pathsIn(input);
      for (const path of MISSING.test(line) || READ_ONLY.test(line) ? paths.slice(0, READ_LINES) : [])
        this.#notePath(path.replace(/\.$/, '').replace(/^~/, this.#context.home), READ_ONLY.test(line));
      const port = NO_SERVER.test(line) && Number(PORT.exec(line)?.[1] ?? PORT.exec(input)?.[1]);
      if (port && port >= LOWEST_PORT && !this.#context.ports.includes(port))
        this.add(
          `Nothing listens on port ${port} in the sandbox. If the host's is meant, adding it to \`sandbox.ports\` opens it.`,
        );
      if (NO_NETWORK.test(line))
        this.add(
          'A program looked for the network without the proxy in `HTTPS_PROXY`, and the sandbox has no other way out. A service on the host can be opened with `sandbox.ports`.',
        );
    }
  }

  /** Returns the explanations that are new since the last call. */
  take(): string[] {
    return this.#unreported.splice(0);
  }

  #notePath(path: string, writing: boolean): void {
    const mode = this.#table.modeOf(path);
    if (mode === 'write' || (mode === 'read' && !writing) || !existsSync(writing ? dirname(path) : path)) return;
    const name = `\`${path.startsWith(join(this.#context.home, '/')) ? `~${path.slice(this.#context.home.length)}` : path}\``;
    if (/\/\.git(?:\/|$)/.test(path) && writing) this.add("Git's folder is read-only in the sandbox. Roomful commits.");
    else if (this.#table.isSecret(path))
      this.add(`The sandbox hides ${name}, which is Roomful's own or the system's secret.`);
    else if (!writing)
      this.add(`The sandbox hides ${name}. Adding it to \`sandbox.${this.#context.readKey}\` shows it.`);
    else if (this.#table.modeOf(this.#context.cwd) === 'read')
      this.add(`${name} cannot be written, as this turn is read-only.`);
    else this.add(`${name} is read-only in the sandbox. Adding its folder to \`sandbox.write\` opens it.`);
  }
}

/** The limit for each process, so that a search of the disk cannot flood the room. */
const MAX_DENIALS = 10;
const READ_CHARACTERS = 16_000;
const READ_LINES = 20;
const MISSING = /no such file|ENOENT|not found|does not exist|cannot find|can(?:no|')t open|not in workspace/i;
const READ_ONLY = /read-only file system|EROFS/i;
const NO_SERVER = /ECONNREFUSED|connection refused|failed to connect/i;
const NO_NETWORK = /EAI_AGAIN|ENETUNREACH|network is unreachable|temporary failure in name resolution/i;
const ERRORS = new RegExp([MISSING, READ_ONLY, NO_SERVER, NO_NETWORK].map(({ source }) => source).join('|'), 'i');
const PATH = /(?<![\w./~-])~?(?:\/[\p{L}\p{N}_.@+-]{1,100}){1,30}/gu;
const PORT = /(?:127\.0\.0\.1|localhost|::1)[\]")]{0,2}(?::|,? port )(\d{2,5})/;

/** In quotes, a path may hold spaces. */
function pathsIn(text: string): string[] {
  return [...(text.match(/(?<=['"‘])~?\/[^'"’`\0\n]{1,250}(?=['"’])/g) ?? []), ...(text.match(PATH) ?? [])];
}
