import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { AskHost, NetworkRules } from './sandbox.ts';

export interface NetworkTarget {
  /** In lower case, and an IPv6 address without brackets. */
  host: string;
  port: number;
}

/** `addresses` are all that may be connected to. With none, only an upstream proxy can know the name. */
type ConnectionDecision = { allow: true; addresses: string[] } | { allow: false; reason: string; quiet?: boolean };

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '::1'];

/** The host and port of a URL with a plain host. The URL parser gives each address one spelling. */
export function targetOf(url: string): NetworkTarget | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  if (!/^[\w.:-]{1,253}$/.test(host)) return undefined;
  return { host, port: Number(port) || (/^(?:http|ws):/.test(protocol) ? 80 : 443) };
}

/** How people see a target, and how `sandbox.hosts` would name it. */
export function labelOf({ host, port }: NetworkTarget): string {
  const name = isIP(host) === 6 ? `[${host}]` : host;
  return port === 80 || port === 443 ? name : `${name}:${port}`;
}

/** A pattern is a host or `*.` and a domain, with a port or for any. */
export function isListed(target: NetworkTarget, patterns: string[]): boolean {
  return patterns.some((pattern) => {
    const [, wild, name, port] = /^(\*\.)?(.*?)(?::(\d+))?$/.exec(pattern) ?? [];
    const host = targetOf(`http://${name}`)?.host;
    return (wild ? target.host.endsWith(`.${host}`) : target.host === host) && (!port || Number(port) === target.port);
  });
}

/** Decides on one connection. The name is resolved once, and not before it is allowed, as a lookup can carry data out. */
export async function decideConnection(
  target: NetworkTarget,
  network: NetworkRules,
  ask: AskHost,
): Promise<ConnectionDecision> {
  const { host, port } = target;
  const label = labelOf(target);
  const resolve = async (): Promise<string[]> =>
    (await lookup(host, { all: true }).catch(() => [])).map(({ address }) => address);
  const isEndpoint = network.endpoints.map(targetOf).some((each) => each?.host === host && each.port === port);
  if (isEndpoint) return { allow: true, addresses: await resolve() };

  const isLocal = host === 'localhost' || (isIP(host) !== 0 && isHostOrLinkLocal(host));
  if (!isLocal && !isListed(target, network.hosts)) {
    const reason = `The sandbox did not let a connection reach ${label}. Adding it to \`sandbox.hosts\` opens it.`;
    if (isListed(target, network.ignored)) return { allow: false, reason, quiet: true };
    if (!(await ask(label))) return { allow: false, reason };
  }
  const found = await resolve();
  const addresses = found.filter(
    (address) =>
      !isHostOrLinkLocal(address) ||
      isListed({ host: address, port }, network.hosts) ||
      (isLoopback(address) && (network.ports.includes(port) || isListed({ host: 'localhost', port }, network.hosts))),
  );
  const [first] = found;
  if (first === undefined || addresses.length > 0) return { allow: true, addresses };
  const key = isLoopback(first) && port >= 1024 ? `${port} to \`sandbox.ports\`` : `${first} to \`sandbox.hosts\``;
  return {
    allow: false,
    reason: `The sandbox did not let a connection reach ${label}, which is this machine or link-local. Adding ${key} opens it.`,
  };
}

const LOOPBACK = rangesOf(['127.0.0.0/8', '::1/128']);
// The last two are the metadata services of AWS and Alibaba Cloud.
const LINK_LOCAL_AND_METADATA = rangesOf([
  '0.0.0.0/8',
  '::/96',
  '169.254.0.0/16',
  'fe80::/10',
  'fd00:ec2::/32',
  '100.100.100.200/32',
]);

export function isLoopback(host: string): boolean {
  return host === 'localhost' || (isIP(host) !== 0 && LOOPBACK.check(host, familyOf(host)));
}

function isHostOrLinkLocal(address: string): boolean {
  const own = new BlockList();
  for (const each of Object.values(networkInterfaces()).flat())
    if (each) own.addAddress(each.address, familyOf(each.address));
  return [LOOPBACK, LINK_LOCAL_AND_METADATA, own].some((list) => list.check(address, familyOf(address)));
}

function rangesOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = '', bits] of ranges.map((range) => range.split('/')))
    list.addSubnet(address, Number(bits), familyOf(address));
  return list;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return address.includes(':') ? 'ipv6' : 'ipv4';
}
