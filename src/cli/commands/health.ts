import { json } from 'node:stream/consumers';
import type { Invocation } from '../../base/invocation.ts';
import { configPaths } from '../../config/locate.ts';
import type { HealthReport } from '../../monitor/health.ts';
import { socketTransport } from '../../web/client.ts';
import { socketPath } from '../../web/socket-path.ts';

const TIMEOUT_S = 10;
const FAULTS: Record<string, string> = {
  store: 'cannot be written',
  config: 'the last save was rejected, and the old config is in force. The log and `roomful doctor` say why',
};

/** Exits with 0 or 1, as a container's health check must. It reads no config, since the bot outlives a broken one. */
export async function health({ env }: Invocation): Promise<void> {
  const { home } = configPaths(env);
  const signal = AbortSignal.timeout(TIMEOUT_S * 1000);
  let report: HealthReport;
  try {
    const { body } = await socketTransport(socketPath(home))('/health', { method: 'GET', signal });
    report = (await json(body)) as HealthReport;
  } catch {
    console.log(
      signal.aborted ? `The bot did not answer in ${TIMEOUT_S} s.` : `No bot answers on the home folder ${home}.`,
    );
    process.exitCode = 1;
    return;
  }
  for (const [name, ok] of Object.entries(report.checks))
    console.log(`${name}: ${ok ? 'ok' : (FAULTS[name] ?? 'not connected')}`);
  if (report.draining)
    console.log('draining: no new turn starts, and the bot stops once its running work has finished');
  process.exitCode = report.ok ? 0 : 1;
}
