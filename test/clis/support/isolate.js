import { execa } from 'execa';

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

/** Runs a command with no network but loopback, where that is possible, and says which it is. */
export async function runIsolated(command) {
  const namespace = await findNamespace();
  console.log(
    namespace
      ? 'The CLIs run in a network namespace that has only loopback.'
      : 'No network namespace can be made here (it takes Linux, `unshare` and `ip`), so the CLIs are not cut off from the network. They still get only dummy keys and the mock model.',
  );
  await run([...(namespace ?? []), ...command]);
}

async function findNamespace() {
  for (const [file, ...args] of NAMESPACES) {
    const { failed } = await execa(file, [...args, 'true'], { reject: false });
    if (!failed) return [file, ...args];
  }
}

export async function run([file, ...args]) {
  const { failed, exitCode, shortMessage } = await execa(file, args, {
    stdio: 'inherit',
    preferLocal: true,
    reject: false,
  });
  if (!failed) return;
  if (exitCode === undefined) console.error(shortMessage);
  process.exit(exitCode ?? 1);
}
