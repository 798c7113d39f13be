// `npm run test:clis`. Arguments go to Vitest.
import { execa } from 'execa';
import { installClis } from './install.js';
import { installOthers } from './install-others.js';

const LOOPBACK_UP = ['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', 'sh'];

/** Only the root of a user namespace may bring loopback up, so the second form then goes back to the caller's own id. */
const NAMESPACES = [
  ['unshare', '--net', ...LOOPBACK_UP],
  [
    'unshare',
    '--net',
    '--map-root-user',
    ...LOOPBACK_UP,
    'unshare',
    '--map-user',
    String(process.getuid()),
    '--map-group',
    String(process.getgid()),
  ],
];

await installClis();
await installOthers();
await run(['tsc']);
const namespace = await findNamespace();
console.log(
  namespace
    ? 'The CLIs run in a network namespace that has only loopback.'
    : 'No network namespace can be made here (it takes Linux, `unshare` and `ip`), so the CLIs are not cut off from the network. They still get only dummy keys and the mock model.',
);
await run([...(namespace ?? []), 'vitest', 'run', '--config', 'test/clis/vitest.config.ts', ...process.argv.slice(2)]);

async function findNamespace() {
  for (const [file, ...args] of NAMESPACES) {
    const { failed } = await execa(file, [...args, 'true'], { reject: false });
    if (!failed) return [file, ...args];
  }
}

async function run([file, ...args]) {
  const { failed, exitCode, shortMessage } = await execa(file, args, {
    stdio: 'inherit',
    preferLocal: true,
    reject: false,
  });
  if (!failed) return;
  if (exitCode === undefined) console.error(shortMessage);
  process.exit(exitCode ?? 1);
}
