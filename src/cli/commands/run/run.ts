import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, messageOf, SetupError } from '../../../base/errors.ts';
import { commandHint, type Invocation, shellQuote } from '../../../base/invocation.ts';
import { escapeTerminalJson } from '../../../base/terminal.ts';
import { flowName } from '../../../config/flow-files/load.ts';
import { loadSetup } from '../../../config/load.ts';
import { Screen } from '../../../platforms/terminal/screen.ts';
import { Terminal } from '../../../platforms/terminal/terminal.ts';
import type { RoomDetail, RoomSummary } from '../../../web/api-types.ts';
import type { ApiClient } from '../../../web/client.ts';
import { runInputLoop } from '../../client/input-loop.ts';
import { RoomClient } from '../../client/room-client.ts';
import { openSession } from '../../client/session.ts';
import type { RunOptions } from '../../options/run.ts';
import { printError } from '../../print-error.ts';
import { aborted, watchSignals } from '../../signals.ts';
import { parseRunArguments, type RunArguments } from './arguments.ts';
import { outcomeOf, RunFollower, type RunOutcome } from './outcome.ts';
import { mayPick, offeredRace, pickOf, resumeButton, whyNotPicked } from './race-outcome.ts';

const EXIT_CODES: Record<RunOutcome, number> = { done: 0, failed: 1, rejected: 2, waiting: 3 };
const FIXED_AT_START = [
  'agents',
  'mode',
  'budget',
  'workspace',
  'branch',
  'pr',
  'plan',
  'review',
  'implement',
  'attempts',
  'maxIterations',
] as const;

export async function run(invocation: Invocation, words: string[], options: RunOptions): Promise<void> {
  const { env, configFile } = invocation;
  const setup = loadSetup(env, configFile);
  const args = parseRunArguments(setup, words, options);
  if (options.dryRun) return (await import('./dry-run.ts')).dryRun(setup, args, options.json ?? false);

  const screen = new Screen({ input: process.stdin, output: process.stdout, env });
  const terminal = options.json ? undefined : new Terminal(screen);
  const attended = screen.interactive ? terminal : undefined;
  if (!attended) terminal?.hideButtons();
  const session = await openSession(invocation, {
    allowNoAgents: args.flowRequest !== undefined || options.resume,
    onNotice: printError,
  });
  const { client } = session;
  const saveTo = join(setup.home, 'downloads');
  const roomClient = new RoomClient({ client, terminal, key: args.key, choices: args.choices, saveTo });
  try {
    const { id } = await (options.resume
      ? resume(roomClient, client, args, options, setup.config.file)
      : start(roomClient, args));
    const follower = new RunFollower(roomClient, { yes: options.yes ?? false, attended: attended !== undefined });
    const script = (): Promise<void> => follower.follow();
    if (attended)
      await runInputLoop({ roomClient, screen, terminal: attended, script, exitAfterScript: true, keepOpen: true });
    else await Promise.race([script(), aborted(watchSignals().signal)]);
    const state = roomClient.room?.attention ?? roomClient.room?.status;
    // Whoever cuts a run off does not want it to go on spending.
    if (!follower.outcome && (state === 'working' || state === 'approval')) await client.command(id, 'stop');

    const detail = await client.room(id);
    const { room, messages, turns } = detail;
    const outcome = follower.outcome ?? outcomeOf(room) ?? 'failed';
    const reason = reasonOf(room, follower.denied && outcome === 'waiting', options);
    const pick = pickOf(room);
    process.exitCode = EXIT_CODES[outcome];
    const result = { outcome, reason, pick, room, messages, turns };
    if (options.json) process.stdout.write(`${escapeTerminalJson(JSON.stringify(result, null, 2))}\n`);
    else if (outcome === 'failed' || outcome === 'waiting') printError(`\nNot done. ${reason}`);
    if (pick && room.checkout && !options.json)
      printError(`${pick.seat}'s attempt is the pick. Its files are in ${room.checkout.folder}`);
    if (room.open && !options.json) printError(nextSteps(invocation, detail, outcome, options));
  } finally {
    roomClient.close();
    await session.close();
  }
}

