import { type ForgeAddress, REPOSITORY_PATTERN } from './forge.ts';

const SCP_LIKE = /^(?:[^/]*@)?(\[[\da-f:]+\]|[^/:@[\]]+):(?!\/\/|:)(.+)$/i;
/** Also its SSH host for port 443, and the usual aliases in `~/.ssh/config`, such as `github.com-work`. */
const GITHUB_OVER_SSH = /^(?:ssh\.)?github\.com(?:[-_][\w-]+)?$/;

/**
 * What a git remote's address says of its forge, without any credentials in it. There is no `url` where that would be a
 * guess, or where the token would cross a network in the clear.
 */
export function addressOfRemote(remote: string): Partial<ForgeAddress> {
  const [, host, path] = SCP_LIKE.exec(remote) ?? [];
  const written = host ? `ssh://${host}/${path}` : remote;
  if (!URL.canParse(written)) return {};
  const address = new URL(written);
  if (!/^(?:https?|git|ssh|git\+ssh|ssh\+git):$/.test(address.protocol)) return {};
  const parts = address.pathname.split('/').filter(Boolean);
  const repository = parts
    .slice(-2)
    .join('/')
    .replace(/\.git$/, '');
  if (!REPOSITORY_PATTERN.test(repository)) return {};
  const url = siteOf(address, parts.slice(0, -2));
  return { repository, ...(url && { url }) };
}

function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

function siteOf(address: URL, subPath: string[]): string | undefined {
  const host = address.hostname.toLowerCase();
  if (/^(?:www\.)?github\.com$/.test(host)) return 'https://github.com';
  if (address.protocol === 'https:' || (address.protocol === 'http:' && isLoopback(address)))
    return [address.origin, ...subPath].join('/');
  if (address.protocol === 'http:') return undefined;
  if (GITHUB_OVER_SSH.test(host)) return 'https://github.com';
  // A name with no dot is likely an alias that only SSH knows. The port is SSH's, and says nothing of the site's.
  return host.includes('.') ? `https://${host}` : undefined;
}
