import { resolve } from 'node:path';
import { CommandError } from '../../../base/errors.ts';
import { contains, insideHomeProblem, realPath } from '../../../base/paths.ts';
import { flowLibrary } from '../../../config/flow-files/library.ts';
import type { FlowRequest } from '../../../config/flow-files/load.ts';
import type { BotSetup } from '../../../config/load.ts';
import { withoutNullish } from '../../../config/value-types.ts';
import { RACE_FLOW } from '../../../rooms/opening/race-setup.ts';
import type { RoomChoices } from '../../../router/state.ts';
import type { RunOptions } from '../../options/run.ts';

/** What `run` was asked for. */
export interface RunArguments {
  target: string;
  flowRequest?: FlowRequest;
  choices: Pick<RoomChoices, 'agents' | 'mode' | 'budget' | 'workspace' | 'folder' | 'branch' | 'pr' | 'attempts'>;
  /** The key by which `--resume` finds the run's room. */
  key: string;
}

export function parseRunArguments({ config, home }: BotSetup, words: string[], options: RunOptions): RunArguments {
  const { agents, mode, budget, branch, pr, plan, review, implement, maxIterations } = options;
  const [first = '', second] = words;
  const named = flowLibrary(config.file).has(first.toLowerCase()) || /^\S+\.ya?ml$/.test(first);
  if (words.length > 2) throw new CommandError('Put the target in quotes, as in: run build "Add a flag".');
  const attempts = options.resume ? undefined : options.attempts;
  const opensWithFlow = named || second !== undefined;
  const flow = opensWithFlow ? first : attempts ? RACE_FLOW : undefined;
  const target = opensWithFlow ? (second ?? '') : first;
  if (flow === undefined && !options.resume) {
    if (target.trim() === '') throw new CommandError('Give a flow or a topic, as in: run build "Add a flag".');
    for (const [flag, value] of Object.entries({ plan, review, implement, 'max-iterations': maxIterations }))
      if (value !== undefined)
        throw new CommandError(`--${flag} is for a flow. Name one before the target, or leave it out.`);
  }

  const shell = process.cwd();
  const folder = realPath(resolve(options.dir ?? '.'));
  const exposed =
    folder === realPath(home) ? "is Roomful's home folder, which holds its tokens." : insideHomeProblem(home, folder);
  if (options.dir !== undefined && exposed) throw new CommandError(`${folder} ${exposed} Pick another --dir.`);
  // A workspace brings its worktree and its check.
  const matching = config.workspaces.find(({ path }) =>
    options.dir === undefined ? contains(realPath(path), folder) : realPath(path) === folder,
  );
  const workspace = options.workspace ?? matching?.name;
  const where =
    workspace === undefined
      ? (options.dir !== undefined || config.workspaces.length === 0) && { folder }
      : { workspace };
  const roaming = (options.dir ?? options.workspace) === undefined;
  return {
    target,
    flowRequest:
      flow === undefined ? undefined : { flow, roles: { plan, review, implement }, maxIterations, shell, roaming },
    choices: {
      ...(agents && { agents }),
      ...(mode && { mode }),
      ...(budget && { budget }),
      ...withoutNullish({ branch, pr, attempts }),
      ...where,
    },
    key: `run:${folder}`,
  };
}
