import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { ZodError } from 'zod';
import { messageOf } from '../base/errors.ts';
import { truncateMiddle } from '../base/truncate.ts';
import { Overload } from '../rooms/inbound/input-limits.ts';
import { Refusal } from '../rooms/refusal.ts';
import type { ApiDeps } from './api-deps.ts';
import { apiRoutes } from './api-routes.ts';
import { MAX_BODY_BYTES, TOO_LARGE } from './api-types.ts';
import { type PortAuth, requireSameSite, requireToken, signInRoutes } from './auth.ts';
import { pageRoutes } from './page-routes.ts';

/** The routes of one listener. The TCP port has `auth`; the socket has its file mode instead. */
export function createApp(deps: ApiDeps, auth?: PortAuth): Hono {
  const app = new Hono();
  app.use(async (c, next) => {
    c.header('Cache-Control', 'no-store');
    c.header('X-Content-Type-Options', 'nosniff');
    await next();
  });
  if (auth) app.use(requireSameSite(auth));
  app.get('/health', async (c) => {
    const report = await deps.monitor.health();
    return c.json(report, report.ok ? 200 : 503);
  });
  if (auth) app.route('/', pageRoutes());
  // Routes above the next line need no token.
  if (auth) app.use(requireToken(auth));
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.json({ error: TOO_LARGE }, 413) }));
  app.get('/metrics', async (c) => {
    const { text, contentType } = await (await deps.monitor.metrics()).render();
    return c.body(text, 200, { 'Content-Type': contentType });
  });
  if (auth) app.route('/api', signInRoutes(auth));
  app.route('/api', apiRoutes(deps, auth ? 'web' : 'terminal'));
  app.notFound((c) => c.json({ error: 'There is no such route.' }, 404));
  app.onError((error, c) => {
    const { mask, log } = deps.roomManager.services;
    if (error instanceof HTTPException) return c.json({ error: truncateMiddle(mask(error.message)) }, error.status);
    if (error instanceof Overload) return c.json({ error: error.message }, 429);
    if (error instanceof Refusal) return c.json({ error: mask(error.message) }, 409);
    if (error instanceof ZodError) {
      const problems = error.issues.map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
      return c.json({ error: truncateMiddle(mask(problems.join('; '))) }, 400);
    }
    log.warn({ err: error, route: c.req.path }, 'A request to the control API failed');
    return c.json({ error: mask(messageOf(error)) }, 503);
  });
  return app;
}
