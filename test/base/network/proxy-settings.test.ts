import { expect, test } from 'vitest';
import { proxyFor } from '../../../src/base/network/proxy-settings.ts';
import { createMask } from '../../../src/base/secrets/mask.ts';

const BOTH = { HTTP_PROXY: 'http://plain.test:1', HTTPS_PROXY: 'http://secure.test:2' };

test.for<[string, object, string | undefined]>([
  ['https://a.test', BOTH, 'http://secure.test:2'],
  ['wss://a.test', BOTH, 'http://secure.test:2'],
  ['http://a.test', BOTH, 'http://plain.test:1'],
  ['ws://127.0.0.1:9', BOTH, 'http://plain.test:1'],
  ['https://a.test', { HTTP_PROXY: 'http://plain.test:1' }, undefined],
  ['https://a.test', { ...BOTH, https_proxy: ' lower.test:3 ' }, 'http://lower.test:3'],
  ['https://a.test', { ...BOTH, https_proxy: '', ALL_PROXY: 'socks5://all.test' }, 'http://secure.test:2'],
  ['https://a.test', { ALL_PROXY: 'socks5://all.test', all_proxy: 'http://all.test' }, undefined],
  ['https://a.test', { https_proxy: 'https://[::1]:4/' }, 'https://[::1]:4'],
  ['https://a.test', { HTTPS_PROXY: 'not a proxy', NO_PROXY: 'a.test' }, undefined],
])('%s with %j goes through %s', ([url, env, origin]) => {
  expect(proxyFor(url, { ...env })?.origin).toBe(origin);
});

test.for<[string, string[], string[]]>([
  ['*', ['a.test', '10.0.0.1'], []],
  ['b.test, A.test', ['a.test', 'x.a.test', 'a.test.:8443'], ['xa.test', 'a.test.evil.test']],
  ['.a.test *.b.test', ['a.test', 'x.a.test', 'x.b.test'], ['c.test']],
  ['a.test:443,b.test:8443', ['a.test', 'b.test:8443'], ['a.test:8443', 'b.test']],
  ['10.0.0.0/8,0.1,127.0.0.1:9', ['10.2.3.4', '127.0.0.1:9'], ['11.0.0.1', '127.0.0.1', 'localhost:9']],
  ['::1,fd00::/8,[::2]:9', ['[::1]', '[fd00::5]', '[::2]:9'], ['[::2]', '[fe00::1]']],
  [',.,10.0.0.0/99,/,:', [], ['a.test', '10.0.0.1']],
])('NO_PROXY=%s exempts %j and not %j', ([NO_PROXY, exempt, others]) => {
  const direct = [...exempt, ...others].filter((host) => !proxyFor(`https://${host}`, { ...BOTH, NO_PROXY }));
  expect(direct).toEqual(exempt);
});

test.for([
  ['http://dana:a%2Fb@p.test', 'dana:a/b'],
  ['DOM%5Cdana:100%@sure@p.test', 'DOM\\dana:100%@sure'],
  ['http://token@p.test', 'token:'],
])('%s logs in as %s', ([HTTPS_PROXY, login]) => {
  expect(proxyFor('https://a.test', { HTTPS_PROXY })).toEqual({
    origin: 'http://p.test',
    headers: { 'proxy-authorization': `Basic ${btoa(login)}` },
    variable: 'HTTPS_PROXY',
    label: 'the proxy at p.test (HTTPS_PROXY)',
  });
});

test.for([
  'http://dana:s3cr3t/x@p.test',
  'http://dana:31337#s3cr3t@p.test',
  'dana:s3cr3t@p.test:port',
  'http://dana:s3cr3t@',
  'socks5://dana:s3cr3t@p.test',
  's3cr3t://',
])('%s is refused with the fix, and is not quoted', (https_proxy) => {
  expect(() => proxyFor('https://a.test', { https_proxy })).toThrow(/^https_proxy (?!.*(?:s3cr3t|31337)).*http:\/\//);
});

test.for(['http://dana:s3cr3t%2Fw0rd@p.test', 'dana:s3cr3t%2Fw0rd@p.test:3128'])(
  'the password of %s is masked',
  (value) => {
    const mask = createMask([{ https_proxy: value }]);
    expect(mask(`${value} s3cr3t/w0rd Basic ${btoa('dana:s3cr3t/w0rd')}`)).toBe(
      `${value.replace('s3cr3t%2Fw0rd', '[secret]')} [secret] Basic [secret]`,
    );
  },
);
