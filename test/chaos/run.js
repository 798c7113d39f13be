// `npm run chaos`. The fakes are TypeScript, so Vitest runs the trial; this only reads the options.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { SABOTAGE } from './sabotage.js';

function whole(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above zero.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .option('--seed <number>', 'fixes the schedule of faults (default: a random one)', whole)
  .option('--kills <number>', 'how often the bot is killed', whole, 200)
  .addOption(
    new Option(
      '--break <guard>',
      'runs a copy of the build without this guard, and passes only if that is noticed',
    ).choices(Object.keys(SABOTAGE)),
  )
  .parse()
  .opts();

const { status } = spawnSync('vitest', ['run', '--config', 'test/chaos/vitest.config.ts'], {
  stdio: 'inherit',
  env: { ...process.env, CHAOS: JSON.stringify({ seed: randomInt(1, 1e6), ...options }) },
});
process.exit(status ?? 1);
