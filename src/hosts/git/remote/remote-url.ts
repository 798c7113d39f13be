import { realpathSync } from 'node:fs';
import { contains, realPath } from '../../../base/paths.ts';
import { type SandboxConfig, trustedVariables } from '../../../process/sandbox/from-config.ts';
import { findRepository } from '../repository.ts';
import { Git, gitVariables, textOf } from '../run-git.ts';
import { refuseUntrustedRepository } from '../untrusted-repositories.ts';

/**
 * The addresses of the remotes of the user's own repository, by name. They may hold passwords. Throws if an agent in the
 * sandbox could have written them.
 */
export async function remoteUrls(folder: string, host: SandboxConfig): Promise<Map<string, string>> {
  const [path, env] = [realpathSync(folder), trustedVariables(host)];
  refuseUntrustedRepository(host.home, path);
  const repository = await findRepository(path, env);
  if (!repository) return new Map();
  const opened = [host.sandbox || undefined, ...host.workspaces.map(({ sandbox }) => sandbox)]
    .flatMap((keys) => keys?.write ?? [])
    .find((each) => contains(realPath(each), repository.commonDir));
  if (opened) throw new Error(`Agents can change it, since \`sandbox.write\` has ${opened}.`);
  const git = new Git(path, gitVariables(env));
  const urls = new Map<string, string>();
  for (const name of (await git.lines(['remote'])).map(textOf))
    urls.set(name, textOf(await git.run(['remote', 'get-url', '--', name])));
  return urls;
}
