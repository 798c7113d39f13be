import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { packageFile } from '../base/package-files.ts';

const FILES = [
  { path: '/', file: 'index.html', type: 'text/html' },
  { path: '/page.js', file: 'page.js', type: 'text/javascript' },
  { path: '/page.css', file: 'page.css', type: 'text/css' },
  { path: '/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  'trusted-types markdown',
].join('; ');

/** Serves the live page's own files. They hold nothing of any room, so they need no token. */
export function pageRoutes(): Hono {
  const page = new Hono();
  for (const { path, file, type } of FILES) {
    page.get(path, async (c) =>
      c.body(await readFile(packageFile(`dist/page/${file}`), 'utf8'), 200, {
        'Content-Type': `${type}; charset=utf-8`,
        'Content-Security-Policy': POLICY,
        'Referrer-Policy': 'no-referrer',
        'X-DNS-Prefetch-Control': 'off',
      }),
    );
  }
  return page;
}
