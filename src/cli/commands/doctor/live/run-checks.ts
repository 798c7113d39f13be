import { pino } from 'pino';
import { type Clock, within } from '../../../../base/clock.ts';
import { SetupError } from '../../../../base/errors.ts';
import { CHAT_PLATFORMS, tokenVariables } from '../../../../base/platforms.ts';
import { PLATFORM_LOADERS } from '../../../../bot/platforms.ts';
import { whereLooked } from '../../../../config/chat-tokens.ts';
import type { Config } from '../../../../config/config.ts';
import type { BotSetup } from '../../../../config/load.ts';
import { type Finding, failed, passed, unchecked, warning } from '../../../../platforms/doctor-findings.ts';
import { type LiveProbe } from '../../../../platforms/live-probe.ts';
import { CHECKS_MS, CheckRunner } from './check-runner.ts';
import { chooseChannel } from './choose-channel.ts';
import { type AskPerson, CLICK_WAIT_MS, eventChecks } from './event-checks.ts';
import { messageChecks } from './message-checks.ts';
import type { ChannelChoice } from './parse-channel.ts';
import { TestPosts } from './test-posts.ts';

interface LiveOptions {
  clock: Clock;
  /** Ends the checks early. The clean-up still runs. */
  signal: AbortSignal;
  /** The platforms to which a bot on this home folder is connected. */
  running: string[];
  /** Absent if nobody is there to click a button. */
  ask?: AskPerson;
}

export interface LiveReport {
  /** Absent if the channel was not found on any. */
  platform?: string;
  checks: Finding[];
}

const IN_HAND_MS = 3000;

const BY_HAND = unchecked(
  'by a person',
  'A typed message, a modal, a private reply and a direct message each need a person.',
  'With the bot running, mention it, and type /room status.',
);

/** Tries each call that the bot relies on in one channel, and removes what that made. */
export async function runLiveChecks(setup: BotSetup, choice: ChannelChoice, options: LiveOptions): Promise<LiveReport> {
  const run = new CheckRunner(options.clock, options.signal, CHECKS_MS + (options.ask ? CLICK_WAIT_MS : 0));
  const probes = await createProbes(setup, choice, run, options);
  let platform: string | undefined;
  try {
    const chosen = await run.prepare('channel', () => chooseChannel(probes, choice));
    platform = chosen?.probe.platform.name;
    if (chosen) await checkChannel(run, chosen.probe, chosen.id, setup.config, options);
  } finally {
    run.end();
    await Promise.all(probes.map((probe) => probe.platform.close()));
  }
  const { mask } = setup;
  return {
    platform,
    checks: run.findings.map((each) => ({ ...each, detail: mask(each.detail), fix: each.fix && mask(each.fix) })),
  };
}

async function createProbes(
  setup: BotSetup,
  choice: ChannelChoice,
  run: CheckRunner,
  { clock, running }: LiveOptions,
): Promise<LiveProbe[]> {
  const platforms = CHAT_PLATFORMS.filter(({ name }) => !('platform' in choice) || choice.platform === name);
  const log = pino({ level: 'warn' }, { write: (line) => run.note((JSON.parse(line) as { msg: string }).msg) });
  const probes = platforms.flatMap(
    ({ name }) => PLATFORM_LOADERS[name](setup)?.probe(clock, log, running.includes(name)) ?? [],
  );
  if (probes.length > 0) return Promise.all(probes);
  const whose =
    'platform' in choice
      ? `That is a ${platforms[0]?.label} channel, and no token is set for it`
      : 'No chat token is set';
  throw new SetupError(`${whose} (${tokenVariables(platforms).join(', ')}). ${whereLooked(setup)}`);
}

async function checkChannel(
  run: CheckRunner,
  probe: LiveProbe,
  id: string,
  config: Config,
  { clock, ask }: LiveOptions,
): Promise<void> {
  const app = await run.prepare('token', () => probe.checkApp());
  if (!app) return;
  run.findings.push(...app);
  const channel = await run.prepare('channel', () => probe.enter(id));
  if (!channel) return;
  run.findings.push(...channel.findings);

  const { platform } = probe;
  const posts = new TestPosts(platform, channel, clock, run.stop);
  const live = { platform, channel, posts, clock, stop: run.stop };
  for (const check of [...eventChecks(live, ask), ...messageChecks(live, idsIn(config))])
    await run.check(check, channel);
  run.findings.push(BY_HAND);

  await within(clock, IN_HAND_MS, run.inHand);
  const left = await posts.cleanUp();
  const detail = [...left.posts, ...left.others].join('\n');
  if (left.posts.length > 0) run.findings.push(failed('clean-up', detail, 'Delete what is left by hand.'));
  else run.findings.push(detail ? warning('clean-up', detail) : passed('clean-up', 'nothing is left'));
}

function idsIn({ allow, approvers, workspaceAccess }: Config): string[] {
  const lists = [{ allow, approvers }, ...workspaceAccess.values()].flatMap((each) => [each.allow, each.approvers]);
  return [...new Set(lists.flatMap((list) => (Array.isArray(list) ? list : [])))];
}
