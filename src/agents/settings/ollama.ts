import { ollamaUrl } from './providers.ts';
import type { CliSetup, CliSetupContext } from './setup.ts';

export function setUp({ env }: CliSetupContext): CliSetup {
  return { endpoints: [ollamaUrl(env)] };
}
