import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import type { Variables } from '../secrets/variables.ts';
import { ProxyError } from './proxy-errors.ts';

/** A proxy that the environment names. Only `headers` holds its password. */
export interface HttpProxy {
  origin: string;
  headers: Record<string, string>;
  variable: string;
  /** Such as `the proxy at proxy.example.com:3128 (HTTPS_PROXY)`. */
  label: string;
}

/** What the bot itself reads. `ALL_PROXY` is left to other programs, as it mostly names a SOCKS proxy. */
export const PROXY_VARIABLE = /^(?:HTTPS?|NO)_PROXY$/i;

/** The proxy for an address. Throws a `ProxyError` if its variable cannot be read. */
export function proxyFor(address: string | URL, env: Variables): HttpProxy | undefined {
  const { protocol, hostname, port } = new URL(address);
  const secure = protocol === 'https:' || protocol === 'wss:';
  const setting = read(env, secure ? 'https_proxy' : 'http_proxy');
  if (!setting) return undefined;
  const exempt = read(env, 'no_proxy')?.value.split(/[\s,]+/) ?? [];
  const isExempt = exempt.some((entry) => covers(entry, bare(hostname), Number(port) || (secure ? 443 : 80)));
  return isExempt ? undefined : parseProxy(setting.variable, setting.value);
}

/** A proxy's value as a URL. Its scheme may be left out. */
function withScheme(value: string): string {
  return /^[a-z][a-z\d]*:\/\//i.test(value) ? value : `http://${value}`;
}

function read(env: Variables, name: string): { variable: string; value: string } | undefined {
  return [name, name.toUpperCase()]
    .map((variable) => ({ variable, value: env[variable]?.trim() ?? '' }))
    .find(({ value }) => value !== '');
}

/** No error quotes the value: in one that cannot be read, any part may be the password. */
function parseProxy(variable: string, value: string): HttpProxy {
  const url = URL.canParse(withScheme(value)) ? new URL(withScheme(value)) : undefined;
  if (url && !/^https?:$/.test(url.protocol)) {
    throw new ProxyError(
      `${variable} names a kind of proxy that Roomful cannot use, such as SOCKS. Give it an http:// or https:// address, or unset it`,
    );
  }
  // With a bare `/`, `?` or `#` in the password, what comes before that would pass for the host and the port.
  if (!url || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new ProxyError(
      `${variable} is not a proxy's address. Write it as http://HOST:PORT, with any USER:PASSWORD@ before the host, and / ? # in a password as %2F %3F %23`,
    );
  }
  const login = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
  return {
    origin: url.origin,
    headers: url.username || url.password ? { 'proxy-authorization': `Basic ${login}` } : {},
    variable,
    label: `the proxy at ${url.host} (${variable})`,
  };
}

/** An entry of `NO_PROXY` is `*`, a range such as `10.0.0.0/8`, or an address or a domain, with a port or for any. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [, name = '', onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? ['', entry];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  if (isIP(host)) return inRange(host, bare(name));
  const domain = bare(name).replace(/^\*?\./, '');
  return domain !== '' && `.${host}`.endsWith(`.${domain}`);
}

function inRange(host: string, range: string): boolean {
  const [family, size] = isIP(host) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const [, address = '', bits = size] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(address) !== isIP(host) || Number(bits) > size) return false;
  const list = new BlockList();
  list.addSubnet(address, Number(bits), family);
  return list.check(host, family);
}

function bare(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, '');
}
