import type { CliSetup, CliSetupContext } from './cli-setup.ts';
import { ollamaUrl } from './model-providers.ts';

export function setUp({ env }: CliSetupContext): CliSetup {
  return { endpoints: [ollamaUrl(env)] };
}
