import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Invocation } from '../../base/invocation.ts';
import { type Budget, MAX_ROUNDS, MODES, type Mode } from '../../router/model/settings.ts';
import { MAX_ATTEMPTS } from '../../router/race/state.ts';
import { parseBudget } from '../../router/turns/budget.ts';

export interface RunOptions {
  agents?: string[];
  mode?: Mode;
  budget?: Budget;
  dir?: string;
  workspace?: string;
  branch?: string;
  pr?: string;
  plan?: string;
  review?: string;
  implement?: string;
  attempts?: number;
  maxIterations?: number;
  dryRun?: boolean;
  yes?: boolean;
  resume?: boolean;
  json?: boolean;
}

export function addRunCommand(program: Command, invocation: () => Invocation): void {
  program
    .command('run')
    .description('run a flow, or a plain room on a topic, to its end')
    .usage('[options] [flow] "target"')
    .argument('[words...]', "a flow's name or file, then the target in quotes")
    .option('--agents <names>', 'who takes a seat, as in claude,codex', (text) => text.split(/\s*,\s*/).filter(Boolean))
    .addOption(new Option('--mode <mode>', 'who speaks in a plain room').choices(MODES))
    .option(
      '--budget <budget>',
      'stop at this cost, as in 5, 200k-tokens or 30min',
      (text) => parseBudget(text) ?? invalid('Give dollars as in 5, tokens as in 200k-tokens, or time as in 30min.'),
    )
    .addOption(new Option('--dir <folder>', 'the folder to work in, created if missing').conflicts('workspace'))
    .option('--workspace <name>', 'a workspace of the config')
    .addOption(new Option('--branch <name>', 'a branch of the remote to work on and push to').conflicts('pr'))
    .option('--pr <number>', 'a pull request to work on, by its number or address')
    .option('--plan <agent>', 'who plans in the flow')
    .option('--review <agent>', 'who reviews in the flow, and judges its race')
    .option('--implement <agent>', 'who changes the files in the flow')
    .option('--attempts <n>', 'race this many attempts at the job', countUpTo(MAX_ATTEMPTS))
    .option('--max-iterations <n>', "the cap of the flow's loops", countUpTo(MAX_ROUNDS))
    .addOption(new Option('--dry-run', 'show what would run, and run nothing').conflicts('resume'))
    .option('--yes', 'approve gates and plans, pick in a race, and nothing else')
    .option('--resume', "go on with this folder's last run")
    .option('--json', 'print only the result, as JSON')
    .addHelpText('after', '\nExit status: 0 done, 1 failed, 2 rejected, 3 needs a person, 78 a wrong config or flow.')
    .action(async (words: string[], options: RunOptions) =>
      (await import('../commands/run/run.ts')).run(invocation(), words, options),
    );
}

function countUpTo(max: number): (text: string) => number {
  return (text) =>
    /^[1-9]\d*$/.test(text) && Number(text) <= max ? Number(text) : invalid(`Give a whole number from 1 to ${max}.`);
}

function invalid(fix: string): never {
  throw new InvalidArgumentError(fix);
}
