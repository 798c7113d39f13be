import { release, type } from 'node:os';
import { systemClock, within } from '../../../../base/clock.ts';
import type { Invocation } from '../../../../base/invocation.ts';
import { readPackageJson } from '../../../../base/package-files.ts';
import { PLATFORM_NAMES } from '../../../../base/platforms.ts';
import { escapeTerminalJson } from '../../../../base/terminal.ts';
import { findBot } from '../../../../bot/find-bot.ts';
import { loadSetup } from '../../../../config/load.ts';
import type { Finding } from '../../../../platforms/doctor-findings.ts';
import { watchSignals } from '../../../signals.ts';
import { formatFindings } from '../format-findings.ts';
import { parseChannel } from './parse-channel.ts';
import { runLiveChecks } from './run-checks.ts';

const FIND_BOT_MS = 2000;

/** Runs `doctor --live`, and prints its table. */
export async function doctorLive(
  invocation: Invocation,
  channel: string,
  json = false,
): Promise<'passed' | 'failed' | 'interrupted'> {
  const choice = parseChannel(channel);
  const setup = loadSetup(invocation.env, invocation.configFile);
  const { signal } = watchSignals();
  if (process.stderr.isTTY) process.stderr.write('Checking, for up to a minute…\n\n');
  signal.addEventListener('abort', () => process.stderr.write('Removing the test messages…\n'));
  const running = await connectedPlatforms(setup.home);
  const ask = process.stdin.isTTY && process.stderr.isTTY ? askAtTerminal : undefined;
  const { platform, checks } = await runLiveChecks(setup, choice, { clock: systemClock, signal, running, ask });

  const result = signal.aborted
    ? 'interrupted'
    : checks.some(({ status }) => status === 'failed')
      ? 'failed'
      : 'passed';
  const versions = {
    roomful: readPackageJson().version,
    node: process.versions.node,
    system: `${type()} ${release()} ${process.arch}`,
  };
  const heading = `Roomful ${versions.roomful}, Node ${versions.node}, ${versions.system}${platform ? `, on ${platform}` : ''}`;
  const text = json
    ? escapeTerminalJson(JSON.stringify({ ok: result === 'passed', platform, versions, checks }, undefined, 2))
    : [heading, '', ...formatFindings(invocation, checks), '', summary(checks)].join('\n');
  process.stdout.write(`${text}\n`);
  return result;
}

function askAtTerminal(request: string, signal: AbortSignal): Promise<void> {
  process.stderr.write(`${request}\n\n`);
  // Input that is still being read would keep the program alive.
  signal.addEventListener('abort', () => process.stdin.pause());
  return new Promise((resolve) => process.stdin.once('data', () => resolve()));
}

/** A bot that is there but does not answer may hold any connection. */
async function connectedPlatforms(home: string): Promise<string[]> {
  const asking = findBot(home).then(
    (bot) => bot?.platforms ?? [],
    () => undefined,
  );
  return (await within(systemClock, FIND_BOT_MS, asking)) ?? PLATFORM_NAMES;
}

function summary(checks: Finding[]): string {
  const count = (wanted: Finding['status']): number => checks.filter(({ status }) => status === wanted).length;
  return `${count('ok')} passed, ${count('failed')} failed, ${count('warning')} with a warning (!), ${count('unchecked')} not checked (?).`;
}
