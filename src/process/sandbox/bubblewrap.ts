import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { findProgram } from '../find-program.ts';

/** Whether bubblewrap starts on this host. */
type Bubblewrap =
  /** `command` begins its command line, and `perl` runs the relay. */
  | { starts: true; command: string[]; perl: string }
  /** `reason` completes "because …". `fix` is a clause with the exact command, where the system has one. */
  | { starts: false; reason: string; fix: string };

const attempts = new Map<string | undefined, { found: Bubblewrap; at: number }>();
/** Short, so that whoever fixes the system and presses Retry need not restart the bot. */
const RETRY_MS = 2000;

/** Finds bubblewrap and runs it once, as only that shows whether the kernel allows it. `now` is monotonic. */
export function findBubblewrap({ PATH }: NodeJS.ProcessEnv, now: number): Bubblewrap {
  const last = attempts.get(PATH);
  if (last && (last.found.starts || now - last.at < RETRY_MS)) return last.found;
  const found = tryToStart(PATH);
  attempts.set(PATH, { found, at: now });
  return found;
}

const ISOLATION = ['--unshare-all', '--unshare-user', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];

function tryToStart(path: string | undefined): Bubblewrap {
  if (process.platform !== 'linux')
    return { starts: false, reason: 'bubblewrap runs only on Linux', fix: 'run Roomful, or a worker, on Linux' };
  const file = findProgram('bwrap', path);
  if (!file) return notInstalled('bubblewrap');
  const perl = findProgram('perl', '/usr/bin:/bin') ?? findProgram('perl', path);
  if (!perl) return notInstalled('perl');
  const attempt = (flags: string[]): string | undefined => {
    const args = [...flags, '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', perl, '-e1'];
    const { status, stderr, error } = spawnSync(file, args, { env: {}, encoding: 'utf8', timeout: 10_000 });
    return status === 0 ? undefined : (error?.message ?? stderr.trim().split('\n')[0] ?? '');
  };
  // Ubuntu 22.04 has a version from before this flag.
  const strict = [...ISOLATION, '--disable-userns'];
  if (attempt(strict) === undefined) return { starts: true, command: [file, ...strict], perl };
  const error = attempt(ISOLATION);
  if (error === undefined) return { starts: true, command: [file, ...ISOLATION], perl };
  return { starts: false, reason: `bubblewrap does not start (${error})`, fix: namespaceFix(file, readSystem) };
}

const INSTALLERS = { 'apt-get': 'install', dnf: 'install', zypper: 'install', pacman: '-S', apk: 'add' };

function notInstalled(name: string): Bubblewrap {
  const [tool, verb] = Object.entries(INSTALLERS).find(([each]) => findProgram(each, '/usr/bin:/sbin')) ?? [];
  const fix = tool ? `run \`sudo ${tool} ${verb} ${name}\`` : `install the package \`${name}\``;
  return { starts: false, reason: `${name} is not on PATH`, fix };
}

/** The fix that lets bubblewrap make its namespaces. `read` gives a system file's text, if it exists. */
export function namespaceFix(file: string, read: (path: string) => string | undefined): string {
  if (read('/.dockerenv') !== undefined || read('/run/.containerenv') !== undefined)
    return 'start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`';
  if (read('/proc/sys/kernel/apparmor_restrict_unprivileged_userns') === '1')
    return `run \`echo 'profile bwrap ${file} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\``;
  if (read('/proc/sys/kernel/unprivileged_userns_clone') === '0')
    return 'run `sudo sysctl -w kernel.unprivileged_userns_clone=1`';
  if (read('/proc/sys/user/max_user_namespaces') === '0') return 'run `sudo sysctl -w user.max_user_namespaces=10000`';
  return "let this account make user namespaces, which a service's `RestrictNamespaces` or `SystemCallFilter` can forbid";
}

function readSystem(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}
