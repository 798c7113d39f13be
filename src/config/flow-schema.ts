import { z } from 'zod';
import { ACCESS_LEVELS } from '../router/agent.ts';
import { MAX_ROUNDS } from '../router/settings.ts';
import { count, flag, line, listOf, oneOf, section, text } from './values.ts';

const MOST_STEPS = 50;

const words = z.array(text, 'must be a list of arguments, such as [mytool, "{prompt}"].');

const step = section({
  name: line,
  agent: line,
  agents: listOf(line),
  role: line,
  prompt: text,
  prompt_file: line,
  inputs: listOf(line),
  output: line,
  access: oneOf(ACCESS_LEVELS),
  rounds: count(MAX_ROUNDS),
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
  name: line,
  steps: listOf(line),
  until_step: line,
  approved_marker: line,
  max_iterations: count(MAX_ROUNDS),
});

/** A flow file. It takes every key of a relaypipe pipeline. */
export const flowSchema = section({
  name: line,
  workspace: line,
  work_dir: line,
  steps: z
    .array(step, 'must be a list of steps, each starting with "- name: …".')
    .max(MOST_STEPS, `has more than the limit of ${MOST_STEPS} steps.`),
  loops: z.array(loop, 'must be a list of loops, each starting with "- name: …".'),
});

export type StepKeys = z.output<typeof step>;
export type LoopKeys = z.output<typeof loop>;
