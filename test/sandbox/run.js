// `npm run test:sandbox`. Root runs the tests again as an ordinary user. Arguments go to Vitest.
import { chmodSync, mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run, runIsolated } from '../clis/support/isolate.js';

// The default loader writes a file into the project, which another user may not.
const config = ['--config', 'test/sandbox/vitest.config.ts', '--configLoader', 'runner'];
const vitest = ['node', 'node_modules/vitest/vitest.mjs', 'run', ...config, ...process.argv.slice(2)];

await run(['npm', 'run', '-s', 'build']);
await runIsolated(vitest);
if (process.getuid() === 0) {
  console.log('Again, as the user `nobody`.');
  // The project may lie in a folder that only root can enter.
  const copy = mkdtempSync(join(tmpdir(), 'roomful-project-'));
  chmodSync(copy, 0o755);
  const asNobody = 'setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp';
  const script = `mount --bind . "$0" && cd "$0" && exec ${asNobody} "$@"`;
  await runIsolated(['unshare', '--mount', 'sh', '-c', script, copy, ...vitest]);
  rmdirSync(copy);
}
