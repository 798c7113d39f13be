import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, messageOf, SetupError } from '../../../base/errors.ts';
import { commandHint, type Invocation, shellQuote } from '../../../base/invocation.ts';
import { escapeTerminal, escapeTerminalJson } from '../../../base/terminal.ts';
import { flowName } from '../../../config/flow-files/load.ts';
import { loadSetup } from '../../../config/load.ts';
import { Screen } from '../../../platforms/terminal/screen.ts';
import { Terminal } from '../../../platforms/terminal/terminal.ts';
import type { RoomSummary } from '../../../web/api-types.ts';
import type { ApiClient } from '../../../web/client.ts';
import { runInputLoop } from '../../client/input-loop.ts';
import { RoomClient } from '../../client/room-client.ts';
import { openSession } from '../../client/session.ts';
import type { RunOptions } from '../../options/run.ts';
import { aborted, watchSignals } from '../../signals.ts';
import { parseRunArguments, type RunArguments } from './arguments.ts';
import { outcomeOf, RunFollower, type RunOutcome } from './outcome.ts';

const EXIT: Record<RunOutcome, number> = { done: 0, failed: 1, rejected: 2, waiting: 3 };
const FIXED_AT_START = [
  'agents',
  'mode',
  'budget',
  'workspace',
  'plan',
  'review',
  'implement',
  'maxIterations',
] as const;

export async function run(invocation: Invocation, words: string[], options: RunOptions): Promise<void> {
  const { env, configFile } = invocation;
  const setup = loadSetup(env, configFile);
  const order = parseRunArguments(setup, words, options);
  if (options.dryRun) return (await import('./dry-run.ts')).dryRun(setup, order, options.json ?? false);

  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = options.json ? undefined : new Terminal(screen);
  const attended = screen.interactive ? terminal : undefined;
  if (!attended) terminal?.hideButtons();
  const session = await openSession(invocation, {
    allowNoAgents: order.flowRequest !== undefined || options.resume,
    onNotice: tell,
  });
  const { client } = session;
  const conversation = new RoomClient({
    client,
    terminal,
    key: order.key,
    choices: order.choices,
    saveTo: join(setup.home, 'downloads'),
  });
  try {
    const { id } = await (options.resume
      ? resume(conversation, client, order, options, setup.config.file)
      : start(conversation, order));
    const referee = new RunFollower(conversation, { yes: options.yes ?? false, attended: attended !== undefined });
    if (attended)
      await runInputLoop({
        conversation,
        screen,
        terminal: attended,
        opening: () => referee.follow(),
        once: true,
        keep: true,
      });
    else await Promise.race([referee.follow(), aborted(watchSignals().signal)]);
    // Whoever cuts a run off does not want it to go on spending.
    if (
      !referee.outcome &&
      ['working', 'approval'].includes(conversation.room?.attention ?? conversation.room?.status ?? '')
    )
      await client.command(id, 'stop');

    const { room, messages, turns } = await client.room(id);
    const outcome = referee.outcome ?? outcomeOf(room) ?? 'failed';
    const reason =
      referee.denied && outcome === 'waiting' ? 'A request was denied, as nobody was there to approve it.' : room.why;
    process.exitCode = EXIT[outcome];
    if (options.json)
      process.stdout.write(
        `${escapeTerminalJson(JSON.stringify({ outcome, reason, room, messages, turns }, null, 2))}\n`,
      );
    else if (outcome === 'failed' || outcome === 'waiting') tell(`\nNot done. ${reason}`);
    if (room.open && !options.json) tell(wayOn(invocation, room, outcome, options));
  } finally {
    conversation.close();
    await session.close();
  }
}

async function start(
  conversation: RoomClient,
  { target, flowRequest: wish, choices }: RunArguments,
): Promise<RoomSummary> {
  try {
    if (choices.folder !== undefined) mkdirSync(choices.folder, { recursive: true });
  } catch (error) {
    throw new CommandError(`Cannot create ${choices.folder}: ${messageOf(error)}. Pick another --dir.`);
  }
  const { room, answer } = await conversation.open(wish ? { run: { ...wish, target } } : { text: target }, {
    quiet: true,
  });
  if (!room) throw new SetupError(answer?.text ?? 'No room was opened.');
  return room;
}

async function resume(
  conversation: RoomClient,
  client: ApiClient,
  { key, target, flowRequest: wish }: RunArguments,
  options: RunOptions,
  configFile: string,
): Promise<RoomSummary> {
  const [last] = await client.rooms({ key, limit: '1' });
  if (!last) throw new CommandError('No run was started in this folder. Go to where it was, or give the same --dir.');
  if (target !== '' && last.topic !== target.trim())
    throw new CommandError(
      `The last run here was on "${last.topic}". Leave out the target to resume it, or leave out --resume.`,
    );
  if (wish && last.flow?.name !== flowName(wish, configFile))
    throw new CommandError(
      `The last run here was ${last.flow ? `of flow ${last.flow.name}` : 'a plain room'}. Leave out the flow to resume it, or leave out --resume.`,
    );
  const fixed = FIXED_AT_START.filter((name) => options[name] !== undefined);
  if (fixed.length > 0)
    tell(`The run goes on as it was started, whatever ${fixed.map(flagOf).join(' and ')} may say now.`);
  // Nobody should approve a plan that is not on their screen.
  await conversation.reopen({ history: last.attention === 'gate' });
  const room = (await conversation.untilIdle()) ?? last;
  if (room.attention === 'failed' || room.attention === 'flow')
    await conversation.send({ kind: 'command', text: 'retry' });
  else if (room.attention === 'cap' || room.status === 'paused')
    await conversation.send({ kind: 'command', text: 'resume' });
  else if (room.cutOff && !room.flow) await conversation.send({ kind: 'message', text: 'Go on with what was asked.' });
  return room;
}

function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`;
}

function wayOn(invocation: Invocation, room: RoomSummary, outcome: RunOutcome, { dir }: RunOptions): string {
  const { id, attention, status, flow } = room;
  const chat = commandHint(invocation, `chat --room ${id}`);
  if (outcome === 'done' || outcome === 'rejected') return `The work waits to be committed or pushed: ${chat}.`;
  const resume = `run --resume${dir === undefined ? '' : ` --dir ${shellQuote(dir)}`}`;
  // The rest needs an answer, which --resume does not give.
  const resumable =
    (outcome === 'failed' && (attention !== undefined || !flow?.outcome)) || attention === 'cap' || status === 'paused';
  return [
    `Room ${id} stays open.`,
    attention === 'gate' && !flow?.unapproved && `  To approve: ${commandHint(invocation, `${resume} --yes`)}`,
    resumable && `  To go on: ${commandHint(invocation, resume)}`,
    `  To answer or write: ${chat}`,
    `  To give up: ${commandHint(invocation, `end ${id}`)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function tell(text: string): void {
  process.stderr.write(`${escapeTerminal(text)}\n`);
}
