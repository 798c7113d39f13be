import { z } from 'zod';
import type { Failure, Usage } from '../../../router/model/agent.ts';
import type { TurnReporter } from '../driver.ts';

/** How a turn ended. `error` is in the CLI's own words. `cutOff` is a reply that stopped early with no error. */
export interface ExecResult {
  error?: string;
  cutOff?: Failure;
}

/** What a CLI that runs once for each turn takes in and prints. */
export interface OutputFormat {
  /** What goes to stdin, if that is not the bare prompt. */
  input?(prompt: string): string;
  /** Makes a reader for one turn's lines of JSON, which returns a result for the line that ends the turn. */
  reader(turn: TurnReporter): (message: object) => ExecResult | undefined;
}

export const tokenCount = z.number().catch(0);

/** Makes a function that adds one call of the model to the turn's usage. */
export function usageAdder(turn: TurnReporter): (call: Usage) => void {
  const total: Usage = { input: 0, cached: 0, output: 0 };
  return ({ input, cached, output, usd }) => {
    if (input + cached + output === 0) return;
    total.input += input;
    total.cached += cached;
    total.output += output;
    // A CLI gives 0 for a model whose price it does not know.
    if (usd) total.usd = (total.usd ?? 0) + usd;
    turn.usage({ ...total });
  };
}

/** A tool's name, with the command or path that it was given. */
export function toolTitle(name: string, input: Record<string, unknown> = {}): string {
  const subject = input.command ?? input.cmd ?? input.CommandLine ?? input.path ?? input.pattern;
  return typeof subject === 'string' ? `${name} ${subject}` : name;
}

export const toolInput = z.record(z.string(), z.unknown()).optional().catch(undefined);