function reasonOf(room: RoomSummary, denied: boolean, { yes = false }: RunOptions): string {
  const race = offeredRace(room);
  const denial = denied && 'A request was denied, as nobody was there to approve it.';
  return [race && whyNotPicked(race, yes), denial].filter(Boolean).join(' ') || room.why;
}

async function start(roomClient: RoomClient, { target, flowRequest, choices }: RunArguments): Promise<RoomSummary> {
  try {
    if (choices.folder !== undefined) mkdirSync(choices.folder, { recursive: true });
  } catch (error) {
    throw new CommandError(`Cannot create ${choices.folder}: ${messageOf(error)}. Pick another --dir.`);
  }
  const first = flowRequest ? { run: { ...flowRequest, target } } : { text: target };
  const { room, answer } = await roomClient.open(first, { quiet: true });
  if (!room) throw new SetupError(answer?.text ?? 'No room was opened.');
  return room;
}

async function resume(
  roomClient: RoomClient,
  client: ApiClient,
  { key, target, flowRequest }: RunArguments,
  options: RunOptions,
  configFile: string,
): Promise<RoomSummary> {
  const [last] = await client.rooms({ key, limit: '1' });
  if (!last) throw new CommandError('No run was started in this folder. Go to where it was, or give the same --dir.');
  if (target !== '' && last.topic !== target.trim())
    throw new CommandError(
      `The last run here was on "${last.topic}". Leave out the target to resume it, or leave out --resume.`,
    );
  if (flowRequest && last.flow?.name !== flowName(flowRequest, configFile))
    throw new CommandError(
      `The last run here was ${last.flow ? `of flow ${last.flow.name}` : 'a plain room'}. Leave out the flow to resume it, or leave out --resume.`,
    );
  const fixed = FIXED_AT_START.filter((name) => options[name] !== undefined);
  if (fixed.length > 0)
    printError(`The run goes on as it was started, whatever ${fixed.map(flagOf).join(' and ')} may say now.`);
  // Nobody should approve a plan that is not on their screen.
  await roomClient.reopen({ history: last.attention === 'gate' });
  const room = (await roomClient.untilIdle()) ?? last;
  if (room.attention === 'failed' || room.attention === 'flow')
    await roomClient.send({ kind: 'command', text: 'retry' });
  else if (room.attention === 'cap' || room.status === 'paused')
    await roomClient.send({ kind: 'command', text: 'resume' });
  else if (room.cutOff && !room.flow) await roomClient.send({ kind: 'message', text: 'Go on with what was asked.' });
  else if (room.attention === 'pick' && room.race) {
    const button = resumeButton(room.race, [...roomClient.questions.values()]);
    if (button) await roomClient.send({ kind: 'click', text: button.action });
  }
  return room;
}

function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`;
}

function nextSteps(
  invocation: Invocation,
  { room, questions }: RoomDetail,
  outcome: RunOutcome,
  { dir }: RunOptions,
): string {
  const { id, attention, status, flow } = room;
  const chat = commandHint(invocation, `chat --room ${id}`);
  if (attention === 'review' && outcome !== 'failed') return `The review waits to be posted: ${chat}.`;
  const waitsFor = attention === 'pull-request' ? 'for Open pull request' : 'to be committed or pushed';
  if (outcome === 'done' || outcome === 'rejected') return `The work waits ${waitsFor}: ${chat}.`;
  const resume = `run --resume${dir === undefined ? '' : ` --dir ${shellQuote(dir)}`}`;
  // Any other state needs an answer, which --resume does not give.
  const race = offeredRace(room);
  const resumable = race
    ? race.stopped || resumeButton(race, questions) !== undefined
    : (outcome === 'failed' && (attention !== undefined || !flow?.outcome)) ||
      attention === 'cap' ||
      status === 'paused';
  return [
    `Room ${id} stays open.`,
    attention === 'gate' && !flow?.unapproved && `  To approve: ${commandHint(invocation, `${resume} --yes`)}`,
    race && mayPick(race) && `  To take that one: ${commandHint(invocation, `${resume} --yes`)}`,
    resumable && `  To go on: ${commandHint(invocation, resume)}`,
    `  To ${race ? 'read the diffs, and pick or reject' : 'answer or write'}: ${chat}`,
    `  To give up: ${commandHint(invocation, `end ${id}`)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
