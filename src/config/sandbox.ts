import { join } from 'node:path';
import { z } from 'zod';
import { CLI_TYPES, catalogRow } from '../agents/catalog/catalog.ts';
import { contains, realPath } from '../base/paths.ts';
import type { SandboxKeys } from '../router/model/workspace.ts';
import { count, flag, line, listOf, section } from './value-types.ts';
import type { KeyPath, YamlFile } from './yaml-file.ts';

const HOST = /^(?:(?:\*\.)?[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*\.?|\[[\da-f:.]+\])(?::\d{1,5})?$/iu;

const host = line.refine(
  (value) => HOST.test(value) && URL.canParse(`http://${value.replace(/^\*\./, '')}`),
  'must be a host with no http:// or path, such as api.example.com, "*.example.org" or db.internal:8443.',
);
const port = count(65_535).refine(
  (value) => value >= 1024,
  'must be 1024 or higher, as only root can listen below that. For HTTP, add "localhost:PORT" to hosts.',
);

export const sandboxKeys = section({
  hosts: listOf(host).describe("Reachable unasked, beside each agent's own model endpoint"),
  ports: listOf(port).describe("Ports of the host's loopback, reachable at the same address inside"),
  read: listOf(line).describe('Hidden paths to show'),
  write: listOf(line).describe('Paths that may be written too'),
  setup_read: listOf(line).describe('Paths that only setup is shown'),
});

export const sandboxSchema = z.preprocess(
  (value) => (flag.safeParse(value).success ? flag.parse(value) && {} : value),
  z.union([z.literal(false), sandboxKeys], 'must be false, or hold lines such as "hosts: [api.example.com]".'),
);

export function resolveSandbox(yaml: YamlFile, at: KeyPath, written: z.output<typeof sandboxKeys>): SandboxKeys {
  const home = realPath(yaml.resolve('~'));
  const cliFolders = CLI_TYPES.flatMap((type) => catalogRow(type).folders ?? []).map(({ path }) => join(home, path));
  const paths = (key: 'read' | 'write' | 'setup_read'): string[] =>
    (written[key] ?? []).map((typed, index) => {
      const path = yaml.resolve(typed);
      const real = realPath(path);
      const overlaps = (folder: string): boolean => contains(folder, real) || contains(real, folder);
      const cli = key === 'write' && cliFolders.find((folder) => overlaps(folder) || overlaps(realPath(folder)));
      const report = (why: string): void => yaml.report([...at, key, index], `names ${path}, which ${why}`);
      if (contains(real, home)) report('holds the whole home folder. Name what is needed, or set "sandbox: false".');
      else if (cli) report(`would let agents change ${cli}, whose settings run commands. Name another folder.`);
      return path;
    });
  return {
    hosts: written.hosts ?? [],
    ports: written.ports ?? [],
    read: paths('read'),
    write: paths('write'),
    setupRead: paths('setup_read'),
  };
}
