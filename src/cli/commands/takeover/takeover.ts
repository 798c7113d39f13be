import { setTimeout as delay } from 'node:timers/promises';
import { isatty } from 'node:tty';
import { CommandError, messageOf } from '../../../base/errors.ts';
import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { escapeTerminal } from '../../../base/terminal.ts';
import type { TakeoverStatus } from '../../../rooms/takeover/requests.ts';
import type { ApiClient } from '../../../web/client.ts';
import { type BotConnection, connectToBot, refuseIfAgent } from '../../client/connect.ts';
import { findRoom } from '../../client/find-room.ts';
import { INTERRUPTED, watchSignals } from '../../signals.ts';
import { runInTerminal } from './run-in-terminal.ts';

const POLL_MS = 100;
/** The bot ends a takeover by itself once this process is gone, so nobody need wait long for it to come back. */
const RECONNECT_MS = 10_000;
const HANDBACK_MS = 30_000;

type Open = TakeoverStatus & { stage: 'open' };

/** Pauses a room, runs one of its agents' own CLI in this terminal, and hands back. Resolves to the exit code. */
export async function takeover(invocation: Invocation, name: string, agent?: string): Promise<number> {
  refuseIfAgent(invocation);
  if (!isatty(0) || !isatty(1)) {
    throw new CommandError(
      `A takeover needs a terminal, and this command's input or output is not one. Over SSH, use \`ssh -t\`, and with Docker, \`exec -it\`. From a script, ${commandHint(invocation, 'send')} writes to a room.`,
    );
  }
  // A terminal that has gone takes no more text.
  process.stderr.on('error', () => {});
  const bot = await connectToBot(invocation, { reconnectMs: RECONNECT_MS, onLost: say });
  const { id } = await findRoom(invocation, bot.client, name);
  let isRunning = false;
  const { signal } = watchSignals(() => isRunning);
  const first = await bot.client.takeover(id, { step: 'begin', pid: process.pid, agent });
  let code = 1;
  try {
    const open = await untilOpen(bot.client, id, first, signal);
    if (open) {
      isRunning = true;
      code = await run(invocation, id, open, signal).finally(() => (isRunning = false));
    } else if (signal.aborted) code = INTERRUPTED;
  } finally {
    say(await handBack(invocation, bot, id));
  }
  return code;
}

/** Resolves to nothing if the person gives up, or the room does. */
async function untilOpen(
  client: ApiClient,
  room: string,
  first: TakeoverStatus,
  signal: AbortSignal,
): Promise<Open | undefined> {
  let told: string | undefined;
  for (
    let status = first;
    !signal.aborted;
    status = await client.takeover(room, { step: 'status', pid: process.pid })
  ) {
    if (status.stage !== 'waiting') return status.stage === 'open' ? status : undefined;
    if (status.text !== undefined && status.text !== told) say(`${status.text} Ctrl-C gives up.`);
    told = status.text ?? told;
    await delay(POLL_MS);
  }
  return undefined;
}

async function run({ env }: Invocation, room: string, open: Open, signal: AbortSignal): Promise<number> {
  const { seat, warning, grants, launch } = open;
  if (!launch) throw new CommandError(`The bot restarted just as ${seat} was to open. Run the command again.`);
  say(`Room ${room} is paused. Opening ${seat} in ${launch.cwd}${launch.sandbox ? ', inside its sandbox' : ''}.`);
  if (warning) say(warning);
  say(
    `Your prompts and its replies go into the room's transcript, which the other agents read. Quit ${seat} to hand back.`,
  );
  const { code, refusals } = await runInTerminal(launch, { env, grants, signal });
  for (const refusal of refusals) say(refusal);
  return code;
}

/** Resolves to what became of the room. Never rejects. */
async function handBack(invocation: Invocation, bot: BotConnection, room: string): Promise<string> {
  try {
    // A bot that a command has started stops when it is idle, and nothing else would start it again.
    const { client } = bot.status.kind === 'service' ? bot : await connectToBot(invocation);
    const began = performance.now();
    let status = await client.takeover(room, { step: 'end', pid: process.pid });
    while (status.stage !== 'over' && performance.now() - began < HANDBACK_MS) {
      await delay(POLL_MS);
      status = await client.takeover(room, { step: 'status', pid: process.pid });
    }
    return status.stage === 'over'
      ? status.text
      : 'The room is still reading the session, and then has the floor again.';
  } catch (error) {
    return `${messageOf(error)} The room gets the floor, and what was said here, as soon as the bot runs again.`;
  }
}

function say(text: string): void {
  process.stdout.write(`${escapeTerminal(text)}\n`);
}
