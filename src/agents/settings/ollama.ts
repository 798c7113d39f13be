import { ollamaUrl } from './providers.ts';
import type { CliSetup, SetupContext } from './setup.ts';

export function setUp({ env }: SetupContext): CliSetup {
  return { endpoints: [ollamaUrl(env)] };
}
