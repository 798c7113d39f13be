import { dirname, join } from 'node:path';
import { rebuildFolder } from '../launch/cli-folder.ts';
import type { CliSetup, CliSetupContext } from './cli-setup.ts';

/** Only `XDG_DATA_HOME` moves Muse's sessions and memory. Its commands see that too, so the rest there is linked. */
export function setUp({ confinement, userFolder, seatHome }: CliSetupContext): CliSetup {
  if (confinement.kind === 'sandbox') return {};
  const data = { path: '.local/share', settings: [], sessions: /^muse$/, login: [] };
  const to = join(seatHome, data.path);
  rebuildFolder(data, { from: dirname(userFolder), to, confined: false, files: {} });
  return { env: { XDG_DATA_HOME: to } };
}
