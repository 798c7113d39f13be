import {
  closeSync,
  type Dirent,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { contains, resolveLinks } from '../../base/paths.ts';
import { foldersOnPath, isExecutable } from '../find-program.ts';
import { type Mount, mountsOf, type Sandbox, secretMount } from './sandbox.ts';

/** The mounts of every sandbox: the system without its secrets, and what the programs on PATH need. */
export function systemMounts({ programs, untrusted }: Sandbox, env: Record<string, string>, home: string): Mount[] {
  const tools = new Toolchains(home, untrusted);
  for (const folder of foldersOnPath(env.PATH)) tools.addFolder(folder);
  for (const program of programs) tools.addProgram(program, true);
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => env[name] || []);
  return [
    ...mountsOf('read', [...SYSTEM, ...tools.paths, ...certificates]),
    ...[...SERVICE_SETTINGS, ...privateIn('/etc')].map(secretMount),
  ];
}

// Not /run and /var, which hold the sockets and the data of services, and not /home, /srv or /mnt.
const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/snap', '/nix/store'];
/** Anyone may read these, and they can hold the bot's own variables. */
const SERVICE_SETTINGS = ['/etc/environment', '/etc/systemd'];
const CERTIFICATE_VARIABLES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'];
/** The distribution's own `bin` folders, whose links stay in the system. */
const PACKAGED = /^(?:\/usr)?\/s?bin$/;

/** The parts of an installation beside its `bin`. The rest stays hidden, as in ~/.cargo, which holds a token. */
const PARTS = /^(?:bin|lib|lib64|libexec|include|share|pyvenv\.cfg|Cellar|opt)$/;
/** The parts that a JDK, Maven or conda needs too. In somebody's project, these could hold secrets. */
const SETTINGS_PARTS = /^(?:jmods|boot|conf|ssl)$/;
/** The parts of pyenv, rbenv, asdf, mise and Volta. */
const MANAGER_PARTS = /^(?:shims|versions?|pyenv\.d|rbenv\.d|plugins|installs|tools)$/;
/** What a program on PATH reads from the home folder. */
const IN_HOME: Record<string, string[]> = {
  rustup: ['.rustup'],
  pyenv: ['.python-version'],
  shims: ['.tool-versions', '.config/mise/config.toml'],
};

class Toolchains {
  readonly paths = new Set<string>();
  readonly #home: string;
  readonly #untrusted: string[];
  readonly #seen = new Set<string>();

  constructor(home: string, untrusted: string[]) {
    this.#home = home;
    this.#untrusted = untrusted;
  }

  addFolder(folder: string): void {
    if (PACKAGED.test(folder) || this.#seen.has(folder) || contains(folder, this.#home)) return;
    this.#seen.add(folder);
    if (!folder.startsWith('/usr/')) for (const path of this.#installationOf(folder)) this.paths.add(path);
    if (this.#isUntrusted(folder)) return;
    const entries = entriesOf(folder);
    for (const name of [basename(folder), ...entries.map((entry) => entry.name)]) {
      if (Object.hasOwn(IN_HOME, name)) for (const path of IN_HOME[name] ?? []) this.paths.add(join(this.#home, path));
    }
    const links = entries.flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
    // A link to a neighbour, or into the system, needs nothing more.
    const leavesSystem = (link: string): boolean => !realpathSync.native(link).startsWith('/usr/');
    for (const link of links)
      if (readlinkSync(link).includes('/') && existsSync(link) && leavesSystem(link)) this.addProgram(link);
  }

  addProgram(program: string, withInterpreter = false): void {
    if (!isExecutable(program)) return;
    const { real, links } = resolveLinks(program);
    const folder = dirname(real);
    if (links.some((link) => this.#isUntrusted(link))) return;
    if (withInterpreter || links.length > 1 || folder !== dirname(program)) this.paths.add(program);
    // A virtual environment's `python` is a link, and belongs to the installation that holds the link.
    for (const each of [dirname(program), folder]) {
      if (basename(each) === 'bin' || NODE_MODULES.test(each)) this.addFolder(each);
    }
    const interpreter = withInterpreter && interpreterOf(real);
    if (interpreter) this.addProgram(interpreter, interpreter !== real);
  }

  #installationOf(folder: string): string[] {
    const packages = NODE_MODULES.exec(folder)?.[0];
    if (packages) return [packages];
    const top = dirname(folder);
    if (!['bin', 'shims'].includes(basename(folder)) || contains(top, this.#home)) return [folder];
    // Go's own sources lie beside its compiler. Elsewhere, `src` is somebody's project.
    if (isExecutable(join(folder, 'gofmt'))) return [top];
    // Programs keep their logins in ~/.local/share.
    const parts = top === join(this.#home, '.local') ? [/^(?:bin|lib)$/] : [PARTS, MANAGER_PARTS];
    const entries = entriesOf(top);
    if (entries.some(({ name }) => /^(?:jmods|release|boot|conda-meta)$/.test(name))) parts.push(SETTINGS_PARTS);
    return entries.flatMap(({ name }) => (parts.some((part) => part.test(name)) ? join(top, name) : []));
  }

  #isUntrusted(path: string): boolean {
    return this.#untrusted.some((folder) => contains(folder, path));
  }
}

const NODE_MODULES = /^.*?\/node_modules(?=\/|$)/;

function interpreterOf(script: string): string | undefined {
  const start = Buffer.alloc(256);
  const file = openSync(script, 'r');
  try {
    return /^#! *(\/\S+)/.exec(start.toString('utf8', 0, readSync(file, start)))?.[1];
  } finally {
    closeSync(file);
  }
}

/** The paths that not everyone may read, such as password hashes and the host's SSH keys, which root could. */
function privateIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [];
    const path = `${folder}/${entry.name}`;
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && !(stats.mode & READ_BY_OTHERS))
      return isOurs(stats) && (stats.size > 0 || !stats.isFile()) ? [path] : [];
    return entry.isDirectory() ? privateIn(path) : [];
  });
}

const READ_BY_OTHERS = 0o004;

/** In the sandbox, not even root can open what belongs to another account and group. */
function isOurs({ uid, gid }: Stats): boolean {
  return uid === process.getuid?.() || process.getgroups?.().includes(gid) === true;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // PATH often names folders that are missing, or another account's.
    return [];
  }
}
