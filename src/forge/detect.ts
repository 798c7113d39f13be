import type { Network } from '../base/network/network.ts';
import type { ForgeType } from '../router/model/pull-request.ts';
import type { ForgeAddress } from './forge.ts';
import { readStart } from './http/bodies.ts';
import { addressOfRemote } from './remote-address.ts';

export type DetectedForge = ForgeAddress & { type: ForgeType };

const TIMEOUT_MS = 5000;
const OTHER_FORGES = /^(?:gitlab\.com|bitbucket\.org|(?:ssh\.)?dev\.azure\.com|git\.sr\.ht)$/;

/** The forge that a git remote is on. A site whose name does not tell is asked, with no token. */
export async function detectForge(remote: string, network: Network): Promise<DetectedForge | undefined> {
  const { url, repository } = addressOfRemote(remote);
  if (!url || !repository) return undefined;
  const type = await typeOf(url, network);
  return type && { type, url, repository };
}

async function typeOf(url: string, network: Network): Promise<ForgeType | undefined> {
  const { host } = new URL(url);
  if (/^github\.com$|\.ghe\.com$/.test(host)) return 'github';
  if (/^(?:codeberg\.org|gitea\.com)$/.test(host)) return 'gitea';
  if (OTHER_FORGES.test(host)) return undefined;
  const ask = async (path: string): Promise<string> => {
    const response = await network.fetch(url + path, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
    return `${[...response.headers.keys()].join(' ')}\n${(await readStart(response, 2000)).text}`;
  };
  const [gitea = '', github = ''] = await Promise.all(
    ['/api/v1/version', '/api/v3/meta'].map((path) => ask(path).catch(() => '')),
  );
  // A site that shows nothing without a login still refuses in its own way.
  if (/\n\{"version":"[^"]+"\}\s*$|Only signed in user is allowed to call APIs/.test(gitea)) return 'gitea';
  return /^.*x-github-|"documentation_url": ?"https:\/\/docs\.github\.com/.test(github) ? 'github' : undefined;
}
