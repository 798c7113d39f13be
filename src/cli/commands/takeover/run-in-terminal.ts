import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { pino } from 'pino';
import { systemClock as clock, sleep } from '../../../base/clock.ts';
import type { TerminalLaunch } from '../../../hosts/terminal/terminals.ts';
import type { Child } from '../../../process/child.ts';
import { endGently, signalInside } from '../../../process/end-gently.ts';
import { variablesMatching } from '../../../process/environment.ts';
import { startProcess } from '../../../process/start.ts';
import { exactGrantKey, hostRequest } from '../../../router/questions/permissions.ts';

const WATCH_MS = 500;
/** These describe this terminal, which the bot's own variables do not. */
const TERMINAL_VARIABLES = /^(?:TERM|COLORTERM|TERM_PROGRAM(?:_VERSION)?|NO_COLOR|LANG|LC_\w+|EDITOR|VISUAL)$/;
/** Leaves the alternate screen, shows the cursor, and turns off mouse, focus, paste and key reports. */
const RESET = '\x1b[?1049l\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[>4m\x1b[0m\n';

interface RunOptions {
  env: NodeJS.ProcessEnv;
  /** What the room has allowed for all its processes. */
  grants: string[];
  /** Ends the CLI. */
  signal: AbortSignal;
}

/**
 * Runs a CLI on this terminal until it exits, the terminal dies or the room takes it back. The CLI is in a session of
 * its own, with no controlling terminal, so that it cannot type into the shell with TIOCSTI. The terminal's signals
 * therefore come here, and are passed on.
 */
export async function runInTerminal(
  launch: TerminalLaunch,
  options: RunOptions,
): Promise<{ code: number; refusals: string[] }> {
  const { sandbox, permit } = launch;
  const refusedHosts = new Set<string>();
  // Nobody can be asked while the CLI has the screen.
  const ask = async (host: string): Promise<boolean> => {
    const isAllowed = options.grants.includes(exactGrantKey(hostRequest(host)));
    if (!isAllowed) refusedHosts.add(host);
    return isAllowed;
  };
  const modes = stty('-g');
  const { child, denials } = await startProcess({
    ...launch,
    env: { ...launch.env, ...variablesMatching(options.env, [TERMINAL_VARIABLES]) },
    sandbox: sandbox && { ...sandbox, ask },
    inTerminal: true,
    clock,
    log: pino({ enabled: false }),
  });
  const stopPassing = passSignals(child);
  const exited = new AbortController();
  void child.exited.then(() => exited.abort());
  const over = AbortSignal.any([exited.signal, options.signal]);
  for (let last = modes; !over.aborted && existsSync(permit); await sleep(clock, WATCH_MS, over)) {
    const now = stty('-g');
    // A terminal can die with no SIGHUP for this process.
    if (now === undefined && modes !== undefined) break;
    // After Ctrl-Z a CLI gives the terminal back, and waits for an `fg` that no shell is there to take.
    if (now === modes && last !== modes) await signalInside(child.tree, 'SIGCONT');
    last = now;
  }
  await endGently(child.tree, clock);
  stopPassing();
  const code = await child.exited;
  if (modes !== undefined && stty('-g') !== modes) {
    stty(modes);
    process.stdout.write(RESET);
  }
  const refusals = (denials?.take() ?? []).filter((reason) => ![...refusedHosts].some((host) => reason.includes(host)));
  if (refusedHosts.size > 0)
    refusals.push(
      `The sandbox refused ${[...refusedHosts].slice(0, 20).join(', ')}. Adding a host to \`sandbox.hosts\` opens it.`,
    );
  return { code: existsSync(permit) ? (code ?? 1) : 1, refusals };
}

/** Returns the function that stops it. */
function passSignals(child: Child): () => void {
  const passed = { SIGWINCH: 'SIGWINCH', SIGINT: 'SIGINT', SIGTSTP: 'SIGCONT' } as const;
  const stops = Object.entries(passed).map(([name, as]) => {
    const pass = (): void => void signalInside(child.tree, as);
    process.on(name, pass);
    return () => process.off(name, pass);
  });
  return () => {
    for (const stop of stops) stop();
  };
}

/** Reads or sets the terminal's modes. Undefined if that fails. */
function stty(argument: string): string | undefined {
  const { status, stdout } = spawnSync('/bin/stty', [argument], { stdio: [0, 'pipe', 'ignore'], encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
