import { z } from 'zod';
import { ACCESS_LEVELS } from '../../router/model/agent.ts';
import { MAX_ROUNDS, MAX_SEATS } from '../../router/model/settings.ts';
import { MAX_ATTEMPTS } from '../../router/race/state.ts';
import { count, flag, line, listOf, oneOf, section, text } from '../value-types.ts';

const MAX_STEPS = 50;
const MAX_INPUTS = 100;
const MAX_NAME_LENGTH = 200;

/** Names are kept short, as they are shown in the room's card and in most of its notices. */
const name = line.refine((value) => value.length <= MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters.`);

const words = z.array(text, 'must be a list of arguments, such as [mytool, "{prompt}"].');

const step = section({
  name,
  agent: line,
  agents: listOf(line).refine(({ length }) => length <= MAX_SEATS, `has more than the limit of ${MAX_SEATS} seats.`),
  role: line,
  prompt: text,
  prompt_file: line,
  inputs: listOf(line).refine(({ length }) => length <= MAX_INPUTS, `has more than the limit of ${MAX_INPUTS} files.`),
  output: line,
  access: oneOf(ACCESS_LEVELS),
  rounds: count(MAX_ROUNDS),
  findings: flag,
  race: flag,
  attempts: count(MAX_ATTEMPTS),
  approve_before: flag,
  approve_after: flag,
  check: z.pipe(
    z.union([z.boolean(), z.stringbool()], "must be true. It runs the `check` of the room's workspace in the config."),
    z.boolean(),
  ),
  command: words,
  extra_args: words,
  model: line,
  sandbox: flag,
});

const loop = section({
  name,
  steps: listOf(line),
  until_step: line,
  approved_marker: line,
  max_iterations: count(MAX_ROUNDS),
});

/** A flow file. It takes every key of a relaypipe pipeline. */
export const flowSchema = section({
  name,
  workspace: line,
  work_dir: line,
  steps: z
    .array(step, 'must be a list of steps, each starting with "- name: …".')
    .max(MAX_STEPS, `has more than the limit of ${MAX_STEPS} steps.`),
  loops: z.array(loop, 'must be a list of loops, each starting with "- name: …".'),
});

export type StepKeys = z.output<typeof step>;
export type LoopKeys = z.output<typeof loop>;
