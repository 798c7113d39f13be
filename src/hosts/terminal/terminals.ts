import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { catalogRow } from '../../agents/catalog/catalog.ts';
import { failureOf } from '../../agents/failures.ts';
import { planInTerminal, type StartingCli } from '../../agents/launch/launch.ts';
import type { Mask } from '../../base/secrets/mask.ts';
import { endGently } from '../../process/end-gently.ts';
import { ProcessTree } from '../../process/process-tree.ts';
import type { Sandbox } from '../../process/sandbox/sandbox.ts';
import { parseFolderId } from '../../router/race/folders.ts';
import type { TerminalRecord } from '../../router/takeover/state.ts';
import { readJson, writeJson } from '../git/json-files.ts';
import type { SeatRequest } from '../host.ts';
import { cliFiles } from '../instructions/cli-files.ts';
import { TERMINAL_CONTEXT_FILES, writeContextFile } from '../instructions/context-file.ts';
import { outputNote } from '../instructions/output-note.ts';
import { repositoryInstructions } from '../instructions/repository-instructions.ts';
import type { BriefedSeat } from '../instructions/session-briefing.ts';
import { type HostConfig, resolveSeat } from '../local/resolve-seat.ts';
import { recordSetup, writesBelowFull } from '../local/setup-changes.ts';
import { makeOutputFolder } from '../workspace/output-folder.ts';

/** All that `roomful takeover` needs to start a seat's CLI as the host would. `env` holds the agent's keys. */
export interface TerminalLaunch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  sandbox?: Sandbox;
  /** The process's own folder. */
  folder: string;
  mark: string;
  /** A file that exists for as long as the CLI may run. */
  permit: string;
}

const terminalFile = z.object({
  mark: z.string().min(1),
  type: z.string(),
  home: z.string(),
  source: z.object({ model: z.string().optional(), endpoints: z.array(z.string()), vendor: z.string().optional() }),
});

const FOLDER = 'terminals';
const PROCESS = 'process';

/** Whether a CLI may be running in a terminal, which outlives the bot that opened it. */
export function hasTerminals(home: string): boolean {
  const top = join(home, FOLDER);
  return existsSync(top) && readdirSync(top).some((room) => existsSync(join(top, room, PROCESS)));
}

/** The host's side of seats that people have in a terminal. The CLI is a child of `roomful takeover`, not of the bot. */
export class Terminals {
  readonly #config: () => HostConfig;
  readonly #launches = new Map<string, TerminalLaunch>();
  readonly #releases = new Map<string, (() => void)[]>();

  constructor(config: () => HostConfig) {
    this.#config = config;
  }

  /** Makes the seat's folder for its CLI. None of the room's processes may be running. */
  async open(request: SeatRequest): Promise<void> {
    const config = this.#config();
    const { home, env, clock, log } = config;
    // A room has one terminal, whichever of its folders it is in.
    const { room } = parseFolderId(request.room);
    this.forget(room);
    const seat = resolveSeat(request, config);
    const { file: recordFile, permit, folder } = this.#pathsOf(room);
    try {
      if (writesBelowFull(seat)) recordSetup({ ...seat, home });
      for (const path of [seat.files, folder]) mkdirSync(path, { recursive: true, mode: 0o700 });
      makeOutputFolder(seat.outputFolder.path);
      const isolation = await seat.sandboxLayout();
      const { start, source } = await planInTerminal({
        ...seat,
        beforeStart: (cli) => brief(seat, cli),
        ask: async () => false,
        folder,
        isolation,
        env,
        clock,
        log,
      });
      const { file, args, cwd, sandbox, startHooks = [] } = start;
      const mark = randomUUID();
      this.#runHooks(room, startHooks);
      writeJson(recordFile, { mark, type: seat.agent.type, home: join(isolation.seatFolder, 'cli'), source });
      writeFileSync(permit, '');
      sandbox?.network.ignored.push(...(catalogRow(seat.agent.type).terminal?.ignoredHosts ?? []));
      // The rest of the bot's variables, with its chat tokens, stay here.
      const shown = sandbox && { ...sandbox, startHooks: undefined, hostEnv: { PATH: sandbox.hostEnv.PATH } };
      this.#launches.set(room, { file, args, cwd, env: start.env, sandbox: shown, folder, mark, permit });
    } catch (error) {
      const { message, fix } = failureOf(error, seat.agent);
      throw new Error([message, fix].filter(Boolean).join(' '), { cause: error });
    }
  }

  /** Absent after a restart of the bot, since keys are not stored. */
  launchOf(room: string): TerminalLaunch | undefined {
    return this.#launches.get(room);
  }

  /** Takes up a terminal that an earlier run of the bot opened. */
  async adopt(request: SeatRequest): Promise<void> {
    const { room } = parseFolderId(request.room);
    if (this.#releases.has(room)) return;
    const { confinement, sandbox } = await resolveSeat(request, this.#config()).sandboxLayout();
    this.#runHooks(room, confinement.kind === 'none' ? [] : (sandbox.startHooks ?? []));
  }

  /** Ends the CLI with all that it has started, and reads what its sessions have gained. Safe to repeat. */
  async close(room: string, mask: Mask): Promise<TerminalRecord> {
    const { file, permit, folder } = this.#pathsOf(room);
    this.#launches.delete(room);
    // The command looks for this after it has started the CLI. So either it ends the CLI itself, or that is found below.
    rmSync(permit, { force: true });
    const terminal = readJson(file, terminalFile);
    const cli = terminal && (await catalogRow(terminal.type).terminal?.cli());
    if (!terminal || !cli) throw new Error('the record of the terminal is gone.');
    await endGently(new ProcessTree(undefined, terminal.mark), this.#config().clock);
    rmSync(folder, { recursive: true, force: true });
    const { readSessions } = await import('../../agents/terminal/read-sessions.ts');
    return readSessions(cli.terminalCli, { ...terminal, since: statSync(file).mtimeMs, mask });
  }

  /** Removes what is left of a terminal. Call it once the room has stored what `close` gave. */
  forget(room: string): void {
    for (const release of this.#releases.get(room) ?? []) release();
    this.#releases.delete(room);
    this.#launches.delete(room);
    rmSync(this.#pathsOf(room).top, { recursive: true, force: true });
  }

  #runHooks(room: string, hooks: NonNullable<Sandbox['startHooks']>): void {
    const releases = hooks.map((hook) => hook());
    this.#releases.set(room, releases);
  }

  /** These are outside the room's own folder, so that no backup holds a key. */
  #pathsOf(room: string): Record<'top' | 'file' | 'permit' | 'folder', string> {
    const top = join(realpathSync(this.#config().home), FOLDER, room);
    return { top, file: join(top, 'terminal.json'), permit: join(top, 'permit'), folder: join(top, PROCESS) };
  }
}

/** Gives the CLI the room's rules, the output folder and the repository's instructions. They then outlast `/clear`. */
async function brief(seat: BriefedSeat, cli: StartingCli): Promise<undefined> {
  const { type } = seat.agent;
  const folders = seat.instructionFolders();
  const files = cliFiles(type, cli, folders);
  // Codex's screen loads no instructions from a folder that it does not trust.
  if (cli.args.some((arg) => arg.includes('trust_level="untrusted"'))) files.loads = undefined;
  const instructions = await repositoryInstructions(folders, files, cli.hidesFiles);
  const texts = [seat.rules?.briefing, outputNote(seat, cli.hidesFiles), instructions?.text];
  writeContextFile(
    type,
    cli,
    texts.flatMap((text) => text ?? []),
    TERMINAL_CONTEXT_FILES,
  );
}
